/* Asks the processor and the system for the widest vectors that code may use, and for the sizes of caches and memory. */
#include "addon.h"

#include <stdio.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/sysctl.h>

static int64_t setting(const char *name) {
  int64_t value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, NULL, 0) == 0 ? value : 0;
}
#endif

#ifdef __x86_64__
#include <cpuid.h>

static bool has(unsigned found, unsigned wanted) { return (found & wanted) == wanted; }

/* The levels are those of -march=x86-64-v2, -v3 and -v4. The system has to save the registers too. */
static const char *vector_level(void) {
  unsigned a, b, c, d, basic = 0, more = 0, extended = 0, saved = 0;
  __get_cpuid(1, &a, &b, &basic, &d);
  __get_cpuid_count(7, 0, &a, &more, &c, &d);
  __get_cpuid(0x80000001, &a, &b, &extended, &d);
  if (basic & bit_OSXSAVE) __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
#ifdef __APPLE__
  // macOS starts to save the registers of AVX-512 only when a thread first uses them.
  if (setting("hw.optional.avx512f")) saved |= 0xe0;
#endif
  if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B)) return "portable";
  bool is_v3 = has(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) && has(more, bit_AVX2 | bit_BMI | bit_BMI2) &&
               has(extended, bit_LZCNT) && has(saved, 0x06);
  if (!is_v3) return "sse";
  bool is_v4 = has(more, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL) && has(saved, 0xe0);
  return is_v4 ? "avx512" : "avx2";
}
#elif defined(__aarch64__)
static const char *vector_level(void) { return "neon"; }
#else
static const char *vector_level(void) { return "portable"; }
#endif

/* Of the data cache at level 1 or 2, or 0 if that is not known. */
#ifdef __APPLE__
static int64_t cache_bytes(int level) {
  int64_t bytes = setting(level == 1 ? "hw.perflevel0.l1dcachesize" : "hw.perflevel0.l2cachesize");
  int64_t sharers = level == 1 ? 1 : setting("hw.perflevel0.cpusperl2");
  return bytes > 0 && sharers > 0 ? bytes / sharers : setting(level == 1 ? "hw.l1dcachesize" : "hw.l2cachesize");
}
#else
static const char *cache_fact(int index, const char *name, char text[32]) {
  char path[96];
  snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", index, name);
  FILE *file = fopen(path, "re");
  if (!file || !fgets(text, 32, file)) text[0] = 0;
  if (file) fclose(file);
  return text;
}

static int64_t cache_bytes(int level) {
#ifdef _SC_LEVEL1_DCACHE_SIZE
  long known = sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
  if (known > 0) return known;
#endif
  char text[32];
  for (int index = 0; index < 4; index++) {
    bool is_it = atoi(cache_fact(index, "level", text)) == level && cache_fact(index, "type", text)[0] != 'I';
    if (is_it) return atoll(cache_fact(index, "size", text)) * 1024;
  }
  return 0;
}
#endif

napi_value describe_processor(napi_env env, napi_callback_info info) {
  (void)info;
  napi_value result = NULL, vectors = NULL;
  double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  napi_create_object(env, &result);
  napi_create_string_utf8(env, vector_level(), NAPI_AUTO_LENGTH, &vectors);
  napi_set_named_property(env, result, "vectors", vectors);
  napi_set_named_property(env, result, "firstCacheBytes", number_value(env, (double)cache_bytes(1)));
  napi_set_named_property(env, result, "secondCacheBytes", number_value(env, (double)cache_bytes(2)));
  napi_set_named_property(env, result, "memoryBytes", number_value(env, memory));
  return result;
}
