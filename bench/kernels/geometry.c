// The C twins of geometry.js.

#include "twins.h"

void transformPoints(const float *restrict points, float *restrict out, const float *restrict m, int length) {
  for (int i = 0; i < length; i += 3) {
    double x = points[i], y = points[i + 1], z = points[i + 2];
    double w = m[3] * x + m[7] * y + m[11] * z + m[15];
    out[i] = (m[0] * x + m[4] * y + m[8] * z + m[12]) / w;
    out[i + 1] = (m[1] * x + m[5] * y + m[9] * z + m[13]) / w;
    out[i + 2] = (m[2] * x + m[6] * y + m[10] * z + m[14]) / w;
  }
}

void nBody(const double *restrict mass, const double *restrict position, double *restrict velocity, double dt,
           int count) {
  for (int i = 0; i < count; i++) {
    double ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
      if (j == i) continue;
      double dx = position[3 * j] - position[3 * i];
      double dy = position[3 * j + 1] - position[3 * i + 1];
      double dz = position[3 * j + 2] - position[3 * i + 2];
      double distanceSquared = dx * dx + dy * dy + dz * dz + 0.01;
      double pull = mass[j] / (distanceSquared * __builtin_sqrt(distanceSquared));
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
  }
}

void boundingBox(const float *restrict coordinates, float *restrict box, int length) {
  float minX = __builtin_inff(), minY = minX, maxX = -minX, maxY = -minX;
  for (int i = 0; i < length; i += 2) {
    float x = coordinates[i], y = coordinates[i + 1];
    if (x < minX) minX = x;
    if (y < minY) minY = y;
    if (x > maxX) maxX = x;
    if (y > maxY) maxY = y;
  }
  box[0] = minX;
  box[1] = minY;
  box[2] = maxX;
  box[3] = maxY;
}
