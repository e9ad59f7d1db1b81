/** The shared loop passes that suit one thread of a GPU, and what has to be settled before and after them. */

import { InternalError, nowhere } from '../../core/diagnostics.ts';
import { intersection, range, rangeOfType } from '../../core/ranges.ts';
import { f64, index } from '../../core/types.ts';
import { apply, applyTo, variable } from '../../loops/expressions.ts';
import { UnsupportedOnGpu, type GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Body, Expr, For, Local, Procedure, Statement, Variable } from '../../loops/ir.ts';
import { hoistAccesses } from '../../loops/passes/hoist-accesses.ts';
import { narrow } from '../../loops/passes/narrow.ts';
import { simplify } from '../../loops/passes/simplify.ts';
import { unroll } from '../../loops/passes/unroll.ts';
import { declare, duplicate, mapBodies, mapStatements, statementsIn, when } from '../../loops/traversal.ts';
import { inSingles } from './singles.ts';

export type Allocation = Statement & { readonly kind: 'allocate' };

/** In machine types. The parameters are the three of the block, the three of the thread, and then the kernel's own. */
export interface Prepared extends Procedure {
  /** One for each `allocate` of the kernel, and none is left in the body. */
  readonly allocations: readonly Allocation[];
}

/** An element may only stay in a local where nothing lets other threads at it. */
const hoistOwnAccesses = (body: Body): Body =>
  body.flatMap((s) =>
    statementsIn([s]).some(({ kind }) => kind === 'barrier' || kind === 'atomic')
      ? mapBodies(s, hoistOwnAccesses)
      : hoistAccesses([s]),
  );

/** The body stands in the loops over blocks and threads, which makes more of its own worth unrolling. */
const unrollAsNested = (body: Body): Body =>
  unroll([{ kind: 'while', body, location: nowhere }], { remarks: [] }).flatMap((s) => ('body' in s ? s.body : s));

/** A loop whose counter needs two words. */
function asWhile({ variable: position, start, end, body, location }: For): Body {
  const local: Local = { name: position.name, type: position.type, range: rangeOfType(position.type) };
  const label = { name: 'done' };
  const next = variable(position.name, position.type);
  const round: Body = [
    { kind: 'read', variable: next, local, location },
    when(apply('sle', end, next), [{ kind: 'exit', label, location }], location),
    { kind: 'let', variable: position, value: next, location },
    ...body,
    { kind: 'assign', local, value: applyTo('add', next, 1), location },
  ];
  const loop: Statement = { kind: 'while', body: round, location };
  return [...declare(local, start, location), { kind: 'block', label, body: [loop], location }];
}

export function prepare(kernel: GpuKernel): Prepared {
  const variables = new Map<Variable, Expr>();
  const ids = [...kernel.blocks, ...kernel.threads].map((id, at) => {
    const count = at < 3 ? 2 ** 31 : kernel.workgroupSize[at - 3];
    const bounded = variable(id.name, index, intersection(id.range, range(0, count - 1)));
    variables.set(id, bounded);
    return bounded;
  });
  // The copy has a buffer for each occurrence of an allocation. They are taken out before unrolling could repeat them.
  const copy = { parameters: [...ids, ...kernel.parameters], body: duplicate(kernel.body, { variables }) };
  const double = kernel.buffers.find(({ buffer }) => buffer.element === f64)?.buffer.name;
  if (double !== undefined)
    throw new UnsupportedOnGpu(`${kernel.name} cannot run on a GPU: ${double} holds f64, which GPUs lack; use f32`);
  const given = kernel.roundsDoubles ? inSingles(copy, kernel.name) : copy;
  const allocations: Allocation[] = [];
  const flat = mapStatements(given.body, (s) => {
    if (s.kind === 'for') return { ...s, thread: undefined, plan: undefined, schedule: undefined };
    if (s.kind !== 'allocate') return s.kind === 'free' ? [] : s;
    if (s.storage === 'heap') throw new InternalError(`${kernel.name} has ${s.buffer.name} on the heap`);
    allocations.push(s);
    return s.body;
  });
  const tidy = simplify(hoistOwnAccesses(simplify(unrollAsNested(simplify(flat)))));
  const { parameters, body } = narrow({ ...given, body: tidy });
  return {
    parameters,
    allocations,
    body: mapStatements(body, (s) => (s.kind === 'for' && s.variable.type.bits > 32 ? asWhile(s) : s)),
  };
}
