/**
 * What a pipeline is made of. Its values are expressions of the loop IR, whose variables are pure variables, reduction
 * variables, arguments and calls.
 */

import type { Expr, Variable } from '../loops/ir.ts';
import type { CallSite } from './errors.ts';
import type { ScalarType } from './scalar-types.ts';

export interface ParameterDefinition {
  readonly kind: 'parameter';
  readonly name: string;
  readonly type: ScalarType;
  readonly variable: Variable;
  readonly site: CallSite;
}

export interface InputDefinition {
  readonly kind: 'input';
  readonly name: string;
  /** One, unless it stands for a func of tuples that is computed apart. */
  readonly types: readonly ScalarType[];
  /** For each dimension, a variable of type i32. */
  readonly mins: readonly Variable[];
  readonly extents: readonly Variable[];
  readonly site: CallSite;
}

/** The first variable changes fastest. Bounds depend only on arguments. */
export interface Domain {
  readonly variables: readonly { readonly variable: Variable; readonly min: Expr; readonly extent: Expr }[];
  /** Of type bool. It may use pure variables and calls. */
  readonly predicate: Expr;
}

export type LoopKind = 'serial' | 'parallel' | 'vectorized' | 'unrolled' | 'gpuBlocks' | 'gpuThreads';

export interface Loop {
  /** What it runs over: a variable of the stage, or one that a split or a fusion made, which is never used twice. */
  readonly axis: Variable;
  /** The variable by which schedules refer to it. */
  readonly name: Variable;
  readonly kind: LoopKind;
  /** It was made from a reduction variable that is not proved free of races. Only a snapshot sets this and the next. */
  readonly isReduction: boolean;
  /** It is such a loop, and its iterations run at once, which only an atomic stage allows. */
  readonly isRacy: boolean;
}

export type Transformation =
  /** `whole = min + outer * factor + inner`. The factor depends only on arguments. */
  | {
      readonly kind: 'split';
      readonly whole: Variable;
      readonly outer: Variable;
      readonly inner: Variable;
      readonly factor: Expr;
    }
  | { readonly kind: 'fuse'; readonly inner: Variable; readonly outer: Variable; readonly fused: Variable };

export interface StageSchedule {
  /** Innermost first. Before any schedule call: the reduction variables, and then the pure ones. */
  readonly loops: readonly Loop[];
  /** In the order in which they were made. */
  readonly transformations: readonly Transformation[];
  /**
   * Its reduction variables may run in any order, and at once. They do only where the loop passes find a way that gives
   * the right result.
   */
  readonly isAtomic: boolean;
  /** The first whose condition holds takes the place of this schedule. Conditions depend only on arguments. */
  readonly specializations: readonly { readonly condition: Expr; readonly schedule: StageSchedule }[];
  /** The error to give when no specialization applies. */
  readonly failure: { readonly message: string; readonly site: CallSite } | undefined;
  /** Shares its loops, from the outermost to the one with this name, with a stage of another func. */
  readonly computeWith:
    | { readonly func: FuncDefinition; readonly stage: number; readonly name: Variable; readonly site: CallSite }
    | undefined;
}

export interface StageDefinition {
  /** Of type i32. A dimension is pure if its index is the func's own variable for it, as all are in the first stage. */
  readonly indexes: readonly Expr[];
  readonly values: readonly Expr[];
  readonly domain: Domain | undefined;
  readonly schedule: StageSchedule;
  readonly site: CallSite;
}

export type Level =
  | { readonly kind: 'inline' | 'root'; readonly site?: CallSite }
  /** Inside the loop with this name, in whichever stages of the func need it. */
  | { readonly kind: 'loop'; readonly func: FuncDefinition; readonly name: Variable; readonly site?: CallSite };

export interface FuncSchedule {
  readonly compute: Level;
  /** Undefined for the same as `compute`. */
  readonly store: Level | undefined;
  readonly hoist: Level | undefined;
  /** Dimensions, innermost first. */
  readonly storageOrder: readonly number[];
  /** By dimension. */
  readonly alignments: ReadonlyMap<number, number>;
  readonly folds: ReadonlyMap<number, { readonly factor: number; readonly site: CallSite }>;
  /** These depend only on arguments. */
  readonly bounds: ReadonlyMap<number, { readonly min: Expr; readonly extent: Expr; readonly site: CallSite }>;
  /** Its values are kept from one call of the pipeline to the next. */
  readonly isMemoized: boolean;
  /** Whether any schedule call was made on it or its stages. */
  readonly isScheduled: boolean;
}

export interface FuncDefinition {
  readonly kind: 'func';
  readonly name: string;
  readonly variables: readonly Variable[];
  /** More than one for a tuple. */
  readonly types: readonly ScalarType[];
  readonly stages: readonly StageDefinition[];
  readonly schedule: FuncSchedule;
}

export type Source = FuncDefinition | InputDefinition;

export interface Requirement {
  /** The func or the stage that has it. */
  readonly subject: string;
  readonly condition: Expr;
  /** Words, and expressions of the arguments whose values are shown. */
  readonly message: readonly (string | Expr)[];
  readonly site: CallSite;
}

/** A pipeline as it stood when it was compiled. Later schedule calls do not change it, and wrappers are in place. */
export interface Pipeline {
  readonly outputs: readonly FuncDefinition[];
  /** Each after those that it calls. */
  readonly funcs: readonly FuncDefinition[];
  readonly inputs: readonly InputDefinition[];
  readonly parameters: readonly ParameterDefinition[];
  readonly requirements: readonly Requirement[];
}

export const stageName = (func: FuncDefinition, stage: number): string =>
  stage === 0 ? func.name : `${func.name}.update(${stage - 1})`;

export const isOnGpu = ({ kind }: Pick<Loop, 'kind'>): boolean => kind === 'gpuBlocks' || kind === 'gpuThreads';

export const isPure = (func: FuncDefinition, stage: StageDefinition, dimension: number): boolean =>
  stage.indexes[dimension] === func.variables[dimension];

/** Everything that a stage computes, but not its domain's bounds. */
export const expressionsOfStage = ({ indexes, values, domain }: StageDefinition): Expr[] => [
  ...values,
  ...indexes,
  ...(domain ? [domain.predicate] : []),
];
