// Nests and sequences of loops.

void rectangle(int *a, int w, int h) { for (int y = 0; y < h; y++) for (int x = 0; x < w; x++) a[y * w + x] = x + y; }
void triangle(int *a, int n) { for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) a[i * n + j] += j; }
void upperTriangle(int *a, long n) { for (long i = 0; i < n; i++) for (long j = i + 1; j < n; j++) a[j] += a[i]; }
void transpose(float a[64][64], float b[64][64]) { for (int i = 0; i < 64; i++) for (int j = 0; j < 64; j++) a[i][j] = b[j][i]; }
void carried(char *p, int w, int h) { for (int y = 0; y < h; y++) for (int x = 0; x < w; x++, p += 3) *p = y; }
void packed(int *out, int n) { int q = 0; for (int i = 0; i < n; i++) for (int j = 0; j < 5; j++) out[q++] = i ^ j; }
void stencil(float *out, const float *a, int w, int h) {
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) out[y * w + x] = a[(y - 1) * w + x] + a[(y + 1) * w + x];
}
void product(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
void tiles(int *a, int n) { for (int t = 0; t < n; t += 32) for (int i = t; i < t + 32 && i < n; i++) a[i] += t; }
void bubble(int *a, int n) {
  for (int i = n - 1; i > 0; i--)
    for (int j = 0; j < i; j++) if (a[j] > a[j + 1]) { int t = a[j]; a[j] = a[j + 1]; a[j + 1] = t; }
}
void insertion(int *a, int n) {
  for (int i = 1; i < n; i++) { int x = a[i], j = i; for (; j > 0 && a[j - 1] > x; j--) a[j] = a[j - 1]; a[j] = x; }
}
void bodyThenTail(int *a, int n) { int i = 0; for (; i + 4 <= n; i += 4) a[i] = a[i + 3]; for (; i < n; i++) a[i] = i; }
void sieve(char *composite, int n) { for (int i = 2; i * i < n; i++) for (int j = i * i; j < n; j += i) composite[j] = 1; }
void sparseRows(float *y, const float *v, const int *start, int rows) {
  for (int r = 0; r < rows; r++) for (int k = start[r]; k < start[r + 1]; k++) y[r] += v[k];
}
