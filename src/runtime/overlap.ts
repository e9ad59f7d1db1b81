/** Decides whether what a region writes through one parameter is touched through another. */
import type { Argument } from './argument.ts';
import { unknownMemory } from './location.ts';
import { bufferOf, isShared } from './views.ts';

export interface Overlap {
  readonly reason: 'overlap';
  readonly first: number;
  readonly second: number;
}

const sampleCount = 1024;

/** Whether no written array meets another anywhere, so that the touched ranges do not matter. Their memory is known. */
export function areDisjoint(parameters: readonly Argument[]): boolean {
  for (let i = 1; i < parameters.length; i++) {
    const a = parameters[i];
    const end = a.byteOffset + a.length * a.elementBytes;
    for (let j = 0; j < i; j++) {
      const b = parameters[j];
      if (a.memory !== b.memory) continue;
      const meet = b.byteOffset < end && a.byteOffset < b.byteOffset + b.length * b.elementBytes;
      if (meet && (a.written || b.written)) return false;
    }
  }
  return true;
}

export function findOverlap(parameters: readonly Argument[], values: readonly unknown[]): Overlap | undefined {
  for (let i = 0; i < parameters.length; i++) {
    const writer = parameters[i];
    if (writer.outEnd === 0) continue;
    const writtenFrom = writer.byteOffset + writer.outStart * writer.elementBytes;
    const writtenTo = writer.byteOffset + writer.outEnd * writer.elementBytes;
    for (let j = 0; j < parameters.length; j++) {
      const other = parameters[j];
      if (i === j || other.plain) continue;
      const from = Math.max(writtenFrom, other.byteOffset + other.start * other.elementBytes);
      const to = Math.min(writtenTo, other.byteOffset + other.end * other.elementBytes);
      if (from >= to) continue;
      if (mayShareMemory(writer, other, values, from, to)) {
        const first = Math.min(writer.position, other.position);
        return { reason: 'overlap', first, second: Math.max(writer.position, other.position) };
      }
    }
  }
  return undefined;
}

function mayShareMemory(
  writer: Argument,
  other: Argument,
  values: readonly unknown[],
  from: number,
  to: number,
): boolean {
  if (writer.memory !== unknownMemory && other.memory !== unknownMemory) return writer.memory === other.memory;
  const written = bufferOf(values[writer.position]);
  const touched = bufferOf(values[other.position]);
  if (written === touched) return true;
  if (!isShared(written) || !isShared(touched)) return false;
  return mayBeClones(new Uint8Array(written, from, to - from), new Uint8Array(touched, from, to - from), writer.dense);
}

/**
 * Two SharedArrayBuffer objects may be clones over the same memory, and only their contents can tell. A difference
 * proves that they are not. Failing that, a byte that the region is certain to overwrite can be flipped for a moment;
 * any other byte may belong to another thread.
 */
function mayBeClones(written: Uint8Array, touched: Uint8Array, dense: boolean): boolean {
  // An odd step visits every byte position within elements.
  const step = Math.floor(written.length / sampleCount) | 1;
  for (let i = 0; i < written.length; i += step) {
    const before = Atomics.load(written, i);
    if (Atomics.load(touched, i) !== before && Atomics.load(written, i) === before) return false;
  }
  if (!dense) return true;
  const before = Atomics.xor(written, 0, 1);
  const followed = Atomics.load(touched, 0) !== before;
  Atomics.xor(written, 0, 1);
  return followed;
}
