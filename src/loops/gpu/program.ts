/** Cuts a planned region into kernels, and the code with which the host starts them. */

import { Declined, WhollyDeclined, type Location } from '../../core/diagnostics.ts';
import type { Buffer } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { gpuKernel, type GpuKernel, type Triple } from '../gpu-kernel.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { assignedIn, exitsOf, hasLoop, isLoop, mapBodies, mapStatements, nodesIn, storedIn } from '../traversal.ts';
import { readInto, statementsIn } from '../traversal.ts';
import { Cells } from './cells.ts';
import type { Grid } from './grid.ts';
import { DeviceNumbers } from './numbers.ts';
import type { GpuPlan } from './plan.ts';
import { draftOf, serialDraftOf, type Draft } from './threads.ts';

export interface Launch {
  readonly kernel: GpuKernel;
  /** Of blocks. */
  readonly counts: Triple<Expr>;
  readonly location: Location;
}

export interface GpuProgram {
  /**
   * For the host, which touches no buffer that a kernel writes but for `cells`. Where an assertion fails, the program
   * does not suit the call. What it allocates lies on the device.
   */
  readonly body: Body;
  /** The statements of the body that stand for a kernel. */
  readonly launches: ReadonlyMap<Statement, Launch>;
  /** With their lengths. */
  readonly cells: ReadonlyMap<Buffer, number>;
  /** The buffers that kernels have in place of those of f64, each with its original. */
  readonly twins: ReadonlyMap<Buffer, Buffer>;
}

export interface Buffers {
  /** It stays with the host. */
  readonly results: Buffer;
  /** Those of f64 that the user has asked for, and so are not to be rounded. */
  readonly doubles: ReadonlySet<Buffer>;
}

/** A loop with more work in the sample call is better left to JavaScript than to one thread of a GPU. */
const serialLimit = 100_000;
/** With more launches than this, each has to have so much work. */
const [fewLaunches, leastWork] = [2000, 1000];

function checkWorth({ grids, serial, launches, work }: GpuPlan): void {
  const worst = serial.toSorted((a, b) => b.work - a.work).at(0);
  if (worst && (grids.length === 0 || worst.work > serialLimit)) {
    const { obstacle } = worst;
    throw new Declined(
      obstacle,
      `the loop on line ${obstacle.line} is not parallel: ${obstacle.message}`,
      obstacle.help,
    );
  }
  if (launches > fewLaunches && work < leastWork * launches) {
    const message = `it would start ${Math.round(launches)} kernels, each with little work`;
    throw new WhollyDeclined(
      grids[0].loop.location,
      message,
      "put the parallel loops outside, or use the target 'wasm'",
    );
  }
}

/** It throws `Declined` for what does not suit a GPU. `at` is where the region starts. */
export function programOf(
  plan: GpuPlan,
  { results, doubles }: Buffers,
  at: Location,
  context: PassContext,
): GpuProgram {
  checkWorth(plan);
  const grids = new Map<Statement, Grid>(plan.grids.map((grid) => [grid.loop, grid]));
  const written = storedIn(plan.body);
  const numbers = new DeviceNumbers(written, doubles, context.fastMath);
  const launches = new Map<Statement, Launch>();
  const allCells = new Map<Buffer, number>();

  function launch(source: Body, make: (cells: Cells) => Draft): Body {
    const { location } = statementsIn(source).find((s) => s.location.line > 0) ?? { location: at };
    const cells = new Cells();
    const { before: given, after, counts, ...draft } = make(cells);
    const before = [...given];
    const own = new Set(statementsIn(draft.body).flatMap((s) => (s.kind === 'declare' ? s.local : [])));
    const closed = mapStatements(draft.body, (s) =>
      s.kind === 'read' && !own.has(s.local)
        ? { kind: 'let', variable: s.variable, value: readInto(before, s.local, s.location), location: s.location }
        : s,
    );
    const body = numbers.convert(closed, [...draft.blocks, ...draft.threads], before, location);
    const name = `the ${hasLoop(source) ? 'loop' : 'statement'} on line ${location.line}`;
    const marker: Statement = { kind: 'block', label: { name }, body: source, location };
    launches.set(marker, { kernel: gpuKernel({ ...draft, name, body, roundsDoubles: true }), counts, location });
    for (const [buffer, length] of cells.lengths) allCells.set(buffer, length);
    return [...before, marker, ...after];
  }

  const needsHost = (s: Statement) =>
    exitsOf([s]).size > 0 ||
    statementsIn([s]).some(
      (it) =>
        grids.has(it) || it.kind === 'assert' || it.kind === 'random' || ('buffer' in it && it.buffer === results),
    );
  const needsDevice = (s: Statement) =>
    statementsIn([s]).some((it) => isLoop(it) || ('buffer' in it && it.kind !== 'free' && written.has(it.buffer)));

  function inOrder(run: Body, later: Body): Body {
    const used = nodesIn(later);
    const outputs = run.flatMap((s) => (s.kind === 'load' && used.has(s.variable) ? s.variable : []));
    const assigned = assignedIn(run);
    for (const s of statementsIn(run)) if (s.kind === 'declare') assigned.delete(s.local);
    return launch(run, (cells) => serialDraftOf(run, outputs, assigned, cells));
  }

  function onHost(s: Statement): Statement {
    if (isLoop(s) && !statementsIn(s.body).some((it) => grids.has(it))) {
      const { message, help } =
        plan.serial.find(({ obstacle }) => obstacle.line === s.location.line)?.obstacle ?? plan.serial[0].obstacle;
      throw new Declined(s.location, `the loop on line ${s.location.line} is not parallel: ${message}`, help);
    }
    return mapBodies(s.kind === 'allocate' ? { ...s, buffer: numbers.twinOf(s.buffer) } : s, cut);
  }

  function cut(body: Body): Body {
    const result: Statement[] = [];
    for (let first = 0; first < body.length; first++) {
      const s = body[first];
      const grid = grids.get(s);
      if (grid) result.push(...launch([s], (cells) => draftOf(grid, cells, context.fastMath)));
      else if (needsHost(s) || !needsDevice(s)) result.push(onHost(s));
      else {
        const past = body.findIndex((it, position) => position > first && (needsHost(it) || !needsDevice(it)));
        const end = past < 0 ? body.length : past;
        result.push(...inOrder(body.slice(first, end), body.slice(end)));
        first = end - 1;
      }
    }
    return result;
  }

  return { body: cut(plan.body), launches, cells: allCells, twins: numbers.originals };
}
