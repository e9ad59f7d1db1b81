// The C twins of checksums.js. They return doubles, since JavaScript would read a 32-bit result as signed.

#include "twins.h"

double crc32(const u8 *restrict bytes, const uint32_t *restrict table, int length) {
  uint32_t crc = ~0u;
  for (int i = 0; i < length; i++) crc = (crc >> 8) ^ table[(crc ^ bytes[i]) & 0xff];
  return ~crc;
}

double adler32(const u8 *restrict buffer, int remaining) {
  uint32_t a = 1, b = 0;
  while (remaining > 0) {
    int n = minInt(remaining, 2000);
    remaining -= n;
    do {
      a += *buffer++;
      b += a;
    } while (--n);
    a %= 65521;
    b %= 65521;
  }
  return b << 16 | a;
}

double fnv1a(const u8 *restrict bytes, int length) {
  uint32_t hash = 0x811c9dc5;
  for (int i = 0; i < length; i++) hash = (hash ^ bytes[i]) * 0x01000193;
  return hash;
}
