// What the C twins share. A twin has its kernel's name and arguments, with arrays as pointers, and may take one more:
// the length of the first array. It uses integers wherever they give JavaScript's result, as a C programmer would.

#include <stdint.h>

typedef uint8_t u8;

#define FROM_MATH(name) __attribute__((import_module("Math"), import_name(#name), const))
FROM_MATH(pow) double mathPow(double, double);
FROM_MATH(exp) double mathExp(double);

static inline int minInt(int a, int b) { return a < b ? a : b; }
static inline int maxInt(int a, int b) { return a > b ? a : b; }

// A store to a Uint8ClampedArray.
static inline u8 clamped(double value) {
  value = value < 0 ? 0 : value;
  value = 255 < value ? 255 : value;
  return (u8)(int)__builtin_rint(value);
}
