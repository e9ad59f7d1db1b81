/** The worker that holds the compiler and runs the user's code. The page ends it to stop a run. */
import { landscape } from '../../src/cli/images/landscape.ts';
import { describeKernel } from '../../src/driver/kernel.ts';
import type { Job, Picture, Send } from '../protocol.ts';
import { failureOf } from './failure.ts';
import { runKernel } from './kernel.ts';
import { runLlvm } from './llvm.ts';
import { loadModule } from './module.ts';
import { runPipeline } from './pipeline.ts';
import { recipeOf } from './recipes.ts';
import { resized } from './resize.ts';
import { runShader } from './shader.ts';

const maximumLogLines = 200;
const maximumLogLength = 1000;

function textOf(value: unknown): string {
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value);
  try {
    return JSON.stringify(ArrayBuffer.isView(value) ? Array.from(value as Uint8Array, Number).slice(0, 100) : value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** A loop that logs for ever must not flood the page. */
function forwardConsole(send: Send): void {
  let count = 0;
  for (const level of ['log', 'info', 'warn', 'error', 'debug'] as const) {
    console[level] = (...values: unknown[]) => {
      if (++count > maximumLogLines) return;
      const text = count === maximumLogLines ? '… and more' : values.map(textOf).join(' ');
      send({ kind: 'log', text: text.slice(0, maximumLogLength) });
    };
  }
}

function samplePhoto(send: Send): Picture {
  send({ kind: 'status', text: 'Painting the sample photo' });
  const photo = resized(landscape(), 1200, 800);
  send({ kind: 'sample', photo });
  return photo;
}

async function run({ language, source, photo }: Job, send: Send): Promise<void> {
  if (language === 'spirv') return runShader(source, send);
  if (language === 'llvm') return runLlvm(source, send);
  const exports = await loadModule(source);
  const isRunnable = (value: unknown) => describeKernel(value) ?? recipeOf(value);
  const chosen = exports.default ?? Object.values(exports).find(isRunnable);
  const program = { source, exports, photo: () => (photo ??= samplePhoto(send)) };
  const [kernel, recipe] = [describeKernel(chosen), recipeOf(chosen)];
  if (kernel) return runKernel(kernel, program, send);
  if (recipe) return runPipeline(recipe, program, send);
  throw new Error('there is nothing to run: export a kernel or a func, as in `export default kernel(…)`');
}

// Each run reports through a port of its own, which the user's code cannot post to.
addEventListener('message', ({ data: job, ports: [port] }: MessageEvent<Job>) => {
  const send: Send = (report) => port.postMessage(report);
  forwardConsole(send);
  run(job, send).then(
    () => send({ kind: 'done' }),
    (error: unknown) => send(failureOf(error)),
  );
});
