// Every operation of the table, at every type that a GPU has or is given, in all three languages.

import { describe, expect, test } from 'vitest';
import { nowhere } from '../../../src/core/diagnostics.ts';
import { roundToHalf } from '../../../src/core/half.ts';
import { evaluate, operations } from '../../../src/core/operations.ts';
import { bool, f32, i16, i32, i64, i8 } from '../../../src/core/types.ts';
import { always, apply, applyTo, bitsOf, constant, convert, variable } from '../../../src/loops/expressions.ts';
import { resize } from '../../../src/loops/reductions.ts';
import { edgeValues, show, signaturesOf, someValue } from '../../core/values.js';
import { Random } from '../../fuzz/random.js';
import { kernelOf, languages, launch } from './devices.js';

const types = [bool, i8, i16, i32, i64, f32];
const rows = 256;
const single = new DataView(new ArrayBuffer(4));
const bitsOfFloat = (value) => (single.setFloat32(0, value), BigInt(single.getUint32(0)));
const floatOfBits = (bits) => (single.setUint32(0, Number(bits & 0xffffffffn)), single.getFloat32(0));

/** GPUs may flush what is below the normal range, and need not compute with NaN and the infinities. */
const isOrdinary = (value) => value === 0 || (Math.abs(value) >= 2 ** -100 && Math.abs(value) <= 2 ** 100);
const seesAnyFloat = new Set(['toInt32', 'select', 'frem']);
const absolute = 2 ** -11;
/** Relative and absolute error. All others are exact. */
const tolerances = {
  fdiv: [2 ** -21],
  sqrt: [2 ** -21],
  hypot: [2 ** -20],
  exp: [2e-5],
  expm1: [2e-5],
  pow: [1e-4],
  cbrt: [1e-5],
  sinh: [2e-5],
  cosh: [2e-5],
  tanh: [1e-5],
  asinh: [1e-5],
  acosh: [1e-5],
  atanh: [1e-5],
  log1p: [1e-5],
  log: [2 ** -20, 2 ** -21],
  log2: [2 ** -20, 2 ** -21],
  log10: [2 ** -20, 2 ** -21],
  tan: [2e-3, absolute],
  sin: [0, absolute],
  cos: [0, absolute],
  asin: [0, absolute],
  acos: [0, absolute],
  atan: [absolute],
  atan2: [absolute],
};
const domains = { sin: Math.PI, cos: Math.PI, tan: 1.2 };

const meaning = (operation, row, from, to) =>
  operation === 'f16round' ? roundToHalf(row[0]) : evaluate(operation, row, from, to);

function operandOf(random, type) {
  if (random.chance(0.6)) return someValue(random, type);
  if (type === f32) return Math.fround((random.fraction() - 0.5) * 2 ** random.integer(-12, random.pick([4, 70])));
  const bits = (BigInt(random.integer(0, 2 ** 32 - 1)) << 32n) | BigInt(random.integer(0, 2 ** 32 - 1));
  return BigInt.asUintN(type.bits, bits >> BigInt(random.integer(0, 40)));
}

/** With `fixed`, the last operand is that constant. Undefined if too few operands give a defined result. */
function caseOf(random, operation, signature, to, fixed) {
  const table = [];
  for (let tries = 0; table.length < rows; tries++) {
    if (tries > rows * 40) return undefined;
    const row = signature.map((type) => operandOf(random, type));
    if (fixed !== undefined) row[row.length - 1] = fixed;
    const expected = meaning(operation, row, signature.at(-1), to);
    const floats = [...row, expected].filter((it) => typeof it === 'number');
    const isFair = (it) => isOrdinary(it) || (seesAnyFloat.has(operation) && !(Math.abs(it) < 2 ** -100));
    if (expected !== undefined && floats.every(isFair) && !(Math.abs(Number(row[0])) > domains[operation]))
      table.push({ row, expected });
  }
  return { operation, signature, to, fixed, table };
}

function casesOf(random, isChosen) {
  return Object.entries(operations).flatMap(([operation, { arity }]) =>
    types.flatMap((to) =>
      signaturesOf(operation, arity, to, types)
        .filter((signature) => isChosen(signature.at(-1), operation))
        .flatMap((signature) => {
          const isRewritten = /div|rem|sh[lr]|pow/i.test(operation);
          const constants = random.list(+(arity > 1), isRewritten ? 3 : 0, () =>
            random.pick(edgeValues(signature.at(-1))),
          );
          if (isRewritten) constants.push(...(to === f32 ? [3, -2] : [0n, BigInt.asUintN(to.bits, -1n)]));
          return [undefined, ...constants].flatMap((fixed) => caseOf(random, operation, signature, to, fixed) ?? []);
        }),
    ),
  );
}

/** Each operand is the low bits of a 64-bit element, whose other bits are noise. */
function kernelFor(cases) {
  const [operands, results] = ['operands', 'results'].map((name) => ({ name, element: i64 }));
  return kernelOf([64, 1, 1], (block, _y, _z, thread) => {
    const row = apply('add', applyTo('mul', block, 64), thread);
    const at = (buffer, column) => ({
      buffer,
      index: applyTo('add', row, column * rows),
      mask: always,
      location: nowhere,
    });
    return cases.flatMap(({ operation, signature, to, fixed }, which) => {
      const loads = signature.map((_, k) => ({
        kind: 'load',
        variable: variable('x', i64),
        ...at(operands, 3 * which + k),
      }));
      const given = signature.map((type, k) => {
        if (fixed !== undefined && k === signature.length - 1) return constant(type, fixed);
        const cell = loads[k].variable;
        return type === f32 ? convert('bitcast', f32, resize(cell, i32)) : resize(cell, type);
      });
      const result = convert(operation, to, ...given);
      return [
        ...loads,
        { kind: 'store', value: resize(to === f32 ? bitsOf(result) : result, i64, 'zext'), ...at(results, which) },
      ];
    });
  });
}

function isRight(operation, found, expected) {
  if (found === expected || Object.is(found, expected)) return true;
  const [relative, least = 0] = tolerances[operation] ?? [];
  return relative !== undefined && Math.abs(found - expected) <= Math.max(least, relative * Math.abs(expected));
}

async function faultsOf(language, cases) {
  const operands = new BigUint64Array(3 * rows * cases.length);
  cases.forEach(({ signature, table }, which) =>
    table.forEach(({ row }, at) =>
      row.forEach((value, k) => {
        const noise = 0x9e3779b97f4a7c15n * BigInt(at + 1);
        const bits = signature[k] === f32 ? bitsOfFloat(value) : value;
        operands[(3 * which + k) * rows + at] = (noise << BigInt(signature[k].bits)) | bits;
      }),
    ),
  );
  const inputs = { operands, results: new BigUint64Array(rows * cases.length) };
  const { results } = await launch(language, kernelFor(cases), [rows / 64, 1, 1], inputs);
  return cases.flatMap(({ operation, signature, to, table }, which) =>
    table
      .map((it, at) => ({ ...it, found: (to === f32 ? floatOfBits : BigInt)(results[which * rows + at]) }))
      .filter(({ found, expected }) => !isRight(operation, found, expected))
      .slice(0, 2)
      .map(
        ({ row, found, expected }) =>
          `${operation}:${to.name} of ${signature.at(-1).name} ${row.map(show).join(', ')} is ${show(expected)}, not ${show(found)}`,
      ),
  );
}

const all = types.map((type, at) => ({ name: type.name, cases: casesOf(new Random(at), (from) => from === type) }));

test('only the conversion between floats has no case', () => {
  const covered = new Set(all.flatMap(({ cases }) => cases.map(({ operation }) => operation)));
  expect(Object.keys(operations).filter((it) => !covered.has(it))).toEqual(['fconvert']);
});

describe.for(languages)('$name', (language) => {
  test.skipIf(language.skip).for(all)('has every operation on $name', async ({ cases }) => {
    const faults = [];
    for (let at = 0; at < cases.length; at += 24) faults.push(...(await faultsOf(language, cases.slice(at, at + 24))));
    expect(faults).toEqual([]);
  });
});
