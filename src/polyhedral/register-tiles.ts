/**
 * The register tiles that a band allows. Any statement that accumulates along one hyperplane and reuses operands along
 * two others gets the inner kernel of a matrix product (Goto and van de Geijn), whatever it computes.
 */

import type { Machine } from '../loops/machine.ts';
import { freeDirections, linearPart } from './bands.ts';
import { among, crosses, Pairing, within, type Hyperplane } from './dependences.ts';
import { isBox } from './estimate.ts';
import type { Computation, Reference } from './model.ts';
import { freedomOf, inside, type Orders, type Problem } from './orders.ts';
import { leastPaddedPoints } from './padding.ts';
import type { Access } from './profile.ts';
import type { RegisterTileNode, Tree } from './tree.ts';
import { dot, plus, same, type Vector } from './vectors.ts';

/** Unrolling a longer body only spills. */
const workLimit = 40;
const groupLimit = 4;
/** In registers. The faster the arithmetic, the more often a panel has to be used to pay for its copying. */
const longestCopy = 16 << 10;

/**
 * How many values of the inner hyperplane packed copies cover at a time, and how many of the jammed one. One panel stays
 * in the nearest cache. The copy that it meets is read straight through, and so may spill a little from the next.
 */
function stripsOf(machine: Machine, jam: number, bytes: number): [inner: number, jam: number] {
  const [first, second] = machine.caches;
  const room = Math.min(longestCopy * machine.registerBytes, 1.4 * second.bytes);
  const inner = 16 * Math.max(4, Math.floor(first.bytes / 2048));
  return [inner, jam * Math.max(4, Math.floor(room / (bytes * inner) / jam))];
}

/** The computations that fill blocks, grouped by domain. There are none if two groups share a point. */
function groupsOf({ computations, fixed }: Problem, band: readonly Hyperplane[], orders: Orders): Computation[][] {
  const { costs, model } = orders;
  const planes = [...fixed, ...band];
  const rowsOf = (s: Computation) => [...planes.map((plane) => plane.get(s) as Vector), ...s.constraints];
  const most = costs.profile(costs.heaviest(computations)).count;
  const groups: Computation[][] = [];
  for (const s of computations.toSorted((a, b) => a.order - b.order)) {
    const isFlat = s.domain.equalities.length > 0 || freeDirections(s, fixed).length < band.length;
    if (isFlat || (costs.profile(s).count * 16 < most && !orders.dice)) continue;
    const rows = rowsOf(s);
    const isAlike = ([other]: Computation[]) =>
      other.loops.at(-1) === s.loops.at(-1) &&
      rowsOf(other).length === rows.length &&
      rowsOf(other).every((row, at) => same(row, rows[at]));
    if (!groups.find(isAlike)?.push(s)) groups.push([s]);
  }
  const overlap = (a: Computation, b: Computation) => {
    const pairing = new Pairing(model, a, b);
    const equal = planes.map((plane) =>
      plus(pairing.ofSource(plane.get(a) as Vector), pairing.ofTarget(plane.get(b) as Vector), -1),
    );
    return !pairing.all.with([], equal).isSurelyEmpty();
  };
  return groups.length > groupLimit || groups.some(([a], at) => groups.slice(0, at).some(([b]) => overlap(a, b)))
    ? []
    : groups;
}

/**
 * The two hyperplanes of a wide band that a register tile would want for its sides: the one along which results lie side
 * by side, and the last along which an operand of those lanes stays the same. It is empty if there are not both.
 */
export function likelySides({ computations }: Problem, band: readonly Hyperplane[], { costs }: Orders) {
  const s = costs.heaviest(computations);
  const { accesses } = costs.profile(s);
  const write = accesses.find(({ reference }) => reference.isWrite);
  const step = ({ strides }: Access, plane: Hyperplane) => dot(strides, linearPart(s, plane.get(s) as Vector));
  const lanes = write && band.find((plane) => step(write, plane) === 1);
  if (!lanes) return [];
  const isReusedAlong = (plane: Hyperplane) =>
    step(write, plane) !== 0 && accesses.some((it) => step(it, lanes) !== 0 && step(it, plane) === 0);
  const jam = band.findLast(isReusedAlong);
  return jam ? [lanes, jam] : [];
}

export function registerTiles(problem: Problem, band: readonly Hyperplane[], orders: Orders): RegisterTileNode[] {
  if (band.length === 0 || band.length > 3 || freedomOf(problem) !== band.length || freedomOf(problem, band) > 0)
    return [];
  const { costs, dice } = orders;
  const groups = groupsOf(problem, band, orders);
  const members = groups.flat();
  if (groups.length === 0 || groups.some((group) => group.flatMap((s) => costs.profile(s).work).length > workLimit))
    return [];
  const dependences = groups.flatMap((group) => among(group, problem.dependences));
  const planes = [...problem.fixed, ...band];
  const moves = (s: Computation, { strides }: Access, plane: Hyperplane) =>
    dot(strides, costs.direction(s, plane, planes) ?? strides) !== 0;
  const accessesOf = (group: readonly Computation[], test: (s: Computation, access: Access) => boolean) =>
    group.flatMap((s) => costs.profile(s).accesses.filter((access) => test(s, access)));
  const most = (test: (s: Computation, access: Access) => boolean) =>
    Math.max(...groups.map((group) => accessesOf(group, test).length));
  /** Whether neighbouring values of the hyperplane read some of the same elements, as in a stencil. */
  const hasHalo = (s: Computation, plane: Hyperplane) =>
    costs
      .profile(s)
      .streams.some(({ halo }) => dot(halo, (costs.direction(s, plane, planes) ?? halo).map(Math.abs)) > 1);
  const accumulates = (inner: Hyperplane) =>
    most((s, access) => access.reference.isWrite && moves(s, access, inner)) === 0;
  /** Code generation asks this exactly, of the blocks that are full. */
  const mayHaveLanes = (plane: Hyperplane, inner: Hyperplane) =>
    !(accumulates(inner) ? within(inner, dependences) : dependences).some((it) => crosses(plane, it));
  /** Whether each element that the reference reads has one value whenever it does. */
  const isStable = (reference: Reference) =>
    !problem.dependences.some(({ earlier }) => earlier === reference) ||
    !problem.dependences.some(({ later }) => later === reference);

  let rest: Tree | undefined;
  const node = (shape: Pick<RegisterTileNode, 'inner'> & Partial<RegisterTileNode>): RegisterTileNode => ({
    kind: 'registers',
    jam: undefined,
    lanes: undefined,
    streams: false,
    isPadded: false,
    groups,
    packed: new Set(),
    strips: [],
    child: (rest ??= orders.plain(band.reduce(inside, problem))),
    ...shape,
  });
  const { registers, registerBytes, keepsLoadOrder } = costs.machine;
  const perRegister = registerBytes / Math.max(...members.map((s) => costs.profile(s).widest));
  const lanesOf = (count: number) => (dice ? 4 : Math.max(4, Math.min(registerBytes, count * perRegister)));
  const writes = most((_, access) => access.reference.isWrite);
  /** Whether what is written lies side by side along the hyperplane, for several whole blocks. */
  const fillsRegisters = (plane: Hyperplane) =>
    members.every((s) => isBox(s) && costs.extent(s, plane, costs.outermost.boxes) >= 4 * lanesOf(2)) &&
    most((s, it) => it.reference.isWrite && dot(it.strides, costs.direction(s, plane, planes) ?? []) !== 1) === 0;

  // With one loop left, there is only the element that it accumulates in to keep in a register.
  if (band.length === 1)
    return accumulates(band[0]) && problem.computations.length === 1 ? [node({ inner: band[0] })] : [];
  return band.flatMap((inner) =>
    band.flatMap((plane): RegisterTileNode[] => {
      if (plane === inner) return [];
      const third = band.find((it) => it !== inner && it !== plane);
      if (!third) {
        const streams = !dependences.some((it) => crosses(inner, it));
        const isReused = most((s, access) => !moves(s, access, plane)) > 0 || members.some((s) => hasHalo(s, plane));
        if (streams && !isReused && !dice) return [];
        const sizes = streams ? [4] : [4, 8];
        const jams = (dice ? [2 + dice(2)] : sizes).map((size) => node({ inner, jam: { plane, size }, streams }));
        const size = lanesOf(writes > 1 ? 4 : 8);
        return mayHaveLanes(plane, inner) && !streams ? [...jams, node({ inner, lanes: { plane, size } })] : jams;
      }
      if (!accumulates(inner) || !mayHaveLanes(plane, inner)) return [];
      // With its sides swapped, such a block does the same arithmetic and need not gather and scatter its accumulators.
      if (!dice && !fillsRegisters(plane) && fillsRegisters(third) && mayHaveLanes(third, inner)) return [];
      const isOperand = (along: Hyperplane, not: Hyperplane) => (s: Computation, access: Access) =>
        !access.reference.isWrite && moves(s, access, inner) && moves(s, access, along) && !moves(s, access, not);
      const [columns, rows] = [isOperand(plane, third), isOperand(third, plane)];
      const fits = (size: number) =>
        2 * (size * writes + most(columns)) + (keepsLoadOrder ? size : 1) * most(rows) < registers;
      const size = dice ? 2 + dice(2) : ([12, 8, 6, 4].find(fits) ?? 2);
      const [innerStrip, jamStrip] = stripsOf(costs.machine, size, registerBytes / perRegister);
      const operands = accessesOf(members, (s, access) => columns(s, access) || rows(s, access)).map(
        ({ reference }) => reference,
      );
      const packed = new Set(operands.filter((it) => it.index && it.subscripts && it.isCertain && isStable(it)));
      const strips = [
        { plane: third, size: dice ? 2 * size : jamStrip },
        { plane: inner, size: dice ? 2 + dice(6) : innerStrip / (most(columns) > 1 ? 2 : 1) },
      ];
      return [
        node({
          inner,
          jam: { plane: third, size },
          lanes: { plane, size: lanesOf(2) },
          packed,
          isPadded: groups.length === 1 && (dice ? dice(2) === 0 : size * lanesOf(2) >= leastPaddedPoints),
          strips: packed.size > 0 ? strips : [],
        }),
      ];
    }),
  );
}
