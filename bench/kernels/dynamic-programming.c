// The C twins of dynamic-programming.js.

#include "twins.h"

int editDistance(const u8 *restrict a, int m, const u8 *restrict b, int n, int32_t *restrict row) {
  for (int j = 0; j <= n; j++) row[j] = j;
  for (int i = 1; i <= m; i++) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= n; j++) {
      int above = row[j];
      row[j] = minInt(minInt(above + 1, row[j - 1] + 1), diagonal + (a[i - 1] != b[j - 1]));
      diagonal = above;
    }
  }
  return row[n];
}

int knapsack(const int32_t *restrict weights, const int32_t *restrict values, int32_t *restrict best, int capacity,
             int length) {
  for (int item = 0; item < length; item++) {
    int weight = weights[item], value = values[item];
    for (int room = capacity; room >= weight; room--) best[room] = maxInt(best[room], best[room - weight] + value);
  }
  return best[capacity];
}

void floydWarshall(int32_t *restrict distance, int n) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        int through = distance[i * n + k] + distance[k * n + j];
        if (through < distance[i * n + j]) distance[i * n + j] = through;
      }
}
