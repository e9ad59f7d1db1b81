// The C twins of audio.js.

#include "twins.h"

void fir(const float *restrict input, float *restrict output, const float *restrict taps, int tapCount, int length) {
  for (int n = tapCount - 1; n < length; n++) {
    double acc = 0;
    for (int k = 0; k < tapCount; k++) acc += (double)taps[k] * input[n - k];
    output[n] = acc;
  }
}

void mixAndClip(const float *restrict a, const float *restrict b, int16_t *restrict pcm, double gainA, double gainB,
                int length) {
  for (int i = 0; i < length; i++) {
    double sample = a[i] * gainA + b[i] * gainB;
    if (sample > 1) sample = 1;
    else if (sample < -1) sample = -1;
    pcm[i] = (int)(sample < 0 ? sample * 0x8000 : sample * 0x7fff);
  }
}

void biquad(float *restrict samples, double b0, double b1, double b2, double a1, double a2, int length) {
  double x1 = 0, x2 = 0, y1 = 0, y2 = 0;
  for (int i = 0; i < length; i++) {
    double x = samples[i];
    double y = b0 * x + b1 * x1 + b2 * x2 - a1 * y1 - a2 * y2;
    x2 = x1;
    x1 = x;
    y2 = y1;
    y1 = y;
    samples[i] = y;
  }
}

double peak(const float *restrict samples, int length) {
  float loudest = 0;
  for (int i = 0; i < length; i++) loudest = __builtin_elementwise_maximum(loudest, __builtin_fabsf(samples[i]));
  return loudest;
}
