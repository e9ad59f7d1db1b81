/** Keeps the typed arrays that a kernel makes for itself in the heap, where its regions use them without copying. */

import { arrayClasses } from '../js/arrays.ts';
import type { ScratchSource } from '../js/scratch-arrays.ts';
import { placeResult } from '../runtime/alloc.ts';

/** In bytes. A smaller array is copied in no time, and a larger one is not to be held between calls. */
const [least, most] = [1 << 14, 1 << 24];

interface Room {
  readonly buffer: ArrayBufferLike;
  readonly address: number;
  readonly bytes: number;
}

const buffers = new WeakSet<ArrayBufferLike>();

/** No other thread can see such an array. */
export const isScratchBuffer = (buffer: ArrayBufferLike): boolean => buffers.has(buffer);

/** Each place in the code has one room, which only the outermost call gets. `isWanted` says that regions run in the heap. */
export function scratchSource(isWanted: () => boolean): ScratchSource {
  const rooms: (Room | undefined)[] = [];
  let depth = 0;
  return {
    make(site, Type, length) {
      const Typed = Type as unknown as Float64ArrayConstructor;
      const bytes =
        Number.isInteger(length) && arrayClasses.get(Type) ? (length as number) * Typed.BYTES_PER_ELEMENT : 0;
      if (depth !== 1 || bytes < least || bytes > most || !isWanted()) return new Type(length);
      let room = rooms[site];
      if (!room || room.bytes < bytes) {
        const place = placeResult(bytes, 'any', true);
        if (!place) return new Type(length);
        buffers.add(place.buffer);
        room = rooms[site] = { ...place, bytes };
      }
      return new Typed(room.buffer as ArrayBuffer, room.address, length as number).fill(0);
    },
    around(call) {
      depth++;
      try {
        return call();
      } finally {
        depth--;
      }
    },
  };
}
