// The peer of matmul.js: OpenBLAS's dgemm.

// The header has parameters called N.
enum { n = N };
#undef N
#include <cblas.h>

void twin(double *C, double *A, double *B) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, B, n, 1, C, n);
}

const char *describe(void) { return openblas_get_corename(); }
