/** Estimates the cycles that one instance of a computation takes when its data is in the nearest cache. */

import type { Machine } from '../loops/machine.ts';
import { isScalar, type Reference } from './model.ts';
import { supportOf, type Access, type Profile } from './profile.ts';
import { dot, same, type Vector } from './vectors.ts';

/** Several instances at once, a step apart in some direction of the iteration space. */
export interface Spread {
  readonly direction: Vector;
  readonly count: number;
}

interface Execution {
  /** The innermost loop, and how often it runs. */
  readonly inner: Spread | undefined;
  /** The loop around that. */
  readonly outer?: Spread;
  readonly lanes: Spread | undefined;
  readonly jam?: Spread;
  /** What misses in the farthest cache cost for each instance, where the prefetcher sees them coming. */
  readonly missCycles: number;
  /** Set in a register tile, which keeps what it accumulates in registers whatever else the body accesses. */
  readonly packed?: ReadonlySet<Reference>;
}

const storeToLoad = 5;
/** Out-of-order execution overlaps the end of one short loop with the start of the next. */
const overlappedTrips = 6;
/** The prefetcher follows about so many rows at once. Misses in a walk across more cost this many times as much. */
const [followedRows, unforeseen] = [24, 2.5];

export function cyclesOf(
  profile: Profile,
  { inner, outer, lanes, jam, packed, missCycles }: Execution,
  machine: Machine,
): number {
  const { accesses, work } = profile;
  const width = (lanes?.count ?? 1) * (jam?.count ?? 1);
  const streams = lanes !== undefined && lanes.direction === inner?.direction;
  const trips = Math.max(1, (inner?.count ?? 1) / (streams ? lanes.count : 1));
  const perRegister = (bytes: number) => Math.max(1, Math.min(lanes?.count ?? 1, machine.registerBytes / bytes));
  const [alongInner, alongLanes, alongJam] = [inner, lanes, jam].map((it) => (it ? supportOf(it.direction) : 0));

  let arithmetic = 0;
  for (const { cycles, varies, bytes } of work) {
    const isCopied = packed !== undefined && packed.size > 0 && !(varies & alongLanes && varies & alongJam);
    const share =
      1 /
      (varies & alongLanes ? perRegister(bytes) : (lanes?.count ?? 1)) /
      (varies & alongJam ? 1 : (jam?.count ?? 1));
    if (!isCopied) arithmetic += (cycles * share) / (varies & alongInner ? 1 : trips);
  }

  const step = ({ strides }: Access, spread: Spread | undefined) => (spread ? dot(strides, spread.direction) : 0);
  let [memory, latency, stalls] = [0, 0, 0];
  for (const access of accesses) {
    const { reference, bytes } = access;
    const siblings = accesses.filter((it) => it.reference.storage === reference.storage);
    const write = siblings.find((it) => it.reference.isWrite && same(it.strides, access.strides));
    const isAlone = siblings.every((it) => it.reference.index === reference.index);
    const isHeld =
      step(access, inner) === 0 && (packed !== undefined || isAlone || !siblings.some((it) => it.reference.isWrite));
    const isPacked = packed?.has(reference) ?? false;
    const across = Math.abs(step(access, lanes));
    const each = reference.isWrite ? 1 : 0.5;
    let cost = each + 0.3;
    if (across === 0) cost = each / (lanes?.count ?? 1);
    else if (across === 1 || isPacked || isScalar(reference.storage)) cost = (each * 1.1) / perRegister(bytes);
    else if (across * bytes <= 8) cost = (each * 2) / perRegister(bytes);
    if (!isPacked && Math.abs(step(access, inner)) * bytes >= machine.lineBytes) {
      cost += streams ? 0.3 : 1 / (across > 1 ? 1 : (lanes?.count ?? 1));
    }
    // An inner loop that covers only a few lines leaves the walk across rows to the loop around it.
    const innerBytes = Math.abs(step(access, inner)) * bytes;
    const isShort = innerBytes > 0 && innerBytes * (inner?.count ?? 1) < 4 * machine.lineBytes;
    const walk = innerBytes < machine.lineBytes && isShort ? outer : inner;
    const isWalk = Math.abs(step(access, walk)) * bytes >= machine.lineBytes && (walk?.count ?? 1) > followedRows;
    if (isWalk && !isPacked) stalls = missCycles * (unforeseen - 1);
    memory += cost / (step(access, jam) === 0 ? (jam?.count ?? 1) : 1) / (isHeld ? trips : 1);

    // A read of what this iteration or one just before wrote.
    const lag = write && inner && (write.offset - access.offset) / step(access, inner);
    const isCarried =
      write && inner && (step(access, inner) === 0 ? write.offset === access.offset : lag === 1 || lag === 2);
    if (isCarried && !reference.isWrite && !streams) {
      const chains = (across === 0 ? 1 : (lanes?.count ?? 1)) * (step(access, jam) === 0 ? 1 : (jam?.count ?? 1));
      latency = Math.max(latency, (access.latency + (isHeld ? 0 : storeToLoad)) / chains / (lag === 2 ? 2 : 1));
    }
  }
  const addressing = (0.5 + 0.15 * profile.streams.length) / width;
  const throughput = Math.max(arithmetic, memory, (arithmetic + memory) * 0.6 + addressing) * (packed ? 1.05 : 1.2);
  // A loop that may run twice ends with a step that overlaps the one before. Any other ends with scalar iterations.
  const isRepeatable = accesses.every((it) => it.latency === 0);
  const left = trips < 8 ? Math.min(0.5, Math.ceil(trips) - trips + 0.1) : 0.5;
  const tail = streams ? throughput * width * left * (isRepeatable ? 1 : 3) : 0;
  // Blocks follow each other along the jammed side, and their accumulators should too.
  const isScattered = accesses.some(
    (it) => it.reference.isWrite && Math.abs(step(it, jam)) * it.bytes >= machine.lineBytes,
  );
  const blockEntry = isScattered ? 160 : 120;
  const entry = (packed && (jam || lanes) ? blockEntry : 10) + (streams ? 15 : 0) + tail;
  return Math.max(throughput, (latency * trips) / (trips + overlappedTrips)) + entry / trips / width + stalls;
}
