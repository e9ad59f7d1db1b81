/** Functions that choose among their operands: minimum, maximum, clamp and the selects. */

import { fits } from '../../core/ranges.ts';
import { applyTo } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { PipelineError } from '../errors.ts';
import { scalarTypes, type ScalarType, type TypeName } from '../scalar-types.ts';
import { choose, greatest, least, type Binary } from './arithmetic.ts';
import { describe } from './literals.ts';
import { limitsOf, type Common, type Natural, type Untyped } from './matching.ts';
import { castTo, matched, requireKind, typeOfAll, Value, valueOf, type NameOf, type Operand } from './value.ts';

type CommonOf<List, Found extends TypeName | Untyped = Untyped> = List extends readonly [infer First, ...infer Rest]
  ? CommonOf<Rest, NameOf<First> extends Untyped ? Found : Common[Found][NameOf<First>]>
  : List extends readonly []
    ? Natural[Found]
    : Common[Found][NameOf<List extends readonly (infer Each)[] ? Each : never>];

/** The one type of several operands, of which some may be JavaScript values. */
export type Shared<O> = [Exclude<NameOf<O>, Untyped>] extends [never]
  ? [O] extends [boolean]
    ? 'bool'
    : [O] extends [bigint]
      ? 'i64' | 'u64'
      : Natural[Untyped]
  : Exclude<NameOf<O>, Untyped>;

function extremum<T extends TypeName>(subject: string, pick: Binary, operands: readonly Operand[]): Value<T> {
  if (operands.length === 0) throw new PipelineError(subject, 'needs at least one operand');
  const [type, ...nodes] = matched(subject, 'anything', operands);
  return new Value(
    nodes.reduce((a, b) => pick(type, a, b)),
    type,
  );
}

/** Of floats, NaN wins and -0 is below 0, as in `Math.min`. */
export const min = <List extends readonly Operand[]>(...operands: List): Value<CommonOf<List>> =>
  extremum('min', least, operands);

export const max = <List extends readonly Operand[]>(...operands: List): Value<CommonOf<List>> =>
  extremum('max', greatest, operands);

function holds(type: ScalarType, { node, scalarType: own }: Value): boolean {
  if (type.kind === 'float' || own.kind === 'float') return type.kind === 'float';
  const [[low, high], [ownLow, ownHigh]] = [limitsOf(type), limitsOf(own)];
  if (low <= ownLow && ownHigh <= high) return true;
  return own.bits < 64 && fits(node.range, { ...type.range, min: Number(low) });
}

/** `max(min(x, high), low)` in the type of x, which must hold the limits. */
export function clamp<O extends Operand>(
  x: O,
  low: Operand,
  high: Operand,
): Value<O extends Value ? NameOf<O> & TypeName : TypeName> {
  const type = x instanceof Value ? x.scalarType : typeOfAll([x, low, high]);
  const [value, lowest, highest] = [x, low, high].map((operand) => {
    const given = valueOf(operand, type, 'clamp');
    if (holds(type, given)) return castTo(type, given, 'clamp').node;
    const problem = `the value is ${type.name}, which cannot hold the ${given.scalarType.name} limit ${given.toString()}`;
    throw new PipelineError('clamp', problem, 'cast the value or the limit');
  });
  return new Value(greatest(type, least(type, value, highest), lowest), type);
}

/** Operands that must have one type, which JavaScript values take. */
export function alike(subject: string, operands: readonly Operand[]): [ScalarType, ...Expr[]] {
  const names = new Set(operands.flatMap((operand) => (operand instanceof Value ? operand.scalarType.name : [])));
  if (names.size < 2) return matched(subject, 'anything', operands);
  const help = `cast them to one, as in ${typeOfAll(operands).name}(…)`;
  throw new PipelineError(subject, `the values must have one type, but are ${[...names].join(' and ')}`, help);
}

export function conditionOf(operand: unknown, subject: string): Expr {
  const given = valueOf(operand as Operand, undefined, subject);
  if (given.scalarType === scalarTypes.bool) return given.node;
  const problem = `a condition must be bool, but ${given.toString()} is ${given.scalarType.name}`;
  throw new PipelineError(subject, problem, 'compare it, as in x.ne(0)');
}

type Choice = Operand | readonly Operand[];
type Condition = Operand;

/** The first value whose condition holds, and otherwise the last, which has none. */
function firstThatHolds(subject: string, conditions: readonly Expr[], values: readonly Choice[]): Value | Value[] {
  const pick = (operands: readonly Operand[]) => {
    const [type, ...nodes] = alike(subject, operands);
    return new Value(
      nodes.reduceRight((otherwise, node, at) => choose(conditions[at], node, otherwise)),
      type,
    );
  };
  const tuples = values.filter((value): value is readonly Operand[] => Array.isArray(value));
  if (tuples.length === 0) return pick(values as Operand[]);
  if (tuples.length < values.length || tuples.some(({ length }) => length !== tuples[0].length)) {
    throw new PipelineError(subject, 'the values must all be single, or all be tuples of one length');
  }
  return tuples[0].map((_, component) => pick(tuples.map((tuple) => tuple[component])));
}

type Chosen<C> = [C] extends [readonly Operand[]] ? ChosenTuple<C, C> : Value<Shared<C>>;
type ChosenTuple<Shape, All> = { -readonly [K in keyof Shape]: Value<Shared<All[K & keyof All]>> };

/** The values among the operands of a select, where the conditions are the even ones but the last. */
type ValuesAmong<List> = List extends readonly [unknown, infer First, ...infer Rest]
  ? First | ValuesAmong<Rest>
  : List extends readonly (infer Last)[]
    ? Last
    : never;

/**
 * `select(condition, a, b)`, or `select(first, a, second, b, …, otherwise)`. The values have one type, or are tuples.
 * All of them are computed.
 */
export function select<const List extends readonly [Condition, Choice, Choice, ...Choice[]]>(
  ...operands: List
): Chosen<ValuesAmong<List>>;
export function select(...operands: readonly Operand[]): Value;
export function select(...operands: readonly Choice[]): Value | Value[] {
  if (operands.length < 3 || operands.length % 2 === 0) {
    const help = 'write select(condition, a, b) or select(first, a, second, b, otherwise)';
    throw new PipelineError('select', `got ${operands.length} operands`, help);
  }
  const isValue = (at: number) => at % 2 === 1 || at === operands.length - 1;
  const conditions = operands.filter((_, at) => !isValue(at)).map((operand) => conditionOf(operand, 'select'));
  return firstThatHolds(
    'select',
    conditions,
    operands.filter((_, at) => isValue(at)),
  );
}

/** The value at a position in the list, and the last one for any position outside it. */
export function mux<const C extends Choice>(position: Operand, values: readonly C[]): Chosen<C>;
export function mux(position: Operand, values: readonly Choice[]): unknown {
  if (!Array.isArray(values) || values.length === 0) {
    throw new PipelineError(
      'mux',
      `needs an array of at least one value, but got ${describe(values)}`,
      'write mux(c, [r, g, b])',
    );
  }
  const given = valueOf(position, undefined, 'mux');
  requireKind('mux', 'integers', given.scalarType);
  const conditions = values.map((_, at) => applyTo('eq', given.node, at));
  return firstThatHolds('mux', conditions, values);
}

/** The operand itself. Loops are partitioned at clamps and selects without being told which way they go. */
export const likely = <O extends Operand>(x: O): Value<Shared<O>> =>
  valueOf(x, undefined, 'likely') as Value<Shared<O>>;
