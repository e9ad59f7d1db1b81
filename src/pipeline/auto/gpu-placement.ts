/**
 * Decides for each func whether a GPU inlines it, computes it for each block of its consumer, or gives it kernels of its
 * own. Consumers come first, so that it is known how often each point of a func would be computed.
 */

import type { FuncDefinition, Source } from '../definitions.ts';
import { axisCoordinates, bitOf, composed, extentsOf, product, reach } from './coordinates.ts';
import type { Coordinate, Span } from './coordinates.ts';
import { isPointwise } from './freedom.ts';
import type { Freedom } from './gpu-freedom.ts';
import { fewPoints, isReusedAlong, spanOfTile, tileOf, type Tile } from './gpu-tiles.ts';
import type { StageFacts, Survey } from './survey.ts';

/** In simple instructions. A store pays for the trip to memory and back. */
const [loadCost, storeCost] = [4, 12];
/** What every device has. */
const [workgroupBytes, bufferBytes] = [16 << 10, 128 << 20];
/** A block may compute this many times its share of a func, counting the margins that its neighbours compute too. */
const mostOverlap = 2;
const mostUses = 4096;
/** A kernel of this many points has threads to spare, and gives each a strip whose code costs at most so much. */
const [manyPoints, stripCost] = [1 << 17, 2400];

/** A stage that is launched by itself. */
export interface Kernel {
  readonly stage: StageFacts;
  readonly tile: Tile;
  readonly members: { readonly stage: StageFacts; readonly extents: readonly number[]; readonly span: Span }[];
}

/** A stage that stores its values. */
interface Reader {
  /** Undefined where the user has scheduled it. */
  readonly kernel: Kernel | undefined;
  readonly blocks: number;
  /** The points of one block. */
  readonly span: Span;
  /** Along these axes a thread's points are unrolled, so what does not depend on one is computed once. */
  readonly channels: readonly number[];
  readonly threads: number;
  /** The points of a thread's run, each of which has its own uses. */
  readonly run: number;
}

interface Use {
  readonly reader: Reader;
  /** Over the reader's axes. */
  readonly coordinates: readonly Coordinate[];
  /** For each point, as an inlined reduction repeats it. */
  readonly times: number;
  /** The same for uses that are computed only once. */
  readonly key: string;
}

const termsOf = ({ axes }: StageFacts) =>
  product(axes.flatMap(({ dimension, extent }) => (dimension < 0 ? extent : [])));

const costOf = (stage: StageFacts) =>
  termsOf(stage) * [...stage.work.values()].reduce((sum, { scalar }) => sum + scalar, stage.reads.length * loadCost);

function evaluationsOf({ reader: { blocks, span, channels, run }, coordinates, times }: Use): number {
  const mask = coordinates.reduce((all, it) => all | it.mask, 0);
  return (
    ((times * blocks) / run) * product(extentsOf(span).filter((_, at) => mask & bitOf(at) || !channels.includes(at)))
  );
}

/** Where the runs of a block's threads may start. */
function startsOf({ kernel, span, run }: Reader): Span {
  const runOf = (at: number) => (run > 1 && kernel?.tile.sides.find(({ axis }) => axis === at)?.run) || 1;
  return { lows: span.lows, highs: span.highs.map((high, at) => Math.max(span.lows[at], high - runOf(at) + 1)) };
}

const fitsNoBuffer = ([{ func, write }]: readonly StageFacts[]) =>
  isPointwise(func) && product(write.layout.extents) * write.layout.bytes > bufferBytes;

class Placement {
  readonly kernels: Kernel[] = [];
  private readonly uses = new Map<Source, Map<Reader, Map<string, Use>>>();
  private readonly bytes = new Map<Kernel, number>();
  private readonly work = new Map<Kernel, number>();
  private readonly strips: ReadonlyMap<StageFacts, number>;

  constructor(strips: ReadonlyMap<StageFacts, number>) {
    this.strips = strips;
  }

  private charge(kernel: Kernel | undefined, work: number): void {
    if (kernel) this.work.set(kernel, (this.work.get(kernel) ?? 0) + work);
  }

  /** The rows of a strip, for each kernel whose neighbouring rows have reads in common. */
  stripsWorthTrying(): Map<StageFacts, number> {
    const strips = new Map<StageFacts, number>();
    for (const [{ kernel, span }, uses] of [...this.uses.values()].flatMap((byReader) => [...byReader])) {
      const down = kernel?.tile.sides.at(1);
      if (!kernel || !down || kernel.tile.ordered.length > 0 || kernel.members.some((it) => it.span === span)) continue;
      const rowOf = ({ coordinates }: Use) =>
        coordinates.find((it) => it.slopes[down.axis] && !it.irregular)?.low ?? [];
      const points = product(kernel.stage.axes.map(({ extent }) => extent));
      const threads = points / product(kernel.tile.channels.map((at) => kernel.stage.axes[at].extent));
      const rows = [8, 4].find(
        (it) => (it * (this.work.get(kernel) ?? 0)) / threads <= stripCost / kernel.tile.sides[0].run,
      );
      if (rows && threads >= manyPoints && new Set([...uses.values()].flatMap(rowOf)).size > 1)
        strips.set(kernel.stage, rows);
    }
    return strips;
  }

  usesOf(func: FuncDefinition): Use[] {
    return [...(this.uses.get(func)?.values() ?? [])].flatMap((it) => [...it.values()]);
  }

  /** Notes what the stage reads when its axes have the coordinates of `at`. */
  private read(stage: StageFacts, at: Use): void {
    const { reader, times } = at;
    for (const { layout, coordinates: own, indexes } of stage.reads) {
      const coordinates = own.map((it) => composed(it, at.coordinates, reader.span.lows.length));
      const isRegular = times === 1 && coordinates.every(({ irregular }) => irregular === 0);
      const key = isRegular ? JSON.stringify(coordinates) : `${at.key} ${indexes.map(({ id }) => id).join()}`;
      const byReader = this.uses.get(layout.source) ?? new Map<Reader, Map<string, Use>>();
      const known = byReader.get(reader) ?? new Map<string, Use>();
      if (known.size < mostUses) known.set(key, { reader, coordinates, times, key });
      this.uses.set(layout.source, byReader.set(reader, known));
    }
  }

  private readAs(stage: StageFacts, reader: Reader, sides: Tile['sides'] = []): void {
    let points = [axisCoordinates(stage.axes.length)];
    for (const { axis, run } of sides) {
      const steps = Array.from({ length: run }, (_, at) => ({ ...points[0][axis], low: at, high: at }));
      points = points.flatMap((point) => steps.map((it) => point.with(axis, it)));
    }
    points.forEach((coordinates, at) => this.read(stage, { reader, coordinates, times: 1, key: String(at) }));
    this.charge(reader.kernel, (costOf(stage) / termsOf(stage)) * reader.blocks * product(extentsOf(reader.span)));
  }

  inline(stages: readonly StageFacts[]): void {
    for (const use of this.usesOf(stages[0].func)) {
      this.charge(use.reader.kernel, evaluationsOf(use) * stages.reduce((sum, it) => sum + costOf(it), 0));
      const slopes = use.reader.span.lows.map(() => 0);
      for (const stage of stages) {
        const coordinates = stage.axes.map(
          ({ dimension, min, extent }) =>
            use.coordinates[dimension] ?? {
              slopes,
              low: min,
              high: min + extent - 1,
              mask: 0,
              irregular: 0,
              period: 1,
            },
        );
        this.read(stage, { ...use, coordinates, times: use.times * termsOf(stage) });
      }
    }
  }

  launch(stage: StageFacts, isOpen: boolean): void {
    const tile = tileOf(stage, this.strips.get(stage));
    const kernel = isOpen ? { stage, tile, members: [] } : undefined;
    const span = spanOfTile(stage, tile);
    const points = product(stage.axes.map(({ extent }) => extent));
    const threads = points / product(tile.ordered.map((at) => stage.axes[at].extent));
    if (kernel) this.kernels.unshift(kernel);
    const [blocks, run] = [points / product(extentsOf(span)), product(tile.sides.map((it) => it.run))];
    this.readAs(stage, { kernel, blocks, span, channels: tile.channels, threads, run }, tile.sides);
  }

  isBetterInlined(stages: readonly StageFacts[]): boolean {
    const [{ func, axes }] = stages;
    if (!isPointwise(func)) return false;
    const uses = this.usesOf(func);
    const points = product(axes.map(({ extent }) => extent));
    const cost = stages.reduce((sum, it) => sum + costOf(it), 0);
    const isWider = uses.some(({ reader: { threads } }) => threads < fewPoints && 16 * threads <= points);
    const isProduct =
      points >= fewPoints && stages.some((it) => it.axes.some((axis, at) => !axis.isOrdered && isReusedAlong(it, at)));
    if (isProduct || (isWider && cost > loadCost)) return false;
    const repeats = uses.reduce((sum, it) => sum + evaluationsOf(it), 0) / points;
    return (repeats - 1) * cost <= storeCost + repeats * loadCost;
  }

  /** Puts a func into the blocks of the one kernel that uses it, if that is worthwhile and there is room. */
  join(stage: StageFacts): boolean {
    const { func, axes } = stage;
    const uses = this.usesOf(func);
    const { kernel, blocks, threads } = uses.at(0)?.reader ?? {};
    const isLocal = ({ reader, coordinates }: Use) =>
      reader.kernel === kernel && coordinates.every(({ period }) => period < Infinity);
    if (!kernel || !blocks || !threads || kernel.tile.sides.length === 0 || !uses.every(isLocal)) return false;
    const span: Span = { lows: [], highs: [] };
    for (const { coordinates, reader } of uses) reach(coordinates, startsOf(reader), span);
    const extents = extentsOf(span).map((it, at) => Math.min(it, axes[at].extent));
    const perPoint = func.types.reduce((sum, { bits }) => sum + (bits > 32 ? 8 : 4), 0);
    const bytes = (this.bytes.get(kernel) ?? 0) + product(extents) * perPoint;
    const overlap = (blocks * product(extents)) / product(axes.map(({ extent }) => extent));
    if (bytes > workgroupBytes || overlap > mostOverlap || func.schedule.bounds.size > 0) return false;
    this.bytes.set(kernel, bytes);
    kernel.members.unshift({ stage, extents, span });
    this.readAs(stage, { kernel, blocks, span, channels: [], threads, run: 1 });
    return true;
  }
}

/** Producers first. A func that is in none of them is inlined, or stays as the user has it. */
export function placeOnGpu(
  { stages: all }: Survey,
  { standings, untiled }: Omit<Freedom, 'pipeline'>,
  outputs: readonly FuncDefinition[],
  mayJoin: boolean,
): Kernel[] {
  const placeWith = (strips: ReadonlyMap<StageFacts, number>) => {
    const placement = new Placement(strips);
    for (const [func, stages] of [...all].toReversed()) {
      const standing = standings.get(func.name) ?? (outputs.includes(func) ? 'root' : 'free');
      const isFree = standing === 'free';
      const isInlined = standing === 'inlined' || (isFree && placement.isBetterInlined(stages));
      if (!isInlined && isFree && mayJoin && stages.length === 1 && placement.join(stages[0])) continue;
      if (isInlined || (isFree && fitsNoBuffer(stages))) placement.inline(stages);
      else
        for (const stage of stages.toReversed())
          placement.launch(stage, standing !== 'kept' || untiled.get(func.name)?.includes(stage.position) === true);
    }
    return placement;
  };
  const first = placeWith(new Map());
  const strips = first.stripsWorthTrying();
  return (strips.size > 0 ? placeWith(strips) : first).kernels;
}
