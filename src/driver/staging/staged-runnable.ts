/** Runs code on flat typed copies of the inputs that are no typed arrays, writes them back, and builds the arrays that it made. */

import { isProxy } from '#host';
import { isRecord } from '../../js/properties.ts';
import { stagedLengthLimit, type StoreRole } from '../../js/staged-arrays.ts';
import { resultSlots } from '../../js/values.ts';
import type { Part } from '../../runtime/executable.ts';
import type { Compiled } from '../compile-region.ts';
import type { RegionRefusal } from '../gpu/refusals.ts';
import { Copy, type Room, type StagedUse, type Stretch } from './copy.ts';
import { mostKept } from './room.ts';
import { findSharing, type Holding } from './sharing.ts';

type Runnable = Compiled['runnable'];
type Results = Float64Array | RegionRefusal;
type Uses = Pick<Compiled, 'arrays' | 'exits' | 'fields' | 'inputs'>;

/** Copying an element in JavaScript takes about as long as moving this many bytes. */
const bytesPerElement = 16;
const firstRoom: Room = { elements: 256, arrays: 64 };
const growth = 4;
/** A shorter array is copied whole. */
const leastNarrowed = 128;

const isOf = ({ position, stores }: StagedUse, given: number) => position === given || stores.tags === given;

const isLong = (row: unknown) => Array.isArray(row) && row.length >= 16;

/** Turns the numbers by which compiled code knows rows, objects and the arrays that it made into those. */
class Members {
  private readonly copies: readonly Copy[];
  private readonly made = new Map<Copy, unknown[]>();
  private readonly unfilled: (() => void)[] = [];

  constructor(copies: readonly Copy[]) {
    this.copies = copies;
  }

  /** What it gives may lack its contents until `finish`. */
  of(position: number | undefined): (id: number) => unknown {
    const copy = this.copies.find(({ use }) => use.position === position) as Copy;
    if (copy?.use.staging.shape !== 'local') return (id) => copy.members[id];
    const made = this.made.get(copy) ?? [];
    this.made.set(copy, made);
    let held: ((id: number) => unknown) | undefined;
    const member = (id: number) => (held ??= this.of(copy.use.holds))(id);
    return (id) => {
      if (made[id]) return made[id];
      const { made: it, fill } = copy.make(id, member);
      if (copy.use.holds === undefined) fill?.();
      else if (fill) this.unfilled.push(fill);
      return (made[id] = it);
    };
  }

  finish(): void {
    for (let fill = this.unfilled.pop(); fill; fill = this.unfilled.pop()) fill();
  }
}

/** By the values of the call. */
const membersOfCalls = new WeakMap<readonly unknown[], Members>();

/** What a reference among the results of the run on these values stands for. */
export function memberOf(values: readonly unknown[], position: number, id: number): unknown {
  const members = membersOfCalls.get(values) as Members;
  const member = members.of(position)(id);
  members.finish();
  return member;
}

class StagedRunnable implements Runnable {
  copyBytes = 0;
  meetsProxy = false;
  readonly target: Runnable['target'];
  private readonly inner: Runnable;
  private readonly uses: Uses;
  private readonly staged: readonly StagedUse[];
  private readonly rooms: readonly Room[];
  private readonly hasMembers: boolean;
  /** Each asynchronous call has copies of its own, which would fill the heap. */
  private mayUseHeap: boolean;
  private copies: (Copy | undefined)[] = [];
  /** The values of the planned call, with the copies in their places. */
  private given: unknown[] = [];

  constructor(inner: Runnable, uses: Uses) {
    this.inner = inner;
    this.target = inner.target;
    this.uses = uses;
    this.mayUseHeap = !!inner.writtenAt;
    this.staged = uses.arrays.filter((use): use is StagedUse => !!use.staging);
    this.rooms = this.staged.map(() => ({ ...firstRoom }));
    this.hasMembers = this.staged.some(({ staging }) => staging.depth);
  }

  /** It makes the copies, since only that shows whether the inputs fit. */
  plan(values: readonly unknown[]): number {
    const given = (this.given = [...values]);
    let elements = 0;
    this.meetsProxy = false;
    for (const [at, use] of this.staged.entries()) {
      const { position, staging, stores, written } = use;
      const copy = (this.copies[at] ??= new Copy(use, this.rooms[at], this.mayUseHeap));
      if (!copy.findMembers(values[position])) return -1;
      // Asking takes as long as copying a dozen numbers, so short rows that are only read are taken at their word.
      const asksEach = !use.tag && staging.depth && (written || staging.keys || isLong(copy.members[0]));
      this.meetsProxy = !!asksEach && copy.members.some(isProxy);
      if (this.meetsProxy) return 0;
      if (!copy.read(values[position])) return -1;
      elements += written ? 2 * copy.count : copy.count;
      given[position] = copy.data;
      for (const role in stores) given[stores[role as StoreRole] as number] = copy[role as StoreRole];
    }
    const work = this.inner.plan(given);
    this.copyBytes = this.inner.copyBytes + elements * bytesPerElement;
    if (work < 0) return work;
    const copies = this.copies as Copy[];
    const gaps = copies.map((copy) => this.narrow(copy));
    if (gaps.every((it) => it === undefined)) return work;
    const fit = copies.every((copy, at) => !gaps[at] || copy.readGaps(values[copy.use.position], gaps[at]));
    // Reading may have run an accessor, and that another kernel.
    return fit ? this.inner.plan(given) : -1;
  }

  /** Finds what is written of a flat array, and gives what is still to be read of a blind one. */
  private narrow(copy: Copy): Stretch | undefined {
    const { position, staging, stores, written } = copy.use;
    if (staging.shape !== 'flat' || staging.grows) return undefined;
    const isWorthAsking = written && copy.count >= leastNarrowed;
    const ranges = isWorthAsking ? this.inner.writtenAt?.(position) : undefined;
    const ofTags = ranges && stores.tags !== undefined ? this.inner.writtenAt?.(stores.tags) : ranges;
    const isKnown = ranges && ranges.start === ofTags?.start && ranges.end === ofTags.end;
    copy.changed = isKnown ? [ranges.start, ranges.end] : undefined;
    if (!copy.isBlind || (isKnown && ranges.isDense && ofTags.isDense)) return undefined;
    return copy.changed ?? [0, copy.count];
  }

  get copiedBytes(): number {
    const bytesOf = ({ count, data, use }: Copy) => count * data.BYTES_PER_ELEMENT * (use.written ? 2 : 1);
    return (this.copies as Copy[]).reduce((sum, it) => sum + bytesOf(it), this.inner.copyBytes);
  }

  get copyRoom(): number {
    return (this.copies as Copy[]).reduce((sum, it) => sum + it.data.byteLength, this.inner.copyRoom ?? 0);
  }

  enlarge(position: number): boolean {
    const at = this.staged.findIndex((use) => use.position === position || use.stores.starts === position);
    const [room, part] = [this.rooms[at], this.staged[at].position === position ? 'elements' : 'arrays'] as const;
    if (room[part] >= stagedLengthLimit) return false;
    room[part] = Math.min(stagedLengthLimit, growth * room[part]);
    return true;
  }

  run(values: readonly unknown[], threads: number): Results {
    const [copies, given] = this.take();
    this.copies = copies.map((copy) => (copy.data.byteLength <= mostKept ? copy : undefined));
    return this.findSharing(values, copies) ?? this.finish(values, copies, this.inner.run(given, threads));
  }

  async runAsync(values: readonly unknown[], threads: number): Promise<Results> {
    // Another call may come in between, and gets copies of its own.
    this.mayUseHeap = false;
    const [copies, given] = this.take();
    return this.findSharing(values, copies) ?? this.finish(values, copies, await this.inner.runAsync(given, threads));
  }

  writtenInPlace(): readonly Part[] | undefined {
    return this.inner.writtenInPlace?.()?.filter((part) => !this.staged.some((use) => isOf(use, part.position)));
  }

  release(): void {
    this.given = [];
    for (const copy of this.copies) if (copy) copy.members = [];
  }

  private take(): [Copy[], unknown[]] {
    const taken: [Copy[], unknown[]] = [this.copies as Copy[], this.given];
    [this.copies, this.given] = [[], []];
    return taken;
  }

  private findSharing(values: readonly unknown[], copies: readonly Copy[]): RegionRefusal | undefined {
    if (!this.hasMembers) return undefined;
    const { arrays, fields, inputs } = this.uses;
    const alone = (
      position: number,
      isWritten: boolean,
      members: readonly unknown[] = [values[position]],
    ): Holding => ({
      position,
      members,
      isWritten,
      isDistinct: false,
      areMembers: false,
    });
    const linked = new Set(
      inputs.flatMap(({ aspect, parent }) => (aspect === 'reach' || aspect === 'place' ? parent : [])),
    );
    const objects = inputs.flatMap(({ type }, at) =>
      type.kind === 'object' && !linked.has(at) && (type.of === 'list' || isRecord(values[at]))
        ? alone(
            at,
            fields.some(({ position }) => position === at),
          )
        : [],
    );
    const lists = arrays.flatMap(({ position, written, staging }) => {
      if (staging?.shape === 'text' || staging?.shape === 'local') return [];
      if (!staging?.depth) return alone(position, written);
      const { members } = copies.find(({ use }) => use.position === position) as Copy;
      const own = { position, members, isWritten: written, isDistinct: !!staging.distinct, areMembers: true };
      const between =
        staging.depth > 1
          ? [{ ...own, members: listsIn(values[position], staging.depth - 1), isWritten: false, isDistinct: false }]
          : [];
      return [own, alone(position, !!staging.ordered), ...between];
    });
    // An object may inherit a property from one of those that are written.
    const inherited = arrays.some(({ written, staging }) => written && staging?.keys)
      ? objects.map(({ position }) => alone(position, false, prototypesOf(values[position])))
      : [];
    return findSharing([...lists, ...objects, ...inherited]);
  }

  private finish(values: readonly unknown[], copies: readonly Copy[], results: Results): Results {
    if (!(results instanceof Float64Array) || this.uses.exits[results[resultSlots.exit] - 1]?.kind === 'bail')
      return results;
    const members = new Members(copies);
    for (const copy of copies) copy.writeBack(values[copy.use.position], members.of(copy.use.holds));
    members.finish();
    if (this.hasMembers || copies.some(({ use }) => use.staging.kept)) membersOfCalls.set(values, members);
    return results;
  }
}

/** The arrays on the levels below a list, down to `depth`. */
const listsIn = (list: unknown, depth: number): unknown[] =>
  depth === 0 ? [] : (list as unknown[]).flatMap((member) => [member, ...listsIn(member, depth - 1)]);

/** What the engine gave, made ready for the inputs and the cold paths of a version. */
export function withStaging(runnable: Runnable, uses: Uses): Runnable {
  const bails = uses.exits.flatMap(({ kind }, at) => (kind === 'bail' ? at + 1 : []));
  if (bails.length > 0) runnable.discardWhen?.(resultSlots.exit, new Set(bails));
  return uses.arrays.some(({ staging }) => staging) ? new StagedRunnable(runnable, uses) : runnable;
}

function prototypesOf(object: unknown): unknown[] {
  const prototype: unknown = isProxy(object) ? null : Object.getPrototypeOf(object);
  return prototype === null ? [] : [prototype, ...prototypesOf(prototype)];
}
