/**
 * Sums, products and recurrences in canonical form: flat, with like terms gathered, common factors drawn out, and whatever
 * is invariant in a loop folded into that loop's recurrence.
 */

import type { Loop } from '../ssa/control-flow.ts';
import { extend, truncate } from './casts.ts';
import { isAvailableAtEntry, isInvariant } from './dispositions.ts';
import { asRemainder, divideExactly, udiv } from './division.ts';
import {
  isPowerOfTwo,
  isValue,
  noSelfWrap,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  signedValue,
  trailingZerosOf,
} from './expression.ts';
import type { AddRec, Constant, Scev } from './expression.ts';
import { inCanonicalOrder } from './order.ts';
import { reachesEntryOf } from './poison.ts';
import { isNonNegative, rangeOf, trailingZeros } from './ranges.ts';
import { multiplyRecurrences } from './recurrences.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

/** Past these, an expression is built as it stands. */
const depthLimit = 32;
const hugeSize = 1 << 20;
const inlineLimits = { add: 500, mul: 32 };
const degreeLimit = 8;

const bothWraps = noSignedWrap | noUnsignedWrap;
const isHuge = (e: Scev) => e.size >= hugeSize;
const without = (operands: readonly Scev[], ...positions: number[]) =>
  operands.filter((_, at) => !positions.includes(at));

/** Adds the flags that follow from the others and from the operands' ranges. */
function strengthen(
  se: ScalarEvolution,
  kind: 'add' | 'mul' | 'addRec',
  operands: readonly Scev[],
  given: number,
): number {
  const [a, b] = operands;
  if (a.type.kind === 'index') return noSignedWrap;
  let flags = given;
  if ((flags & bothWraps) === noSignedWrap && operands.every((operand) => isNonNegative(se, operand)))
    flags |= noUnsignedWrap;
  if (operands.length !== 2) return flags;
  if (kind === 'addRec')
    return flags & noSelfWrap && isValue(a, 0n) && isNonNegative(se, b) ? flags | noUnsignedWrap : flags;
  for (const signed of a.kind === 'constant' ? [true, false] : []) {
    if (flags & noWrap(signed)) continue;
    if (
      rangeOf(se, a, signed).neverOverflows(rangeOf(se, b, signed), signed, (x, y) => (kind === 'add' ? x + y : x * y))
    )
      flags |= noWrap(signed);
  }
  const undoes = (quotient: Scev, divisor: Scev) => quotient.kind === 'udiv' && quotient.operands[1] === divisor;
  return kind === 'mul' && (undoes(a, b) || undoes(b, a)) ? flags | noUnsignedWrap : flags;
}

/** The operands in order, with their constants made one, and that left out if it is the identity. */
function gather(se: ScalarEvolution, kind: 'add' | 'mul', given: readonly Scev[]): Scev[] {
  const identity = kind === 'add' ? 0n : 1n;
  let constant: Constant | undefined;
  const rest: Scev[] = [];
  for (const it of given) {
    if (it.kind !== 'constant') rest.push(it);
    else if (!constant && it.type === given[0].type) constant = it;
    else {
      const sofar = constant?.value ?? identity;
      constant = se.constant(given[0].type, kind === 'add' ? sofar + it.value : sofar * it.value);
    }
  }
  const others = inCanonicalOrder(se, rest);
  if (!constant) return others;
  if (others.length === 0 || (kind === 'mul' && constant.value === 0n)) return [constant];
  return constant.value === identity ? others : [constant, ...others];
}

function flatten(kind: 'add' | 'mul', operands: readonly Scev[]): Scev[] | undefined {
  const inlines = (it: Scev) => it.kind === kind && it.operands.length <= inlineLimits[kind];
  if (operands.length > inlineLimits[kind] || !operands.some(inlines)) return undefined;
  const flat = operands.filter((it) => !inlines(it));
  for (const it of operands) if (inlines(it)) flat.push(...it.operands);
  return flat;
}

export function add(se: ScalarEvolution, given: readonly Scev[], flags = 0, depth = 0): Scev {
  const operands = gather(se, 'add', given);
  if (operands.length === 1) return operands[0];
  const { type } = operands.find((it) => it.type.kind === 'pointer') ?? operands[0];
  const settled = depth > depthLimit || operands.some(isHuge) || se.find('add', type, operands);
  const simpler = settled ? undefined : simplifySum(se, operands, flags, depth + 1);
  return simpler ?? se.node('add', type, operands, strengthen(se, 'add', operands, flags));
}

function simplifySum(se: ScalarEvolution, operands: readonly Scev[], flags: number, depth: number): Scev | undefined {
  const [a, b] = operands;
  if (operands.some((it, at) => it === operands[at + 1])) {
    const scaled = [...new Set(operands)].map((it) =>
      mul(se, [se.constant(it.type, BigInt(operands.filter((other) => other === it).length)), it], 0, depth),
    );
    return add(se, scaled, flags, depth);
  }
  const widened = sumOfTruncations(se, operands, depth);
  if (widened) return widened;
  if (operands.length === 2 && a.kind === 'constant' && b.kind === 'add' && b.operands[0].kind === 'constant') {
    // Moving the constant toward zero cannot make the sum overflow.
    const [inner, total] = [b.operands[0], se.constant(a.type, a.value + b.operands[0].value)];
    const [before, after] = [signedValue(inner), signedValue(total)];
    const shrinks = before < 0n ? after < 0n && after >= before : after >= 0n && after <= before;
    const kept = b.flags & ((total.value <= inner.value ? noUnsignedWrap : 0) | (shrinks ? noSignedWrap : 0));
    if (kept) return add(se, [total, ...b.operands.slice(1)], kept);
  }
  if (operands.length === 2 && a.kind === 'mul' && a.operands.length === 2 && isValue(a.operands[0], -1n)) {
    const remainder = asRemainder(se, a.operands[1]);
    if (remainder?.[0] === b) return mul(se, [remainder[1], udiv(se, b, remainder[1])]);
  }
  const flat = flatten('add', operands);
  if (flat)
    return add(
      se,
      flat,
      operands.reduce((all, it) => (it.kind === 'add' ? all & it.flags : all), flags & noUnsignedWrap),
      depth,
    );
  return (
    likeTerms(se, operands, depth) ?? commonFactor(se, operands, depth) ?? sumOfRecurrences(se, operands, flags, depth)
  );
}

/** Truncations cancel if they do in the wider type. */
function sumOfTruncations(se: ScalarEvolution, operands: readonly Scev[], depth: number): Scev | undefined {
  const lastFactor = (it: Scev) => (it.kind === 'mul' ? it.operands[it.operands.length - 1] : it);
  const first = operands.find((it) => lastFactor(it).kind === 'trunc');
  const source = first && lastFactor(first).operands[0].type;
  if (!source) return undefined;
  const widen = (e: Scev): Scev | undefined => {
    if (e.kind === 'constant') return se.constant(source, signedValue(e));
    if (e.kind === 'trunc') return e.operands[0].type === source ? e.operands[0] : undefined;
    const factors = e.kind === 'mul' ? e.operands.map(widen) : [undefined];
    return factors.every((it) => it !== undefined) ? mul(se, factors, 0, depth) : undefined;
  };
  const wide = operands.map(widen);
  const sum = wide.every((it) => it !== undefined) ? add(se, wide, 0, depth) : undefined;
  return sum?.kind === 'constant' || sum?.kind === 'unknown' ? truncate(se, sum, operands[0].type) : undefined;
}

function likeTerms(se: ScalarEvolution, operands: readonly Scev[], depth: number): Scev | undefined {
  if (!operands.some((it) => it.kind === 'mul')) return undefined;
  const [{ type, bits }] = operands;
  const scales = new Map<Scev, bigint>();
  let offset = 0n;
  let folds = false;
  const collect = (terms: readonly Scev[], scale: bigint) => {
    for (const term of terms) {
      const [first, ...rest] = term.operands;
      if (term.kind === 'constant') {
        folds ||= scale !== 1n || offset !== 0n;
        offset += scale * term.value;
        continue;
      }
      const isScaled = term.kind === 'mul' && first.kind === 'constant';
      const by = isScaled ? BigInt.asUintN(bits, scale * first.value) : scale;
      const key = isScaled ? mul(se, rest) : term;
      if (isScaled && key.kind === 'add' && rest.length === 1) collect(key.operands, by);
      else {
        folds ||= scales.has(key);
        scales.set(key, BigInt.asUintN(bits, (scales.get(key) ?? 0n) + by));
      }
    }
  };
  collect(operands, 1n);
  if (!folds) return undefined;
  const groups = [...new Set(scales.values())]
    .filter((scale) => scale !== 0n)
    .toSorted((a, b) => (a < b ? -1 : 1))
    .map((scale) => {
      const sum = add(
        se,
        [...scales.keys()].filter((key) => scales.get(key) === scale),
        0,
        depth,
      );
      return scale === 1n ? sum : mul(se, [se.constant(type, scale), sum], 0, depth);
    });
  return add(se, [se.constant(type, offset), ...groups], 0, depth);
}

/** `a * b + a * c` is `a * (b + c)`, and `a * b + a` is `a * (b + 1)`, unless a is a constant. */
function commonFactor(se: ScalarEvolution, operands: readonly Scev[], depth: number): Scev | undefined {
  for (const [at, product] of operands.entries()) {
    for (const [position, factor] of product.kind === 'mul' ? product.operands.entries() : []) {
      if (factor.kind === 'constant') continue;
      const alone = operands.indexOf(factor);
      const other =
        alone >= 0
          ? alone
          : operands.findIndex((it, where) => where > at && it.kind === 'mul' && it.operands.includes(factor));
      if (other < 0) continue;
      const others =
        alone >= 0
          ? [se.constant(factor.type, 1n)]
          : without(operands[other].operands, operands[other].operands.indexOf(factor));
      const sum = add(
        se,
        [mul(se, without(product.operands, position), 0, depth), mul(se, others, 0, depth)],
        0,
        depth,
      );
      return add(se, [...without(operands, at, other), mul(se, [factor, sum], 0, depth)], 0, depth);
    }
  }
  return undefined;
}

function sumOfRecurrences(
  se: ScalarEvolution,
  operands: readonly Scev[],
  flags: number,
  depth: number,
): Scev | undefined {
  for (const recurrence of operands) {
    if (recurrence.kind !== 'addRec') continue;
    const { loop } = recurrence;
    const invariant = operands.filter((it) => isAvailableAtEntry(se, it, loop));
    const others = operands.filter((it) => it !== recurrence && !invariant.includes(it));
    if (invariant.length > 0) {
      const whole = strengthen(se, 'add', [...invariant, recurrence], flags);
      const [start, ...steps] = recurrence.operands;
      // The flags hold in the loop. The start has them too only if the loop is sure to be entered.
      const first = add(
        se,
        [...invariant, start],
        whole && reachesEntryOf(se, [...invariant, start], loop) ? whole : 0,
        depth,
      );
      return add(
        se,
        [...others, addRec(se, [first, ...steps], loop, recurrence.flags & (whole | noSelfWrap))],
        0,
        depth,
      );
    }
    const twins = [recurrence, ...others.filter((it) => it.kind === 'addRec' && it.loop === loop)];
    if (twins.length === 1) continue;
    const length = Math.max(...twins.map((it) => it.operands.length));
    const sums = Array.from({ length }, (_, at) =>
      add(
        se,
        twins.flatMap((it) => it.operands[at] ?? []),
        0,
        depth,
      ),
    );
    return add(se, [...others.filter((it) => !twins.includes(it)), addRec(se, sums, loop)], 0, depth);
  }
  return undefined;
}

export function mul(se: ScalarEvolution, given: readonly Scev[], flags = 0, depth = 0): Scev {
  if (given.length === 2 && given.some((it) => isValue(it, 1n))) return isValue(given[0], 1n) ? given[1] : given[0];
  const operands = gather(se, 'mul', given);
  if (operands.length === 1) return operands[0];
  const [{ type }] = operands;
  const settled = depth > depthLimit || operands.some(isHuge) || se.find('mul', type, operands);
  const simpler = settled ? undefined : simplifyProduct(se, operands, flags, depth + 1);
  return simpler ?? se.node('mul', type, operands, strengthen(se, 'mul', operands, flags));
}

const holdsConstant = (e: Scev): boolean =>
  e.kind === 'constant' || ((e.kind === 'add' || e.kind === 'mul') && e.operands.some(holdsConstant));

function scaled(se: ScalarEvolution, factor: Scev & { kind: 'constant' }, e: Scev, depth: number): Scev | undefined {
  const each = (parts: readonly Scev[]) => parts.map((part) => mul(se, [factor, part], 0, depth));
  const [inner, by] = e.operands;
  if (e.kind === 'add' && e.operands.length === 2 && holdsConstant(e)) return add(se, each(e.operands), 0, depth);
  if (isValue(factor, -1n) && e.kind === 'add') {
    const negated = each(e.operands);
    if (negated.some((it) => it.kind !== 'mul')) return add(se, negated, 0, depth);
  }
  if (isValue(factor, -1n) && e.kind === 'addRec') {
    const keepsSign = !rangeOf(se, e, true).has(1n << BigInt(e.bits - 1));
    return addRec(se, each(e.operands), e.loop, e.flags & (noSelfWrap | (keepsSign ? noSignedWrap : 0)));
  }
  if (
    e.kind === 'zext' &&
    inner.kind === 'add' &&
    inner.operands[0].kind === 'constant' &&
    factor.value < 1n << BigInt(inner.bits)
  ) {
    const narrow = se.constant(inner.type, factor.value);
    if (strengthen(se, 'mul', [narrow, inner], 0) & noUnsignedWrap)
      return extend(se, mul(se, [narrow, inner], noUnsignedWrap, depth), e.type, false, depth);
  }
  const size = isValue(factor, -1n) || signedValue(factor) >= 0n ? factor.value : -signedValue(factor);
  if (e.kind !== 'udiv' || by.kind !== 'constant' || !isPowerOfTwo(size) || !isPowerOfTwo(by.value)) return undefined;
  if (trailingZerosOf(by.value, e.bits) > trailingZeros(se, inner)) return undefined;
  if (size > by.value) return undefined;
  const exact = divideExactly(se, inner, se.constant(e.type, by.value / size));
  return size === factor.value ? exact : negate(se, exact);
}

function simplifyProduct(
  se: ScalarEvolution,
  operands: readonly Scev[],
  flags: number,
  depth: number,
): Scev | undefined {
  const [a, b] = operands;
  const distributed = operands.length === 2 && a.kind === 'constant' ? scaled(se, a, b, depth) : undefined;
  const flat = distributed ? undefined : flatten('mul', operands);
  if (distributed || flat) return distributed ?? mul(se, flat ?? [], 0, depth);
  for (const [at, recurrence] of operands.entries()) {
    if (recurrence.kind !== 'addRec') continue;
    const { loop } = recurrence;
    const invariant = operands.filter((it) => isAvailableAtEntry(se, it, loop));
    if (invariant.length > 0) {
      const scale = mul(se, invariant, 0, depth);
      let kept = recurrence.flags & strengthen(se, 'mul', inCanonicalOrder(se, [scale, recurrence]), flags);
      const fits = (part: Scev) =>
        rangeOf(se, scale, true).neverOverflows(rangeOf(se, part, true), true, (x, y) => x * y);
      if ((kept & bothWraps) === noSignedWrap && !recurrence.operands.every(fits)) kept = 0;
      const product = addRec(
        se,
        recurrence.operands.map((part) => mul(se, [scale, part], 0, depth)),
        loop,
        kept,
      );
      return mul(se, [...without(operands, at).filter((it) => !invariant.includes(it)), product], 0, depth);
    }
    const other = operands.findIndex((it, where) => where > at && it.kind === 'addRec' && it.loop === loop);
    if (other < 0 || recurrence.operands.length + operands[other].operands.length - 1 > degreeLimit) continue;
    return mul(
      se,
      [...without(operands, at, other), multiplyRecurrences(se, recurrence, operands[other], depth)],
      0,
      depth,
    );
  }
  return undefined;
}

export function addRec(se: ScalarEvolution, given: readonly Scev[], loop: Loop, flags = 0): Scev {
  const last = given[given.length - 1];
  if (given.length === 1) return last;
  if (isValue(last, 0n)) return addRec(se, given.slice(0, -1), loop);
  if (last.kind === 'addRec' && last.loop === loop)
    return addRec(se, [...given.slice(0, -1), ...last.operands], loop, flags & noSelfWrap);
  const own = strengthen(se, 'addRec', given, flags);
  const [start, ...steps] = given;
  // The recurrence of the inner or later loop goes outside.
  if (
    start.kind === 'addRec' &&
    !start.loop.blocks.has(loop.header) &&
    se.flow.dominates(loop.header, start.loop.header)
  ) {
    const outer = [start.operands[0], ...steps];
    const inner = outer.every((it) => isInvariant(se, it, loop))
      ? [addRec(se, outer, loop, own & (start.flags | noSelfWrap)), ...start.operands.slice(1)]
      : undefined;
    if (inner?.every((it) => isInvariant(se, it, start.loop)))
      return addRec(se, inner, start.loop, start.flags & (own | noSelfWrap));
  }
  return se.node('addRec', start.type, given, own, loop);
}

export const stepOf = (se: ScalarEvolution, { operands, loop }: AddRec): Scev => addRec(se, operands.slice(1), loop);

/** Its value in the next iteration. */
export const advanced = (se: ScalarEvolution, { operands, loop }: AddRec): Scev =>
  addRec(
    se,
    operands.map((part, at) => add(se, [part, ...operands.slice(at + 1, at + 2)])),
    loop,
  );

export const plus = (se: ScalarEvolution, e: Scev, by: bigint, flags = 0): Scev =>
  add(se, [e, se.constant(e.type, by)], flags);

export const negate = (se: ScalarEvolution, e: Scev, flags = 0): Scev => mul(se, [e, se.constant(e.type, -1n)], flags);

/** `b` is not a pointer. */
export function minus(se: ScalarEvolution, a: Scev, b: Scev, flags = 0): Scev {
  if (a === b) return se.constant(a.type, 0n);
  const negates = !rangeOf(se, b, true).has(1n << BigInt(b.bits - 1));
  const keeps = flags & noSignedWrap && (negates || isNonNegative(se, a));
  return add(se, [a, negate(se, b, negates ? noSignedWrap : 0)], keeps ? noSignedWrap : 0);
}
