/** A record of all the data that can be reached from some values, to put it back or to compare it with another. */

type Elements = ArrayLike<unknown> & { set(values: Elements): void };

function isTypedArray(value: unknown): value is Elements {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => Buffer.from(buffer, byteOffset, byteLength);

/** Any NaN equals NaN, and -0 differs from 0. */
function sameValues(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  if (a.length !== b.length) return false;
  if (
    ArrayBuffer.isView(a) &&
    ArrayBuffer.isView(b) &&
    a.constructor === b.constructor &&
    bytesOf(a).equals(bytesOf(b))
  )
    return true;
  for (let i = 0; i < a.length; i++) if (!Object.is(a[i], b[i])) return false;
  return true;
}

/** The share of an array's largest magnitude by which sums in another order may differ. */
const tolerance = 1e-3;

/** As far as fast math lets results differ. An integer may have been rounded the other way. */
function closeValues(a: ArrayLike<unknown>, b: ArrayLike<unknown>): boolean {
  if (sameValues(a, b)) return true;
  if (a.length !== b.length) return false;
  let [largest, furthest, areWhole] = [0, 0, true];
  for (let i = 0; i < a.length; i++) {
    const [first, second] = [a[i], b[i]];
    if (Number.isFinite(first) && Number.isFinite(second)) {
      largest = Math.max(largest, Math.abs(first as number));
      furthest = Math.max(furthest, Math.abs((first as number) - (second as number)));
      areWhole &&= Number.isInteger(first) && Number.isInteger(second);
    } else if (!Object.is(first, second)) return false;
  }
  return furthest <= Math.max(tolerance * largest, Number(areWhole));
}

export class Snapshot {
  /** The contents of each object, in the order reached. An object in them is a blank, as it has an entry of its own. */
  private readonly contents: ArrayLike<unknown>[] = [];
  private readonly restorers: (() => void)[] = [];

  constructor(roots: readonly unknown[]) {
    const reached = new Set<object>([[...roots]]);
    for (const object of reached) {
      if (isTypedArray(object)) {
        // A Buffer's own `slice` would share its memory.
        const copy = Uint8Array.prototype.slice.call(object) as unknown as Elements;
        this.contents.push(copy);
        this.restorers.push(() => object.set(copy));
        continue;
      }
      const entries: [string, unknown][] = Object.entries(object);
      for (const [, value] of entries) if (isObject(value)) reached.add(value);
      this.contents.push(entries.map(([, value]) => (isObject(value) ? null : value)));
      this.restorers.push(() => {
        if (Array.isArray(object)) Reflect.set(object, 'length', 0);
        for (const [key, value] of entries) Reflect.set(object, key, value);
      });
    }
  }

  restore(): void {
    for (const restore of this.restorers) restore();
  }

  equals(other: Snapshot, math: 'exact' | 'fast' = 'exact'): boolean {
    const agree = math === 'fast' ? closeValues : sameValues;
    const { length } = this.contents;
    return length === other.contents.length && this.contents.every((values, i) => agree(values, other.contents[i]));
  }
}
