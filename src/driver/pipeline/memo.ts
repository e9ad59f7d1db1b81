/** The cache of one memoized func. An entry keeps a copy of every byte that its values depend on, so none is ever stale. */

import { copyBytes } from '#host';
import type { Image } from './image.ts';
import { areSame } from './region.ts';

/** When there are more entries or bytes than this, those that were used least recently go. */
export const memoEntryLimit = 16;
export const memoByteLimit = 1 << 28;

export interface Key {
  /** The region, the params, and the layouts of the inputs. */
  readonly numbers: readonly unknown[];
  /** What is read of each input. */
  readonly contents: readonly Uint8Array[];
}

interface Entry extends Key {
  readonly images: readonly Image[];
  readonly bytes: number;
}

export class Memo {
  /** The most recently used comes last. */
  private readonly entries: Entry[] = [];

  find({ numbers, contents }: Key): readonly Image[] | undefined {
    const at = this.entries.findLastIndex(
      (entry) =>
        areSame(entry.numbers, numbers) && entry.contents.every((bytes, which) => areEqual(bytes, contents[which])),
    );
    if (at < 0) return undefined;
    const [entry] = this.entries.splice(at, 1);
    this.entries.push(entry);
    return entry.images;
  }

  add({ numbers, contents }: Key, images: readonly Image[]): void {
    const bytes = [...contents, ...images.map(({ data }) => data)].reduce((sum, it) => sum + it.byteLength, 0);
    if (bytes > memoByteLimit) return;
    const { entries } = this;
    entries.push({ numbers, contents: contents.map(copied), images, bytes });
    while (entries.length > memoEntryLimit || entries.reduce((sum, it) => sum + it.bytes, 0) > memoByteLimit)
      entries.shift();
  }
}

/** The copy is aligned like the original, so that the two can be compared a word at a time. */
function copied(bytes: Uint8Array): Uint8Array {
  const copy = new Uint8Array(bytes.length + (bytes.byteOffset % 4)).subarray(bytes.byteOffset % 4);
  copyBytes(copy, bytes);
  return copy;
}

function areEqual(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  const isAligned = a.byteOffset % 4 === b.byteOffset % 4 && a.length >= 4;
  const head = isAligned ? -a.byteOffset & 3 : a.length;
  const words = Math.floor((a.length - head) / 4);
  for (let at = 0; at < head; at++) if (a[at] !== b[at]) return false;
  if (words > 0) {
    const [first, second] = [a, b].map((it) => new Int32Array(it.buffer, it.byteOffset + head, words));
    for (let at = 0; at < words; at++) if (first[at] !== second[at]) return false;
  }
  for (let at = head + words * 4; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}
