// Loops with one counter: each direction, comparison, width and step.

typedef unsigned long size;

void up(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }
void upInclusive(int *a, int n) { for (int i = 0; i <= n; i++) a[i] += 3; }
void upUnsigned(int *a, unsigned n) { for (unsigned i = 0; i < n; i++) a[i] ^= i; }
void upUnsignedInclusive(int *a, unsigned n) { for (unsigned i = 1; i <= n; i++) a[i] *= 5; }
void between(float *a, long from, long to) { for (long i = from; i < to; i++) a[i] *= 2; }
void down(int *a, int n) { for (int i = n - 1; i >= 0; i--) a[i] = a[i] * 3 + 1; }
void downUnsigned(int *a, size n) { for (size i = n; i > 0; i--) a[i - 1] += i; }
void postDecrement(short *a, unsigned n) { while (n--) a[n] += 7; }
void downByThree(int *a, int from, int to) { for (int i = from; i > to; i -= 3) a[i] = 1; }
void byTwo(int *a, int n) { for (int i = 0; i < n; i += 2) a[i] = a[i + 1]; }
void bySeven(int *a, size n) { for (size i = 3; i < n; i += 7) a[i] = 0; }
void byStride(int *a, int n, int stride) { for (int i = 0; i < n; i += stride) a[i]++; }
void untilEqual(int *a, int from, int to) { for (int i = from; i != to; i++) a[i] = from; }
void untilEqualByFour(int *a, unsigned n) { for (unsigned i = 0; i != n; i += 4) a[i] = n; }
void atLeastOnce(int *a, int n) { int i = 0; do a[i] = n; while (++i < n); }
void fixed(int *a) { for (int i = 0; i < 1000; i++) a[i] = i * i; }
void byteCounter(int *a, unsigned char n) { for (unsigned char i = 0; i < n; i++) a[i] = i; }
void shortCounter(int *a, int n) { for (short i = 0; i < n; i++) a[i] = 2; }
void narrowCounterWideBound(int *a, size n) { for (unsigned i = 0; i < n; i++) a[i] = 9; }
void wrapsRound(int *a) { for (unsigned char i = 200; i != 100; i++) a[i] = 1; }
void half(int *a, int n) { for (int i = 0; i < n / 2; i++) a[i] = a[n - 1 - i]; }
void roundedDown(int *a, unsigned n) { for (unsigned i = 0; i < (n & ~7u); i += 8) a[i] = 0; }
void remainderOnly(int *a, unsigned n) { for (unsigned i = 0; i < n % 16; i++) a[i] = i; }
void lesserBound(int *a, int n, int m) { for (int i = 0; i < (n < m ? n : m); i++) a[i] = m; }
void guarded(int *a, int n) { if (n > 4 && n < 100) for (int i = 0; i < n; i++) a[i] = n; }
void assumed(int *a, unsigned n) { __builtin_assume(n % 4 == 0); for (unsigned i = 0; i < n; i++) a[i] += n; }
int halving(unsigned x) { int steps = 0; while (x) { x >>= 1; steps++; } return steps; }
void doubling(int *a) { for (int i = 1; i < 4096; i *= 2) a[i] = i; }
int sumOfSquares(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) a[i] = s += i * i; return s; }
void meeting(int *a, int n) { for (int i = 0, j = n - 1; i < j; i++, j--) { int t = a[i]; a[i] = a[j]; a[j] = t; } }
int lastValue(int *a, int n) { int k = 5; for (int i = 0; i < n; i++) a[k += 3] = i; return k * 2; }
