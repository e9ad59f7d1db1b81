/** Finds the C functions behind `Math`. The C library's differ from them in the last bit, so only V8's own will do. */
import type { Addon } from './addon.ts';

const trialCount = 400;
const edges = [0, -0, 1, -1, 0.5, 2, -3, 10, NaN, Infinity, -Infinity, Number.MIN_VALUE, 1e-300, 1e22, 1e308, 710];
const scales = [1, 1, 4, 20, 700, 1e-3, 1e6];

/** As the C++ compiler spells them. Some versions of V8 have two of a function, and a flag that chooses. */
function symbolsOf(name: string, arity: number): string[] {
  if (name.startsWith('hypot')) return [name];
  const paths = [
    ['base', 'ieee754', name],
    ['base', 'ieee754', `libm_${name}`],
    ['base', 'ieee754', `fdlibm_${name}`],
    ['internal', 'math', name],
    ['base', 'ieee754', 'legacy', name],
  ];
  return paths.map((path) => `_ZN2v8${path.map((part) => part.length + part).join('')}E${'d'.repeat(arity)}`);
}

/** Each edge value, or each pair of them, and then numbers of many sizes, of which most are positive. */
function operandsFor(arity: number): Float64Array {
  const edgeCount = edges.length ** Math.min(arity, 2);
  const operands = new Float64Array((edgeCount + trialCount) * arity);
  for (let at = 0, state = 1; at < operands.length; at++) {
    const trial = Math.floor(at / arity);
    state = (state * 48271) % 0x7fffffff;
    operands[at] =
      trial < edgeCount
        ? edges[Math.floor(trial / edges.length ** ((at % arity) % 2)) % edges.length]
        : (state / 0x7fffffff) * scales[trial % scales.length] * (state % 4 === 0 ? -1 : 1);
  }
  return operands;
}

function search(addon: Addon, name: string): string | undefined {
  const [, hypotArity] = name.split('hypot');
  const own: unknown = Reflect.get(Math, hypotArity ? 'hypot' : name);
  const arity = hypotArity ? Number(hypotArity) : name === 'pow' || name === 'atan2' ? 2 : 1;
  if (name === 'random' || typeof own !== 'function' || !(arity > 0)) return undefined;
  const operands = operandsFor(arity);
  const results = new Float64Array(operands.length / arity);
  const agrees = (result: number, at: number) =>
    Object.is(result, Reflect.apply(own, Math, operands.subarray(at * arity, (at + 1) * arity)));
  return symbolsOf(name, arity).find((symbol) => addon.evaluate(symbol, operands, results) && results.every(agrees));
}

const found = new Map<string, string | undefined>();

/** The symbol of a function that gave what `Math` gives in every trial, if there is one. */
export function symbolFor(addon: Addon, name: string): string | undefined {
  if (!found.has(name)) found.set(name, search(addon, name));
  return found.get(name);
}
