/** `polyloom tune`: searches for a faster way to compile a module's pipeline or kernels, and keeps it in a file. */
import { isFor } from '../../driver/tuning/format.ts';
import { InputError, UsageError } from '../failures.ts';
import { pipelineWorkload } from '../pipeline-workload.ts';
import { showTime } from '../race.ts';
import { exportedKernels, loadModule, type ModuleOptions, type UserModule } from '../user-module.ts';
import { exportedPipeline } from '../user-pipeline.ts';
import { workloadsFor } from '../workload.ts';
import { kernelSpace } from './kernel-space.ts';
import { pipelineSpace } from './pipeline-space.ts';
import { ProgressBar } from './progress.ts';
import { Search, type Standing } from './search.ts';
import type { Candidate, Space, Untunable } from './space.ts';
import { storedEntries, storeEntries } from './tuning-file.ts';

export interface TuneOptions extends ModuleOptions {
  /** In seconds, for all of the module's kernels together. */
  readonly time: number;
  readonly output?: string;
}

const interruptedStatus = 130;

function outputPathOf(file: string, { output }: TuneOptions): string {
  if (output === '-' || output === '')
    throw new UsageError('--output must name a file, which is rewritten as the search goes on');
  if (output === undefined && file === '-') throw new UsageError('a module on standard input needs --output');
  return output ?? `${file.replace(/\.[cm]?[jt]s$/, '')}.tuning.json`;
}

async function spacesOf(module: UserModule, options: TuneOptions): Promise<(Space | Untunable)[]> {
  const pipeline = exportedPipeline(module, options.export);
  const workloads = pipeline
    ? [await pipelineWorkload(module, pipeline, options)]
    : await workloadsFor(module, exportedKernels(module, options.export), options);
  if (workloads.some(({ kernel }) => kernel.isOnGpu))
    throw new UsageError('only code for the CPU can be tuned; pass --target wasm or --target native');
  return workloads.map((it) => (pipeline ? pipelineSpace(pipeline, it) : kernelSpace(it)));
}

function earlierWinner(space: Space, path: string): Candidate | undefined {
  const stored = storedEntries(path);
  const entries = space.untuned.map((own) => stored.find((it) => isFor(it, own) && space.suits(it, own)) ?? own);
  const choices = (candidate: Candidate) => JSON.stringify(candidate.map((it) => it.schedule ?? it.guidance));
  return choices(entries) === choices(space.untuned) ? undefined : entries;
}

const speedUpOf = ({ untuned, best }: Standing) => `${(untuned / best).toFixed(2)}x`;

const report = ({ name, math, untuned: [{ target }] }: Space, standing: Standing) =>
  [
    `${name} (${target}, ${math} math)`,
    `  candidates  ${standing.tried}${standing.isExhausted ? ' (no more were found)' : ''}`,
    `  untuned     ${showTime(standing.untuned)}`,
    `  tuned       ${showTime(standing.best)}`,
    `  speed-up    ${speedUpOf(standing)}${standing.best === standing.untuned ? ' (none was clearly faster)' : ''}`,
  ].join('\n');

export async function tune(file: string, options: TuneOptions): Promise<void> {
  const path = outputPathOf(file, options);
  // A file that cannot be updated is refused before any time is spent.
  storedEntries(path);
  // The losers would push useful code out of the cache.
  process.env.POLYLOOM_CACHE = 'off';
  const found = await spacesOf(await loadModule(file, options), options);
  const spaces = found.filter((it) => typeof it !== 'string');
  const reasons = found.filter((it) => typeof it === 'string');
  if (spaces.length === 0) throw new InputError(`there is nothing to tune: ${reasons.join('\n')}`);
  for (const reason of reasons) console.warn(`polyloom: ${reason}`);

  const bar = new ProgressBar(process.stderr);
  const [start, total] = [performance.now(), options.time * 1000];
  const elapsed = () => performance.now() - start;
  const interruption = new AbortController();
  process.once('SIGINT', () => interruption.abort());
  for (const [at, space] of spaces.entries()) {
    const end = elapsed() + (total - elapsed()) / (spaces.length - at);
    const draw = (label: string) =>
      bar.draw(elapsed() / total, `${Math.ceil(Math.max(0, total - elapsed()) / 1000)} s left, ${space.name}${label}`);
    draw('');
    const search = new Search(space, {
      mustStop: () => interruption.signal.aborted || elapsed() > end,
      progress: (standing) => draw(`: ${standing.tried} tried, best ${speedUpOf(standing)}`),
      keep: (best) => storeEntries(path, best),
      warn(message) {
        bar.clear();
        console.warn(`polyloom: ${message}`);
      },
    });
    console.log(report(space, await search.run(earlierWinner(space, path)).finally(() => bar.clear())));
    if (interruption.signal.aborted) break;
  }
  console.log(`${interruption.signal.aborted ? 'interrupted; the best so far is in' : 'wrote'} ${path}`);
  if (interruption.signal.aborted) process.exitCode = interruptedStatus;
}
