// The peer of matmul.js: OpenBLAS's dgemm, or its sgemm.

// The header has parameters called N.
enum { n = N };
#undef N
#include <cblas.h>

#ifdef SINGLE
#define gemm cblas_sgemm
#else
#define gemm cblas_dgemm
#endif

void twin(void *C, void *A, void *B) {
  gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n, B, n, 1, C, n);
}

const char *describe(void) { return openblas_get_corename(); }
