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

export interface Execution {
  /** The innermost loop, and how often it runs. */
  readonly inner: Spread | undefined;
  readonly lanes: Spread | undefined;
  readonly jam?: Spread;
  /** Set in a register tile, which keeps what it accumulates in registers whatever else the body accesses. */
  readonly packed?: ReadonlySet<Reference>;
}

const storeToLoad = 5;
/** Out-of-order execution overlaps the end of one short loop with the start of the next. */
const overlappedTrips = 12;

export function cyclesOf(
  { accesses, work }: Profile,
  { inner, lanes, jam, packed }: Execution,
  machine: Machine,
): number {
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
  let [memory, latency] = [0, 0];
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
    const isDense = across === 1 || isPacked || isScalar(reference.storage);
    let cost =
      across === 0
        ? each / (lanes?.count ?? 1)
        : isDense
          ? (each * 1.1) / perRegister(bytes)
          : across * bytes <= 8
            ? (each * 2) / perRegister(bytes)
            : each + 0.3;
    if (!isPacked && !streams && Math.abs(step(access, inner)) * bytes >= machine.lineBytes)
      cost += 1 / (across > 1 ? 1 : (lanes?.count ?? 1));
    if (streams && across * bytes >= machine.lineBytes) cost += 0.3;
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
  const throughput = Math.max(arithmetic, memory) + 0.3 * Math.min(arithmetic, memory) + 0.6 / width;
  const entry =
    (packed ? 50 : 8) + (streams ? 10 + (lanes.count / 2) * (arithmetic + memory) * 3 * (jam?.count ?? 1) : 0);
  return Math.max(throughput, (latency * trips) / (trips + overlappedTrips / 2)) + entry / trips / width;
}
