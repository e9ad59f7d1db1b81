// Computes an expression on rows of values, by the loop IR's evaluator and as WebAssembly, and compares with a reference.

import { compileModule } from '../../../src/backends/wasm/module.ts';
import { nowhere } from '../../../src/core/diagnostics.ts';
import { range } from '../../../src/core/ranges.ts';
import { f64, normalize } from '../../../src/core/types.ts';
import { broadcast, expressionMapper, variable } from '../../../src/loops/expressions.ts';
import { evaluator } from '../../../src/loops/interpreter.ts';
import { narrow } from '../../../src/loops/passes/narrow.ts';
import * as language from '../../../src/pipeline/language/index.ts';
import { fromElement, toElement } from '../../../src/pipeline/scalar-types.ts';
import { heapMargin } from '../../../src/runtime/program.ts';
import { Loop, number } from '../../backends/harness.js';
import { edgeFloats, show } from '../../core/values.js';

export const { bool, f32, f64: double } = language;
export const integers = ['u8', 'u16', 'u32', 'u64', 'i8', 'i16', 'i32', 'i64'].map((name) => language[name]);
export const floats = [f32, double];
export const isFloat = (type) => type.name[0] === 'f';
export const isSigned = (type) => type.name[0] === 'i';

/** References hold floats as numbers, and all else as bigints. This rounds or wraps one to a type. */
export function inType(type, value) {
  if (isFloat(type)) return type.bits === 32 ? Math.fround(value) : value;
  return BigInt[isSigned(type) ? 'asIntN' : 'asUintN'](type.bits, BigInt(value));
}

export const saturate = (type, value) => BigInt(value < type.min ? type.min : value > type.max ? type.max : value);

function randomBits(seed) {
  let state = BigInt(seed);
  const half = () => (state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n)) >> 32n;
  return () => (half() << 32n) | half();
}

function edgesOf(type) {
  if (isFloat(type)) return [0, -0, 1, -1, 0.5, -2.5, 3, 255.5, 1e30, 2 ** -149, Infinity, -Infinity, NaN];
  const [min, max, bits] = [type.min, type.max, type.bits].map(BigInt);
  return [0n, 1n, 2n, 3n, -1n, -2n, -7n, bits - 1n, bits, -bits, min, min + 1n, max - 1n, max, max / 2n + 1n];
}

/** Past 24 and 53 bits, these are on and beside the ties of rounding to a float. */
const nearTies = [24n, 31n, 53n, 62n, 63n].flatMap((top) =>
  [24n, 53n].flatMap((kept) => [-1n, 0n, 1n].map((off) => (1n << top) + (1n << (top - kept)) + off)),
);

function someValue(type, next) {
  const pick = (list) => list[Number(next() % BigInt(list.length))];
  const whole = BigInt.asIntN(64, next()) >> (next() % 2n === 0n ? 0n : 64n - (next() % BigInt(type.bits + 1)));
  if (isFloat(type)) return next() % 2n === 0n ? pick(edgeFloats) : Number(whole) / pick([1, 3, 1024]);
  return next() % 8n === 0n ? pick(nearTies) * pick([1n, -1n]) : whole;
}

const knownRows = new Map();

/** Pairs of edge values, and then seeded random ones. The count is a multiple of 16. */
function rowsOf(types) {
  const key = types.join();
  if (!knownRows.has(key)) {
    const next = randomBits(key.length);
    const row = (at) =>
      types.map((type, column) => {
        const edges = edgesOf(type);
        const isEdge = at < 15 ** Math.min(2, types.length);
        const position = [at, Math.floor(at / 15), at * 7 + Math.floor(at / 15)][column];
        return inType(type, isEdge ? edges[position % edges.length] : someValue(type, next));
      });
    knownRows.set(
      key,
      Array.from({ length: 480 }, (_, at) => row(at)),
    );
  }
  return knownRows.get(key);
}

const memory = new WebAssembly.Memory({ initial: 32, maximum: 65536 });
const frameAddress = 1024;

/** The loop in machine types. `limits` are ranges that the operands are known to lie in. */
export function moduleOf(value, operands, lanes, count, limits = []) {
  const loop = new Loop(count / lanes);
  const loads = operands.map(({ node, scalarType }, at) => {
    const known =
      limits[at] && range(...limits[at], scalarType.kind === 'float' ? 0 : 1, false, true, scalarType.name === 'f32');
    const usable = known && { ...known, negativeZero: known.negativeZero && scalarType.kind === 'float' };
    return [node, loop.load(loop.buffer(scalarType.element, []), loop.dense(lanes), { range: usable }), scalarType];
  });
  const inLanes = (root, leaves) =>
    expressionMapper((e, descend) => leaves.get(e) ?? (e.kind === 'constant' ? broadcast(e, lanes) : descend()))(root);
  const leaves = new Map(
    loads.map(([node, loaded, type]) => {
      const element = variable('element', type.element);
      return [node, inLanes(fromElement(type, element), new Map([[element, loaded]]))];
    }),
  );
  loop.output(inLanes(toElement(value.scalarType, value.node), leaves));
  const { buffers, counter, steps } = loop;
  const whole = { kind: 'for', variable: counter, start: number(0), end: number(steps), location: nowhere };
  return compileModule({
    plan: { parameters: [], body: [] },
    run: { parameters: [], body: [{ ...whole, body: narrow({ parameters: [], body: loop.body }).body }] },
    frame: { name: 'frame', element: f64 },
    slotCount: buffers.length + 1,
    planSlot: buffers.length,
    addressSlots: new Map(buffers.map((buffer, slot) => [buffer, slot])),
    frameParts: new Map(),
    sharedMemory: false,
  }).bytes;
}

function byWasm(value, operands, rows, lanes, limits) {
  const frame = new Float64Array(memory.buffer, frameAddress, operands.length + 1);
  const arrays = [...operands, value].map(
    ({ type }, slot) => new type.Array(memory.buffer, (frame[slot] = heapMargin + slot * rows.length * 8), rows.length),
  );
  for (const [column, { type }] of operands.entries()) {
    arrays[column].set(rows.map((row) => (type.bits === 64 ? row[column] : Number(row[column]))));
  }
  const module = new WebAssembly.Module(moduleOf(value, operands, lanes, rows.length, limits));
  new WebAssembly.Instance(module, { env: { memory }, Math }).exports.run(frameAddress);
  return Array.from(arrays.at(-1), isFloat(value.type) ? Number : BigInt);
}

/** An `index` is taken as it comes, so that one outside its type shows. */
export function evaluated(value, operands = [], row = []) {
  const given = new Map(operands.map(({ node }, at) => [node, [normalize(node.type, row[at])]]));
  const [result] = evaluator((node) => given.get(node))(value.node);
  return value.type === language.i64 ? inType(value.type, result) : result;
}

/**
 * Where `build` on parameters of the types differs from `reference`, whose result is wrapped or rounded to the type of
 * the expression. With `limits`, the operands keep within them and the compiler knows.
 */
export function faultsOf(name, types, build, reference, { limits = [], rows: given = rowsOf(types) } = {}) {
  const operands = types.map((type, at) => language.param(`p${at}`, type));
  const value = build(...operands);
  const confined = (cell, at) => {
    if (!limits[at]) return cell;
    const [low, high] = limits[at].map(isFloat(types[at]) ? Number : BigInt);
    if (isFloat(types[at])) return cell >= low ? Math.min(cell, high) : low;
    return low + (((cell % (high - low + 1n)) + high - low + 1n) % (high - low + 1n));
  };
  const rows = given.map((row) => row.map(confined));
  const expected = rows.map((row) => inType(value.type, reference(...row)));
  const ways = [
    [
      'evaluated',
      () => rows.map((row, at) => (at % 3 === 0 && at < 480 ? evaluated(value, operands, row) : expected[at])),
    ],
    ...[1, 4, 8, 16].map((lanes) => [`${lanes} lanes`, () => byWasm(value, operands, rows, lanes, limits)]),
  ];
  return ways.flatMap(([way, run]) => {
    const title = `${name}(${types.join()})${limits.length > 0 ? ` in ${JSON.stringify(limits)}` : ''}, ${String(way)}`;
    try {
      const actual = run();
      const at = expected.findIndex((cell, place) => !Object.is(cell, actual[place]));
      return at < 0
        ? []
        : `${title}: ${rows[at].map(show).join()} gives ${show(actual[at])}, not ${show(expected[at])}`;
    } catch (error) {
      return `${title}: ${error.message}`;
    }
  });
}
