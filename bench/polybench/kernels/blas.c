// The C twins of blas.js.

#ifdef TWIN_GEMM
void twin(double alpha, double beta, double C[restrict NI][NJ], double A[restrict NI][NK], double B[restrict NK][NJ]) {
  for (int i = 0; i < NI; i++) {
    for (int j = 0; j < NJ; j++) C[i][j] *= beta;
    for (int k = 0; k < NK; k++)
      for (int j = 0; j < NJ; j++) C[i][j] += alpha * A[i][k] * B[k][j];
  }
}
#endif

#ifdef TWIN_GEMVER
void twin(double alpha, double beta, double A[restrict N][N], double u1[restrict N], double v1[restrict N],
          double u2[restrict N], double v2[restrict N], double w[restrict N], double x[restrict N],
          double y[restrict N], double z[restrict N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) A[i][j] = A[i][j] + u1[i] * v1[j] + u2[i] * v2[j];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) x[i] += beta * A[j][i] * y[j];
  for (int i = 0; i < N; i++) x[i] += z[i];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) w[i] += alpha * A[i][j] * x[j];
}
#endif

#ifdef TWIN_GESUMMV
void twin(double alpha, double beta, double A[restrict N][N], double B[restrict N][N], double tmp[restrict N],
          double x[restrict N], double y[restrict N]) {
  for (int i = 0; i < N; i++) {
    tmp[i] = 0;
    y[i] = 0;
    for (int j = 0; j < N; j++) {
      tmp[i] = A[i][j] * x[j] + tmp[i];
      y[i] = B[i][j] * x[j] + y[i];
    }
    y[i] = alpha * tmp[i] + beta * y[i];
  }
}
#endif

#ifdef TWIN_SYMM
void twin(double alpha, double beta, double C[restrict M][N], double A[restrict M][M], double B[restrict M][N]) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      double sum = 0;
      for (int k = 0; k < i; k++) {
        C[k][j] += alpha * B[i][j] * A[i][k];
        sum += B[k][j] * A[i][k];
      }
      C[i][j] = beta * C[i][j] + alpha * B[i][j] * A[i][i] + alpha * sum;
    }
}
#endif

#ifdef TWIN_SYR2K
void twin(double alpha, double beta, double C[restrict N][N], double A[restrict N][M], double B[restrict N][M]) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j <= i; j++) C[i][j] *= beta;
    for (int k = 0; k < M; k++)
      for (int j = 0; j <= i; j++) C[i][j] += A[j][k] * alpha * B[i][k] + B[j][k] * alpha * A[i][k];
  }
}
#endif

#ifdef TWIN_SYRK
void twin(double alpha, double beta, double C[restrict N][N], double A[restrict N][M]) {
  for (int i = 0; i < N; i++) {
    for (int j = 0; j <= i; j++) C[i][j] *= beta;
    for (int k = 0; k < M; k++)
      for (int j = 0; j <= i; j++) C[i][j] += alpha * A[i][k] * A[j][k];
  }
}
#endif

#ifdef TWIN_TRMM
void twin(double alpha, double A[restrict M][M], double B[restrict M][N]) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      for (int k = i + 1; k < M; k++) B[i][j] += A[k][i] * B[k][j];
      B[i][j] = alpha * B[i][j];
    }
}
#endif
