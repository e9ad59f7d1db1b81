/*
 * Calls a library on typed arrays. No JavaScript runs on a thread during its synchronous call, so arrays that are whole at
 * the start stay so. During an asynchronous call only shared memory is sure to stay, and the rest is copied.
 */
#include "addon.h"

typedef struct {
  char *data;
  size_t length;
  size_t element_bytes;
} view;

typedef struct {
  size_t start, end;
} range;

typedef struct {
  polyloom_host host;
  int32_t threads;
} call_host;

static void parallel(polyloom_host *host, polyloom_task *task, void *closure, int32_t chunks) {
  shared_pool()(task, closure, chunks, ((call_host *)host)->threads);
}

static void *allocate(polyloom_host *host, int64_t bytes, int32_t is_cleared) {
  (void)host;
  return scratch_allocate(bytes, is_cleared != 0);
}

static void release(polyloom_host *host, void *block) {
  (void)host;
  scratch_release(block);
}

static void execute(const library *self, double *frame, void *const *arrays) {
  call_host host = {{parallel, allocate, release}, (int32_t)frame[thread_count_slot]};
  self->run(&host.host, frame, arrays);
}

/* An array that is empty, detached or out of its buffer's bounds gets a length of 0, and an address that is not null. */
static view view_of(napi_env env, napi_value array, napi_value *buffer) {
  static _Alignas(cache_line) char nothing[cache_line];
  static const uint8_t sizes[] = {
      [napi_int8_array] = 1,    [napi_uint8_array] = 1,    [napi_uint8_clamped_array] = 1, [napi_int16_array] = 2,
      [napi_uint16_array] = 2,  [napi_int32_array] = 4,    [napi_uint32_array] = 4,        [napi_float32_array] = 4,
      [napi_float64_array] = 8, [napi_bigint64_array] = 8, [napi_biguint64_array] = 8,
  };
  napi_typedarray_type type = napi_uint8_array;
  size_t length = 0;
  void *data = NULL;
  napi_status status = napi_get_typedarray_info(env, array, &type, &length, &data, buffer, NULL);
  if (status != napi_ok || !data || length == 0 || (size_t)type >= sizeof sizes) return (view){nothing, 0, 1};
  return (view){data, length, sizes[type]};
}

static const double *slots_of(const library *self, const double *frame, uint32_t array) {
  return frame + self->first_array_slot + array * array_slot_count;
}

static range range_at(const double *slots, int start, int end) {
  return slots[end] > slots[start] ? (range){(size_t)slots[start], (size_t)slots[end]} : (range){0, 0};
}

static bool lies_within(const double *slots, int start, int end) {
  return slots[end] <= slots[start] || (slots[start] >= 0 && slots[end] <= slots[length_slot]);
}

static bool meet(view a, view b) {
  uintptr_t first = (uintptr_t)a.data, second = (uintptr_t)b.data;
  return first < second + b.length * b.element_bytes && second < first + a.length * a.element_bytes;
}

/* Checks the arrays against the plan in the frame. Unless `may_meet`, none that is written may touch another. */
static int examine(const library *self, const view *views, bool may_meet) {
  int verdict = call_done;
  for (uint32_t at = 0; at < self->array_count; at++) {
    const double *slots = slots_of(self, self->frame, at);
    if ((double)views[at].length < slots[length_slot]) return call_arrays_shrank;
    if (!lies_within(slots, in_start_slot, in_end_slot) || !lies_within(slots, out_start_slot, out_end_slot))
      return call_arrays_shrank;
    for (uint32_t other = 0; other < at && !may_meet; other++)
      if ((self->is_written[at] || self->is_written[other]) && meet(views[at], views[other])) verdict = call_arrays_meet;
  }
  return verdict;
}

static library *library_of(napi_env env, napi_callback_info info) {
  void *data = NULL;
  napi_get_cb_info(env, info, NULL, NULL, NULL, &data);
  return data;
}

static bool is_true(napi_env env, napi_value value) {
  bool result = false;
  napi_get_value_bool(env, value, &result);
  return result;
}

napi_value plan_call(napi_env env, napi_callback_info info) {
  library *self = library_of(env, info);
  return number_value(env, self->plan(self->frame));
}

/* (mayMeet, ...arrays). It returns nothing once the call is done, and otherwise the reason why it was not made. */
napi_value run_call(napi_env env, napi_callback_info info) {
  library *self = library_of(env, info);
  size_t count = self->array_count + 1;
  napi_value given[count];
  view views[count];
  void *arrays[count];
  napi_get_cb_info(env, info, &count, given, NULL, NULL);
  for (uint32_t at = 0; at < self->array_count; at++) {
    views[at] = view_of(env, given[at + 1], NULL);
    arrays[at] = views[at].data;
  }
  int verdict = examine(self, views, is_true(env, given[0]));
  if (verdict != call_done) return number_value(env, verdict);
  execute(self, self->frame, arrays);
  return NULL;
}

typedef struct {
  napi_ref array;
  /* Null for shared memory. It has room for the whole array, but holds only what is used. */
  char *copy;
} held_array;

typedef struct {
  library *library;
  napi_async_work work;
  napi_deferred promise;
  napi_ref results;
  double *frame;
  void **arrays;
  held_array held[];
} job;

static void discard(napi_env env, job *call) {
  for (uint32_t at = 0; at < call->library->array_count; at++) {
    if (call->held[at].array) napi_delete_reference(env, call->held[at].array);
    scratch_release(call->held[at].copy);
  }
  if (call->results) napi_delete_reference(env, call->results);
  if (call->work) napi_delete_async_work(env, call->work);
  scratch_release(call->frame);
  disown(env, call->library);
  free(call->arrays);
  free(call);
}

static void copy_range(char *to, const char *from, range part, size_t element_bytes) {
  size_t offset = part.start * element_bytes;
  memcpy(to + offset, from + offset, (part.end - part.start) * element_bytes);
}

static bool hold(napi_env env, job *call, uint32_t at, napi_value array, view source) {
  napi_value buffer = NULL;
  bool can_be_detached = false;
  if (napi_create_reference(env, array, 1, &call->held[at].array) != napi_ok) return false;
  view_of(env, array, &buffer);
  napi_is_arraybuffer(env, buffer, &can_be_detached);
  call->arrays[at] = source.data;
  if (!can_be_detached || source.length == 0) return true;
  char *copy = call->held[at].copy = scratch_allocate((int64_t)(source.length * source.element_bytes), false);
  if (!copy) return false;
  const double *slots = slots_of(call->library, call->frame, at);
  range in = range_at(slots, in_start_slot, in_end_slot), out = range_at(slots, out_start_slot, out_end_slot);
  copy_range(copy, source.data, in, source.element_bytes);
  // The gaps are copied back too, so they must hold the caller's data.
  if (slots[dense_slot] != 1 && (out.start < in.start || out.end > in.end))
    copy_range(copy, source.data, out, source.element_bytes);
  call->arrays[at] = copy;
  return true;
}

static int copy_out(napi_env env, job *call) {
  const library *self = call->library;
  int verdict = call_done;
  napi_value array = NULL;
  for (uint32_t at = 0; at < self->array_count; at++) {
    range out = range_at(slots_of(self, call->frame, at), out_start_slot, out_end_slot);
    if (!call->held[at].copy || !self->is_written[at] || out.end == 0) continue;
    napi_get_reference_value(env, call->held[at].array, &array);
    view target = view_of(env, array, NULL);
    if (target.length < out.end) verdict = call_arrays_shrank;
    else copy_range(target.data, call->held[at].copy, out, target.element_bytes);
  }
  size_t length;
  napi_get_reference_value(env, call->results, &array);
  double *results = doubles_of(env, array, &length);
  if (results && length <= self->slot_count)
    memcpy(results, call->frame + self->slot_count - length, length * sizeof(double));
  return verdict;
}

static void run_job(napi_env env, void *data) {
  (void)env;
  job *call = data;
  execute(call->library, call->frame, call->arrays);
}

/* Node waits for this before it frees the memory of a worker that is ending. */
static void finish_job(napi_env env, napi_status status, void *data) {
  job *call = data;
  int verdict = status == napi_ok ? copy_out(env, call) : call_lacks_memory;
  napi_deferred promise = call->promise;
  discard(env, call);
  napi_resolve_deferred(env, promise, number_value(env, verdict));
}

/* (mayMeet, results, ...arrays). It returns a promise of the outcome, or the reason why the call was not started. */
napi_value start_call(napi_env env, napi_callback_info info) {
  library *self = library_of(env, info);
  size_t count = self->array_count + 2;
  napi_value given[count], name = NULL, promise = NULL;
  view views[count];
  napi_get_cb_info(env, info, &count, given, NULL, NULL);
  for (uint32_t at = 0; at < self->array_count; at++) views[at] = view_of(env, given[at + 2], NULL);
  int verdict = examine(self, views, is_true(env, given[0]));
  if (verdict != call_done) return number_value(env, verdict);

  job *call = calloc(1, sizeof(job) + self->array_count * sizeof(held_array));
  if (!call) return number_value(env, call_lacks_memory);
  call->library = self;
  self->owners++;
  call->arrays = calloc(self->array_count + 1, sizeof(void *));
  call->frame = scratch_allocate((int64_t)self->frame_bytes, false);
  bool is_ready = call->arrays && call->frame && napi_create_reference(env, given[1], 1, &call->results) == napi_ok;
  if (is_ready) memcpy(call->frame, self->frame, self->slot_count * sizeof(double));
  for (uint32_t at = 0; at < self->array_count && is_ready; at++) is_ready = hold(env, call, at, given[at + 2], views[at]);
  is_ready = is_ready && napi_create_string_utf8(env, "polyloom", NAPI_AUTO_LENGTH, &name) == napi_ok &&
             napi_create_async_work(env, NULL, name, run_job, finish_job, call, &call->work) == napi_ok &&
             napi_create_promise(env, &call->promise, &promise) == napi_ok &&
             napi_queue_async_work(env, call->work) == napi_ok;
  if (is_ready) return promise;
  discard(env, call);
  return number_value(env, call_lacks_memory);
}
