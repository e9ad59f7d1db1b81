/** The candidates for a kernel: other descriptions of the machine, fewer threads, and the loops in their written order. */
import { createHash } from 'node:crypto';
import { toText } from '../../driver/cache/plain-data.ts';
import type { Engine } from '../../driver/engine.ts';
import { FallbackError } from '../../driver/fallback-error.ts';
import { describeKernel, kernelOn } from '../../driver/kernel.ts';
import { settingsOf, type Settings } from '../../driver/options.ts';
import { engineFor } from '../../driver/targets.ts';
import type { Guidance } from '../../driver/tuning/format.ts';
import { kernelFingerprint } from '../../driver/tuning/kernels.ts';
import { laneCountsOf, type Machine } from '../../loops/machine.ts';
import { blaming, InputError } from '../failures.ts';
import { Snapshot } from '../snapshot.ts';
import type { Workload } from '../workload.ts';
import { fileOf, pick, type Candidate, type Program, type Space, type Untunable } from './space.ts';

/** How long a kernel that is only partly compiled gets to do the work after which it is. */
const tieringMilliseconds = 2000;

/** Each changes one thing, the most promising first. `undefined` takes a change back. */
function changesFor(machine: Machine): Guidance[] {
  const { threads, registers, caches, forkCost } = machine;
  const scaled = (value: number, factors: readonly number[]) =>
    factors.map((it) => Math.max(1, Math.round(value * it)));
  const values: { [Name in keyof Guidance]: Guidance[Name][] } = {
    polyhedral: [false],
    lanes: laneCountsOf(machine),
    threads: scaled(threads, [0, 0.5, 0.75]).filter((it) => it < threads),
    registers: scaled(registers, [0.75, 1.25, 0.5, 2]),
    secondCacheBytes: scaled(caches[1].bytes, [0.5, 2, 0.25, 4, 0.125]),
    firstCacheBytes: scaled(caches[0].bytes, [0.5, 2, 0.25, 4]),
    forkCost: scaled(forkCost, [0.125, 8]),
  };
  return Object.entries(values).flatMap(([name, each]) => [...each, undefined].map((value) => ({ [name]: value })));
}

function changed(guidance: Guidance | undefined, ...changes: Guidance[]): Guidance {
  const all: [string, unknown][] = Object.entries(Object.assign({}, guidance, ...changes) as Guidance);
  return Object.fromEntries(all.filter(([, value]) => value !== undefined).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

function programOf({ kernel, compiledArguments }: Workload, settings: Settings, candidate: Candidate): Program {
  const engine = engineFor(settings);
  const hash = createHash('sha256').update(String(candidate[0].guidance?.threads));
  const recording: Engine = { ...engine, load: (region) => engine.load(region, (code) => hash.update(toText(code))) };
  const compiled = kernelOn(recording, kernel.original, { ...settings, tuning: fileOf(candidate) });
  if (settings.fallback !== 'throw') {
    const before = new Snapshot([compiledArguments, settings.captures]);
    for (const end = performance.now() + tieringMilliseconds; !compiled.explain().compiled; before.restore()) {
      if (performance.now() > end) throw new Error('it has too little work to be compiled');
      compiled(...compiledArguments);
    }
  }
  return { run: () => compiled(...compiledArguments), code: () => hash.copy().digest('hex') };
}

/** 'throw' compiles at once and never runs the original, which is what a measurement wants, but not every kernel can. */
function strictestFallback(workload: Workload, settings: Settings, untuned: Candidate): Settings['fallback'] {
  const before = new Snapshot([workload.compiledArguments, settings.captures]);
  try {
    programOf(workload, { ...settings, fallback: 'throw' }, untuned).run();
    return 'throw';
  } catch (error) {
    if (error instanceof FallbackError) return 'silent';
    throw error;
  } finally {
    before.restore();
  }
}

export function kernelSpace(workload: Workload): Space | Untunable {
  const { kernel, compiledArguments } = workload;
  const { name, original } = kernel;
  const written = settingsOf({ ...describeKernel(kernel.compiled)?.options, tuning: undefined });
  const { target, math, captures } = written;
  const found = blaming(`${name} threw`, () => kernelOn(engineFor, original, written).explain(...compiledArguments));
  if (!found.compiled) return `${name} is not compiled\n  help: \`polyloom explain\` says why`;
  if (found.target !== target) {
    const reason = found.remarks.find(({ message }) => message.includes('runs as WebAssembly'));
    throw new InputError(
      `${name} cannot be tuned natively${reason ? `: ${reason.message}\n  help: ${reason.help}` : ''}`,
    );
  }

  const untuned = [{ name, program: kernelFingerprint(original), target, math, speedUp: 1, guidance: {} }];
  const settings = {
    ...written,
    fallback: blaming(`${name} threw`, () => strictestFallback(workload, written, untuned)),
  };
  const changes = changesFor(engineFor(settings).machine(settings.threads));
  const seen = new Set(['{}']);
  return {
    name,
    math,
    state: [compiledArguments, captures],
    readsOwnOutput: true,
    untuned,
    suits: (stored) => stored.guidance !== undefined,
    propose([best]) {
      seen.add(JSON.stringify(changed(best.guidance)));
      // Some changes pay only together.
      const pair = changed(best.guidance, pick(changes), pick(changes));
      const near = [...changes.map((change) => changed(best.guidance, change)), pair];
      const guidance = near.find((it) => !seen.has(JSON.stringify(it)));
      if (!guidance) return undefined;
      seen.add(JSON.stringify(guidance));
      return [{ ...untuned[0], guidance }];
    },
    build: (candidate) => programOf(workload, settings, candidate),
  };
}
