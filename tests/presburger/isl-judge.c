// Repeats operations with libisl. A line of input is an operation, a claimed result and operands, with tabs between.
// A line of output is "same" or "different", a tab, and isl's own result. Everything is a union of maps.

#include <isl/ctx.h>
#include <isl/flow.h>
#include <isl/options.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static isl_ctx *context;

static isl_union_map *next(void) { return isl_union_map_read_from_str(context, strtok(NULL, "\t\n")); }

static isl_union_flow *flow(isl_union_map *read) {
  isl_union_access_info *accesses = isl_union_access_info_from_sink(read);
  accesses = isl_union_access_info_set_must_source(accesses, next());
  accesses = isl_union_access_info_set_may_source(accesses, next());
  return isl_union_access_info_compute_flow(isl_union_access_info_set_schedule_map(accesses, next()));
}

// The process is short, so nothing is freed.
static isl_union_map *compute(const char *name, isl_union_map *first) {
#define IS(operation) (strcmp(name, operation) == 0)
  if (IS("read")) return first;
  if (IS("reverse")) return isl_union_map_reverse(first);
  if (IS("minimum")) return isl_union_map_lexmin(first);
  if (IS("maximum")) return isl_union_map_lexmax(first);
  if (IS("affine hull")) return isl_union_map_remove_divs(isl_union_map_affine_hull(first));
  if (IS("domain")) return isl_union_map_from_domain(isl_union_map_domain(first));
  if (IS("intersect")) return isl_union_map_intersect(first, next());
  if (IS("union")) return isl_union_map_union(first, next());
  if (IS("subtract")) return isl_union_map_subtract(first, next());
  if (IS("apply")) return isl_union_map_apply_range(first, next());
  if (IS("sources")) return isl_union_map_reverse(isl_union_flow_get_may_dependence(flow(first)));
  if (IS("unwritten"))
    return isl_union_map_from_domain(isl_union_map_domain(isl_union_flow_get_may_no_source(flow(first))));
  abort();
}

int main(void) {
  context = isl_ctx_alloc();
  isl_options_set_on_error(context, ISL_ON_ERROR_ABORT);
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, stdin) > 0) {
    const char *name = strtok(line, "\t");
    isl_union_map *claimed = next();
    isl_union_map *result = compute(name, next());
    const char *verdict = isl_union_map_is_equal(claimed, result) == isl_bool_true ? "same" : "different";
    printf("%s\t%s\n", verdict, isl_union_map_to_str(result));
    fflush(stdout);
  }
  return 0;
}
