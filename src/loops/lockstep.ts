/** Rewrites a loop body so that it runs several iterations at once, one in each lane, with masks where they part ways. */

import { InternalError, type Location } from '../core/diagnostics.ts';
import { operations } from '../core/operations.ts';
import { rangeOfType } from '../core/ranges.ts';
import { bool, withLanes } from '../core/types.ts';
import { strideOf } from './costs.ts';
import type { Access } from './dependence.ts';
import { analyzeDivergence, type Divergence } from './divergence.ts';
import {
  always,
  anyLane,
  apply,
  broadcast,
  expressionMapper,
  integer,
  isTrue,
  ramp,
  variable,
  variableFinder,
  withOperands,
} from './expressions.ts';
import type { Body, Expr, For, If, Label, Local, Statement, Store, Variable } from './ir.ts';
import { expressionOf, normalized, sumOf } from './polynomials.ts';
import { declare, exitsOf, nodesIn, readInto, statementsIn, when } from './traversal.ts';

/** The lanes that run a statement. */
interface Activity {
  readonly mask: Expr;
  /** Some lane is known to be active. */
  readonly inhabited: boolean;
  /** The mask depends on data alone, so no proof that an index is in range rests on it. */
  readonly dataOnly: boolean;
}

/** More nodes than this are worth a branch around them. */
const skipThreshold = 24;

export class Lockstep {
  private readonly lanes: number;
  private readonly position: Variable;
  private readonly first: Expr;
  private readonly divergence: Divergence;
  private readonly variables = new Map<Variable, Expr>();
  private readonly locals = new Map<Local, Local>();
  /** For each label that lanes leave by, the lanes that are still inside its block. */
  private readonly remaining = new Map<Label, Local>();
  private readonly mentionsPosition: (e: Expr) => boolean;
  /** Scalar where the expression is uniform. */
  private readonly map: (e: Expr) => Expr;

  /** The lanes are the iterations of `position` from `first` on. `accumulators` are declared outside the body. */
  constructor(body: Body, position: Variable, first: Expr, lanes: number, accumulators: readonly Local[]) {
    this.lanes = lanes;
    this.position = position;
    this.first = first;
    this.divergence = analyzeDivergence(body, position, accumulators);
    this.variables.set(position, ramp(first, integer(1), lanes));
    this.mentionsPosition = variableFinder((it) => it === position);
    this.map = expressionMapper((e, descend) => {
      if (e.kind === 'variable') return this.variables.get(e) ?? e;
      if (!this.divergence.isVarying(e)) return descend();
      return withOperands(
        e,
        e.operands.map((operand) => this.vector(operand)),
      );
    });
  }

  /** The local that stands for one of the body's. */
  localOf(local: Local): Local {
    if (!this.divergence.locals.has(local)) return local;
    const widened = this.locals.get(local) ?? { ...local, type: withLanes(local.type, this.lanes) };
    this.locals.set(local, widened);
    return widened;
  }

  run(body: Body): Body {
    return this.emit(body, { mask: broadcast(always, this.lanes), inhabited: true, dataOnly: true });
  }

  private vector(e: Expr): Expr {
    return broadcast(this.map(e), this.lanes);
  }

  private bind(original: Variable): Variable {
    const lanes = this.divergence.isVarying(original) ? this.lanes : 1;
    const made = variable(original.name, withLanes(original.type, lanes), original.range);
    this.variables.set(original, made);
    return made;
  }

  private indexOf({ index }: Access): Expr {
    const stride = strideOf(index, this.position, (e) => this.divergence.isVarying(e));
    if (!stride) return this.vector(index);
    const step = this.map(expressionOf(stride));
    const rest = this.map(expressionOf(sumOf(index).split(this.position).rest));
    return ramp(normalized(apply('add', rest, apply('mul', step, this.first))), step, this.lanes);
  }

  /** The labels outside a statement to which some of its lanes may leave. */
  private leaving(s: Statement): Label[] {
    return [...exitsOf([s])].filter((label) => this.divergence.labels.has(label));
  }

  private without(labels: readonly Label[], activity: Activity, into: Statement[], location: Location): Activity {
    if (labels.length === 0) return activity;
    const stay = labels.map((label) => readInto(into, this.remaining.get(label) as Local, location));
    return { mask: stay.reduce<Expr>((a, b) => apply('and', a, b), activity.mask), inhabited: false, dataOnly: false };
  }

  /** `loop` is the label that ends the loop whose body this is, for when no lane is left in it. */
  private emit(body: Body, start: Activity, loop?: Label): Statement[] {
    const result: Statement[] = [];
    let activity = start;
    for (const [at, s] of body.entries()) {
      this.emitStatement(s, activity, result);
      // What a test for a cold exit proves holds only of the lanes that made it.
      if (!isTrue(activity.mask) && [...exitsOf([s])].some((it) => it.isCold))
        activity = { ...activity, dataOnly: false };
      const labels = this.leaving(s);
      if (labels.length === 0 || (!loop && at === body.length - 1)) continue;
      const { location } = s;
      activity = this.without(labels, activity, result, location);
      if (!loop) return [...result, ...this.guarded(body.slice(at + 1), activity, location)];
      result.push(when(apply('not', anyLane(activity.mask)), [{ kind: 'exit', label: loop, location }], location));
      activity = { ...activity, inhabited: true };
    }
    return result;
  }

  /** Skips the body when no lane is active, unless it is short and harmless. */
  private guarded(body: Body, activity: Activity, location: Location): Statement[] {
    const nodes = [...nodesIn(body)];
    const isHarmless = statementsIn(body).every((s) => ['declare', 'read', 'assign', 'if', 'exit'].includes(s.kind));
    const isCheap =
      nodes.length < skipThreshold && !nodes.some((e) => e.kind === 'operation' && operations[e.operation].host);
    if (isHarmless && isCheap) return this.emit(body, activity);
    return [when(anyLane(activity.mask), this.emit(body, { ...activity, inhabited: true }), location)];
  }

  private emitStatement(s: Statement, activity: Activity, into: Statement[]): unknown {
    const { location } = s;
    const { divergence } = this;
    switch (s.kind) {
      case 'let':
        return this.variables.set(s.variable, this.map(s.value));
      case 'declare':
        return into.push({ ...s, local: this.localOf(s.local) });
      case 'read':
        return into.push({ ...s, local: this.localOf(s.local), variable: this.bind(s.variable) });
      case 'assign': {
        const local = this.localOf(s.local);
        const value = broadcast(this.map(s.value), local.type.lanes);
        const spared = divergence.masked.has(s)
          ? apply('select', activity.mask, value, readInto(into, local, location))
          : value;
        return into.push({ ...s, local, value: spared });
      }
      case 'load': {
        const own = apply('and', this.vector(s.mask), activity.mask);
        const isSafe = activity.inhabited && isTrue(s.mask);
        if (!divergence.isVarying(s.index)) {
          return into.push({
            ...s,
            index: this.map(s.index),
            mask: isSafe ? always : anyLane(own),
            variable: this.bind(s.variable),
          });
        }
        const index = this.indexOf(s);
        const isWhole = isSafe && isNear(index);
        return into.push({
          ...s,
          index,
          mask: isWhole ? broadcast(always, this.lanes) : own,
          overruns: isWhole && !activity.dataOnly,
          variable: this.bind(s.variable),
        });
      }
      case 'store':
        return this.emitStore(s, activity, into);
      case 'if':
        return this.emitIf(s, activity, into);
      case 'block': {
        const remaining: Local = { name: 'active', type: withLanes(bool, this.lanes), range: rangeOfType(bool) };
        if (divergence.labels.has(s.label)) into.push(...declare(remaining, broadcast(always, this.lanes), location));
        this.remaining.set(s.label, remaining);
        return into.push({ ...s, body: this.emit(s.body, activity) });
      }
      case 'exit': {
        if (!this.remaining.has(s.label)) return into.push(when(anyLane(activity.mask), [s], location));
        if (!divergence.masked.has(s)) return into.push(s);
        const local = this.remaining.get(s.label) as Local;
        const value = apply('and', readInto(into, local, location), apply('not', activity.mask));
        return into.push({ kind: 'assign', local, value, location });
      }
      case 'for':
      case 'while':
        return into.push(this.emitLoop(s, activity));
      case 'allocate':
      case 'free':
      case 'atomic':
      case 'barrier':
      case 'assert':
      case 'random':
        throw new InternalError(`a ${s.kind} cannot run in lockstep`);
    }
  }

  private emitStore(s: Store, activity: Activity, into: Statement[]): void {
    const index = this.indexOf(s);
    const mask = apply('and', this.vector(s.mask), activity.mask);
    const value = this.vector(s.value);
    if (isTrue(mask) || !activity.dataOnly || !activity.inhabited || !isTrue(s.mask) || !isNear(index)) {
      return void into.push({ ...s, index, value, mask });
    }
    // The elements of the inactive lanes belong to those iterations, so they can be written back as they are.
    const everyLane = broadcast(always, this.lanes);
    const old = variable('old', value.type);
    into.push({ ...s, kind: 'load', variable: old, index, mask: everyLane });
    into.push({ ...s, index, value: apply('select', mask, value, old), mask: everyLane });
  }

  private emitIf(s: If, activity: Activity, into: Statement[]): void {
    if (!this.divergence.isVarying(s.condition)) {
      return void into.push(
        when(this.map(s.condition), this.emit(s.then, activity), s.location, this.emit(s.otherwise, activity)),
      );
    }
    const condition = this.vector(s.condition);
    const dataOnly = activity.dataOnly && !this.mentionsPosition(s.condition);
    for (const [arm, holds] of [
      [s.then, condition],
      [s.otherwise, apply('not', condition)],
    ] as const) {
      if (arm.length > 0)
        into.push(
          ...this.guarded(arm, { mask: apply('and', activity.mask, holds), inhabited: false, dataOnly }, s.location),
        );
    }
  }

  private emitLoop(s: Statement & { kind: 'for' | 'while' }, outside: Activity): Statement {
    const { location } = s;
    const done: Label = { name: 'done' };
    const head: Statement[] = [];
    let activity = { ...this.without(this.leaving(s), outside, head, location), inhabited: true };
    let bounds: Pick<For, 'start' | 'end' | 'variable' | 'schedule'> | undefined;
    if (s.kind === 'for') {
      if (this.divergence.isVarying(s.start)) throw new InternalError('lanes start a loop at different places');
      const ragged = this.divergence.isVarying(s.end);
      bounds = {
        start: this.map(s.start),
        end: ragged ? integer(s.end.range.max) : this.map(s.end),
        variable: this.bind(s.variable),
        schedule: s.schedule?.accumulates ? s.schedule : undefined,
      };
      if (ragged) {
        const mask = apply(
          'and',
          activity.mask,
          apply('slt', broadcast(bounds.variable, this.lanes), this.vector(s.end)),
        );
        head.push(when(apply('not', anyLane(mask)), [{ kind: 'exit', label: done, location }], location));
        activity = { mask, inhabited: true, dataOnly: false };
      }
    }
    const body = [...head, ...this.emit(s.body, activity, done)];
    const loop: Statement = bounds ? { kind: 'for', ...bounds, body, location } : { kind: 'while', body, location };
    return { kind: 'block', label: done, body: [loop], location };
  }
}

/** Whether all lanes of an index lie close to each other. */
const isNear = ({ kind, operands }: Expr) =>
  kind === 'ramp' && operands[1].kind === 'constant' && Math.abs(operands[1].range.min) <= 16;
