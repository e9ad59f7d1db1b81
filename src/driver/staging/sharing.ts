/** The runtime sees only the copies, and so cannot tell when a row or object is also another one, or another input. */

import { typedArrayTag } from '../../js/arrays.ts';
import type { Overlap } from '../../runtime/overlap.ts';

/** The arrays or objects behind one input. */
export interface Holding {
  readonly position: number;
  readonly members: readonly unknown[];
  readonly isWritten: boolean;
  /** No member may be there twice. */
  readonly isDistinct: boolean;
  /** They lie among others in a copy. */
  readonly areMembers: boolean;
}

interface Part {
  readonly start: number;
  readonly end: number;
  readonly holding: Holding;
}

const overlapOf = (a: Holding, b: Holding): Overlap => ({ reason: 'overlap', first: a.position, second: b.position });

/** Two shared buffers may be the same memory. */
const memoryOf = ({ buffer }: Uint8Array) => (buffer instanceof ArrayBuffer ? buffer : 'shared');

const isTyped = ({ members }: Holding) => members.length > 0 && !!typedArrayTag(members.find(Boolean));

function amongTyped(holdings: readonly Holding[]): Overlap | undefined {
  const memories = new Map<unknown, Part[]>();
  for (const holding of holdings) {
    for (const view of holding.members as (Uint8Array | undefined)[]) {
      if (!view) continue;
      const memory = memoryOf(view);
      if (holding.isWritten && !memories.has(memory)) memories.set(memory, []);
      memories.get(memory)?.push({ start: view.byteOffset, end: view.byteOffset + view.byteLength, holding });
    }
  }
  for (const parts of memories.values()) {
    let open: Part[] = [];
    for (const part of parts.length > 1 ? parts.toSorted((a, b) => a.start - b.start) : []) {
      open = open.filter(({ end }) => end > part.start);
      const { holding } = part;
      const other = open.find(
        ({ holding: it }) => (it.isWritten || holding.isWritten) && (it.areMembers || holding.areMembers),
      );
      if (other) return overlapOf(other.holding, holding);
      if (!open.some((it) => it.holding === holding && it.end >= part.end)) open.push(part);
    }
  }
  return undefined;
}

function amongOthers(holdings: readonly Holding[]): Overlap | undefined {
  const writers = new Map<unknown, Holding>();
  for (const holding of holdings) {
    for (const member of holding.members) {
      const writer = member === undefined ? undefined : writers.get(member);
      if (writer && (writer.areMembers || holding.areMembers)) return overlapOf(writer, holding);
      if (holding.isWritten) writers.set(member, holding);
    }
  }
  return undefined;
}

export function findSharing(holdings: readonly Holding[]): Overlap | undefined {
  for (const holding of holdings) {
    const present = holding.isDistinct ? holding.members.filter(Boolean) : [];
    if (new Set(present).size < present.length) return overlapOf(holding, holding);
  }
  const writersFirst = holdings.toSorted((a, b) => Number(b.isWritten) - Number(a.isWritten));
  const [typed, others] = [true, false].map((wanted) => writersFirst.filter((it) => isTyped(it) === wanted));
  const mayMeet = (all: readonly Holding[]) => all[0]?.isWritten && all.some(({ areMembers }) => areMembers);
  return (mayMeet(typed) ? amongTyped(typed) : undefined) ?? (mayMeet(others) ? amongOthers(others) : undefined);
}
