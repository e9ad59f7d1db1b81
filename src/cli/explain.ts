/** `polyloom explain`: prints each kernel's remarks, at their places in the file, and its loop nest, or a pipeline's. */
import { formatRemark, type Remark } from '../core/diagnostics.ts';
import { textOf, type Row } from '../core/rows.ts';
import type { StageName } from '../driver/stages/index.ts';
import { blaming, blamingLater, UsageError } from './failures.ts';
import { writeOutput } from './files.ts';
import { insidesOf, type Insides } from './insides.ts';
import { pipelineWorkload } from './pipeline-workload.ts';
import { reportPage, type Section } from './report/page.ts';
import { exportedKernels, loadModule, type ModuleOptions, type UserModule } from './user-module.ts';
import { exportedPipeline } from './user-pipeline.ts';
import { workloadsFor, type Workload } from './workload.ts';

export interface ExplainOptions extends ModuleOptions {
  readonly printAfter?: readonly string[];
  readonly html?: string;
}

const wordsFor: Readonly<Record<string, string | undefined>> = { native: ' to native code', webgpu: ' for WebGPU' };

const titles: Readonly<Record<StageName, string>> = {
  ssa: 'SSA',
  recurrences: 'Recurrences',
  schedule: 'Schedule',
  loops: 'Loops',
  wasm: 'WebAssembly',
  c: 'C',
  wgsl: 'WGSL',
};

const linesOf = (text: string) => text.split(/\r\n|[\n\r\u2028\u2029]/);

/** The text that a kernel or pipeline is shown in. */
interface Place extends Pick<Section, 'source' | 'span'> {
  readonly file: string;
  /** What stands before the point from which the compiler counts. */
  readonly before: { readonly lines: number; readonly columns: number };
}

const nothing = { lines: 0, columns: 0 };

/** A remark counts from its function's first character. A function from another file keeps that numbering. */
function placeOf({ kernel }: Workload, module: UserModule): Place {
  const source = Function.prototype.toString.call(kernel.original);
  const start = module.text.indexOf(source);
  if (start < 0) return { file: kernel.name, source, before: nothing };
  const earlier = linesOf(module.text.slice(0, start));
  const before = { lines: earlier.length - 1, columns: earlier[earlier.length - 1].length };
  const span = [earlier.length, before.lines + linesOf(source).length] as const;
  return { file: module.name, source: module.text, span, before };
}

/** Moves the lines that a text names. */
const textIn = ({ before }: Place, text: string) =>
  text.replaceAll(/(?<=\bline )[1-9]\d*/g, (line) => String(Number(line) + before.lines));

function remarkIn(place: Place, remark: Remark): Remark {
  const line = Math.max(1, remark.line);
  const column = Math.max(1, remark.column) + (line === 1 ? place.before.columns : 0);
  // What is said of a helper counts from the helper's own first line.
  const words = /^on line \d+ of /.test(remark.message)
    ? {}
    : { message: textIn(place, remark.message), help: textIn(place, remark.help) };
  return { ...remark, ...words, line: line + place.before.lines, column };
}

const rowIn = (place: Place, { text, line }: Row): Row =>
  line ? { text: textIn(place, text), line: line + place.before.lines } : { text };

function chosenPasses(asked: readonly string[], { passes }: Insides, name: string): readonly string[] {
  const unknown = asked.find((it) => it !== 'all' && !passes.includes(it));
  if (unknown === undefined) return asked.includes('all') ? passes : asked;
  throw new UsageError(`${name} goes through no pass called ${unknown}; --print-after takes all, ${passes.join(', ')}`);
}

export async function explain(file: string, options: ExplainOptions): Promise<void> {
  const { printAfter = [], html } = options;
  const module = await loadModule(file, options);
  const pipeline = exportedPipeline(module, options.export);
  const workloads = pipeline
    ? [await pipelineWorkload(module, pipeline, options)]
    : await workloadsFor(module, exportedKernels(module, options.export), options);
  const subjects = workloads.map((workload) => {
    const insides = insidesOf(workload, pipeline);
    return { workload, insides, passes: chosenPasses(printAfter, insides, workload.kernel.name) };
  });
  const sections: Section[] = [];
  for (const [i, { workload, insides, passes }] of subjects.entries()) {
    const { kernel, compiledArguments } = workload;
    const threw = `${kernel.name} threw`;
    // Only a call that is waited for reaches the GPU.
    if (kernel.isOnGpu) await blamingLater(threw, () => kernel.compiled.async(...compiledArguments));
    const { compiled, target, loopNest, schedule, ...found } = blaming(threw, () =>
      kernel.compiled.explain(...(kernel.isOnGpu ? [] : compiledArguments)),
    );
    const place: Place = pipeline
      ? { file: module.name, source: module.text, before: nothing }
      : placeOf(workload, module);
    const remarks = pipeline ? found.remarks : found.remarks.map((it) => remarkIn(place, it));
    const verdict = compiled ? `compiled${wordsFor[target] ?? ''}` : 'not compiled';
    const snapshots = passes.length > 0 ? blaming(threw, () => insides.after(passes)) : [];
    const paragraphs =
      snapshots.length > 0
        ? snapshots.map(({ title, rows }) => `// ${title}\n${textOf(rows)}`)
        : [
            ...remarks.map((remark) =>
              pipeline && remark.line === 0
                ? `${remark.kind}: ${remark.message}${remark.help && `\n  help: ${remark.help}`}`
                : formatRemark(remark, place.file, place.source),
            ),
            ...(schedule ? [`schedule:\n${schedule.trimEnd()}`] : []),
            ...(loopNest ? [`loop nest:\n${textIn(place, loopNest.trimEnd())}`] : []),
          ];
    for (const pass of new Set(printAfter)) {
      if (snapshots.some((it) => pass === 'all' || pass === it.pass)) continue;
      console.error(`polyloom: ${pass === 'all' ? 'no pass ran' : `${pass} did not run`} on ${kernel.name}`);
    }
    if (html !== '-') console.log(`${i > 0 ? '\n' : ''}${[`${kernel.name}: ${verdict}`, ...paragraphs].join('\n\n')}`);
    if (html === undefined) continue;
    const views = [
      ...blaming(threw, insides.stages).map((it) => ({
        title: titles[it.name],
        lines: it.lines,
        unavailable: it.unavailable && textIn(place, it.unavailable),
      })),
      ...snapshots.map(({ title, rows }) => ({ title, lines: rows })),
    ].map((view) => ({ ...view, lines: view.lines.map((it) => rowIn(place, it)) }));
    sections.push({ name: kernel.name, verdict, source: place.source, span: place.span, remarks, views });
  }
  if (html !== undefined) writeOutput(html, Buffer.from(reportPage(module.name, sections)));
}
