// The C twins of learning.js.

#include "twins.h"

void denseLayer(const float *restrict input, const float *restrict weights, const float *restrict bias,
                float *restrict output, int batch, int inputs, int units) {
  for (int b = 0; b < batch; b++)
    for (int u = 0; u < units; u++) {
      double sum = bias[u];
      for (int i = 0; i < inputs; i++) sum += (double)weights[u * inputs + i] * input[b * inputs + i];
      output[b * units + u] = sum > 0 ? sum : 0;
    }
}

void matmul(const double *restrict a, const double *restrict b, double *restrict c, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int kMeansAssign(int32_t *restrict labels, const float *restrict points, const float *restrict centroids, int k,
                 int dimensions, int length) {
  int changed = 0;
  for (int p = 0; p < length; p++) {
    int best = -1;
    double bestDistance = __builtin_inf();
    for (int c = 0; c < k; c++) {
      double distance = 0;
      for (int d = 0; d < dimensions; d++) {
        double difference = (double)points[p * dimensions + d] - centroids[c * dimensions + d];
        distance += difference * difference;
      }
      if (distance < bestDistance) {
        bestDistance = distance;
        best = c;
      }
    }
    if (labels[p] != best) changed++;
    labels[p] = best;
  }
  return changed;
}

void int8Dot(int32_t *restrict scores, const int8_t *restrict vectors, const int8_t *restrict query, int size,
             int length) {
  for (int v = 0; v < length; v++) {
    int dot = 0;
    for (int i = 0; i < size; i++) dot += vectors[v * size + i] * query[i];
    scores[v] = dot;
  }
}

void softmax(const float *restrict logits, float *restrict probabilities, int rows, int classes) {
  for (int row = 0; row < rows; row++) {
    int start = row * classes, end = start + classes;
    float max = -__builtin_inff();
    for (int i = start; i < end; i++)
      if (logits[i] > max) max = logits[i];
    double total = 0;
    for (int i = start; i < end; i++) {
      double e = mathExp((double)logits[i] - max);
      probabilities[i] = e;
      total += e;
    }
    for (int i = start; i < end; i++) probabilities[i] /= total;
  }
}
