/** The parts of a standalone C file and its header that are the same for every pipeline. */

import { threadLimit } from '../../../loops/passes/parallelize.ts';
import { scalarTypes } from '../../../pipeline/scalar-types.ts';
import { arraySlots, firstScalarSlot, threadCountSlot } from '../../../runtime/program.ts';
import { valuesPerImage } from '../../pipeline/launcher.ts';

export const rankLimit = 8;

export const typeConstant = (name: string): string => `POLYLOOM_${name.toUpperCase()}`;

/** Several headers may meet in one program. */
export const sharedDeclarations = `#ifndef POLYLOOM_BUFFER_1
#define POLYLOOM_BUFFER_1

/* The type of a buffer's elements. A bool is a byte. */
enum { ${Object.keys(scalarTypes).map(typeConstant).join(', ').replace(',', ' = 1,')} };

/* The coordinates run from min to min + extent - 1. The stride is in elements, and may be negative. */
typedef struct polyloom_dimension {
  int32_t min, extent, stride;
} polyloom_dimension;

typedef struct polyloom_buffer {
  void *data; /* The element at the mins. That of an input is only read. */
  int32_t type;
  int32_t rank;
  polyloom_dimension dim[${rankLimit}];
} polyloom_buffer;

/* What a pipeline returns. Only after POLYLOOM_NO_MEMORY may a call that failed have written anything. */
enum {
  POLYLOOM_OK = 0,
  POLYLOOM_BAD_BUFFER = 1,      /* null, another type or rank, a negative extent, or a tuple's buffers differ in size */
  POLYLOOM_INPUT_TOO_SMALL = 2, /* an input does not cover what is read of it */
  POLYLOOM_CHECK_FAILED = 3,    /* a bound, a requirement or another condition of the pipeline does not hold */
  POLYLOOM_OVERLAP = 4,         /* an output's range of memory meets another buffer's, or its strides do not nest */
  POLYLOOM_OUT_OF_RANGE = 5,    /* a number is so large that an index might wrap, or only some outputs are empty */
  POLYLOOM_NO_MEMORY = 6
};

#endif`;

/** In place of flags, which whoever compiles the file would have to know. */
export const pragmas = `#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wpsabi"
#endif
#pragma GCC diagnostic ignored "-Wunused"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wtype-limits"
#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif`;

/** It picks a version and checks the call, as `glue.ts` does. */
export const caller = `static void *allocate(polyloom_host *host, int64_t bytes, int32_t is_cleared) {
  if ((u64)bytes > SIZE_MAX - 128) return 0;
  char *block = is_cleared ? calloc((size_t)bytes + 128, 1) : malloc((size_t)bytes + 128);
  if (!block) return 0;
  void **aligned = (void **)(((uintptr_t)block + sizeof(void *) + 63) & ~(uintptr_t)63);
  aligned[-1] = block;
  return aligned;
}

static void release(polyloom_host *host, void *block) {
  if (block) free(((void **)block)[-1]);
}

struct team { polyloom_host host; int threads; };

static void parallel(polyloom_host *host, polyloom_task *task, void *closure, int32_t chunks) {
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic) num_threads(((struct team *)host)->threads)
  for (int32_t chunk = 0; chunk < chunks; chunk++) task(closure, chunk, omp_get_thread_num());
#else
  for (int32_t chunk = 0; chunk < chunks; chunk++) task(closure, chunk, 0);
#endif
}

/* Each list of ints ends with -1. */
struct procedure { void (*run)(polyloom_host *, f64 *, void *const *); int frame_bytes; const int *scalars; };
struct version { const f64 *ranges; struct procedure bounds, code; const int *checks, *demands; };
struct slot { int type, bytes, rank, continues_tuple; };
struct pipeline { int parameters, inputs, buffers, versions, threads; const struct slot *slots; const struct version *list; };

/* The elements that a buffer spans, and those that are touched, counted from its lowest. */
struct span { i64 offset, length, start, end; };

/* Makes a frame with the scalars in it, and says where its next slot is. */
static f64 *frame_for(const struct procedure *procedure, const f64 *values, f64 **next) {
  f64 *frame = allocate(0, procedure->frame_bytes, 1);
  if (!frame) return 0;
  *next = frame + ${firstScalarSlot};
  for (const int *at = procedure->scalars; *at >= 0; at++) *(*next)++ = values[*at];
  return frame;
}

static int measure(const polyloom_buffer *buffer, const struct slot *slot, struct span *span) {
  if (!buffer || buffer->type != slot->type || buffer->rank != slot->rank) return POLYLOOM_BAD_BUFFER;
  int is_empty = 0, is_huge = 0;
  *span = (struct span){0, 1, 0, 0};
  for (int d = 0; d < slot->rank; d++) {
    const polyloom_dimension dim = buffer->dim[d];
    const i64 reach = llabs(dim.stride) * ((i64)dim.extent - 1);
    if (dim.extent < 0) return POLYLOOM_BAD_BUFFER;
    is_empty |= dim.extent == 0;
    if (dim.extent == 0 || (is_huge |= reach > INT32_MAX)) continue;
    span->length += reach;
    if (dim.stride < 0) span->offset += reach;
  }
  if (is_empty) span->offset = span->length = 0;
  else if (is_huge || span->length > INT32_MAX) return POLYLOOM_OUT_OF_RANGE;
  span->end = span->length;
  return is_empty || buffer->data ? POLYLOOM_OK : POLYLOOM_BAD_BUFFER;
}

/* Whether each stride clears all that the smaller ones reach. */
static int nests(const polyloom_buffer *buffer) {
  for (int d = 0; d < buffer->rank; d++) {
    i64 reach = 0, own = llabs(buffer->dim[d].stride);
    for (int e = 0; e < buffer->rank; e++) {
      const i64 other = llabs(buffer->dim[e].stride);
      if (e != d && other <= own) reach += other * (buffer->dim[e].extent - 1);
    }
    if (buffer->dim[d].extent > 1 && own <= reach) return 0;
  }
  return 1;
}

/* Works out what the call reads of each input. */
static int judge(const struct version *version, const polyloom_buffer *const *buffers, const f64 *values, struct span *spans) {
  f64 *results, *frame = frame_for(&version->bounds, values, &results);
  if (!frame) return POLYLOOM_NO_MEMORY;
  version->bounds.run(0, frame, 0);
  int status = POLYLOOM_OK;
  for (const int *at = version->checks; *at >= 0; at++)
    if (results[*at] == 0) status = POLYLOOM_CHECK_FAILED;
  for (const int *at = version->demands; *at >= 0 && status == POLYLOOM_OK; buffers++, spans++) {
    int is_read = results[*at++] != 0, is_covered = 1;
    i64 first = spans->offset, last = first;
    for (int d = 0; d < (*buffers)->rank; d++, at += 2) {
      const polyloom_dimension dim = (*buffers)->dim[d];
      const f64 low = results[at[0]] - dim.min, high = results[at[1]] - dim.min;
      is_read &= low <= high;
      is_covered &= low >= 0 && high < dim.extent;
      if (!is_read || !is_covered) continue;
      first += dim.stride * (i64)(dim.stride < 0 ? high : low);
      last += dim.stride * (i64)(dim.stride < 0 ? low : high);
    }
    if (is_read && !is_covered) status = POLYLOOM_INPUT_TOO_SMALL;
    spans->start = is_read ? first : 0;
    spans->end = is_read ? last + 1 : 0;
  }
  release(0, frame);
  return status;
}

/* \`values\` starts with the params, and has room for the rest. */
static int call(const struct pipeline *pipeline, const polyloom_buffer *const *buffers, f64 *values) {
  const int total = pipeline->buffers;
  struct span spans[total];
  void *arrays[total];
  int count = pipeline->parameters, empty = 0, status;
  for (int at = 0; at < total; at++) {
    const polyloom_buffer *buffer = buffers[at];
    const struct slot *slot = &pipeline->slots[at];
    if ((status = measure(buffer, slot, &spans[at])) != POLYLOOM_OK) return status;
    for (int d = 0; d < slot->rank; d++) {
      const polyloom_dimension dim = buffer->dim[d];
      if (!slot->continues_tuple) values[count + d] = dim.min, values[count + slot->rank + d] = dim.extent;
      else if (dim.min != buffers[at - 1]->dim[d].min || dim.extent != buffers[at - 1]->dim[d].extent)
        return POLYLOOM_BAD_BUFFER;
    }
    if (!slot->continues_tuple) count += 2 * slot->rank;
    values[count++] = (f64)spans[at].offset;
    for (int d = 0; d < slot->rank; d++) values[count++] = buffer->dim[d].stride;
    arrays[at] = (void *)((uintptr_t)buffer->data - (uintptr_t)spans[at].offset * slot->bytes);
    empty += at >= pipeline->inputs && spans[at].length == 0;
  }
  if (empty > 0) return empty == total - pipeline->inputs ? POLYLOOM_OK : POLYLOOM_OUT_OF_RANGE;

  const struct version *version = 0;
  status = POLYLOOM_OUT_OF_RANGE;
  for (int which = 0; which < pipeline->versions && !version; which++) {
    const struct version *next = &pipeline->list[which];
    int fits = 1;
    for (int at = 0; at < count; at++) fits &= !(values[at] < next->ranges[2 * at] || values[at] > next->ranges[2 * at + 1]);
    const int verdict = fits ? judge(next, buffers, values, spans) : POLYLOOM_OUT_OF_RANGE;
    if (verdict == POLYLOOM_OK) version = next;
    else if (status == POLYLOOM_OUT_OF_RANGE) status = verdict;
  }
  if (!version) return status;

  for (int at = 0; at < total; at++) {
    const uintptr_t own = (uintptr_t)arrays[at], end = own + spans[at].end * pipeline->slots[at].bytes;
    if (at >= pipeline->inputs && !nests(buffers[at])) return POLYLOOM_OVERLAP;
    for (int other = 0; at >= pipeline->inputs && other < at; other++) {
      const uintptr_t base = (uintptr_t)arrays[other], bytes = pipeline->slots[other].bytes;
      if (spans[other].end > 0 && base + spans[other].start * bytes < end && own < base + spans[other].end * bytes)
        return POLYLOOM_OVERLAP;
    }
    values[count + ${valuesPerImage} * at + 1] = (f64)spans[at].start;
    values[count + ${valuesPerImage} * at + 2] = (f64)spans[at].end;
  }

  struct team team = {{parallel, allocate, release}, 1};
#ifdef _OPENMP
  team.threads = omp_get_max_threads() < ${threadLimit} ? omp_get_max_threads() : ${threadLimit};
  if (team.threads > pipeline->threads) team.threads = pipeline->threads;
#endif
  f64 *next, *frame = frame_for(&version->code, values, &next);
  if (!frame) return POLYLOOM_NO_MEMORY;
  frame[${threadCountSlot}] = team.threads;
  for (int at = 0; at < total; at++, next += ${arraySlots.count}) next[${arraySlots.length}] = (f64)spans[at].length;
  version->code.run(&team.host, frame, arrays);
  status = *next == 0 ? POLYLOOM_OK : POLYLOOM_NO_MEMORY;
  release(0, frame);
  return status;
}`;
