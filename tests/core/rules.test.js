// Every rewrite rule against the operation table.

import { expect, test } from 'vitest';
import { floatLicences, licenceNames, licences } from '../../src/core/licences.ts';
import { evaluate, isWellTyped } from '../../src/core/operations.ts';
import { rangeOfOperation } from '../../src/core/range-transfer.ts';
import { rangeOfConstant, rangeOfType } from '../../src/core/ranges.ts';
import { applyRule, c0, c1, patterns, rule, x, y } from '../../src/core/rewriting.ts';
import { allRules, cheaperDivision, cheaperExtrema, simplifications } from '../../src/core/rules.ts';
import { bool, f16, f32, f64, i32, i64, index, int } from '../../src/core/types.ts';
import { Random } from '../fuzz/random.js';
import { combinations, edgeValues, inType, show, signaturesOf, someOperand, someValue } from './values.js';

const types = [bool, int(2), int(3), int(4), i32, i64, index, f16, f32, f64];

/** Plain trees that nothing simplifies, so that a rule is tested alone. */
const trees = {
  operation: (node) => node.operation,
  operands: (node) => node.operands,
  constant: (node) => node.constant,
  licences: (node) => node.licences,
  type: (node) => node.type,
  range: (node) => node.range,
  makeConstant: (type, constant) => ({ type, constant, range: rangeOfConstant(type, constant) }),
  makeOperation: (operation, type, operands, licences) => {
    const from = operands.map((it) => it.type);
    if (!isWellTyped(operation, from, type))
      throw new Error(`${operation} of ${from[0].name} cannot give ${type.name}`);
    const ranges = operands.map((it) => it.range);
    return { operation, type, operands, licences, range: rangeOfOperation(operation, ranges, from.at(-1), type) };
  },
};

const unbounded = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b, shl: (a, b) => a << b };

/** Whether an integer instruction breaks a promise of its licences, which makes its result poison. */
function isPoison({ operation, type, licences: held }, [a, given], result) {
  if (type.kind === 'float') return false;
  const isShift = ['shl', 'ashr', 'lshr'].includes(operation);
  const b = isShift ? given % BigInt(Math.min(type.bits, 64)) : given;
  if (isShift && held && (b !== given || b < 0n)) return true;
  const wraps = (reading) => {
    const read = (value) => (type === index ? value : BigInt[reading](type.bits, value));
    return operation in unbounded && unbounded[operation](read(a), isShift ? b : read(b)) !== read(result);
  };
  const undo = { sdiv: 'mul', udiv: 'mul', ashr: 'shl', lshr: 'shl' }[operation];
  return Boolean(
    (held & licences.noSignedWrap && wraps('asIntN')) ||
    (held & licences.noUnsignedWrap && wraps('asUintN')) ||
    (held & licences.exact && undo && inType(type, unbounded[undo](result, b)) !== a),
  );
}

/** Undefined for a result that is open or poison. `floats` collects every float on the way. */
function valueOf(node, leaves, floats = []) {
  let value = node.constant ?? leaves[node.slot];
  if (node.operation) {
    const operands = node.operands.map((it) => valueOf(it, leaves, floats));
    if (operands.includes(undefined)) return undefined;
    value = evaluate(node.operation, operands, node.operands.at(-1).type, node.type);
    // The table does not model the payload of a NaN.
    if (node.operation === 'bitcast' && Number.isNaN(value)) return undefined;
    if (node.licences && isPoison(node, operands, value)) return undefined;
  }
  if (typeof value === 'number') floats.push(value);
  return value;
}

/** Whether the licences allow the difference. A change of rounding is judged where nothing overflows or underflows. */
function isLicensed(needs, type, expected, actual, floats) {
  if (needs & licences.noNaN && floats.some(Number.isNaN)) return true;
  if (expected === 0 && actual === 0) return Boolean(needs & licences.noSignedZero);
  if (!(needs & (licences.reassociate | licences.reciprocal))) return false;
  const sizes = floats.map(Math.abs);
  if (!sizes.every((size) => size === 0 || (size > 2 ** -6 && size < 2 ** 6))) return true;
  return Math.abs(expected - actual) <= Math.max(...sizes) * 2 ** -{ 16: 8, 32: 21, 64: 50 }[type.bits];
}

function describe(node) {
  if (typeof node === 'number') return show(node);
  if (node.operation) return `${node.operation}(${node.operands.map(describe).join(', ')})`;
  if (node.constant !== undefined && node.type) return `${show(node.constant)}:${node.type.name}`;
  return ['x', 'y', 'z', 'w', 'c0', 'c1'][node.slot] + (node.type ? `:${node.type.name}` : '');
}

/** Every way to give types to the nodes of a pattern. */
function typings(pattern, type) {
  if (pattern.kind !== 'apply') return [{ pattern, type }];
  return signaturesOf(pattern.operation, pattern.operands.length, type, types)
    .flatMap((signature) => combinations(pattern.operands.map((it, at) => typings(it, signature[at]))))
    .map((operands) => ({ pattern, type, operands }));
}

const wildcardsOf = (typed) => typed.operands?.flatMap(wildcardsOf) ?? (typed.pattern.kind ? [typed] : []);

function build({ pattern, type, operands }, leaves, held) {
  if (typeof pattern === 'number') return trees.makeConstant(type, inType(type, pattern));
  if (!operands) return leaves.find((leaf) => leaf.slot === pattern.slot);
  const built = operands.map((it) => build(it, leaves, held));
  return trees.makeOperation(pattern.operation, type, built, held);
}

/** Choices of leaves: at small widths every constant beside unknown operands, and then random ranges. */
function leafChoices(wildcards, random, trials) {
  const fixed = ({ pattern: { slot }, type }, value) => ({ ...trees.makeConstant(type, value), slot, values: [value] });
  const open = ({ pattern: { slot }, type }, known) => ({ slot, type, ...known });
  const isSmall = wildcards.every(({ type }) => type.bits <= (wildcards.length > 3 ? 3 : 4));
  const whole = (it) =>
    it.pattern.constant
      ? edgeValues(it.type).map((value) => fixed(it, value))
      : [open(it, { values: edgeValues(it.type), range: rangeOfType(it.type) })];
  const drawn = Array.from({ length: trials }, () =>
    wildcards.map((it) =>
      it.pattern.constant ? fixed(it, someValue(random, it.type)) : open(it, someOperand(random, it.type)),
    ),
  );
  return [...(isSmall || wildcards.length === 1 ? combinations(wildcards.map(whole)) : []), ...drawn];
}

/** What is wrong with the rule, if anything is. */
function faultOf(it) {
  const random = new Random(1);
  let fired = false;
  for (const typed of types.flatMap((type) => typings(it.pattern, type))) {
    const uses = wildcardsOf(typed);
    const wildcards = [...new Map(uses.map((use) => [use.pattern, use])).values()];
    if (uses.some((use) => wildcards.some((other) => other.pattern === use.pattern && other.type !== use.type)))
      continue;
    for (const leaves of leafChoices(wildcards, random, it.when || it.needs ? 150 : 15)) {
      const before = build(typed, leaves, it.needs);
      const after = applyRule(trees, it, before.type, before.operands, it.needs);
      if (!after) continue;
      fired = true;
      if (after.type !== before.type) return `${describe(before)} changes its type`;
      for (const values of combinations(leaves.map((leaf) => leaf.values))) {
        const bySlot = Object.fromEntries(leaves.map((leaf, at) => [leaf.slot, values[at]]));
        const floats = [];
        const [expected, actual] = [valueOf(before, bySlot, floats), valueOf(after, bySlot)];
        if (expected === undefined || Object.is(expected, actual)) continue;
        if (isLicensed(it.needs & floatLicences, before.type, expected, actual, floats)) continue;
        return `${describe(before)} is ${show(expected)} on ${values.map(show).join()}, but ${describe(after)} is ${show(actual)}`;
      }
    }
  }
  return fired ? undefined : `${describe(it.pattern)} never fires`;
}

const title = (it) => [describe(it.pattern), ...licenceNames(it.needs)].join(' ');

test.each([...allRules, ...cheaperExtrema, ...cheaperDivision].map((it) => [title(it), it]))(
  '%s fires, and keeps the value',
  (_, it) => expect(faultOf(it)).toBeUndefined(),
);

test('the rules for kernels need no licence', () => expect(simplifications.filter((it) => it.needs)).toEqual([]));

test('the check finds a rule that lacks a licence, keeps a false one, or moves through a division', () => {
  const { add, sub, mul, udiv, fadd, fsub, fmul } = patterns;
  expect(faultOf(rule(fmul(x, 0), 0, { needs: ['noNaN'] }))).toMatch(/is -0/);
  expect(faultOf(rule(fmul(x, 0), 0, { needs: ['noSignedZero'] }))).toMatch(/is NaN/);
  expect(faultOf(rule(fadd(fsub(x, y), y), y, { needs: ['reassociate', 'noSignedZero'] }))).toMatch(/but y/);
  expect(faultOf(rule(add(add(x, c0), c1), add(x, add(c0, c1)), { keeps: ['noSignedWrap'] }))).toMatch(/undefined/);
  expect(faultOf(rule(mul(udiv(x, c0), c0), x))).toMatch(/but x/);
  expect(faultOf(rule(sub(0, udiv(x, c0)), udiv(x, sub(0, c0))))).toMatch(/but/);
});

test('the check finds a rule that is only nearly true, and one that is dead', () => {
  expect(faultOf(rule(patterns.fadd(x, 0), x))).toMatch(/is 0 on -0/);
  expect(faultOf(rule(patterns.add(x, 0), x, () => false))).toMatch(/never fires/);
});
