/* What the files of the addon share. Each includes this first. */
#ifndef POLYLOOM_ADDON_H
#define POLYLOOM_ADDON_H

#define _GNU_SOURCE
#define NAPI_VERSION 8
#include <node_api.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The loader writes this from `hostInterface` in ../library.ts and the slots in ../../program.ts. */
#include "interface.h"

#define EXPORT __attribute__((visibility("default")))
enum { cache_line = 64 };

/* pool.c */
typedef void loop_runner(polyloom_task *task, void *closure, int32_t chunks, int32_t threads);
loop_runner *shared_pool(void);

/* scratch.c */
void *scratch_allocate(int64_t bytes, bool is_cleared);
void scratch_release(void *memory);
void scratch_trim(void);
napi_value limit_memory(napi_env env, napi_callback_info info);
napi_value memory_in_use(napi_env env, napi_callback_info info);

/* math.c */
void *find_math(const char *symbol);
napi_value evaluate_math(napi_env env, napi_callback_info info);

/* processor.c */
napi_value describe_processor(napi_env env, napi_callback_info info);

/* calls.c */
typedef struct {
  /* Its functions, and its pending calls. All come and go on the thread that loaded it. */
  int32_t owners;
  void *handle;
  double (*plan)(double *frame);
  void (*run)(polyloom_host *host, double *frame, void *const *arrays);
  /* The frame of `plan` and of synchronous calls. */
  double *frame;
  napi_ref frame_array;
  size_t frame_bytes;
  /* The slots that JavaScript knows of. */
  uint32_t slot_count;
  uint32_t first_array_slot;
  uint32_t array_count;
  bool is_written[];
} library;

napi_value plan_call(napi_env env, napi_callback_info info);
napi_value run_call(napi_env env, napi_callback_info info);
napi_value start_call(napi_env env, napi_callback_info info);

/* addon.c */
void disown(napi_env env, library *self);

static inline napi_value fail(napi_env env, const char *message) {
  napi_throw_error(env, NULL, message);
  return NULL;
}

static inline napi_value number_value(napi_env env, double number) {
  napi_value value = NULL;
  napi_create_double(env, number, &value);
  return value;
}

/* Null unless the value is a Float64Array with elements. */
static inline double *doubles_of(napi_env env, napi_value array, size_t *length) {
  napi_typedarray_type type;
  void *data;
  if (napi_get_typedarray_info(env, array, &type, length, &data, NULL, NULL) != napi_ok) return NULL;
  return type == napi_float64_array && *length > 0 ? data : NULL;
}

static inline bool read_text(napi_env env, napi_value value, char *text, size_t room) {
  size_t length;
  return napi_get_value_string_utf8(env, value, text, room, &length) == napi_ok && length + 1 < room;
}

#endif
