/**
 * Moves an array into registers when each of its elements is only ever touched by one thread, at a place that is fixed
 * for that thread. That is how the sums of a tile stay in registers while the block stages their terms together.
 */

import { rangeOfType } from '../../core/ranges.ts';
import type { Body, Local, Statement } from '../../loops/ir.ts';
import { difference, sumOf, type Sum } from '../../loops/polynomials.ts';
import { mapStatements, statementsIn } from '../../loops/traversal.ts';
import type { Fused } from './threads.ts';

const mostRegisters = 128;

type Allocation = Statement & { readonly kind: 'allocate' };

/** Whether `base + offset` is another element for each thread and offset. */
function isPrivate(base: Sum, offsets: readonly bigint[], { threads, workgroupSize }: Fused): boolean {
  let [rest, elements] = [base, offsets];
  for (const [at, thread] of threads.entries()) {
    const { coefficient, rest: others } = rest.split(thread);
    const step = coefficient.value;
    if (step === undefined || elements.length * workgroupSize[at] > 1024 * mostRegisters) return false;
    const steps = Array.from({ length: workgroupSize[at] }, (_, position) => step * BigInt(position));
    [rest, elements] = [others, elements.flatMap((it) => steps.map((further) => it + further))];
  }
  return rest.value !== undefined && new Set(elements).size === elements.length;
}

function promoted(allocation: Allocation, fused: Fused): Statement | Body {
  const { buffer, body, storage, location } = allocation;
  const uses = statementsIn(body).filter((s) => 'buffer' in s && s.buffer === buffer);
  const accesses = uses.filter((s) => s.kind === 'load' || s.kind === 'store');
  if (uses.length === 0) return body;
  if (accesses.length < uses.length) return allocation;
  const [{ index: first }] = accesses;
  const locals = new Map<bigint, Local>();
  for (const { index } of accesses) {
    const offset = difference(index, first).value;
    if (offset === undefined) return allocation;
    locals.set(offset, { name: buffer.name, type: buffer.element, range: rangeOfType(buffer.element) });
  }
  const base = sumOf(first);
  if (locals.size > mostRegisters) return allocation;
  if (storage === 'frame' ? base.value === undefined : !isPrivate(base, [...locals.keys()], fused)) return allocation;
  return [
    ...Array.from(locals.values(), (local): Statement => ({ kind: 'declare', local, location })),
    ...mapStatements(body, (s): Statement => {
      if ((s.kind !== 'load' && s.kind !== 'store') || s.buffer !== buffer) return s;
      const local = locals.get(difference(s.index, first).value as bigint) as Local;
      if (s.kind === 'load') return { kind: 'read', variable: s.variable, local, location };
      return { kind: 'assign', local, value: s.value, location };
    }),
  ];
}

export const promoteToRegisters = (fused: Fused): Body =>
  mapStatements(fused.body, (s) => (s.kind === 'allocate' ? promoted(s, fused) : s));
