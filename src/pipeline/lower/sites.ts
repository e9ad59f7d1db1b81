/**
 * The calls that a stage makes, in the form that bounds inference needs: with the arguments' values put in, and over
 * stand-ins for its variables whose ranges are tight enough for wraps to fold away.
 */

import { index } from '../../core/types.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  never,
  operationOf,
  variable,
  variableFinder,
} from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { difference, expressionOf, sumOf, type Sum } from '../../loops/polynomials.ts';
import type { Binding, Box, Interval } from '../binding.ts';
import { callOf, nodesUnder, rewriter } from '../calls.ts';
import { expressionsOfStage, isPure, type FuncDefinition, type Source, type StageDefinition } from '../definitions.ts';
import { greatest, Intervals, least, rangeOfInterval, spanOf } from './intervals.ts';

/** What is known of every value of a func or an input. */
export interface ValueBounds {
  /** Has the range. */
  readonly standIn: Variable;
  /** For an integer of up to 32 bits. */
  readonly interval: Interval | undefined;
}

export interface Site {
  /** The call, as the stage has it. */
  readonly node: Expr;
  readonly source: Source;
  readonly indexes: readonly Expr[];
  /** On the arguments. Where it fails, the value is not used. */
  readonly condition: Expr;
}

/** The terms of a conjunction. */
export const conjunctsOf = (condition: Expr): Expr[] =>
  operationOf(condition) === 'and' ? condition.operands.flatMap(conjunctsOf) : [condition];

/** The sums that are at least 0 exactly where a comparison of integers holds. */
export function constraintsOf(condition: Expr): Sum[] | undefined {
  const operation = operationOf(condition);
  const [a, b] = condition.operands;
  if (a?.type !== index) return undefined;
  if (operation === 'eq') return [difference(a, b), difference(b, a)];
  return operation === 'slt' || operation === 'sle'
    ? [difference(b, a).minus(operation === 'slt' ? 1n : 0n)]
    : undefined;
}

/** The part of an interval of `counter` in which the sum is at least 0, if the sum is linear in it. */
export function clipped(
  { min, max }: Interval,
  sum: Sum,
  counter: Expr,
  isVarying: (e: Expr) => boolean,
): Interval | undefined {
  const { coefficient, rest } = sum.split(counter);
  if ([...coefficient.atoms, ...rest.atoms].some(isVarying)) return undefined;
  const [slope, fall] = [expressionOf(coefficient), expressionOf(coefficient.times(-1n))];
  if (fall.range.min >= 1) return { min, max: least(max, apply('floorDiv', expressionOf(rest), fall)) };
  if (slope.range.min < 1) return undefined;
  return { min: greatest(min, apply('floorDiv', expressionOf(coefficient.minus(rest).minus(1n)), slope)), max };
}

/**
 * An index, clamped to where some sums are at least 0, as `x + r` is by `x + r < width`. It never leaves `whole`, the
 * interval that it has anyway.
 */
function guardedBy(guards: readonly Sum[], at: Expr, isVarying: (e: Expr) => boolean, whole: () => Interval): Expr {
  if (guards.length === 0 || !isVarying(at)) return at;
  return guards.reduce((result, guard) => {
    const [low, high] = [sumOf(at).minus(guard), sumOf(at).plus(guard)];
    if (!low.atoms.some(isVarying)) return apply('smax', result, least(expressionOf(low), whole().max));
    return high.atoms.some(isVarying) ? result : apply('smin', result, greatest(expressionOf(high), whole().min));
  }, at);
}

/** For each node, when its value is used. Only selects on the arguments count. */
function conditionsOf(roots: readonly Expr[], ofArguments: (e: Expr) => Expr | undefined): Map<Expr, Expr> {
  const conditions = new Map(roots.map((root): [Expr, Expr] => [root, always]));
  // Users are newer than their operands.
  for (const node of [...nodesUnder(roots)].toSorted((a, b) => b.id - a.id)) {
    const own = conditions.get(node) as Expr;
    const choice = operationOf(node) === 'select' ? ofArguments(node.operands[0]) : undefined;
    (callOf(node)?.indexes ?? node.operands).forEach((operand, at) => {
      const used = choice && at > 0 ? apply('and', own, at === 1 ? choice : apply('not', choice)) : own;
      const before = conditions.get(operand) ?? never;
      conditions.set(operand, used === always || before === never ? used : apply('or', before, used));
    });
  }
  return conditions;
}

export class StageSites {
  readonly sites: Site[] = [];
  /** Of its own func. */
  readonly written: readonly Expr[];
  /** For each reduction variable. An empty one counts as its first point, which is never used. */
  readonly domain = new Map<Expr, Interval>();
  /** Whether the domain has any point. */
  readonly runs: Expr;
  private readonly standIns = new Map<Expr, Variable>();
  private readonly data = new Map<Expr, Interval | undefined>();
  private readonly func: FuncDefinition;

  /** `box` holds every region that the stage is ever computed over. */
  constructor(
    func: FuncDefinition,
    stage: StageDefinition,
    box: Box,
    binding: Binding,
    boundsOf: (source: Source, component: number) => ValueBounds,
  ) {
    this.func = func;
    const bind = rewriter(binding.values);
    const variables = stage.domain?.variables ?? [];
    const own = new Set<Expr>([...func.variables, ...variables.map((it) => it.variable)]);
    const varies = variableFinder((it) => own.has(it) || callOf(it) !== undefined);
    const standIn = (original: Variable, interval: Interval) =>
      this.standIns.set(original, variable(original.name, index, rangeOfInterval(interval)));
    func.variables.forEach((it, at) => isPure(func, stage, at) && standIn(it, box[at]));
    const whole = variables.map(({ min, extent }) => spanOf(bind(min), bind(extent)));
    variables.forEach((it, at) => standIn(it.variable, whole[at]));

    const prepare = rewriter(new Map([...binding.values, ...this.standIns]), ({ source, component }) => {
      const bounds = source === func ? undefined : boundsOf(source, component);
      const { value, range } = source.types[component];
      const data = variable(source.name, value, bounds?.standIn.range ?? range);
      this.data.set(data, bounds?.interval);
      return data;
    });
    const limits = conjunctsOf(prepare(stage.domain?.predicate ?? always)).flatMap((it) => constraintsOf(it) ?? []);
    const isVarying = variableFinder((it) => this.data.has(it) || [...this.standIns.values()].includes(it));
    const narrowed = variables.map((it, at) => {
      const counter = this.standIns.get(it.variable) as Variable;
      return limits.reduce((interval, sum) => clipped(interval, sum, counter, isVarying) ?? interval, whole[at]);
    });
    this.runs = allOf(narrowed.map(({ min, max }) => applyTo('slt', expressionOf(sumOf(min).minus(sumOf(max))), 1)));
    narrowed.forEach(({ min, max }, at) =>
      this.domain.set(variables[at].variable, { min, max: this.runs === always ? max : greatest(min, max) }),
    );

    // Conditions without calls are tested before anything is read, so they also bound an index that they are about.
    const isData = variableFinder((it) => this.data.has(it));
    const guards = limits.filter((sum) => !sum.atoms.some(isData));
    const guarded = (at: Expr) => guardedBy(guards, at, isVarying, () => this.intervals(box).of(at));

    this.written = stage.indexes.map(prepare);
    for (const [node, used] of conditionsOf(expressionsOfStage(stage), (e) => (varies(e) ? undefined : bind(e)))) {
      const found = callOf(node);
      if (found)
        this.sites.push({
          node,
          source: found.source,
          indexes: found.indexes.map((it) => guarded(prepare(it))),
          condition: apply('and', this.runs, used),
        });
    }
  }

  /** Whether it stands for one of the stage's variables in the indexes of the sites. */
  isAxis(e: Expr): boolean {
    return [...this.standIns.values()].includes(e as Variable);
  }

  /** For the pure variables in `box`, and the reduction variables in `inner` or else in their whole domain. */
  intervals(box: Box, inner?: ReadonlyMap<Expr, Interval>): Intervals {
    const known = new Map(this.data);
    for (const [original, standIn] of this.standIns) {
      const at = this.func.variables.indexOf(original as Variable);
      known.set(standIn, inner?.get(original) ?? (at >= 0 ? box[at] : this.domain.get(original)));
    }
    return new Intervals(known);
  }
}
