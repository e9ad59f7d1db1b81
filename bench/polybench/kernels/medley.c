// The C twins of medley.js.

#include <math.h>

static inline int max(int a, int b) { return a >= b ? a : b; }

#ifdef TWIN_DERICHE
// As in JavaScript, the arithmetic is in double, and only a store rounds to float.
void twin(double alpha, float input[restrict W][H], float output[restrict W][H], float forward[restrict W][H],
          float backward[restrict W][H]) {
  const double decay = exp(-alpha);
  const double k = (1 - decay) * (1 - decay) / (1 + 2 * alpha * decay - exp(2 * alpha));
  const double a1 = k, a2 = k * decay * (alpha - 1), a3 = k * decay * (alpha + 1), a4 = -k * exp(-2 * alpha);
  const double b1 = pow(2, -alpha), b2 = -exp(-2 * alpha), gain = 1;

  for (int i = 0; i < W; i++) {
    double y1 = 0, y2 = 0, x1 = 0;
    for (int j = 0; j < H; j++) {
      forward[i][j] = a1 * input[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = input[i][j];
      y2 = y1;
      y1 = forward[i][j];
    }
  }
  for (int i = 0; i < W; i++) {
    double y1 = 0, y2 = 0, x1 = 0, x2 = 0;
    for (int j = H - 1; j >= 0; j--) {
      backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = input[i][j];
      y2 = y1;
      y1 = backward[i][j];
    }
  }
  for (int i = 0; i < W; i++)
    for (int j = 0; j < H; j++) output[i][j] = gain * ((double)forward[i][j] + backward[i][j]);

  for (int j = 0; j < H; j++) {
    double x1 = 0, y1 = 0, y2 = 0;
    for (int i = 0; i < W; i++) {
      forward[i][j] = a1 * output[i][j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = output[i][j];
      y2 = y1;
      y1 = forward[i][j];
    }
  }
  for (int j = 0; j < H; j++) {
    double x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (int i = W - 1; i >= 0; i--) {
      backward[i][j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = output[i][j];
      y2 = y1;
      y1 = backward[i][j];
    }
  }
  for (int i = 0; i < W; i++)
    for (int j = 0; j < H; j++) output[i][j] = gain * ((double)forward[i][j] + backward[i][j]);
}
#endif

#ifdef TWIN_FLOYD_WARSHALL
void twin(int path[restrict N][N]) {
  for (int k = 0; k < N; k++)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < N; j++) {
        int through = path[i][k] + path[k][j];
        path[i][j] = path[i][j] < through ? path[i][j] : through;
      }
}
#endif

#ifdef TWIN_NUSSINOV
void twin(int bases[restrict N], int table[restrict N][N]) {
  for (int i = N - 1; i >= 0; i--)
    for (int j = i + 1; j < N; j++) {
      if (j - 1 >= 0) table[i][j] = max(table[i][j], table[i][j - 1]);
      if (i + 1 < N) table[i][j] = max(table[i][j], table[i + 1][j]);
      if (j - 1 >= 0 && i + 1 < N) {
        if (i < j - 1) table[i][j] = max(table[i][j], table[i + 1][j - 1] + (bases[i] + bases[j] == 3));
        else table[i][j] = max(table[i][j], table[i + 1][j - 1]);
      }
      for (int k = i + 1; k < j; k++) table[i][j] = max(table[i][j], table[i][k] + table[k + 1][j]);
    }
}
#endif
