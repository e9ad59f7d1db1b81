/** Recognises updates whose operation is associative, and says how their partial results are merged. */

import type { Operation } from '../../core/operations.ts';
import { apply, constant, operationOf, variableFinder } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call, callsUnder, nodesUnder } from '../calls.ts';
import { expressionsOfStage, type FuncDefinition, type StageDefinition } from '../definitions.ts';
import * as arithmetic from '../language/arithmetic.ts';
import { limitsOf } from '../language/matching.ts';
import type { ScalarType } from '../scalar-types.ts';
import { variablesOfDomain } from './drafts.ts';

/** When floats make it inexact: once its terms are grouped in another way, or only once they change places. */
type Inexact = 'regrouped' | 'reordered' | undefined;

/** One value of the func takes in terms that do not depend on the func. */
export interface Fold {
  readonly kind: 'fold';
  readonly component: number;
  readonly identity: Expr;
  readonly merge: (total: Expr, partial: Expr) => Expr;
  readonly inexact: Inexact;
}

/** As in argmin: where a candidate beats the key, it takes the key's place and the payloads are replaced with it. */
export interface Search {
  readonly kind: 'search';
  readonly key: number;
  readonly payloads: number[];
  /** Whether the point is taken. */
  readonly condition: Expr;
  /** The key that nothing is worse than. */
  readonly identity: Expr;
  readonly keepsFirstTie: boolean;
  readonly isBetter: (candidate: Expr, key: Expr) => Expr;
  readonly inexact: Inexact;
}

/** Two values of the func are a complex number, which is multiplied by factors that do not depend on the func. */
export interface ComplexProduct {
  readonly kind: 'complex';
  readonly real: number;
  readonly imaginary: number;
  readonly inexact: Inexact;
}

/** The value does not depend on the func, so the last point that writes an element decides it. */
export interface Overwrite {
  readonly kind: 'overwrite';
  readonly component: number;
  /** Whether points write different values, so that their order matters. */
  readonly varies: boolean;
  readonly inexact: undefined;
}

export type Operator = Fold | Search | ComplexProduct | Overwrite;

export const keepsLastWrite = (operator: Operator): boolean => operator.kind === 'overwrite' && operator.varies;

export const extremeOf = (type: ScalarType, end: 'least' | 'greatest'): Expr =>
  constant(type.value, (type.kind === 'float' ? [-Infinity, Infinity] : limitsOf(type))[end === 'least' ? 0 : 1]);

interface Family {
  /** The total may be either operand of these. */
  readonly either: readonly Operation[];
  /** It must be the first operand of these. */
  readonly first?: readonly Operation[];
  /** Only the low bits of the operands count, so wraps on the way change nothing. */
  readonly isModular?: boolean;
  readonly identity: Expr;
  readonly merge: arithmetic.Binary;
  readonly inexact?: Inexact;
}

function familiesOf(type: ScalarType): Family[] {
  const { add, multiply, least, greatest, bitwiseAnd, bitwiseOr, bitwiseXor } = arithmetic;
  const [zero, one] = [0, 1].map((value) => constant(type.value, value));
  const [bottom, top] = [extremeOf(type, 'least'), extremeOf(type, 'greatest')];
  const using = (operation: Operation) => (_: ScalarType, a: Expr, b: Expr) => apply(operation, a, b);
  if (type.kind === 'float') {
    return [
      { either: ['fmin'], identity: top, merge: least },
      { either: ['fmax'], identity: bottom, merge: greatest },
      { either: ['fadd'], first: ['fsub'], identity: zero, merge: add, inexact: 'regrouped' },
      { either: ['fmul', 'fneg'], first: ['fdiv'], identity: one, merge: multiply, inexact: 'regrouped' },
      // These keep the first of two zeros. With the total second, they also start again at a NaN.
      { either: [], first: ['lesser'], identity: top, merge: using('lesser'), inexact: 'reordered' },
      { either: [], first: ['greater'], identity: bottom, merge: using('greater'), inexact: 'reordered' },
      { either: ['lesser'], identity: top, merge: least, inexact: 'regrouped' },
      { either: ['greater'], identity: bottom, merge: greatest, inexact: 'regrouped' },
    ];
  }
  const ones = type.kind === 'signed' ? constant(type.value, -1) : top;
  const bitwise: Family[] = [
    { either: ['and'], isModular: true, identity: ones, merge: bitwiseAnd },
    { either: ['or'], isModular: true, identity: zero, merge: bitwiseOr },
    { either: ['xor', 'not'], isModular: true, identity: zero, merge: bitwiseXor },
  ];
  if (type.kind === 'bool') return bitwise;
  return [
    { either: ['add'], first: ['sub'], isModular: true, identity: zero, merge: add },
    { either: ['mul'], first: ['shl'], isModular: true, identity: one, merge: multiply },
    { either: [type.name === 'u64' ? 'umin' : 'smin'], identity: top, merge: least },
    { either: [type.name === 'u64' ? 'umax' : 'smax'], identity: bottom, merge: greatest },
    ...bitwise,
  ];
}

/** The stage's view of its own func. */
interface Update {
  readonly types: readonly ScalarType[];
  readonly values: readonly Expr[];
  /** The values before the update. */
  readonly totals: readonly Expr[];
  readonly usesTotals: (e: Expr) => boolean;
}

function foldOf({ types, values, totals, usesTotals }: Update, component: number): Fold | undefined {
  const type = types[component];
  const total = totals[component];
  const belongsTo = ({ either, first, isModular }: Family): boolean => {
    // Each node on the way from the value down to the total, once.
    const path = new Set([values[component]]);
    for (const e of path) {
      if (e === total) continue;
      const operation = operationOf(e);
      const [inner, ...others] = e.operands.filter(usesTotals);
      if (!operation || !inner) return false;
      if (operation === 'select' && !usesTotals(e.operands[0])) {
        path.add(e.operands[1]).add(e.operands[2]);
        continue;
      }
      const isConversion = operation === 'trunc' || operation === 'sext' || operation === 'zext';
      const isWrap = isModular && isConversion && Math.min(e.type.bits, inner.type.bits) >= type.bits;
      const isStep = either.includes(operation) || (first?.includes(operation) && inner === e.operands[0]);
      if (others.length > 0 || !(isWrap || isStep)) return false;
      path.add(inner);
    }
    return true;
  };
  const family = familiesOf(type).find(belongsTo);
  if (!family) return saturatingSumOf(type, values[component], total, usesTotals, component);
  const { identity, merge, inexact } = family;
  return { kind: 'fold', component, identity, merge: (a, b) => merge(type, a, b), inexact };
}

/** With no negative terms, it does not matter when a sum meets its limit. */
function saturatingSumOf(
  type: ScalarType,
  value: Expr,
  total: Expr,
  usesTotals: Update['usesTotals'],
  component: number,
): Fold | undefined {
  if (type.kind !== 'unsigned' || type.bits > 32 || operationOf(value) !== 'smin') return undefined;
  const [sum, limit] = value.operands;
  const term = operationOf(sum) === 'add' ? sum.operands.find((operand) => !usesTotals(operand)) : undefined;
  if (!term || term.range.min < 0 || !sum.operands.includes(total) || limit !== extremeOf(type, 'greatest')) {
    return undefined;
  }
  const merge = (a: Expr, b: Expr) => apply('smin', apply('add', a, b), limit);
  return { kind: 'fold', component, identity: constant(type.value, 0), merge, inexact: undefined };
}

const strictness: Partial<Record<Operation, boolean>> = {
  slt: true,
  ult: true,
  flt: true,
  sle: false,
  ule: false,
  fle: false,
};

function searchOf({ types, values, totals, usesTotals }: Update, payload: number): Search | undefined {
  const value = values[payload];
  if (operationOf(value) !== 'select') return undefined;
  const [test, whenTrue, whenFalse] = value.operands;
  const isNegated = whenTrue === totals[payload];
  if (isNegated ? usesTotals(whenFalse) : whenFalse !== totals[payload] || usesTotals(whenTrue)) return undefined;
  const isStrict = test.kind === 'operation' ? strictness[test.operation] : undefined;
  const key = totals.findIndex((total) => test.operands.includes(total));
  const candidate = test.operands.find((operand) => !usesTotals(operand));
  if (isStrict === undefined || key < 0 || !candidate) return undefined;

  const type = types[key];
  const seeksLeast = (test.operands[0] === candidate) !== isNegated;
  const condition = isNegated ? apply('not', test) : test;
  const isChosen = values[key] === apply('select', condition, candidate, totals[key]);
  const extremum = (seeksLeast ? arithmetic.least : arithmetic.greatest)(type, totals[key], candidate);
  if (!isChosen && values[key] !== extremum) return undefined;
  // A key of another signedness or width would be compared in another way by the merge.
  if (test.kind === 'operation' && test.operation.startsWith('u') !== (type.name === 'u64')) return undefined;
  return {
    kind: 'search',
    key,
    payloads: [],
    condition,
    identity: extremeOf(type, seeksLeast ? 'greatest' : 'least'),
    keepsFirstTie: isStrict !== isNegated,
    isBetter: (a, b) => (seeksLeast ? arithmetic.less(type, a, b) : arithmetic.less(type, b, a)),
    // Both of these forms let a NaN in.
    inexact: type.kind === 'float' && (isNegated || !isChosen) ? 'regrouped' : undefined,
  };
}

/** Looks for `(a * p - b * q, a * q + b * p)`, where the totals are a and b. */
function complexProductOf({ types, values, totals, usesTotals }: Update, real: number): ComplexProduct | undefined {
  const type = types[real];
  const unwrapped = (e: Expr): Expr =>
    /^(trunc|.ext)$/.test(operationOf(e) ?? '') && Math.min(e.type.bits, e.operands[0].type.bits) >= type.bits
      ? unwrapped(e.operands[0])
      : e;
  const operandsOf = (e: Expr, name: string) =>
    operationOf(unwrapped(e)) === (type.kind === 'float' ? `f${name}` : name) ? unwrapped(e).operands : [];
  const factorOf = (term: Expr, total: Expr) => {
    const factors = operandsOf(term, 'mul');
    return factors.includes(total) ? factors.find((it) => !usesTotals(it)) : undefined;
  };
  const [first, second] = operandsOf(values[real], 'sub');
  const imaginary = totals.findIndex((b, at) => {
    if (!first || at === real || types[at] !== type) return false;
    const [p, q] = [factorOf(first, totals[real]), factorOf(second, b)];
    const has = (total: Expr, factor: Expr) =>
      operandsOf(values[at], 'add').some((it) => factorOf(it, total) === factor);
    return p && q && has(totals[real], q) && has(b, p);
  });
  if (imaginary < 0) return undefined;
  return { kind: 'complex', real, imaginary, inexact: type.kind === 'float' ? 'regrouped' : undefined };
}

/** The independent operators that make up the update, or undefined if it is not known to be associative. */
export function operatorsOf(func: FuncDefinition, stage: StageDefinition): Operator[] | undefined {
  const { indexes, values, domain } = stage;
  const totals: Expr[] = func.types.map((_, component) => call(func, indexes, component));
  const calls = callsUnder(expressionsOfStage(stage));
  const readsFunc = (roots: readonly Expr[]) => callsUnder(roots).some(({ source }) => source === func);
  const readsElsewhere = calls.some(({ source, indexes: read }) =>
    source === func ? read.some((e, at) => e !== indexes[at]) : readsFunc(read),
  );
  if (readsElsewhere || readsFunc(domain ? [domain.predicate] : [])) return undefined;
  const update = { types: func.types, values, totals, usesTotals: variableFinder((e) => totals.includes(e)) };

  const searches = new Map<number, Search>();
  for (const component of values.keys()) {
    const found = searchOf(update, component);
    if (!found) continue;
    const search = searches.get(found.key) ?? found;
    if (search.condition !== found.condition) return undefined;
    if (component !== found.key) search.payloads.push(component);
    searches.set(found.key, search);
  }
  const products = values.flatMap((_, component) => complexProductOf(update, component) ?? []);
  const operators: Operator[] = [...searches.values(), ...products];
  for (const [component, value] of values.entries()) {
    if ([...searches.values()].some(({ key, payloads }) => key === component || payloads.includes(component))) continue;
    if (products.some(({ real, imaginary }) => real === component || imaginary === component)) continue;
    const nodes = nodesUnder([value]);
    const varies = variablesOfDomain(domain).some((variable) => nodes.has(variable));
    const operator = update.usesTotals(value)
      ? foldOf(update, component)
      : { kind: 'overwrite' as const, component, varies, inexact: undefined };
    if (!operator) return undefined;
    operators.push(operator);
  }
  return operators;
}
