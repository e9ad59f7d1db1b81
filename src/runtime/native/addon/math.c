/* Finds functions for `Math` in the process, and lets JavaScript try them before compiled code relies on them. */
#include "addon.h"

#include <dlfcn.h>
#include <math.h>

/* V8 has no C function for `Math.hypot`. This is its method: a compensated sum of squares, scaled by the largest. */
static double hypot_of(const double *operands, int count) {
  double largest = 0, sum = 0, compensation = 0;
  bool has_nan = false;
  for (int at = 0; at < count; at++) {
    has_nan |= isnan(operands[at]) != 0;
    if (fabs(operands[at]) > largest) largest = fabs(operands[at]);
  }
  if (isinf(largest)) return largest;
  if (has_nan) return NAN;
  if (largest == 0) return 0;
  for (int at = 0; at < count; at++) {
    double scaled = fabs(operands[at]) / largest;
    double term = scaled * scaled - compensation;
    double next = sum + term;
    compensation = (next - sum) - term;
    sum = next;
  }
  return sqrt(sum) * largest;
}

static double hypot1(double a) { return fabs(a); }
static double hypot2(double a, double b) { return hypot_of((double[]){a, b}, 2); }
static double hypot3(double a, double b, double c) { return hypot_of((double[]){a, b, c}, 3); }
static double hypot4(double a, double b, double c, double d) { return hypot_of((double[]){a, b, c, d}, 4); }

void *find_math(const char *symbol) {
  if (strcmp(symbol, "hypot1") == 0) return (void *)hypot1;
  if (strcmp(symbol, "hypot2") == 0) return (void *)hypot2;
  if (strcmp(symbol, "hypot3") == 0) return (void *)hypot3;
  if (strcmp(symbol, "hypot4") == 0) return (void *)hypot4;
  return dlsym(RTLD_DEFAULT, symbol);
}

static double apply(void *function, size_t arity, const double *x) {
  switch (arity) {
    case 1: return ((double (*)(double))function)(x[0]);
    case 2: return ((double (*)(double, double))function)(x[0], x[1]);
    case 3: return ((double (*)(double, double, double))function)(x[0], x[1], x[2]);
    default: return ((double (*)(double, double, double, double))function)(x[0], x[1], x[2], x[3]);
  }
}

/* (symbol, operands, results) */
napi_value evaluate_math(napi_env env, napi_callback_info info) {
  size_t count = 3, operand_count = 0, result_count = 0;
  napi_value given[3], is_found = NULL;
  char symbol[128];
  napi_get_cb_info(env, info, &count, given, NULL, NULL);
  const double *operands = doubles_of(env, given[1], &operand_count);
  double *results = doubles_of(env, given[2], &result_count);
  if (!read_text(env, given[0], symbol, sizeof symbol) || !operands || !results)
    return fail(env, "expected a symbol, operands and room for results");
  size_t arity = operand_count / result_count;
  void *function = arity >= 1 && arity <= 4 ? find_math(symbol) : NULL;
  for (size_t at = 0; function && at < result_count; at++) results[at] = apply(function, arity, &operands[at * arity]);
  napi_get_boolean(env, function != NULL, &is_found);
  return is_found;
}
