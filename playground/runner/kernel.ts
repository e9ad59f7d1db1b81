/** Runs a kernel beside the function that it was made from, on the photo or on the module's own inputs. */
import { Snapshot } from '../../src/cli/snapshot.ts';
import { copyValues } from '../../src/driver/copy-values.ts';
import { kernel, type KernelDescription } from '../../src/driver/kernel.ts';
import { kernelStages } from '../../src/driver/stages/index.ts';
import { alloc } from '../../src/runtime/alloc.ts';
import type { Picture, Send } from '../protocol.ts';
import { compare } from './compare.ts';
import { inputsOf, type Program } from './module.ts';
import { measure, summaryOf } from './race.ts';

type Callable = (...args: unknown[]) => unknown;

/** As on the command line: a filter takes `(src, dst, width, height)`, or with one or three parameters works in place. */
function filterArguments({ length, name }: Callable, { data, width, height }: Picture): unknown[] {
  if (length > 4) {
    const help = 'export a function inputs() that returns the arguments';
    throw new Error(`${name} has ${length} parameters, but a filter gets (src, dst, width, height)\n  help: ${help}`);
  }
  const src = alloc(Uint8ClampedArray, data);
  return length % 2 === 1 ? [src, width, height] : [src, alloc(Uint8ClampedArray, data.length), width, height];
}

export async function runKernel(description: KernelDescription, program: Program, send: Send): Promise<void> {
  const original = description.original as Callable;
  const options = { ...description.options, target: 'wasm', device: undefined } as const;
  const compiled = kernel(original, options);
  const given = await inputsOf(program.exports);
  const photo = given ? undefined : program.photo();
  const args = given ?? filterArguments(original, photo!);
  const captures = options.captures ?? {};
  const before = new Snapshot([args, captures]);

  // The compiler counts lines from the function's first.
  const start = program.source.indexOf(String(original));
  const linesBefore = program.source.slice(0, Math.max(0, start)).split('\n').length - 1;
  const inEditor = (line = 0) => (line > 0 && start >= 0 ? line + linesBefore : undefined);
  // A line "of" a helper is counted from that helper's first.
  const renumbered = (text: string) =>
    text.replaceAll(/\bline (\d+)\b(?! of )/g, (_, line: string) => `line ${Number(line) + linesBefore}`);

  send({ kind: 'status', text: 'Timing plain JavaScript' });
  const plainArgs = copyValues(args);
  const plain = await measure(() => original(...plainArgs), new Snapshot([plainArgs, captures]));
  const expected = copyValues([plain.returned, plainArgs, captures]);

  send({ kind: 'status', text: 'Compiling and timing' });
  const timing = await measure(() => compiled(...args), before);
  const comparison = compare(expected, [timing.returned, args, captures]);
  const explanation = compiled.explain();
  const pixels = args.findLast((it) => it instanceof Uint8ClampedArray);
  const summary = summaryOf({
    baseline: 'Plain JavaScript',
    plain,
    compiled: timing,
    comparison,
    isCompiled: explanation.compiled,
    options,
  });
  send({ kind: 'summary', summary: { ...summary, picture: photo && pixels && { ...photo, data: pixels.slice() } } });
  const notes = explanation.remarks.map(({ line, kind, message, help }) => ({
    line: inEditor(line) ?? linesBefore + 1,
    kind,
    // The rest of a schedule's remark has a tab of its own.
    message: renumbered(kind === 'scheduled' ? message.split('\n')[0] : message),
    help: renumbered(help),
  }));
  send({ kind: 'notes', notes });

  send({ kind: 'status', text: 'Listing the stages' });
  before.restore();
  const listings = kernelStages(original, args, options).map((stage) => ({
    ...stage,
    lines: stage.lines.map(({ text, line }) => ({ text: renumbered(text), line: inEditor(line) })),
    unavailable: stage.unavailable && renumbered(stage.unavailable),
  }));
  send({ kind: 'listings', listings });
}
