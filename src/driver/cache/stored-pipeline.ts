/**
 * A compiled version of a pipeline as plain data. Its bounds are stored with it and not inferred again, since the code
 * reads what those very bounds say.
 */

import { InternalError, type Remark } from '../../core/diagnostics.ts';
import type { Operation } from '../../core/operations.ts';
import { float, index, int, type Scalar } from '../../core/types.ts';
import { constant, convert } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import type { Demand } from '../../pipeline/binding.ts';
import type { InputDefinition, Pipeline } from '../../pipeline/definitions.ts';
import { PipelineError } from '../../pipeline/errors.ts';
import type { Runnable } from '../engine.ts';
import type { Assumptions } from '../pipeline/assumptions.ts';
import type { Version } from '../pipeline/version.ts';
import { format } from './plain-data.ts';

/** Expressions are named by their position in a list that starts with the numbers of a call, and goes on with these. */
type StoredNode =
  | { readonly type: string; readonly value: Scalar }
  | { readonly type: string; readonly operation: Operation; readonly operands: readonly number[] };

export interface StoredPipeline {
  readonly format: number;
  /** Each comes after its operands. */
  readonly nodes: readonly StoredNode[];
  readonly demands: readonly {
    readonly input: number;
    readonly condition: number;
    readonly box: readonly (readonly [min: number, max: number])[];
  }[];
  readonly checks: readonly number[];
  readonly isParallel: boolean;
  readonly loopNest: string;
  readonly schedule: string;
  readonly remarks: readonly Remark[];
  /** The engine's own, with the layout of its frame. */
  readonly code: unknown;
}

const typeNamed = (name: string) =>
  name === 'index' ? index : name === 'bool' ? int(1) : (name[0] === 'f' ? float : int)(Number(name.slice(1)));

export function toStored({ inputs }: Pipeline, version: Version, code: unknown): StoredPipeline {
  const { terms, isParallel, loopNest, schedule, remarks } = version;
  const positions = new Map(terms.map((term, at) => [term, at]));
  const nodes: StoredNode[] = [];
  const add = (e: Expr): number => {
    if (positions.has(e)) return positions.get(e) as number;
    if (e.kind !== 'constant' && e.kind !== 'operation') throw new InternalError(`a bound holds a ${e.kind}`);
    const fields =
      e.kind === 'constant' ? { value: e.value } : { operation: e.operation, operands: e.operands.map(add) };
    positions.set(e, terms.length + nodes.push({ type: e.type.name, ...fields }) - 1);
    return add(e);
  };
  const demands = [...version.demands].map(([input, { condition, box }]) => ({
    input: inputs.indexOf(input),
    condition: add(condition),
    box: box.map(({ min, max }) => [add(min), add(max)] as const),
  }));
  const checks = version.checks.map(({ condition }) => add(condition));
  return { format, nodes, demands, checks, isParallel, loopNest, schedule, remarks, code };
}

/** The user never sees it: a call that fails a version's checks is judged again, by bounds for its own numbers. */
const error = () => new PipelineError('', 'the arguments fail a check');

export function fromStored(
  { inputs }: Pipeline,
  assumptions: Assumptions,
  stored: StoredPipeline,
  runnable: Runnable,
): Version {
  const all = [...assumptions.terms];
  for (const node of stored.nodes) {
    const type = typeNamed(node.type);
    all.push(
      'value' in node
        ? constant(type, node.value)
        : convert(node.operation, type, ...node.operands.map((at) => all[at])),
    );
  }
  const demands = new Map(
    stored.demands.map(({ input, condition, box }): [InputDefinition, Demand] => [
      inputs[input],
      { condition: all[condition], box: box.map(([min, max]) => ({ min: all[min], max: all[max] })) },
    ]),
  );
  const checks = stored.checks.map((at) => ({ condition: all[at], error }));
  const { isParallel, loopNest, schedule, remarks } = stored;
  return { ...assumptions, demands, checks, load: () => runnable, isParallel, loopNest, schedule, remarks };
}
