/** The one check that an expression can be computed from a pipeline's arguments, before any loop runs. */

import type { Expr } from '../../loops/ir.ts';
import { callOf, nodesUnder } from '../calls.ts';
import { PipelineError } from '../errors.ts';
import { argumentOf } from './arguments.ts';

export interface Use {
  /** The stage or the call that the error names. */
  readonly subject: string;
  /** What the expression is, as in "the condition". */
  readonly what: string;
  readonly allowsCalls: boolean;
}

export function requireBound(node: Expr, { subject, what, allowsCalls }: Use): void {
  const help = 'it may use constants, params, and the mins and extents of inputs';
  for (const part of nodesUnder([node])) {
    if (part.kind !== 'variable' || argumentOf(part)) continue;
    const source = callOf(part)?.source;
    if (!source) throw new PipelineError(subject, `${what} depends on the free variable ${part.name}`, help);
    if (!allowsCalls) throw new PipelineError(subject, `${what} calls the ${source.kind} ${source.name}`, help);
  }
}
