// The C twins of products.js.

#ifdef TWIN_2MM
void twin(double alpha, double beta, double tmp[restrict NI][NJ], double A[restrict NI][NK], double B[restrict NK][NJ],
          double C[restrict NJ][NL], double D[restrict NI][NL]) {
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++) {
      tmp[i][j] = 0;
      for (int k = 0; k < NK; k++) tmp[i][j] += alpha * A[i][k] * B[k][j];
    }
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NL; j++) {
      D[i][j] *= beta;
      for (int k = 0; k < NJ; k++) D[i][j] += tmp[i][k] * C[k][j];
    }
}
#endif

#ifdef TWIN_3MM
void twin(double E[restrict NI][NJ], double A[restrict NI][NK], double B[restrict NK][NJ], double F[restrict NJ][NL],
          double C[restrict NJ][NM], double D[restrict NM][NL], double G[restrict NI][NL]) {
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NJ; j++) {
      E[i][j] = 0;
      for (int k = 0; k < NK; k++) E[i][j] += A[i][k] * B[k][j];
    }
  for (int i = 0; i < NJ; i++)
    for (int j = 0; j < NL; j++) {
      F[i][j] = 0;
      for (int k = 0; k < NM; k++) F[i][j] += C[i][k] * D[k][j];
    }
  for (int i = 0; i < NI; i++)
    for (int j = 0; j < NL; j++) {
      G[i][j] = 0;
      for (int k = 0; k < NJ; k++) G[i][j] += E[i][k] * F[k][j];
    }
}
#endif

#ifdef TWIN_ATAX
void twin(double A[restrict M][N], double x[restrict N], double y[restrict N], double tmp[restrict M]) {
  for (int i = 0; i < N; i++) y[i] = 0;
  for (int i = 0; i < M; i++) {
    tmp[i] = 0;
    for (int j = 0; j < N; j++) tmp[i] += A[i][j] * x[j];
    for (int j = 0; j < N; j++) y[j] += A[i][j] * tmp[i];
  }
}
#endif

#ifdef TWIN_BICG
void twin(double A[restrict N][M], double s[restrict M], double q[restrict N], double p[restrict M],
          double r[restrict N]) {
  for (int i = 0; i < M; i++) s[i] = 0;
  for (int i = 0; i < N; i++) {
    q[i] = 0;
    for (int j = 0; j < M; j++) {
      s[j] += r[i] * A[i][j];
      q[i] += A[i][j] * p[j];
    }
  }
}
#endif

#ifdef TWIN_DOITGEN
void twin(double A[restrict NR][NQ][NP], double C4[restrict NP][NP], double sum[restrict NP]) {
  for (int r = 0; r < NR; r++)
    for (int q = 0; q < NQ; q++) {
      for (int p = 0; p < NP; p++) {
        sum[p] = 0;
        for (int s = 0; s < NP; s++) sum[p] += A[r][q][s] * C4[s][p];
      }
      for (int p = 0; p < NP; p++) A[r][q][p] = sum[p];
    }
}
#endif

#ifdef TWIN_MVT
void twin(double x1[restrict N], double x2[restrict N], double y1[restrict N], double y2[restrict N],
          double A[restrict N][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) x1[i] += A[i][j] * y1[j];
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) x2[i] += A[j][i] * y2[j];
}
#endif
