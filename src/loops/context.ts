/** What the loop passes know beyond the code, and where they leave their remarks. */

import type { Remark } from '../core/diagnostics.ts';
import { normalize, type Buffer, type Scalar } from '../core/types.ts';
import { evaluator } from './interpreter.ts';
import type { Body, Expr, For, Variable } from './ir.ts';
import type { Machine } from './machine.ts';

export interface PassContext {
  /** The parameters of the call that is being compiled for. They guide choices, and never decide what is correct. */
  readonly samples: ReadonlyMap<Variable, Scalar>;
  readonly lengths: ReadonlyMap<Buffer, Expr>;
  /** The parameter that says how many threads may run. Undefined when there will only ever be one. */
  readonly threads: Variable | undefined;
  readonly machine: Machine;
  readonly fastMath: boolean;
  /** Transform whatever may be transformed, whether it pays or not. For tests. */
  readonly eager: boolean;
  readonly remarks: Remark[];
  /** An access as the source spells it. */
  describe(site: number): string;
}

/** Puts a remark in the place of the one which says that its loop runs on one lane. */
export function noteLanes({ remarks }: PassContext, it: Remark): void {
  const at = remarks.findIndex(
    ({ kind, line, column }) => kind === 'scalar' && line === it.line && column === it.column,
  );
  if (at >= 0) remarks[at] = it;
}

export type Pass = (body: Body, context: PassContext) => Body;

/**
 * Evaluates expressions for the sample call, with the counters of `loops` part of the way through and data taken to
 * be 1. `fraction` gives how far each loop has come.
 */
export function sampler(
  { samples }: PassContext,
  loops: readonly For[] = [],
  fraction: (loop: For) => number = () => 0.5,
): (e: Expr) => number {
  const value = evaluator((name): Scalar[] => {
    const loop = loops.find((it) => it.variable === name);
    if (!loop)
      return [samples.get(name) ?? normalize(name.type, Math.max(name.range.min, Math.min(1, name.range.max)) || 0)];
    const [start, end] = [number(loop.start), number(loop.end)];
    return [BigInt(Math.floor(start + Math.max(0, end - start) * fraction(loop)))];
  });
  const number = (e: Expr) => Number(value(e)[0]);
  return number;
}
