// Serves one C twin to native.js. Its arguments are a folder, in which file `i` holds the input of array `i`, and the
// number of arrays. It answers each command on standard input with one line:
//
//   r  restores the arrays, runs the twin, and prints the milliseconds that the twin took
//   w  writes each array that differs from its input to the file `i.out`, and prints their numbers
//   d  prints what the twin has to say about itself
//
// The build defines PARAMETERS and ARGUMENTS. The twin is compiled apart, so it is neither inlined nor specialized.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void twin(PARAMETERS);
__attribute__((weak)) const char *describe(void) { return ""; }

enum { maximumArrays = 16, cacheLine = 64 };

static int count;
static void *inputs[maximumArrays], *arrays[maximumArrays];
static size_t bytes[maximumArrays];

static void check(int succeeded, const char *what) {
  if (succeeded) return;
  perror(what);
  exit(1);
}

static size_t padded(size_t size) { return (size / cacheLine + 1) * cacheLine; }

// The arrays share one block: separate large ones would all start at the same offset in a page, and alias in the cache.
static void load(void) {
  size_t total = 0;
  for (int i = 0; i < count; i++) {
    char name[16];
    snprintf(name, sizeof name, "%d", i);
    int file = open(name, O_RDONLY);
    check(file >= 0, "opening an input");
    bytes[i] = lseek(file, 0, SEEK_END);
    inputs[i] = mmap(NULL, bytes[i], PROT_READ, MAP_SHARED, file, 0);
    check(inputs[i] != MAP_FAILED, "mapping an input");
    close(file);
    total += padded(bytes[i]);
  }
  char *next = aligned_alloc(cacheLine, total);
  check(next != NULL, "allocating the arrays");
  for (int i = 0; i < count; next += padded(bytes[i++])) arrays[i] = next;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void run(void) {
  for (int i = 0; i < count; i++) memcpy(arrays[i], inputs[i], bytes[i]);
  double start = milliseconds();
  twin(ARGUMENTS);
  printf("%f", milliseconds() - start);
}

static void writeChanged(void) {
  for (int i = 0; i < count; i++) {
    if (memcmp(arrays[i], inputs[i], bytes[i]) == 0) continue;
    char name[16];
    snprintf(name, sizeof name, "%d.out", i);
    FILE *file = fopen(name, "wb");
    check(file && fwrite(arrays[i], 1, bytes[i], file) == bytes[i] && fclose(file) == 0, "writing an output");
    printf("%d ", i);
  }
}

int main(int argc, char **argv) {
  if (argc != 3 || (count = atoi(argv[2])) > maximumArrays) return 2;
  check(chdir(argv[1]) == 0, argv[1]);
  load();
  for (int command; (command = getchar()) != EOF;) {
    if (command == 'r') run();
    if (command == 'w') writeChanged();
    if (command == 'd') fputs(describe(), stdout);
    putchar('\n');
    fflush(stdout);
  }
}
