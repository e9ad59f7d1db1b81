/* The addon's entry, and the loading and unloading of libraries. ../addon.ts describes what JavaScript sees. */
#include "addon.h"

#include <dlfcn.h>

static _Atomic int32_t library_count;

void disown(napi_env env, library *self) {
  if (--self->owners > 0) return;
  if (self->frame_array) napi_delete_reference(env, self->frame_array);
  if (self->handle) dlclose(self->handle);
  free(self);
  if (--library_count == 0) scratch_trim();
}

static void finalize(napi_env env, void *data, void *hint) {
  (void)hint;
  disown(env, data);
}

static napi_value element(napi_env env, napi_value list, uint32_t at) {
  napi_value value = NULL;
  napi_get_element(env, list, at, &value);
  return value;
}

/* `names` has pairs of a pointer in the library and the symbol that it is to point to. */
static bool link_math(napi_env env, void *handle, napi_value names) {
  uint32_t count = 0;
  napi_get_array_length(env, names, &count);
  for (uint32_t at = 0; at + 1 < count; at += 2) {
    char name[128], symbol[128];
    if (!read_text(env, element(env, names, at), name, sizeof name)) return false;
    if (!read_text(env, element(env, names, at + 1), symbol, sizeof symbol)) return false;
    void **pointer = dlsym(handle, name), *function = find_math(symbol);
    if (!pointer || !function) return false;
    // Another thread may be running the same library.
    if (*pointer != function) *pointer = function;
  }
  return true;
}

static bool add_function(napi_env env, napi_value object, const char *name, napi_callback callback, library *self) {
  napi_value function;
  if (napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, self, &function) != napi_ok) return false;
  if (napi_add_finalizer(env, function, self, finalize, NULL, NULL) != napi_ok) return false;
  self->owners++;
  return napi_set_named_property(env, object, name, function) == napi_ok;
}

/* Returns what went wrong, if anything. */
static const char *open_library(napi_env env, library *self, const napi_value *given, napi_value result) {
  char path[4096];
  size_t slots = 0;
  self->frame = doubles_of(env, given[1], &slots);
  self->frame_bytes = slots * sizeof(double);
  napi_get_value_uint32(env, given[2], &self->slot_count);
  napi_get_value_uint32(env, given[3], &self->first_array_slot);
  if (!self->frame || (uintptr_t)self->frame % cache_line != 0 || self->slot_count > slots ||
      self->first_array_slot + self->array_count * array_slot_count > self->slot_count)
    return "the frame does not fit the library";
  for (uint32_t at = 0; at < self->array_count; at++)
    napi_get_value_bool(env, element(env, given[4], at), &self->is_written[at]);
  if (!read_text(env, given[0], path, sizeof path)) return "the library's path is too long";
  if (!(self->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL))) return dlerror();
  *(void **)&self->plan = dlsym(self->handle, "polyloom_plan");
  *(void **)&self->run = dlsym(self->handle, "polyloom_run");
  if (!self->plan || !self->run || !link_math(env, self->handle, given[5])) return "the library lacks a symbol";
  bool is_done = napi_create_reference(env, given[1], 1, &self->frame_array) == napi_ok &&
                 add_function(env, result, "plan", plan_call, self) && add_function(env, result, "run", run_call, self) &&
                 add_function(env, result, "start", start_call, self);
  return is_done ? NULL : "the library's functions could not be made";
}

/* (path, frame, slotCount, firstArraySlot, isWritten, math) */
static napi_value load(napi_env env, napi_callback_info info) {
  size_t count = 6;
  napi_value given[6], result = NULL;
  uint32_t array_count = 0;
  napi_get_cb_info(env, info, &count, given, NULL, NULL);
  napi_get_array_length(env, given[4], &array_count);
  library *self = calloc(1, sizeof(library) + array_count * sizeof(bool));
  if (!self) return fail(env, "there is no memory for the library");
  self->owners = 1;
  self->array_count = array_count;
  library_count++;
  napi_create_object(env, &result);
  const char *problem = open_library(env, self, given, result);
  if (problem) result = fail(env, problem);
  disown(env, self);
  return result;
}

static napi_value padding_of(napi_env env, napi_callback_info info) {
  size_t count = 1, length;
  napi_value array;
  napi_get_cb_info(env, info, &count, &array, NULL, NULL);
  return number_value(env, (double)(-(uintptr_t)doubles_of(env, array, &length) % cache_line / sizeof(double)));
}

static napi_value count_libraries(napi_env env, napi_callback_info info) {
  (void)info;
  return number_value(env, library_count);
}

NAPI_MODULE_INIT() {
  const napi_property_descriptor functions[] = {
      {.utf8name = "load", .method = load},
      {.utf8name = "paddingOf", .method = padding_of},
      {.utf8name = "evaluate", .method = evaluate_math},
      {.utf8name = "processor", .method = describe_processor},
      {.utf8name = "limitMemory", .method = limit_memory},
      {.utf8name = "memoryInUse", .method = memory_in_use},
      {.utf8name = "libraryCount", .method = count_libraries},
  };
  shared_pool();
  return napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions) == napi_ok ? exports : NULL;
}
