/** Builds the loops of one stage under one schedule. */

import type { Location } from '../../core/diagnostics.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  counter,
  integer,
  isFalse,
  isTrue,
  variable,
  variableFinder,
} from '../../loops/expressions.ts';
import type { Body, Expr, For } from '../../loops/ir.ts';
import { laneCountsOf, type Machine } from '../../loops/machine.ts';
import { difference, expressionOf, normalized, sumOf, type Sum } from '../../loops/polynomials.ts';
import { hasLoop, when } from '../../loops/traversal.ts';
import { index } from '../../core/types.ts';
import type { Box, Interval } from '../binding.ts';
import { callOf, nodesUnder, rewriter } from '../calls.ts';
import { isOnGpu, isPure, stageName } from '../definitions.ts';
import type { FuncDefinition, Loop, StageSchedule, Transformation } from '../definitions.ts';
import { atomicUpdateOf } from './atomics.ts';
import { Axes, type Position } from './axes.ts';
import { Evaluator } from './evaluate.ts';
import type { Frame } from './frames.ts';
import { alone, onCpu, roleOf } from './grid.ts';
import { guarded, withoutGuard } from './guards.ts';
import { extentOf, rangeOfInterval } from './intervals.ts';
import { unfused, withoutShortRivals } from './loop-plan.ts';
import type { Lowering } from './lowering.ts';
import { clipped, conjunctsOf, constraintsOf } from './sites.ts';

/** The most iterations of one loop that are unrolled, and of all of a stage's together. */
const [unrollLimit, copyLimit] = [64, 256];
/** The same for a loop in which other funcs are computed. */
const hostLimit = 4;
/** The most registers that one value of a step should take. */
const stepRegisters = 4;
/** A loop that is only known to be this short may be unrolled too. */
const shortLoop = 16;

interface Planned extends Loop {
  /** Set for the loop that runs in lockstep. */
  readonly lanes?: number;
}

/** What holds of the loops inside a test that their runs are all whole. */
interface Wholeness {
  readonly splits: ReadonlySet<Transformation>;
  readonly extents: ReadonlyMap<Expr, number>;
}

interface State {
  readonly frame: Frame;
  readonly fixed: ReadonlyMap<Expr, Expr>;
  /** Set once the test has been made: what it showed, or 'ragged' where it failed. */
  readonly wholeness?: Wholeness | 'ragged';
  /** The counter of the loop around that runs in lockstep. */
  readonly lane?: Expr;
  readonly copies: number;
}

const holds = (sum: Sum) => apply('sle', integer(0), expressionOf(sum));

/** Wide steps save on the loop's own work, which counts for little once their operands no longer fit in registers. */
function fewerIfTight(lanes: number, body: Body, { registers, registerBytes }: Machine): number {
  const sizes = hasLoop(body) ? [] : body.flatMap((s) => (s.kind === 'load' ? s.buffer.element.bits / 8 : []));
  const bytes = sizes.reduce((a, b) => a + b, 0);
  let result = lanes;
  while (result > 4 && result * Math.min(...sizes) > registerBytes && result * bytes > (registers + 1) * registerBytes)
    result /= 2;
  return result;
}

export class StageNest {
  private readonly lowering: Lowering;
  private readonly func: FuncDefinition;
  private readonly stage: number;
  private readonly box: Box;
  private readonly parent: Frame;
  private readonly location: Location;
  /** Outermost first. */
  private readonly loops: readonly Planned[];
  private readonly axes: Axes;
  /** The loops from this one in have no funcs computed in them. */
  private readonly firstPlain: number;

  constructor(
    lowering: Lowering,
    func: FuncDefinition,
    stage: number,
    schedule: StageSchedule,
    box: Box,
    parent: Frame,
  ) {
    this.lowering = lowering;
    this.func = func;
    this.stage = stage;
    this.box = box;
    this.parent = parent;
    this.location = lowering.locationOf(func, stage);
    const { bounds, places } = lowering;
    const definition = func.stages[stage];
    const pure = func.variables.flatMap((it, at) => (isPure(func, definition, at) ? [[it, box[at]] as const] : []));
    const own = new Map<Expr, Interval>([...pure, ...bounds.sitesOf(func)[stage].domain]);
    const isHost = ({ name }: Loop) => places.hasProducers({ func, name });
    const kinds = lowering.grid?.loopsOf(func, stage, schedule.loops, parent.scope) ?? onCpu(schedule.loops);
    const arrangement = unfused({ ...schedule, loops: kinds }, isHost);
    let { transformations } = arrangement;
    let written: Axes | undefined;
    const lengthOf = ({ axis }: Loop) =>
      lowering.storage.mostPoints((written ??= new Axes(own, transformations, bounds.bind)).intervalOf(axis));
    const loops: Planned[] = withoutShortRivals(arrangement.loops, lengthOf).toReversed();
    this.firstPlain = loops.findLastIndex(isHost) + 1;

    const vector = loops.findLastIndex(({ kind }, at) => kind === 'vectorized' && at >= this.firstPlain);
    const split = transformations.find((it) => it.kind === 'split' && it.inner === loops[vector]?.axis);
    const factor = split?.kind === 'split' ? bounds.bind(split.factor).range.max : Infinity;
    const outer = loops[vector - 1];
    // The vectorizer steps through a whole loop itself, and ends it better than a split would.
    const isWhole =
      split?.kind === 'split' && vector > this.firstPlain && outer.axis === split.outer && outer.kind === 'serial';
    if (isWhole) {
      // A count is taken as meant for 16-byte registers, and grows with wider ones if the loop is long enough.
      const scale = lowering.machine.registerBytes / 16;
      const wider = scale > 1 ? Math.min(factor * scale, lengthOf({ ...outer, axis: split.whole }) / 4) : 0;
      transformations = transformations.filter((it) => it !== split);
      loops.splice(vector - 1, 2, {
        ...loops[vector],
        axis: split.whole,
        name: outer.name,
        lanes: this.lanesFor(Math.max(4, factor, wider)),
      });
    }
    this.axes = new Axes(own, transformations, bounds.bind);
    if (vector >= 0 && !isWhole)
      loops[vector] = {
        ...loops[vector],
        lanes: this.lanesFor(lowering.storage.mostPoints(this.axes.intervalOf(loops[vector].axis))),
      };
    this.loops = loops;
  }

  /** The lanes that the back end has, for so many that were asked for. */
  private lanesFor(asked: number): number | undefined {
    const { types, stages } = this.func;
    const floats = [...nodesUnder(stages[this.stage].values)].flatMap(({ type }) =>
      type.kind === 'float' ? type.bits : [],
    );
    const bytes = Math.max(...types.map(({ element }) => element.bits), ...new Set(floats)) / 8;
    const { machine } = this.lowering;
    const most = (stepRegisters * machine.registerBytes) / bytes / (asked > 4 * machine.registerBytes ? 2 : 1);
    return laneCountsOf(machine).findLast((lanes) => lanes <= asked && lanes <= most);
  }

  emit(): Body {
    const { parent } = this;
    const own = { scope: parent.scope, place: undefined, isSerial: true, variables: [] };
    return this.level({ frame: parent, fixed: new Map(), copies: 1 }, 0, own);
  }

  /** The body of the loop before `depth`, with the funcs that are computed in it. */
  private level(state: State, depth: number, own: Pick<Frame, 'scope' | 'place' | 'isSerial' | 'variables'>): Body {
    const { lowering, func, stage } = this;
    const request = () => lowering.requestsOf(func, stage, this.box, this.axes.at(state.fixed).intervals);
    return lowering.level({ parent: state.frame, ...own }, request, (frame) => this.from({ ...state, frame }, depth));
  }

  private from(state: State, depth: number): Body {
    const { func, stage } = this;
    const rest = this.loops.slice(depth);
    const scope = this.lowering.grid?.scopeToEnter(func, stage, state.frame.scope, rest, depth < this.firstPlain);
    if (scope) {
      const body = this.level(state, depth, { scope, place: undefined, isSerial: false, variables: [] });
      return alone(scope, body, stageName(func, stage), this.location);
    }
    if (rest.length === 0) return this.point(state);
    if (state.wholeness || depth < this.firstPlain) return this.loop(state, depth);
    const short = rest.filter((it) => (it.kind === 'unrolled' || it.kind === 'vectorized') && this.isBounded(it));
    // Tested outside the reduction around it, a block keeps its sums in registers from one step to the next.
    const reduction = rest.slice(0, Math.max(0, rest.indexOf(short[0])));
    const isSteady = () =>
      reduction.every((it) => it.isReduction && it.kind === 'serial') &&
      short.every((it) => !it.isReduction || !this.axes.isDerived(it.axis));
    if (short.length === 0 || (reduction.length > 0 && !isSteady())) return this.loop(state, depth);

    const extents = new Map(
      short.map(({ axis }) => [axis as Expr, this.lowering.storage.mostPoints(this.axes.intervalOf(axis))]),
    );
    const fixed = new Map(state.fixed);
    for (const [axis] of extents) fixed.set(axis, this.axes.intervalOf(axis).max);
    const slacks = [...this.axes.at(fixed).slacks].filter(([split]) =>
      short.some(({ axis }) => this.axes.isUnder(axis, split)),
    );
    // A fused loop's last point is not that of its parts.
    const splits = slacks.filter(([split]) => this.axes.isLinear(split));
    const condition = allOf([
      ...splits.map(([, { last }]) => holds(last)),
      ...Array.from(extents, ([axis, most]) => applyTo('eq', extentOf(this.axes.intervalOf(axis)), most)),
    ]);
    const whole = isFalse(condition)
      ? []
      : this.loop({ ...state, wholeness: { splits: new Set(splits.map(([split]) => split)), extents } }, depth);
    if (isTrue(condition)) return whole;
    const ragged = this.lowering.outline.muted(!isFalse(condition), () =>
      this.loop({ ...state, wholeness: 'ragged' }, depth),
    );
    return [when(condition, whole, this.location, ragged)];
  }

  private isBounded({ axis, isRacy }: Planned): boolean {
    const interval = this.axes.intervalOf(axis);
    return (
      !isRacy &&
      this.lowering.storage.mostPoints(interval) <= (extentOf(interval).kind === 'constant' ? unrollLimit : shortLoop)
    );
  }

  /** What has to be at least 0 at a position: the splits' slacks, and the `where` conditions on variables that are known. */
  private constraintsAt({ slacks, intervals }: Position, { wholeness }: State): Sum[] {
    const { bounds, binding } = this.lowering;
    const points = new Map([...intervals].flatMap(([it, { min, max }]) => (min === max ? [[it, min] as const] : [])));
    const isKnown = (e: Expr) =>
      [...nodesUnder([e])].every((it) => !callOf(it) && (!intervals.has(it) || points.has(it)));
    const known = conjunctsOf(this.func.stages[this.stage].domain?.predicate ?? always).filter(isKnown);
    const map = known.length > 0 ? rewriter(new Map([...binding.values, ...points])) : bounds.bind;
    return [
      ...[...slacks].flatMap(([split, { first }]) =>
        typeof wholeness === 'object' && wholeness.splits.has(split) ? [] : first,
      ),
      ...known.flatMap((it) => constraintsOf(map(it)) ?? []),
    ];
  }

  private loop(state: State, depth: number): Body {
    const { location, lowering } = this;
    const loop = this.loops[depth];
    const { axis, name, kind } = loop;
    const { min, max } = this.axes.intervalOf(axis);
    const isRagged = state.wholeness === 'ragged' && this.isBounded(loop);
    const longest = () => lowering.storage.mostPoints({ min, max });
    // On a GPU, every index of an array has to be constant for it to stay in registers.
    const isPadded =
      lowering.grid !== undefined && isRagged && kind === 'unrolled' && longest() * state.copies <= unrollLimit;
    const role = roleOf(loop);
    const whole = typeof state.wholeness === 'object' ? state.wholeness.extents.get(axis) : undefined;
    const most = isPadded ? longest() : whole;
    let interval = { min, max: most ? normalized(applyTo('add', min, most - 1)) : max };

    const probe = variable(name.name, index, rangeOfInterval(interval));
    const settled = new Set(this.constraintsAt(this.axes.at(state.fixed), state).map(({ key }) => key));
    const isVarying = variableFinder((it) => it === probe || it === state.lane);
    const [tests, met]: Sum[][] = [isPadded ? [difference(max, probe)] : [], []];
    for (const sum of this.constraintsAt(this.axes.at(new Map(state.fixed).set(axis, probe)), state)) {
      if (settled.has(sum.key) || isTrue(holds(sum))) continue;
      const narrower = role || isPadded ? undefined : clipped(interval, sum, probe, isVarying);
      interval = narrower ?? interval;
      (narrower ? met : tests).push(sum);
    }
    const [start, end] = [interval.min, normalized(applyTo('add', interval.max, 1))];
    const trips = sumOf(extentOf(interval)).value;
    const lanes = loop.isRacy || (isRagged && trips === undefined) ? undefined : loop.lanes;
    const isUnrolled =
      trips !== undefined &&
      trips <= unrollLimit &&
      Number(trips) * state.copies <= copyLimit &&
      !lanes &&
      !loop.isRacy &&
      (state.wholeness !== 'ragged' || isPadded) &&
      (depth >= this.firstPlain
        ? kind === 'unrolled' || kind === 'vectorized'
        : kind === 'unrolled' && trips <= hostLimit);

    const bodyAt = (value: Expr, changes: Partial<State>) => {
      const at = rewriter(new Map([[probe, value]]));
      const inner = { ...state, ...changes, fixed: new Map(state.fixed).set(axis, value) };
      // Each copy of an unrolled body is code of its own, and keeps nothing for the next.
      const scope = role ?? state.frame.scope;
      const isSerial = !isUnrolled && kind !== 'parallel' && !role && !(lowering.grid && scope === 'host');
      return guarded(
        allOf(tests.map((sum) => at(holds(sum)))),
        this.level(inner, depth + 1, { scope, place: { func: this.func, name }, isSerial, variables: [value] }),
        location,
      );
    };
    const word = lanes
      ? `vectorized on ${lanes} lanes`
      : isUnrolled
        ? 'unrolled'
        : kind === 'parallel' || role
          ? kind
          : '';
    return lowering.outline.nested(
      `${word && `${word} `}for ${name.name}${trips === undefined ? '' : ` (${trips})`}`,
      () => {
        if (isUnrolled) {
          const copyAt = (at: number) =>
            bodyAt(normalized(applyTo('add', start, at)), { copies: state.copies * Number(trips) });
          return Array.from({ length: Number(trips) }, (_, at) =>
            lowering.outline.muted(at > 0, () => copyAt(at)),
          ).flat();
        }
        const position = counter(name.name, start, end);
        const atPosition = rewriter(new Map([[probe, position]]));
        const { outside, body } = withoutGuard(
          bodyAt(position, lanes ? { lane: position } : {}),
          position,
          met.map((sum) => sumOf(atPosition(expressionOf(sum)))),
        );
        const plan = lanes
          ? { lanes: fewerIfTight(lanes, body, this.lowering.machine), condition: always, gain: lanes / 2, start, end }
          : undefined;
        // The loop passes look for a way to run an atomic loop in parallel, and leave it serial if there is none.
        const schedule = loop.isRacy
          ? undefined
          : {
              lanes: plan !== undefined,
              chunking: kind === 'parallel' ? ('dynamic' as const) : undefined,
              accumulates: loop.isReduction && depth >= this.firstPlain && this.updatesInPlace(),
            };
        const result: For = { kind: 'for', variable: position, start, end, plan, schedule, body, location };
        const grid = role && { role, most: longest(), stage: stageName(this.func, this.stage) };
        return guarded(outside, [grid ? { ...result, schedule: { lanes: false, grid } } : result], location);
      },
    );
  }

  /** Whether every point of the domain updates every point of the box, and reads no other. */
  private updatesInPlace(): boolean {
    const { func } = this;
    const stage = func.stages[this.stage];
    return (
      isTrue(stage.domain?.predicate ?? always) &&
      func.variables.every((_, at) => isPure(func, stage, at)) &&
      !this.axes.hasFusion
    );
  }

  private point({ frame, fixed }: State): Body {
    const { lowering, func, location } = this;
    const { probes } = lowering;
    const variables = new Map(Array.from(this.axes.at(fixed).intervals, ([it, { min }]) => [it, min]));
    const evaluator = new Evaluator({
      bounds: lowering.bounds,
      binding: lowering.binding,
      func,
      location,
      hasLanes: this.loops.some(({ lanes }) => lanes),
      probes,
      realizationOf: (source) => lowering.realizationOf(source, frame),
    });
    const stage = func.stages[this.stage];
    const atomic = this.loops.some((it) => it.isRacy && isOnGpu(it)) ? atomicUpdateOf(func, stage) : undefined;
    if (probes) {
      const counters = this.loops.map(({ name }) => name.name);
      const probe = { kind: 'statement', stage: stageName(func, this.stage), counters, location } as const;
      evaluator.body.push(
        ...probes.report(
          probe,
          this.loops.map(({ axis }) => fixed.get(axis) as Expr),
          location,
        ),
      );
    }
    evaluator.runStage(func, atomic?.terms ?? stage, variables);
    lowering.outline.add(`${atomic ? 'atomic ' : ''}${func.name}(…) = …`);
    return atomic?.applied(evaluator.body) ?? evaluator.body;
  }
}
