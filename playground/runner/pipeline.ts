/** Runs a pipeline beside the module's `reference`, or else beside itself on one thread, and then traces it. */
import { wasmEngine } from '../../src/driver/engine.ts';
import { compile } from '../../src/driver/pipeline/compile.ts';
import { Graph } from '../../src/driver/pipeline/graph.ts';
import { settingsOf } from '../../src/driver/pipeline/options.ts';
import { pipelineStages } from '../../src/driver/stages/index.ts';
import type { Picture, Send } from '../protocol.ts';
import { compare } from './compare.ts';
import { messageOf } from './failure.ts';
import { inputsOf, type Program } from './module.ts';
import { callsOnInputs, callsOnPhoto, type Calls } from './pipeline-calls.ts';
import { measure, summaryOf } from './race.ts';
import type { Recipe } from './recipes.ts';
import { resized } from './resize.ts';
import { traceOf } from './trace.ts';

type Run = (...call: Calls['list'][number]) => unknown;

/** Small enough to see each point, and large enough for a few tiles. */
const traceSize = [32, 24] as const;

export async function runPipeline({ outputs, ...recipe }: Recipe, program: Program, send: Send): Promise<void> {
  const { exports } = program;
  const options = { ...recipe.options, target: 'wasm', device: undefined } as const;
  const compiled = compile(outputs, options);
  const { signature } = new Graph(wasmEngine, settingsOf(options), [outputs].flat(), Array.isArray(outputs));
  const given = await inputsOf(exports);
  const callsFor = (photo: () => Picture) =>
    given ? callsOnInputs(signature, given) : callsOnPhoto(signature, exports, photo());
  const time = (run: Run, { list }: Calls) => measure(() => list.forEach((call) => run(...call)));
  const [calls, plainCalls] = [callsFor(program.photo), callsFor(program.photo)];
  const [args, target] = calls.list[0];

  send({ kind: 'status', text: 'Compiling and timing' });
  const timing = await time(compiled, calls);
  const { remarks } = compiled.explain();
  // What the autoscheduler decided has no line of its own.
  const exportLine = program.source.split('\n').findLastIndex((text) => text.startsWith('export default')) + 1;
  send({ kind: 'notes', notes: remarks.map((it) => ({ ...it, line: it.line || exportLine || 1 })) });

  const reference = typeof exports.reference === 'function' ? (exports.reference as Run) : undefined;
  send({ kind: 'status', text: reference ? 'Timing plain JavaScript' : 'Timing one thread' });
  const plain = await time(reference ?? compile(outputs, { ...options, threads: 1 }), plainCalls);
  const summary = summaryOf({
    baseline: reference ? 'Plain JavaScript' : 'On one thread',
    plain,
    compiled: timing,
    comparison: compare(plainCalls.results, calls.results),
    isCompiled: true,
    options,
  });
  const advice = reference ? '' : ' Export reference(args, output) to compare with plain JavaScript.';
  send({ kind: 'summary', summary: { ...summary, caption: summary.caption + advice, picture: calls.picture?.() } });

  send({ kind: 'status', text: 'Listing the stages' });
  send({ kind: 'listings', listings: pipelineStages(outputs, args, target, options), hasOrder: true });

  send({ kind: 'status', text: 'Tracing a small image' });
  try {
    const small = callsFor(() => resized(program.photo(), ...traceSize));
    const extents = small.extents.map((extent, at) => (given ? Math.min(extent, traceSize[at] ?? 3) : extent));
    send({ kind: 'trace', trace: traceOf({ outputs, options }, small.list[0][0], extents) });
  } catch (error) {
    send({ kind: 'trace', trace: `It cannot be traced on a small image: ${messageOf(error)}` });
  }
}
