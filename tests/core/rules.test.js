// Every rewrite rule against the operation table.

import { expect, test } from 'vitest';
import { evaluate, isWellTyped } from '../../src/core/operations.ts';
import { rangeOfOperation } from '../../src/core/range-transfer.ts';
import { rangeOfConstant, rangeOfType } from '../../src/core/ranges.ts';
import { applyRule, patterns, rule, x } from '../../src/core/rewriting.ts';
import { cheaperDivision, cheaperExtrema, simplifications } from '../../src/core/rules.ts';
import { bool, f32, f64, i32, i64, index, int } from '../../src/core/types.ts';
import { Random } from '../fuzz/random.js';
import { combinations, edgeValues, inType, show, signaturesOf, someOperand, someValue } from './values.js';

const types = [bool, int(2), int(3), i32, i64, index, f32, f64];

/** Plain trees that nothing simplifies, so that a rule is tested alone. */
const trees = {
  operation: (node) => node.operation,
  operands: (node) => node.operands,
  constant: (node) => node.constant,
  type: (node) => node.type,
  range: (node) => node.range,
  makeConstant: (type, constant) => ({ type, constant, range: rangeOfConstant(type, constant) }),
  makeOperation: (operation, type, operands) => {
    const from = operands.map((it) => it.type);
    if (!isWellTyped(operation, from, type))
      throw new Error(`${operation} of ${from[0].name} cannot give ${type.name}`);
    const ranges = operands.map((it) => it.range);
    return { operation, type, operands, range: rangeOfOperation(operation, ranges, from.at(-1), type) };
  },
};

function valueOf(node, leaves) {
  if (!node.operation) return node.constant ?? leaves[node.slot];
  const operands = node.operands.map((it) => valueOf(it, leaves));
  if (operands.includes(undefined)) return undefined;
  return evaluate(node.operation, operands, node.operands.at(-1).type, node.type);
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

function build({ pattern, type, operands }, leaves) {
  if (typeof pattern === 'number') return trees.makeConstant(type, inType(type, pattern));
  if (!operands) return leaves.find((leaf) => leaf.slot === pattern.slot);
  const built = operands.map((it) => build(it, leaves));
  return trees.makeOperation(pattern.operation, type, built);
}

/** Choices of leaves: at small widths every constant beside unknown operands, and then random ranges. */
function leafChoices(wildcards, random, trials) {
  const fixed = ({ pattern: { slot }, type }, value) => ({ ...trees.makeConstant(type, value), slot, values: [value] });
  const open = ({ pattern: { slot }, type }, known) => ({ slot, type, ...known });
  const isSmall = wildcards.every(({ type }) => type.bits <= 4);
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
    for (const leaves of leafChoices(wildcards, random, it.when ? 150 : 15)) {
      const before = build(typed, leaves);
      const after = applyRule(trees, it, before.type, before.operands);
      if (!after) continue;
      fired = true;
      if (after.type !== before.type) return `${describe(before)} changes its type`;
      for (const values of combinations(leaves.map((leaf) => leaf.values))) {
        const bySlot = Object.fromEntries(leaves.map((leaf, at) => [leaf.slot, values[at]]));
        const [expected, actual] = [before, after].map((node) => valueOf(node, bySlot));
        if (expected === undefined || Object.is(expected, actual)) continue;
        return `${describe(before)} is ${show(expected)} on ${values.map(show).join()}, but ${describe(after)} is ${show(actual)}`;
      }
    }
  }
  return fired ? undefined : `${describe(it.pattern)} never fires`;
}

test('every rule fires, and keeps the value', () => {
  expect([...simplifications, ...cheaperExtrema, ...cheaperDivision].flatMap((it) => faultOf(it) ?? [])).toEqual([]);
});

test('the check finds a rule that is only nearly true, and one that is dead', () => {
  expect(faultOf(rule(patterns.fadd(x, 0), x))).toMatch(/is 0 on -0/);
  expect(faultOf(rule(patterns.add(x, 0), x, () => false))).toMatch(/never fires/);
});
