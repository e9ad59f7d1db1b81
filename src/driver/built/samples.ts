/** Makes up the call that a version is compiled for, and says what ranges it is to assume in place of that call's. */

import { anyFloat, range, rangeOfNumber, type Range } from '../../core/ranges.ts';
import { newArray } from '../../js/arrays.ts';
import type { Roles } from '../../js/number-roles.ts';
import { lengthLimit } from '../../js/specialization.ts';
import type { Shape } from './shapes.ts';

/** What a version assumes of the numbers that are not indexes: small integers, moderate floats, or nothing. */
export type Reach = 'integers' | 'moderate' | 'wide';

/** Whether an access is checked once at the entry, and not each time, depends on whether that holds for these. */
export interface Sizes {
  readonly side: number;
  /** By path. Other arrays have `usualLength`. */
  readonly lengths: ReadonlyMap<string, number>;
}

/** Stands for a value whose type does not follow. */
export const untyped = Symbol('untyped');

export const usualLength = 1 << 21;
export const longestLength = 8 * usualLength;
const [rowLength, innerLength, offset, depthLimit] = [256, 16, 4, 4];

export class Sampler {
  readonly ranges = new Map<string, Range>();
  /** The paths of the arrays whose lengths are made up. */
  readonly open = new Set<string>();
  private readonly roles: Roles;
  private readonly reach: Reach;
  private readonly sizes: Sizes;
  /** How often the lists around it repeat the value that is being made. */
  private repeats = 1;

  constructor(roles: Roles, reach: Reach, sizes: Sizes) {
    this.roles = roles;
    this.reach = reach;
    this.sizes = sizes;
  }

  valueOf(shape: Shape, name: string, path: string, depth = 0): unknown {
    switch (shape.kind) {
      case 'number':
        if (shape.value === undefined) return this.number(name, path);
        this.ranges.set(path, rangeOfNumber(shape.value));
        return shape.value;
      case 'boolean':
        this.ranges.set(path, range(shape.value ?? 0, shape.value ?? 1));
        return shape.value !== 0;
      case 'exact':
        return shape.value;
      case 'string':
        return 'ab'.repeat(this.lengthOf({}, path, 8) / 2);
      case 'view':
        return new DataView(new ArrayBuffer(this.lengthOf({}, `${path} bytes `, 1)));
      case 'typed': {
        const array = newArray(shape.tag, this.lengthOf(shape, path, depth > 0 && name === '' ? 8192 : 1));
        if (shape.values) array.set(shape.values);
        return array;
      }
      case 'list':
        return depth < depthLimit ? this.list(shape, path, depth, name === '') : untyped;
      case 'object': {
        const fields = depth < depthLimit ? [...shape.fields] : [];
        return Object.fromEntries(
          fields.map(([key, it]) => [key, this.valueOf(it(), key, `${path}.${key}`, depth + 1)]),
        );
      }
      default:
        return untyped;
    }
  }

  private number(name: string, path: string): number {
    const { indexes, factors, sizes, divisors } = this.roles;
    const isWide = this.reach === 'wide';
    const least = Number(divisors.has(name) || sizes.has(name));
    if (indexes.has(name)) {
      // A product of two has to stay exact, and under the closer ranges one of three.
      const most = !factors.has(name) ? lengthLimit : isWide ? 2 ** 24 : 2 ** 14;
      this.ranges.set(path, range(isWide ? -most : least, most));
      return sizes.has(name) ? this.sizes.side : offset;
    }
    if (this.reach === 'integers') this.ranges.set(path, range(least, 256));
    else this.ranges.set(path, isWide ? anyFloat : range(-(2 ** 16), 2 ** 16, 0, false, true));
    return this.reach === 'integers' ? 100 : 1.3;
  }

  private lengthOf({ length, values }: { length?: number; values?: unknown }, path: string, divisor: number): number {
    // A table keeps the range of its contents, except in the version that is there for when they change.
    if (length !== undefined && (!values || this.reach === 'wide')) this.ranges.set(path, range(length, length));
    if (length !== undefined) return length;
    this.ranges.set(path, range(this.reach === 'wide' ? 0 : 1, lengthLimit));
    this.open.add(path);
    return Math.min(this.sizes.lengths.get(path) ?? usualLength / divisor, this.share(longestLength));
  }

  /** Of a number of elements that all repeats have together. */
  private share(total: number): number {
    return 2 * Math.ceil(total / this.repeats / 2);
  }

  private list(shape: Shape & { kind: 'list' }, path: string, depth: number, isRow: boolean): unknown[] {
    const { item, values } = shape;
    if (item.kind === 'number') {
      const length = this.lengthOf(shape, path, isRow ? usualLength / rowLength : 8);
      const count = Math.min(length, shape.length ?? this.share(usualLength));
      return values ? [...values] : Array<number>(count).fill(this.reach === 'integers' ? 1 : 0.5);
    }
    for (const key of ['.length', ' length 1', ' length 2']) this.ranges.set(path + key, range(1, 2 ** 24));
    const { repeats } = this;
    const count = shape.length ?? (isRow ? 2 : repeats > 1 ? innerLength : rowLength);
    this.repeats *= count;
    const items = Array.from({ length: count }, () => this.valueOf(item, '', `${path} item`, depth + 1));
    this.repeats = repeats;
    return items;
  }
}
