/** The definitions of funcs while the user can still change them. `snapshot.ts` makes the frozen copies. */

import type { Expr, Variable } from '../../loops/ir.ts';
import { callsUnder } from '../calls.ts';
import {
  expressionsOfStage,
  type Domain,
  type FuncDefinition,
  type FuncSchedule,
  type Loop,
  type LoopKind,
  type Requirement,
  type Source,
  type StageDefinition,
  type StageSchedule,
  type Transformation,
} from '../definitions.ts';
import type { CallSite } from '../errors.ts';
import type { ScalarType } from '../scalar-types.ts';

export interface DraftLoop extends Loop {
  /** The call that gave it its kind. */
  readonly site?: CallSite;
}

export interface DraftSchedule extends StageSchedule {
  loops: readonly DraftLoop[];
  transformations: readonly Transformation[];
  isAtomic: boolean;
  specializations: readonly { readonly condition: Expr; readonly schedule: DraftSchedule; readonly site: CallSite }[];
  failure: StageSchedule['failure'];
  computeWith: StageSchedule['computeWith'];
  /** The loops after each call that moved some, by which to find the call that put a reduction out of order. */
  history: readonly Arrangement[];
  /** The merge that `rfactor` has put in place of the stage's definition, under this schedule but not under all. */
  factored?: DraftStage;
  /** The loops as a snapshot has already found them legal. */
  readonly checked?: readonly Loop[];
}

export interface Arrangement {
  readonly loops: readonly Loop[];
  readonly transformations: readonly Transformation[];
  readonly site: CallSite;
}

export interface DraftStage extends StageDefinition {
  readonly schedule: DraftSchedule;
  /** The `rfactor` that made this stage, if it keeps the result only under fast math. */
  readonly needsFastMath?: { readonly problem: string; readonly site: CallSite };
}

export interface DraftFunc extends FuncDefinition {
  readonly stages: DraftStage[];
  schedule: FuncSchedule;
  readonly requirements: Requirement[];
  readonly site: CallSite;
  /** It was made for a part of another func's definition, and takes that func's wrappers. */
  readonly isHelper: boolean;
  /** The wrappers and clones that it calls in place of their sources. */
  readonly substitutes: Map<Source, { readonly func: DraftFunc; readonly site: CallSite }>;
  /** What it wraps or is a clone of. */
  standsFor?: Source;
  isClone?: boolean;
  /** It was made from a snapshot, so it already calls the wrappers that all consumers share. */
  readonly isThawed?: boolean;
  /** It was defined by a list, so its calls give a list even if that has one value. */
  isTuple?: boolean;
  /** The first func to call it. From then on its values are settled. */
  calledBy?: string;
}

/** Every func that the user's expressions call is a draft. */
export const draftOf = (definition: FuncDefinition): DraftFunc => definition as DraftFunc;

export const definitionOf = (func: DraftFunc, position: number, { factored }: DraftSchedule): DraftStage =>
  factored ?? func.stages[position];

/** The wrappers that all consumers call. */
export const sharedWrappers = new WeakMap<Source, DraftFunc>();

export const newLoop = (axis: Variable, name = axis, kind: LoopKind = 'serial', site?: CallSite): DraftLoop => ({
  axis,
  name,
  kind,
  isReduction: false,
  isRacy: false,
  site,
});

export const newSchedule = (
  loops: readonly DraftLoop[],
  transformations: readonly Transformation[] = [],
): DraftSchedule => ({
  loops,
  transformations,
  isAtomic: false,
  specializations: [],
  failure: undefined,
  computeWith: undefined,
  history: [],
});

export function copyOfStage(stage: DraftStage, map: (e: Expr) => Expr): DraftStage {
  const redefined = (old: DraftStage): DraftStage => ({
    ...old,
    indexes: old.indexes.map(map),
    values: old.values.map(map),
    domain: old.domain && { ...old.domain, predicate: map(old.domain.predicate) },
  });
  const copyOf = (schedule: DraftSchedule): DraftSchedule => ({
    ...schedule,
    factored: schedule.factored && redefined(schedule.factored),
    specializations: schedule.specializations.map((branch) => ({ ...branch, schedule: copyOf(branch.schedule) })),
  });
  return { ...redefined(stage), schedule: copyOf(stage.schedule) };
}

export const variablesOfDomain = (domain: Domain | undefined): Variable[] =>
  domain?.variables.map(({ variable }) => variable) ?? [];

/** A func without stages. */
export function newDraft(
  name: string,
  variables: readonly Variable[],
  types: readonly ScalarType[],
  site: CallSite,
  isHelper = false,
): DraftFunc {
  const schedule: FuncSchedule = {
    compute: { kind: 'inline' },
    store: undefined,
    hoist: undefined,
    storageOrder: variables.map((_, dimension) => dimension),
    alignments: new Map(),
    folds: new Map(),
    bounds: new Map(),
    isMemoized: false,
    isScheduled: false,
  };
  const substitutes = new Map();
  return { kind: 'func', name, variables, types, stages: [], schedule, requirements: [], site, isHelper, substitutes };
}

/** Appends a stage with the default schedule, or with its own. */
export function addStage(
  func: DraftFunc,
  parts: Omit<DraftStage, 'schedule'> & { readonly schedule?: DraftSchedule },
): void {
  const pure = func.variables.filter((variable, dimension) => parts.indexes[dimension] === variable);
  const loops = [...variablesOfDomain(parts.domain), ...pure].map((variable) => newLoop(variable));
  const stage = { ...parts, schedule: parts.schedule ?? newSchedule(loops) };
  for (const { source } of callsUnder(expressionsOfStage(stage))) {
    if (source.kind === 'func' && source !== func) draftOf(source).calledBy ??= func.name;
  }
  func.stages.push(stage);
}

export const listed = (variables: Iterable<{ readonly name: string }>): string =>
  Array.from(variables, ({ name }) => name).join(', ');

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;
