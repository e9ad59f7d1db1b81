// Evaluates a random algorithm in plain JavaScript, point by point and on demand, with no notion of bounds or schedules.

const names = ['x', 'y', 'c'];
const wraps = { i32: (v) => v | 0, u8: (v) => v & 255, u16: (v) => v & 65535, f32: Math.fround };
const limits = { i32: [-(2 ** 31), 2 ** 31 - 1], u8: [0, 255], u16: [0, 65535] };
const remainder = (a, b) => (b === 0 ? 0 : ((a % b) + Math.abs(b)) % Math.abs(b));
const operators = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b, type) => (type === 'f32' ? a * b : Math.imul(a, b)),
  div: (a, b) => (b === 0 ? 0 : (a - remainder(a, b)) / b),
  mod: remainder,
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  ge: (a, b) => a >= b,
  ne: (a, b) => a !== b,
};

/** The input has a value everywhere. */
export const inputAt = (type, x, y) =>
  wraps[type]((Math.imul(x * 31 + y * 1009 + 7, 0x9e3779b1) >>> 24) / (type === 'f32' ? 8 : 1));

export function referenceOf({ input, funcs }, parameters) {
  const known = new Map();
  const memoized = (key, compute) => known.get(key) ?? known.set(key, compute()).get(key);

  function forEachPoint(domain, scope, self, visit, at = (domain?.bounds.length ?? 0) - 1) {
    if (at < 0) {
      if (!domain?.where || evaluate(domain.where, scope, self)) visit(scope);
      return;
    }
    const [min, extent] = domain.bounds[at].map((it) => evaluate(it, scope));
    for (let value = min; value < min + extent; value++)
      forEachPoint(domain, { ...scope, [domain.variables[at]]: value }, self, visit, at - 1);
  }

  function evaluate(e, scope, self) {
    if (e.op === 'literal') return e.value;
    if (e.op === 'variable') return scope[e.name] ?? parameters[e.name];
    const at = (which) => evaluate(e.operands[which], scope, self);
    if (e.op === 'select') return at(at(0) ? 1 : 2);
    if (e.op === 'sum') {
      let total = 0;
      forEachPoint(
        e.domain,
        scope,
        self,
        (inner) => (total = wraps[e.type](total + evaluate(e.operands[0], inner, self))),
      );
      return total;
    }
    if (e.op === 'call') {
      const point = e.operands.map((_, which) => at(which));
      if (e.source === input.name) return inputAt(e.type, ...point);
      return (
        e.source === self?.name
          ? self.at(point)
          : valuesAt(
              funcs.find(({ name }) => name === e.source),
              point,
            )
      )[e.component];
    }
    if (e.op !== 'cast') return (wraps[e.type] ?? Boolean)(operators[e.op](at(0), at(1), e.type));
    if (e.operands[0].type !== 'f32' || e.type === 'f32') return wraps[e.type](at(0));
    return Math.max(limits[e.type][0], Math.min(limits[e.type][1], Math.trunc(at(0)) || 0));
  }

  /** After so many updates. An update is run whole for the point's pure coordinates. */
  function valuesAt(func, point, updates = func.updates.length) {
    const scope = Object.fromEntries(point.map((value, at) => [names[at], value]));
    if (updates === 0)
      return memoized(`${func.name} ${point.join()}`, () => func.values.map((it) => evaluate(it, scope)));
    const { indexes, values, domain, pure } = func.updates[updates - 1];
    const written = memoized(`${func.name} ${updates} ${pure.map((it) => scope[it]).join()} slice`, () => {
      const slice = new Map();
      const self = { name: func.name, at: (other) => slice.get(other.join()) ?? valuesAt(func, other, updates - 1) };
      const all = (list, inner) => list.map((it) => evaluate(it, inner, self));
      forEachPoint(domain, scope, self, (inner) => slice.set(all(indexes, inner).join(), all(values, inner)));
      return slice;
    });
    return written.get(point.join()) ?? valuesAt(func, point, updates - 1);
  }

  return (point) => valuesAt(funcs.at(-1), point);
}
