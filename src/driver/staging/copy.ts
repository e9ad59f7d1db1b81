/** The flat copy of one input, or the room for the arrays that one place in a region makes, with the tables beside it. */

import { typedArrayLength, typedArrayTag } from '../../js/arrays.ts';
import { isOrdinaryList, isRecord, readProperty } from '../../js/properties.ts';
import { firstMember, noLinks, rowsOf, stagedLengthLimit } from '../../js/staged-arrays.ts';
import type { Staging, StoreRole } from '../../js/staged-arrays.ts';
import { Resizable } from './room.ts';
import { newRowAccess, type RowAccess } from './row-access.ts';
import { elementAt, readElement, readPlain, readText, textOf, writePlain, type Cells } from './elements.ts';

/** How a version uses one of its arrays. Without `staging`, the runtime takes it as it is. */
export interface ArrayUse {
  readonly position: number;
  readonly written: boolean;
  /** Code may rely on what the elements are even where no load is left. */
  readonly isRead: boolean;
  readonly staging: Staging | undefined;
  readonly tag: string | undefined;
  /** The positions of the tables that the code uses. */
  readonly stores: Partial<Record<StoreRole, number>>;
  /** The position of the input whose members it holds. */
  readonly holds: number | undefined;
  /** The room that the code takes for granted. */
  readonly reserved: number;
}

export type StagedUse = ArrayUse & { readonly staging: Staging };

/** The room that has been asked for so far, and the functions that V8 has optimized. They outlive a copy. */
export interface Room {
  elements: number;
  arrays: number;
  rowAccess?: RowAccess;
}

const tagsOfNumbers = { i32: 'Int32Array', u32: 'Uint32Array', wide: 'Float64Array', f64: 'Float64Array' } as const;
const noTable: Int32Array = new Int32Array(0);

/** Some elements of a flat array. */
export type Stretch = readonly [from: number, to: number];

export class Copy implements Cells {
  data: Float64Array;
  tags: Uint8Array | undefined;
  starts = noTable;
  lengths = noTable;
  order = noTable;
  top = noTable;
  /** The rows or objects of the input, by their numbers, or the one array that it is. */
  members: readonly unknown[] = [];
  /** How many elements were copied in. */
  count = 0;
  readonly use: StagedUse;
  private readonly room: Room;
  /** What the planned call may write of a flat array, if that is known. */
  changed: Stretch | undefined;
  private readonly memory: {
    readonly data: Resizable<Float64Array>;
    readonly tags: Resizable<Uint8Array>;
  } & Readonly<Record<Exclude<StoreRole, 'tags'>, Resizable<Int32Array>>>;

  constructor(use: StagedUse, room: Room, mayUseHeap: boolean) {
    this.use = use;
    this.room = room;
    const table = () => new Resizable<Int32Array>('Int32Array');
    // V8 is slow to copy typed rows in and out of shared memory.
    const inHeap = mayUseHeap && !(use.tag && !use.staging.isText && (use.staging.depth || use.staging.kept));
    this.memory = {
      data: new Resizable(use.tag ?? tagsOfNumbers[use.staging.numbers ?? 'f64'], inHeap),
      tags: new Resizable('Uint8Array', inHeap),
      starts: table(),
      lengths: table(),
      order: table(),
      top: table(),
    };
    this.data = this.memory.data.ofLength(0);
  }

  /** It is only written, so that no more of it has to be read than the gaps in that. */
  get isBlind(): boolean {
    const { isRead, staging } = this.use;
    return !isRead && staging.shape === 'flat' && !staging.grows;
  }

  /** Of a blind one, after `read`. Tells whether they fit. */
  readGaps(value: unknown, [from, to]: Stretch): boolean {
    return readPlain(this, 0, value as unknown[], this.use.staging, from, to);
  }

  get rowAccess(): RowAccess {
    return (this.room.rowAccess ??= newRowAccess(this.use.staging.numbers ?? 'f64'));
  }

  /** Tells whether there are members of the right form. Nothing is read of them yet. */
  findMembers(value: unknown): boolean {
    const { shape, depth, ordered } = this.use.staging;
    const members = shape === 'flat' ? [value] : depth ? rowsOf(value as unknown[], depth) : [];
    this.members = ordered ? [...(members ?? [])] : (members ?? []);
    return members !== undefined && members.length <= stagedLengthLimit;
  }

  /** Tells whether the value is what the code was compiled for. */
  read(value: unknown): boolean {
    const { staging, reserved } = this.use;
    const { room, members, memory } = this;
    if (staging.ordered) this.order = memory.order.ofLength(members.length).map((_, at) => at);
    if (staging.ordered && !Object.isExtensible(value)) return false;
    if (staging.shared?.length && !this.shareMethods(staging.shared)) return false;
    if (staging.shape === 'records') return this.readRecords();
    if (staging.depth) return this.readRows();
    const { length } = staging.shape === 'local' ? [] : (value as unknown[]);
    this.count = length;
    const hasRoom = staging.grows || staging.shape === 'local';
    if (hasRoom) room.elements = Math.min(stagedLengthLimit, Math.max(room.elements, reserved, 2 * length));
    if (length > stagedLengthLimit) return false;
    this.makeRoom(hasRoom ? room.elements : length);
    if (hasRoom) this.lengths = memory.lengths.ofLength(staging.kept ? room.arrays : 1).fill(length, 0, 1);
    if (staging.kept) {
      this.starts = memory.starts.ofLength(room.arrays);
      this.top = memory.top.ofLength(2).fill(0);
    }
    if (staging.shape === 'text') readText(this.data as unknown as Uint16Array, value as string);
    return staging.shape !== 'flat' || this.isBlind || readPlain(this, 0, value as unknown[], staging);
  }

  /** `member` gives what a reference among the elements stands for. */
  writeBack(value: unknown, member: (id: number) => unknown): void {
    const { staging, written, tag } = this.use;
    const { members, data, order } = this;
    if (staging.ordered) order.forEach((id, at) => id !== at && ((value as unknown[])[at] = members[id]));
    if (!written) return;
    if (staging.grows && staging.shape === 'flat') this.setLength(value as unknown[], this.lengths[0]);
    if (this.changed) return writePlain(value as unknown[], this, 0, member, ...this.changed);
    let start = 0;
    for (const row of members as (unknown[] | undefined)[]) {
      if (!row) continue;
      if (staging.keys) this.writeRecord(row, start, staging.assigned ?? [], member);
      else if (tag) (row as unknown as Float64Array).set(data.subarray(start, start + row.length));
      else writePlain(row, this, start, member);
      start += (staging.keys ?? row).length;
    }
  }

  /** An array or object that the region made. It is empty until `fill` is called, since it may hold itself. */
  make(id: number, member: (id: number) => unknown): { made: unknown; fill?: () => void } {
    const [start, length] = [this.starts[id], this.lengths[id]];
    const { keys } = this.use.staging;
    if (this.use.staging.isText)
      return { made: textOf(this.data.subarray(start, start + length) as unknown as Uint16Array) };
    if (this.use.tag) return { made: this.data.slice(start, start + length) };
    // oxlint-disable-next-line no-new-array -- it may keep holes
    const made = keys ? {} : new Array<unknown>(length);
    const fill = () =>
      keys ? this.writeRecord(made, start, keys, member) : writePlain(made as unknown[], this, start, member);
    return { made, fill };
  }

  private setLength(list: unknown[], length: number): void {
    // With a fraction in it first, V8 makes the room for doubles at once, and not first for integers.
    const isFirst = list.length === 0 && length > 0 && !this.tags;
    if (isFirst && !Number.isInteger(this.data[length >> 1])) this.rowAccess.set(list, 0, 0.5);
    list.length = length;
  }

  private writeRecord(
    object: object,
    start: number,
    written: readonly string[],
    member: (id: number) => unknown,
  ): void {
    const { keys = [] } = this.use.staging;
    for (const key of written)
      (object as Record<string, unknown>)[key] = elementAt(this, start + keys.indexOf(key), member);
  }

  private makeRoom(length: number): void {
    this.data = this.memory.data.ofLength(length);
    if (this.use.staging.tagged) this.tags = this.memory.tags.ofLength(length);
  }

  private shareMethods(keys: readonly string[]): boolean {
    return keys.every((key) => {
      const method = readProperty(firstMember(this.members), key);
      return this.members.every(
        (it) => it === undefined || (typeof it === 'object' && it && readProperty(it, key) === method),
      );
    });
  }

  /** Gives their total length, or Infinity if they are not all arrays. */
  private measureRows(rows: readonly unknown[]): number {
    const starts = (this.starts = this.memory.starts.ofLength(rows.length));
    const lengths = (this.lengths = this.memory.lengths.ofLength(rows.length));
    let total = 0;
    for (let at = 0; at < rows.length && total <= stagedLengthLimit; at++) {
      const row = rows[at];
      const length = Array.isArray(row) ? row.length : typedArrayTag(row) ? typedArrayLength(row) : -1;
      if (length < 0 && (row !== undefined || !this.use.staging.gaps)) return Infinity;
      starts[at] = total;
      lengths[at] = length;
      if (length > 0) total += length;
    }
    return total;
  }

  private readRows(): boolean {
    const { staging, tag, written } = this.use;
    const rows = this.members as unknown[][];
    const isRagged = staging.shape === 'ragged';
    const { length: width } = firstMember(rows) as unknown[];
    this.count = isRagged ? this.measureRows(rows) : rows.length * width;
    if (this.count > stagedLengthLimit) return false;
    this.makeRoom(this.count);
    const { data, lengths } = this;
    for (let at = 0, start = 0; at < rows.length; at++) {
      const row = rows[at];
      const length = isRagged ? lengths[at] : width;
      if (length < 0) continue;
      if (tag) {
        if (typedArrayTag(row) !== tag || row.length !== length || typedArrayLength(row) !== length) return false;
        data.set(row as number[], start);
      } else if (!Array.isArray(row) || row.length !== length || !readPlain(this, start, row, staging)) return false;
      if (!tag && (!isOrdinaryList(row) || (written && !Object.isExtensible(row)))) return false;
      start += length;
    }
    return true;
  }

  private readRecords(): boolean {
    const { staging } = this.use;
    const { keys = [], links = [], assigned = [], gaps } = staging;
    const { members } = this;
    if ((this.count = members.length * keys.length) > stagedLengthLimit) return false;
    this.makeRoom(this.count);
    const ids = links.length > 0 ? new Map(members.map((object, at) => [object, at])) : undefined;
    const idOf = (link: unknown) =>
      ids?.get(link) ?? (gaps && (link === null ? noLinks.null : link === undefined && noLinks.undefined));
    for (let at = 0; at < members.length; at++) if (!isRecord(members[at])) return false;
    return keys.every((key, column) => {
      const [isLink, isAssigned] = [links.includes(key), assigned.includes(key)];
      for (let at = 0; at < members.length; at++) {
        // Reading the property itself might call a getter.
        const descriptor = Reflect.getOwnPropertyDescriptor(members[at] as object, key);
        if (descriptor?.writable === undefined || (isAssigned && !descriptor.writable)) return false;
        const element: unknown = isLink ? idOf(descriptor.value) : descriptor.value;
        if (isLink && typeof element !== 'number') return false;
        if (!readElement(this, at * keys.length + column, element, staging)) return false;
      }
      return true;
    });
  }
}
