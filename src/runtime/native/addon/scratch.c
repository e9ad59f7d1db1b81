/*
 * Memory for compiled code, and for the copies of asynchronous calls. Large blocks are kept when they are released, since
 * the page faults of a fresh one can take longer than the loop that fills it.
 */
#include "addon.h"

#include <pthread.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
/* AddressSanitizer can guard only blocks that are exact and fresh. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { is_sanitized = true };
#else
enum { is_sanitized = false };
#endif

enum {
  large_bytes = 64 << 10,
  huge_page_bytes = 2 << 20,
  spare_limit = 64,
  spare_byte_limit = 1 << 30,
  /* Large blocks start at different offsets in this period, so that loads from one do not wait for stores to another. */
  aliasing_period = 4096,
  stagger_step = 9 * cache_line,
};

/* It stands just before the memory that is given out. */
typedef struct {
  char *start;
  int64_t bytes;
  bool is_mapped;
} block;

static _Atomic int64_t used_bytes;
static _Atomic int64_t limit_bytes = INT64_MAX / 4;
static _Atomic uint32_t large_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The oldest comes first. */
static block spares[spare_limit];
static int spare_count;
static int64_t spare_bytes;

static block remove_spare(int at) {
  block spare = spares[at];
  memmove(&spares[at], &spares[at + 1], (size_t)(--spare_count - at) * sizeof(block));
  spare_bytes -= spare.bytes;
  return spare;
}

static void drop_spares(int count, int64_t bytes) {
  while (spare_count > count || spare_bytes > bytes) {
    block spare = remove_spare(0);
    munmap(spare.start, (size_t)spare.bytes);
  }
}

void scratch_trim(void) {
  pthread_mutex_lock(&lock);
  drop_spares(0, 0);
  pthread_mutex_unlock(&lock);
}

/* The smallest that fits without much waste, and of equals the one that was used last. */
static block take_spare(int64_t bytes) {
  block found = {0};
  int best = -1;
  pthread_mutex_lock(&lock);
  for (int at = 0; at < spare_count; at++) {
    if (spares[at].bytes < bytes || spares[at].bytes > 2 * bytes) continue;
    if (best < 0 || spares[at].bytes <= spares[best].bytes) best = at;
  }
  if (best >= 0) found = remove_spare(best);
  pthread_mutex_unlock(&lock);
  return found;
}

static void keep_spare(block spare) {
  int64_t room = limit_bytes / 4 < spare_byte_limit ? limit_bytes / 4 : spare_byte_limit;
  if (spare.bytes > room) return (void)munmap(spare.start, (size_t)spare.bytes);
  pthread_mutex_lock(&lock);
  drop_spares(spare_limit - 1, room - spare.bytes);
  spares[spare_count++] = spare;
  spare_bytes += spare.bytes;
  pthread_mutex_unlock(&lock);
}

static block map(int64_t bytes) {
  for (int attempt = 0; attempt < 2; attempt++) {
    void *start = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
#ifdef MADV_HUGEPAGE
      if (bytes >= 2 * huge_page_bytes) madvise(start, (size_t)bytes, MADV_HUGEPAGE);
#endif
      return (block){start, bytes, true};
    }
    scratch_trim();
  }
  return (block){0};
}

void *scratch_allocate(int64_t bytes, bool is_cleared) {
  if (bytes < 0 || bytes > limit_bytes - used_bytes || (uint64_t)bytes > SIZE_MAX / 2) return NULL;
  block taken = {NULL, bytes + cache_line, false};
  size_t offset = cache_line;
  if (bytes >= large_bytes && !is_sanitized) {
    int64_t padded = (bytes / aliasing_period + 2) * aliasing_period;
    offset += large_count++ * stagger_step % aliasing_period;
    taken = take_spare(padded);
    if (!taken.start) {
      taken = map(padded);
      is_cleared = false;
    }
  } else {
    void *start;
    if (posix_memalign(&start, cache_line, (size_t)taken.bytes) == 0) taken.start = start;
  }
  if (!taken.start) return NULL;
  used_bytes += taken.bytes;
  char *memory = taken.start + offset;
  ((block *)memory)[-1] = taken;
  return is_cleared ? memset(memory, 0, (size_t)bytes) : memory;
}

void scratch_release(void *memory) {
  if (!memory) return;
  block given = ((block *)memory)[-1];
  used_bytes -= given.bytes;
  if (given.is_mapped) keep_spare(given);
  else free(given.start);
}

napi_value limit_memory(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value given;
  int64_t bytes;
  napi_get_cb_info(env, info, &count, &given, NULL, NULL);
  if (napi_get_value_int64(env, given, &bytes) != napi_ok || bytes < 0) return fail(env, "expected a number of bytes");
  limit_bytes = bytes < INT64_MAX / 4 ? bytes : INT64_MAX / 4;
  return NULL;
}

napi_value memory_in_use(napi_env env, napi_callback_info info) {
  (void)info;
  return number_value(env, (double)used_bytes);
}
