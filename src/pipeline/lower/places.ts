/** Where each func is computed and stored, and whether the schedule may have it there. */

import type { Variable } from '../../loops/ir.ts';
import { callsUnder } from '../calls.ts';
import {
  expressionsOfStage,
  isPure,
  type FuncDefinition,
  type Level,
  type Pipeline,
  type StageSchedule,
} from '../definitions.ts';
import { PipelineError } from '../errors.ts';

/** A loop of some stages of a func. */
export interface Place {
  readonly func: FuncDefinition;
  readonly name: Variable;
}

/** The loops around a point, outermost first. */
type Chain = readonly Place[];

export const samePlace = (a: Place, b: Place): boolean => a.func === b.func && a.name === b.name;

export const variantsOf = (schedule: StageSchedule): StageSchedule[] => [
  ...schedule.specializations.flatMap((it) => variantsOf(it.schedule)),
  ...(schedule.failure ? [] : [schedule]),
];

export const calleesOf = (func: FuncDefinition, stage: number): Set<FuncDefinition> =>
  new Set(
    callsUnder(expressionsOfStage(func.stages[stage])).flatMap(({ source }) =>
      source.kind === 'func' && source !== func ? source : [],
    ),
  );

const common = (chains: readonly Chain[]): Chain =>
  chains.reduce((all, chain) =>
    all === chain ? all : all.filter((place) => chain.some((it) => samePlace(it, place))),
  );

const callAt = (verb: string, { func, name }: Place) =>
  `${verb === 'hoistStorage' ? verb : `${verb}At`}(${func.name}, ${name.name})`;

function describe(verb: string, legal: Chain): string {
  const calls = [`${verb}Root()`, ...legal.map((place) => callAt(verb, place))];
  return `it can be ${calls.join(', ')}`;
}

export class Places {
  /** The funcs that have storage, and the loop that each is computed in, unless that is the root. */
  private readonly computed = new Map<FuncDefinition, Place | undefined>();
  private readonly inlined = new Set<FuncDefinition>();
  private readonly partners = new Map<Variable, Map<FuncDefinition, FuncDefinition>>();
  private readonly byFunc = new Map<FuncDefinition, Set<Variable>>();

  constructor({ funcs, outputs }: Pipeline) {
    const hosts = new Set(funcs.flatMap(({ schedule: { compute } }) => (compute.kind === 'loop' ? compute.func : [])));
    for (const func of funcs) for (const { schedule } of func.stages) this.share(func, schedule);
    // The funcs that share a loop need not have the same one around it.
    const rows = funcs.flatMap(rowOf).filter(({ vectors }) => !this.partners.has(vectors.name));
    const uses = new Map<FuncDefinition, Set<Chain>>(outputs.map((func) => [func, new Set([[]])]));
    for (const func of funcs.toReversed()) {
      const chains = [...(uses.get(func) ?? [[]])];
      const level = levelOf(func, outputs.includes(func), hosts.has(func), chains);
      const around = level.kind === 'inline' ? undefined : this.place(func, level, chains, rows);
      if (!around) requireNoStorage(func);
      if (!around) this.inlined.add(func);
      func.stages.forEach(({ schedule }, stage) => {
        const own = around
          ? variantsOf(schedule).map(({ loops }) => [
              ...around,
              ...loops.map(({ name }) => this.shared({ func, name })).toReversed(),
            ])
          : chains;
        for (const callee of calleesOf(func, stage)) uses.set(callee, new Set([...(uses.get(callee) ?? []), ...own]));
      });
    }
  }

  isInlined(func: FuncDefinition): boolean {
    return !this.computed.has(func);
  }

  isComputedAt(func: FuncDefinition, place: Place | undefined): boolean {
    const own = this.computed.get(func);
    return this.computed.has(func) && (own && place ? samePlace(own, this.shared(place)) : own === place);
  }

  /** The funcs that have storage, in groups that are computed at one place. */
  byPlace(funcs: readonly FuncDefinition[]): FuncDefinition[][] {
    const groups: FuncDefinition[][] = [];
    for (const func of funcs.filter((it) => !this.isInlined(it)))
      if (!groups.find(([other]) => this.isComputedAt(other, this.computed.get(func)))?.push(func)) groups.push([func]);
    return groups;
  }

  hasProducers(place: Place): boolean {
    const { func, name } = this.shared(place);
    return this.byFunc.get(func)?.has(name) ?? false;
  }

  /** Loops that `computeWith` shares are one place. A func that is computed there is computed for each that calls it. */
  private share(func: FuncDefinition, { loops, computeWith }: StageSchedule): void {
    if (!computeWith) return;
    for (const { name } of loops.slice(loops.findIndex((it) => it.name === computeWith.name))) {
      const [own, other] = [func, computeWith.func].map((it) => this.shared({ func: it, name }).func);
      if (own !== other) this.partners.set(name, (this.partners.get(name) ?? new Map()).set(own, other));
    }
  }

  private shared(place: Place): Place {
    const func = this.partners.get(place.name)?.get(place.func);
    return func ? this.shared({ func, name: place.name }) : place;
  }

  /** Returns the loops around the func's own. */
  private place(func: FuncDefinition, level: Level, chains: readonly Chain[], rows: readonly Row[]): Chain {
    const upTo = (at: Level, within: readonly Chain[], verb: string, problem: string): Chain => {
      if (at.kind !== 'loop') return [];
      const ends = within.map((chain) => chain.findIndex((it) => samePlace(it, this.shared(at))));
      if (!ends.includes(-1)) return common(within.map((chain, which) => chain.slice(0, ends[which] + 1)));
      const reason = this.inlined.has(at.func) ? `, as ${at.func.name} is inlined` : '';
      throw new PipelineError(
        func.name,
        `${callAt(verb, at)} ${problem}${reason}`,
        describe(verb, common(within)),
        at.site,
      );
    };
    const around = upTo(level, chains, 'compute', 'is not a loop around all its uses');
    for (const [verb, outer] of Object.entries({ store: func.schedule.store, hoistStorage: func.schedule.hoist }))
      if (outer) upTo(outer, [around], verb, 'is not a loop around where it is computed');
    const row = level.kind === 'loop' ? rows.find(({ vectors }) => samePlace(vectors, level))?.row : undefined;
    const place = level.kind === 'loop' ? this.shared(row ?? level) : undefined;
    this.computed.set(func, place);
    if (place) this.byFunc.set(place.func, (this.byFunc.get(place.func) ?? new Set<Variable>()).add(place.name));
    return around;
  }
}

/** A loop over the vectors of a row, and the loop around it. */
interface Row {
  readonly vectors: Place;
  readonly row: Place;
}

/**
 * A func that is computed for each vector, and stored outside the loop over rows, is meant to slide along both. A window
 * slides along one dimension, so such a func is computed a row at a time, as are all others at the same place.
 */
function rowOf({ schedule: { compute, store } }: FuncDefinition): Row[] {
  if (compute.kind !== 'loop' || !store || store.kind === 'inline') return [];
  const { func } = compute;
  const outers = func.stages
    .flatMap(({ schedule }) => variantsOf(schedule))
    .flatMap(({ loops }) => {
      const at = loops.findIndex(({ name }) => name === compute.name);
      const isVectors =
        loops[at - 1]?.kind === 'vectorized' && loops[at].kind === 'serial' && loops[at + 1]?.kind === 'serial';
      return at < 0 ? [] : [isVectors ? loops[at + 1].name : undefined];
    });
  const [name] = outers;
  if (!name || outers.some((it) => it !== name)) return [];
  const isInside = store.kind === 'loop' && store.func === func && (store.name === name || store.name === compute.name);
  return isInside ? [] : [{ vectors: compute, row: { func, name } }];
}

/** An inlined func with updates is a set of accumulators where it is used, if one point of it can be computed alone. */
function levelOf(func: FuncDefinition, isOutput: boolean, isHost: boolean, chains: readonly Chain[]): Level {
  const { compute } = func.schedule;
  if (isOutput && compute.kind === 'loop')
    throw new PipelineError(func.name, 'an output is computed at the root', 'leave out its computeAt', compute.site);
  if (isOutput) return { kind: 'root' };
  if (compute.kind !== 'inline' || func.stages.length === 1) return compute;
  if (!func.stages.every((stage) => func.variables.every((_, at) => isPure(func, stage, at)))) return { kind: 'root' };
  const innermost = isHost ? common(chains).at(-1) : undefined;
  return innermost ? { kind: 'loop', ...innermost } : isHost ? { kind: 'root' } : compute;
}

function requireNoStorage({ name, schedule: { store } }: FuncDefinition): void {
  if (store && store.kind !== 'inline')
    throw new PipelineError(
      name,
      'it has a place to be stored, and is inlined',
      'give it a computeAt or computeRoot too',
      store.site,
    );
}
