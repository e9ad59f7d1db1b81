/**
 * Tests before a counted loop whether some iteration would take a cold exit. A comparison that is linear in the counter
 * holds somewhere only if it holds at one of the ends. The loop is then free of its range checks, whatever its bounds
 * and offsets are computed from.
 */

import { magnitude } from '../../core/ranges.ts';
import { index } from '../../core/types.ts';
import {
  apply,
  applyTo,
  expressionMapper,
  isFalse,
  never,
  operationOf,
  substituter,
  variableFinder,
} from '../expressions.ts';
import type { Body, Expr, For, Load, Statement, Variable } from '../ir.ts';
import { difference, expressionOf } from '../polynomials.ts';
import { boundIn, exitsOf, leavesEarly, mapStatements, storedIn, when } from '../traversal.ts';

/** Conditions share their parts, and may be huge as trees. */
const depthLimit = 8;

/** A condition holds in some iteration if `before` holds, and otherwise where `left` does. */
interface Parted {
  readonly before: Expr;
  readonly left: Expr;
}

const mayOverflow = (e: Expr) => magnitude(e.range) > 2 ** 62;

/** What a test has promised of a value need not hold at the ends of the loop. */
const withoutPromises = (e: Expr, changes: (e: Expr) => boolean): Expr => {
  const map: (e: Expr) => Expr = expressionMapper((it, descend) =>
    !changes(it) ? it : operationOf(it) === 'within' ? map(it.operands[0]) : descend(),
  );
  return map(e);
};

/** `inside` are the variables that change in the loop, its counter among them. The loop is taken to run. */
function partCondition(condition: Expr, loop: For, inside: ReadonlySet<Variable>): Parted {
  const changes = variableFinder((it) => inside.has(it));
  const stays = (e: Expr): Parted => ({ before: never, left: e });

  function atEnds(test: Expr): Parted {
    const [a, b] = test.operands.map((operand) => withoutPromises(operand, changes));
    const gap = difference(b, a).minus(operationOf(test) === 'slt' ? 1n : 0n);
    const { coefficient, rest } = gap.split(loop.variable);
    if ([...coefficient.atoms, ...rest.atoms].some(changes)) return stays(test);
    const { min, max } = expressionOf(coefficient).range;
    const ends = [...(min < 0 ? [loop.start] : []), ...(max >= 0 ? [applyTo('add', loop.end, -1)] : [])];
    const gaps = ends.map((end) => substituter(new Map([[loop.variable, end]]))(expressionOf(gap)));
    if (gaps.some(mayOverflow)) return stays(test);
    const tests = gaps.map((it) => apply('not', applyTo('slt', it, 0)));
    return { before: tests.reduce((all, next) => apply('or', all, next)), left: never };
  }

  function part(e: Expr, depth: number): Parted {
    if (!changes(e)) return { before: e, left: never };
    const isNegated = operationOf(e) === 'not';
    const inner = isNegated ? e.operands[0] : e;
    const operation = operationOf(inner);
    if (!isNegated && (operation === 'slt' || operation === 'sle') && e.operands[0].type === index) return atEnds(e);
    if ((operation !== 'and' && operation !== 'or') || depth > depthLimit) return stays(e);
    const sides = inner.operands.map((side) => (isNegated ? apply('not', side) : side));
    if ((operation === 'or') !== isNegated) {
      const [a, b] = sides.map((side) => part(side, depth + 1));
      return { before: apply('or', a.before, b.before), left: apply('or', a.left, b.left) };
    }
    const [fixed, other] = changes(sides[0]) ? sides.toReversed() : sides;
    if (changes(fixed)) return stays(e);
    const { before, left } = part(other, depth + 1);
    return { before: apply('and', fixed, before), left: apply('and', fixed, left) };
  }
  return part(condition, 0);
}

/** It reads the head of one of the compiler's own tables, such as the length of an array that grows. No test guards that. */
export const readsHead = (s: Load): boolean => s.site < 0 && isFalse(s.index);

export function hoistColdTests(root: Body): Body {
  return mapStatements(root, (s) =>
    s.kind === 'for' && exitsOf(s.body).size > 0 && !leavesEarly(s.body) ? hoistFrom(s) : s,
  );
}

function hoistFrom(loop: For): Body {
  const inside = boundIn([loop]);
  const written = storedIn(loop.body);
  const runs = apply('slt', loop.start, loop.end);
  const [hoisted, body]: Statement[][] = [[], []];
  let isTested = false;
  for (const s of loop.body) {
    if (s.kind === 'if' && s.then[0]?.kind === 'exit' && s.otherwise.length === 0) {
      const { before, left } = partCondition(s.condition, loop, inside);
      if (!isFalse(before)) hoisted.push(when(apply('and', runs, before), s.then, s.location));
      if (isFalse(left)) continue;
      body.push(isFalse(before) ? s : { ...s, condition: left });
    } else if (
      s.kind === 'load' &&
      !written.has(s.buffer) &&
      (!isTested || readsHead(s)) &&
      ![s.index, s.mask].some(variableFinder((it) => inside.has(it)))
    ) {
      hoisted.push({ ...s, mask: apply('and', runs, s.mask) });
      inside.delete(s.variable);
    } else body.push(s);
    isTested ||= exitsOf([s]).size > 0;
  }
  return [...hoisted, { ...loop, body }];
}
