/** Side tables for passes. They are indexed by id, since a `Map` of objects gets slow once it outgrows the cache. */

/** A map from the values of one function, or from its blocks. */
export class IdMap<Key extends { readonly id: number }, Entry> {
  /** By id, one more than the place in `entries`. */
  private places: Int32Array;
  private readonly entries: (Entry | undefined)[] = [undefined];

  /** It grows for ids past `count`. */
  constructor(count: number) {
    this.places = new Int32Array(count);
  }

  get({ id }: Key): Entry | undefined {
    return id < this.places.length ? this.entries[this.places[id]] : undefined;
  }

  set({ id }: Key, entry: Entry | undefined): void {
    if (id >= this.places.length) this.places = grown(this.places, id + 1);
    if (this.places[id] === 0) this.places[id] = this.entries.push(entry) - 1;
    else this.entries[this.places[id]] = entry;
  }
}

export function addTo<Key extends { readonly id: number }, Item>(
  lists: IdMap<Key, Item[]>,
  key: Key,
  item: Item,
): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

function grown(old: Int32Array, least: number): Int32Array {
  const array = new Int32Array(Math.max(least, 2 * old.length));
  array.set(old);
  return array;
}

const keyLength = 5;

/** Gives each distinct tuple of five 32-bit integers the next number from 0. */
export class TupleNumbers {
  private size = 0;
  private keys: Int32Array = new Int32Array(16 * keyLength);
  /** Open addressing, at most half full. A slot holds one more than a number. */
  private slots = new Int32Array(32);

  numberOf(a: number, b: number, c: number, d: number, e: number): number {
    if (this.size * keyLength === this.keys.length) this.grow();
    const { keys, slots } = this;
    const start = this.size * keyLength;
    keys[start] = a;
    keys[start + 1] = b;
    keys[start + 2] = c;
    keys[start + 3] = d;
    keys[start + 4] = e;
    const slot = this.slotOf(start);
    if (slots[slot] === 0) slots[slot] = ++this.size;
    return slots[slot] - 1;
  }

  /** Where the key that begins at `start` is, or would go. */
  private slotOf(start: number): number {
    const { keys, slots } = this;
    let hash = 0;
    for (let at = 0; at < keyLength; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ keys[start + at], 0x9e3779b1);
    for (let slot = hash >>> (Math.clz32(slots.length) + 1); ; slot = (slot + 1) & (slots.length - 1)) {
      if (slots[slot] === 0) return slot;
      const other = (slots[slot] - 1) * keyLength;
      let same = 0;
      while (same < keyLength && keys[other + same] === keys[start + same]) same++;
      if (same === keyLength) return slot;
    }
  }

  private grow(): void {
    this.keys = grown(this.keys, 0);
    this.slots = new Int32Array(2 * this.slots.length);
    for (let number = 0; number < this.size; number++) this.slots[this.slotOf(number * keyLength)] = number + 1;
  }
}
