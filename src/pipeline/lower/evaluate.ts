/** Turns a stage's expressions into statements: loads for the funcs that have storage, and the definitions of the rest. */

import type { Location } from '../../core/diagnostics.ts';
import { index } from '../../core/types.ts';
import {
  allOf,
  always,
  apply,
  applyTo,
  constant,
  counter,
  expressionMapper,
  isTrue,
  nodesOf,
  operationOf,
  variable,
} from '../../loops/expressions.ts';
import type { Body, Expr, Local, Statement } from '../../loops/ir.ts';
import { expressionOf, normalized, quotientOf, sumOf } from '../../loops/polynomials.ts';
import { declare, readInto, when } from '../../loops/traversal.ts';
import type { Binding } from '../binding.ts';
import { callOf, nodesUnder, type Call } from '../calls.ts';
import type { FuncDefinition, Source, StageDefinition } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { fromElement, toElement } from '../scalar-types.ts';
import type { Bounds } from './bounds.ts';
import type { Realization } from './frames.ts';
import { divisorOf } from './intervals.ts';
import type { Probe, Probes } from './probes.ts';
import { conjunctsOf } from './sites.ts';

/** Inlining may make this many calls for one point of a stage. */
const callLimit = 20_000;

export interface Surroundings {
  readonly bounds: Bounds;
  readonly binding: Binding;
  readonly func: FuncDefinition;
  readonly location: Location;
  /** Whether a loop of the stage is vectorized. If not, the loop passes may vectorize an inlined reduction. */
  readonly hasLanes: boolean;
  readonly probes?: Probes;
  /** Undefined for a func that is inlined. */
  realizationOf(source: Source): Realization | undefined;
}

/** Takes what is a multiple of a constant divisor out of a quotient or a remainder, as in `(2 * x + 1) / 2`. */
function divided(e: Expr): Expr {
  const [a, b] = e.operands;
  if (e.type !== index || b?.kind !== 'constant' || a.type !== index) return e;
  const divisor = divisorOf(e);
  const size = BigInt(divisor?.range.min ?? b.range.min + 1);
  const isMask = operationOf(e) === 'and' && size > 1n && (size & (size - 1n)) === 0n;
  const parts = (divisor && size > 1n) || isMask ? sumOf(a).divide({ coefficient: size, factors: [] }) : undefined;
  if (!parts || parts.remainder.atoms.length > 0) return e;
  return divisor ? quotientOf(a, divisor) : apply('and', expressionOf(parts.remainder), b);
}

const floatUsers = new WeakMap<Expr, boolean>();

function usesFloats(e: Expr): boolean {
  if (!floatUsers.has(e))
    floatUsers.set(
      e,
      [...nodesOf([e])].some(({ type }) => type.kind === 'float'),
    );
  return floatUsers.get(e) as boolean;
}

/** Appends statements to one body. What an enclosing body has computed is not computed again. */
export class Evaluator {
  readonly body: Statement[] = [];
  private readonly around: Surroundings;
  private readonly parent: Evaluator | undefined;
  private readonly known = new Map<Source, Map<string, readonly Expr[]>>();
  private readonly budget: { calls: number };

  constructor(around: Surroundings, parent?: Evaluator) {
    this.around = around;
    this.parent = parent;
    this.budget = parent?.budget ?? { calls: 0 };
  }

  /** Runs a stage at one point. `accumulators` stand for its func, if that has no storage. */
  runStage(
    func: FuncDefinition,
    stage: StageDefinition,
    variables: ReadonlyMap<Expr, Expr>,
    accumulators?: readonly Local[],
  ): void {
    // What keeps a load within its region comes before the load.
    const conditions = conjunctsOf(stage.domain?.predicate ?? always).filter((it) => !isTrue(it));
    const isPlain = (e: Expr) => ![...nodesUnder([e])].some((node) => callOf(node));
    const tests = [conditions.filter(isPlain), conditions.filter((it) => !isPlain(it))].filter((it) => it.length > 0);
    const { location } = this.around;
    const run = (evaluator: Evaluator, left: readonly Expr[][]): void => {
      const map = evaluator.mapper(variables, accumulators && { func, accumulators });
      if (left.length === 0) return evaluator.assign(func, stage, map, accumulators);
      const inner = new Evaluator(this.around, evaluator);
      const condition = allOf(left[0].map(map));
      run(inner, left.slice(1));
      evaluator.body.push(when(condition, inner.body, location));
    };
    run(this, tests);
  }

  private assign(
    func: FuncDefinition,
    stage: StageDefinition,
    map: (e: Expr) => Expr,
    accumulators?: readonly Local[],
  ): void {
    const { location } = this.around;
    const values = stage.values.map(map);
    if (accumulators)
      return values.forEach((value, at) =>
        this.body.push({ kind: 'assign', local: accumulators[at], value, location }),
      );
    const coordinates = this.coordinatesOf(func, stage.indexes, map);
    for (const [at, value] of values.entries()) {
      const element = (this.around.realizationOf(func) as Realization).elementAt(coordinates, at);
      const stored = toElement(func.types[at], value);
      this.body.push({ kind: 'store', ...element, value: stored, mask: always, site: -1, location });
      this.report({ kind: 'store', source: func, component: at }, [stored, element.index, ...coordinates], always);
    }
  }

  private report(probe: Probe, numbers: readonly Expr[], mask: Expr): void {
    const { probes, location } = this.around;
    if (probes) this.body.push(...probes.report(probe, numbers, location, mask));
  }

  /** Bounds inference takes it that an index made from floats is not NaN on the way, so such a one is clamped. */
  private coordinatesOf(source: Source, indexes: readonly Expr[], map: (e: Expr) => Expr): Expr[] {
    const box = this.around.realizationOf(source)?.box;
    return indexes.map((e, at) => {
      const coordinate = normalized(map(e));
      return box && usesFloats(coordinate)
        ? apply('smax', apply('smin', coordinate, box[at].max), box[at].min)
        : coordinate;
    });
  }

  private mapper(
    variables: ReadonlyMap<Expr, Expr>,
    own?: { func: FuncDefinition; accumulators: readonly Local[] },
  ): (e: Expr) => Expr {
    const map: (e: Expr) => Expr = expressionMapper((e, descend) => {
      if (e.kind !== 'variable') return divided(descend());
      const found = callOf(e);
      if (!found) return variables.get(e) ?? this.around.binding.values.get(e) ?? e;
      if (found.source === own?.func)
        return readInto(this.body, own.accumulators[found.component], this.around.location);
      return this.call({ ...found, indexes: this.coordinatesOf(found.source, found.indexes, map) });
    });
    return map;
  }

  private call({ source, indexes, component }: Call): Expr {
    const key = indexes.map(({ id }) => id).join();
    for (let scope = this.parent; scope; scope = scope.parent) {
      const outer = scope.known.get(source)?.get(key);
      if (outer) return outer[component];
    }
    const known = this.known.get(source) ?? new Map<string, readonly Expr[]>();
    if (!known.has(key)) {
      if (++this.budget.calls > callLimit) {
        const { name, stages } = this.around.func;
        throw new PipelineError(
          name,
          `inlining makes more than ${callLimit} calls for each point`,
          'give some of the funcs that it calls a computeRoot or computeAt',
          stages[0].site,
        );
      }
      this.known.set(source, known);
      const realization = this.around.realizationOf(source);
      known.set(
        key,
        realization
          ? source.types.map((_, at) => this.load(source, realization, indexes, at))
          : this.inline(source as FuncDefinition, indexes),
      );
    }
    return (known.get(key) as readonly Expr[])[component];
  }

  private load(source: Source, realization: Realization, coordinates: readonly Expr[], component: number): Expr {
    const { bounds, location } = this.around;
    const type = source.types[component];

    const { standIn, interval } = bounds.valuesOf(source, component);
    const loaded = variable(source.name, type.element, type.kind === 'float' ? standIn.range : undefined);
    const mask = source === this.around.func ? always : bounds.conditionOf(source);
    const element = realization.elementAt(coordinates, component);
    this.body.push({ kind: 'load', variable: loaded, ...element, mask, site: -1, location });
    this.report({ kind: 'load', source, component }, [loaded, element.index, ...coordinates], mask);
    const whole = fromElement(type, loaded);
    if (type.value !== index) return whole;
    const { min, max } = standIn.range;
    const value = apply('within', whole, constant(index, min), constant(index, max));
    // A value that is not used may still be an index, and has to be one that bounds inference allowed for.
    return isTrue(mask) ? value : apply('select', mask, value, interval?.min ?? constant(index, min));
  }

  private inline(func: FuncDefinition, coordinates: readonly Expr[]): Expr[] {
    const { bounds, location, hasLanes } = this.around;
    const variables = new Map<Expr, Expr>(func.variables.map((it, at) => [it, coordinates[at]]));
    const [first, ...updates] = func.stages;
    const initial = first.values.map(this.mapper(variables));
    if (updates.length === 0) return initial;
    const accumulators = func.types.map(({ value, range }): Local => ({ name: func.name, type: value, range }));
    this.body.push(...accumulators.flatMap((local, at) => declare(local, initial[at], location)));
    for (const stage of updates) {
      const loops = (stage.domain?.variables ?? []).map(({ variable: own, min, extent }) => {
        const start = bounds.bind(min);
        const end = normalized(apply('add', start, applyTo('smax', bounds.bind(extent), 0)));
        return { own, start, end, variable: counter(own.name, start, end) };
      });
      const inner = new Evaluator(this.around, this);
      inner.runStage(
        func,
        stage,
        new Map([...variables, ...loops.map((it) => [it.own, it.variable] as const)]),
        accumulators,
      );
      this.body.push(
        ...loops.reduce<Body>(
          (body, { variable: position, start, end }, at) => [
            { kind: 'for', variable: position, start, end, schedule: { lanes: at === 0 && !hasLanes }, body, location },
          ],
          inner.body,
        ),
      );
    }
    return accumulators.map((local) => readInto(this.body, local, location));
  }
}
