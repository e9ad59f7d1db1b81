/** The cycles that the loops of one stage take for their instructions, as if all data were in the nearest cache. */

import type { Machine } from '../../loops/machine.ts';
import { bitOf, type Mask } from './coordinates.ts';
import type { Nest } from './nest.ts';
import type { Loads } from './point.ts';
import type { Shape } from './shapes.ts';

/** Registers as wide as a cache line have fewer units to work on them. */
export const cyclesPerInstruction = ({ registerBytes, lineBytes }: Machine): number =>
  registerBytes < lineBytes ? 0.35 : 0.9;
/** The rest are in instructions. For each step of a loop, each start of one, and each start of a row of vectors. */
const [stepCost, startCost, rowCost] = [2, 10, 60];
/** For each lane that is loaded or stored by itself, at a fixed distance from the last or anywhere. */
const [stridedCost, gatheredCost] = [2, 3];
/** For each further register of indexes. Gathers keep too much alive to gain from wide steps. */
const crowding = 0.1;
/** Lanes that lie no further apart are loaded together, and shuffled. */
const shuffledStride = 4;
const storeCost = 1.5;
/** A step that needs the result of the one before takes this long: for a float sum, and for a way through memory. */
const [floatLatency, memoryLatency] = [11, 16];
/** For each value that finds no register. */
const spillCost = 3;
/** Unrolled rows take more pointers, and more runs for the prefetcher to follow. */
const jammedFactor = 1.08;
/** A block that is cut short keeps nothing in registers. */
const raggedFactor = 3;
const steadyExtent = 128;

/** In elements, from one lane to the next. Infinite if that varies. */
function strideOf({ coordinates, layout }: Loads, { vector: axis, phases }: Shape): number {
  let stride = 0;
  for (let at = 0; at < coordinates.length; at++) {
    const { slopes, mask, irregular, period } = coordinates[at];
    if (!(mask & bitOf(axis))) continue;
    if (irregular & bitOf(axis) && period > phases) return Infinity;
    stride += Math.max(1, Math.abs(slopes[axis]) * phases) * layout.strides[at];
  }
  return stride;
}

const isShifted = ({ coordinates }: Loads, { vector }: Shape) =>
  coordinates.some(({ mask, low, high }) => mask & bitOf(vector) && high > low);

/** What a step of the innermost loop waits for the one before. A scatter seldom meets that one's element. */
function latencyOf({ point: { stage, store, waits }, loops, counts }: Nest, inner: number): number {
  const inlined = (waits * floatLatency * counts[0]) / counts[inner];
  const loop = loops.at(inner);
  if (!loop || !stage.axes[loop.axis].isOrdered) return inlined;
  if (store.mask & bitOf(loop.axis))
    return inlined + (store.coordinates.some((it) => it.irregular) ? 0 : memoryLatency);
  const isFloat = stage.func.types.some(({ kind }) => kind === 'float');
  return inlined + (isFloat && loop.kind !== 'vectorized' ? floatLatency : 0);
}

/** With `lanes` at a time along the vector axis, in as many steps as the nest has. */
function instructionsOf(nest: Nest, lanes: number, machine: Machine): number {
  const { point, shape, loops, counts } = nest;
  const along: Mask = lanes > 1 ? bitOf(shape.vector) : 0;
  const registers = (bytes: number) => Math.max(1, (bytes * lanes) / machine.registerBytes);
  const unrolled = loops.filter(({ kind }) => kind === 'unrolled').length;
  const steps = counts[unrolled];
  let [total, live, widest] = [0, 0, registers(point.store.layout.bytes)];

  for (const it of point.operations) {
    const { scalar, vector, wide, apart } = it.work;
    const onLanes = Math.max(vector, (wide * lanes) / 8 / machine.registerBytes);
    if (it.mask & along && vector > 0) widest = Math.max(widest, onLanes / vector);
    total += nest.runsOf(it) * it.count * nest.shareOf(it) * (it.mask & along ? onLanes + apart * lanes : scalar);
  }
  for (const it of [point.store, ...point.loads]) {
    const stride = it.mask & along ? strideOf(it, shape) : 0;
    const dense = stride === 0 ? 1 : registers(it.layout.bytes);
    const apart = lanes * (stride < Infinity ? stridedCost : gatheredCost * (1 + crowding * (registers(4) - 1)));
    const each = stride <= 1 ? dense : stride <= shuffledStride ? dense * (stride / shape.phases + 1) : apart;
    const count = it.count * nest.shareOf(it);
    // A load that is not aligned reads two lines, the more often the wider it is.
    const split = stride === 1 && isShifted(it, shape) ? 1 + (machine.registerBytes / machine.lineBytes) ** 2 : 1;
    total += nest.runsOf(it) * count * each * (it === point.store ? storeCost : split);
    const reads = nest.runsOf({ mask: it.mask, repeat: 1, via: undefined }) * count * dense;
    if (nest.isPacked(it.via)) total += nest.runsOf(it) * dense * storeCost + reads;
    if (it !== point.store) live += reads / steps;
  }

  // The sums of a block stay in registers, beside what a step loads. Elsewhere values come and go, some at a time.
  const sums = (counts[0] / steps) * point.store.count * registers(point.store.layout.bytes);
  const loaded = machine.keepsLoadOrder ? live : Math.min(live, widest + 1);
  const isSummed = point.waits > 0 || point.stage.axes[loops[unrolled]?.axis]?.isOrdered;
  const needed =
    isSummed && shape.jam > 1 ? sums + loaded : widest * (2 + Math.sqrt(live / widest) * (shape.jam > 1 ? 1.5 : 1));
  total += steps * (stepCost + spillCost * Math.max(0, needed - machine.registers));
  return Math.max(total, steps * latencyOf(nest, unrolled));
}

export function nestCycles(nest: Nest, machine: Machine): number {
  const { shape, loops, counts, extents, point } = nest;
  const { vector, lanes, jam } = shape;
  let total = instructionsOf(nest, lanes, machine);
  if (vector >= 0) {
    // A pure stage ends a row with a step that overlaps the one before. What is left of any other runs on one lane.
    const extent = shape.width === lanes ? extents[vector] : Math.min(extents[vector], shape.width);
    const isRepeatable = point.stage.position === 0 && extent >= lanes && shape.width > lanes;
    // Another call may leave some over. Short axes, such as a network's channels, seldom change.
    const elsewhere = extent > steadyExtent ? Math.min(1, lanes / 16) : 0;
    const columns = isRepeatable ? 0 : ((extent % lanes) + elsewhere) / Math.ceil(extent / lanes);
    const rows = jam > 1 && shape.width === lanes ? (extents[shape.row] % jam) / extents[shape.row] : 0;
    if (columns + rows > 0)
      total += instructionsOf(nest, 1, machine) * (columns + rows * lanes) * (jam > 1 ? raggedFactor : 1);
  }
  loops.forEach(({ kind, span }, at) => {
    if (kind !== 'unrolled') total += counts[at + 1] * (kind === 'vectorized' && span > lanes ? rowCost : startCost);
  });
  return total * cyclesPerInstruction(machine) * (jam > 1 ? jammedFactor : 1);
}
