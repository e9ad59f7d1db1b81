// Loops over running pointers and structures, and loops with several ways out.

typedef unsigned long size;
struct particle { char tag; double position[3]; short charge; };
struct node { struct node *next; int value; };
struct span { int *data; size length; };

extern int table[256];
void observe(int);

void fill(int *p, int *end) { while (p != end) *p++ = 42; }
void fillBelow(long *p, long *end) { for (; p < end; p++) *p += 1; }
void backwards(int *begin, int *p) { while (p > begin) *--p ^= 1; }
void copyBytes(char *to, const char *from, size n) { while (n--) *to++ = *from++ + 1; }
void pixels(unsigned char *p, int n) { for (unsigned char *end = p + 4 * n; p < end; p += 4) p[0] = p[2]; }
void move(struct particle *p, int n) { for (int i = 0; i < n; i++) p[i].position[1] += p[i].charge; }
void moveEach(struct particle *p, struct particle *end) { for (; p != end; ++p) p->tag = 0; }
void reloadsLength(struct span *s) { for (size i = 0; i < s->length; i++) s->data[i] = 1; }
int walk(struct node *p) { int sum = 0; for (; p; p = p->next) sum += p->value; return sum; }
size lengthOf(const char *s) { const char *p = s; while (*p) p++; return p - s; }
int find(const int *a, int n, int x) { for (int i = 0; i < n; i++) if (a[i] == x) return i; return -1; }
void bothBounds(int *a, int n, int m) { for (int i = 0; i < n && i < m; i++) a[i] = i; }
void threeBounds(int *a, size n, size m, size k) { for (size i = 0; i < n && i < m && i < k; i++) a[i] = 1; }
void breaksAtLimit(int *a, int n, int limit) { for (int i = 0; i < n; i++) { a[i] = 0; if (i == limit) break; a[i + 1]++; } }
void skips(int *a, int n) { for (int i = 0; i < n; i++) { if (a[i] < 0) continue; a[i] = i; } }
void calls(int n) { for (int i = 0; i < n; i++) observe(2 * i + 1); }
void global(int n) { for (int i = 0; i < 256; i++) table[i] = table[(i + n) & 255]; }
int onStack(int n) { int t[64]; for (int i = 0; i < 64; i++) t[i] = i * n; return t[n & 63]; }
int compact(int *out, const int *a, int n) { int q = 0; for (int i = 0; i < n; i++) if (a[i]) out[q++] = a[i]; return q; }
void dispatch(const char *code, int n) {
  for (int i = 0; i < n; i++) switch (code[i]) {
    case 1: case 2: observe(i); break;
    case 7: return;
    default: observe(0);
  }
}
void jumpsIn(int *a, int n) { int i = 0; if (n & 1) goto odd; while (i < n) { a[i++] = 0; odd: a[i++] = 1; } }
