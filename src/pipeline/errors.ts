/** Mistakes in a pipeline, a schedule or a call, with the line of the user's code that made them. */

import { nowhere, type Location } from '../core/diagnostics.ts';

/** The user's frame may lie deeper than the ten that V8 keeps by default. */
function traceFromHere(): Error {
  const engine: { stackTraceLimit?: number } = Error;
  const limit = engine.stackTraceLimit;
  // `Reflect.set` does not throw where the built-ins are frozen.
  Reflect.set(engine, 'stackTraceLimit', 40);
  const trace = new Error();
  Reflect.set(engine, 'stackTraceLimit', limit);
  return trace;
}

/** Where the user's code called into the library. Finding that takes a while, so it is put off until someone asks. */
export class CallSite {
  private readonly trace = traceFromHere();
  private found: (Location & { readonly file: string }) | undefined;

  get location(): Location & { readonly file: string } {
    return (this.found ??= firstForeignFrame(this.trace.stack ?? ''));
  }

  toString(): string {
    const { file, line, column } = this.location;
    return line > 0 ? `${file}:${line}:${column}` : '';
  }
}

/** The first frame is this file's. The library is that file's folder: `src/pipeline` and its neighbours, or the bundle. */
function firstForeignFrame(stack: string): Location & { readonly file: string } {
  const frames = stack.split('\n').flatMap((text) => {
    const match = /(?:\(|@|at (?:async )?)((?:[a-z]+:\/\/|\/|[A-Za-z]:\\)[^()]*):(\d+):(\d+)\)?$/.exec(text);
    return match ? { file: match[1], line: Number(match[2]), column: Number(match[3]) } : [];
  });
  const own = frames[0]?.file ?? '';
  const library = /^.*[/\\](?:src(?=[/\\]pipeline[/\\]errors\.ts)|dist)[/\\]/.exec(own)?.[0];
  // A page may serve the build from a folder of any name, and have scripts of its own there.
  const folder = /^(.*\/)chunk-\w{8}\.js$/.exec(own)?.[1];
  const isOwn = (file: string) =>
    library
      ? file.startsWith(library)
      : file === own || (!!folder && file.replace(/(chunk-\w{8}|pipeline|runtime)\.js$/, '') === folder);
  return frames.find(({ file }) => !isOwn(file)) ?? { ...nowhere, file: '' };
}

export class PipelineError extends Error {
  override readonly name = 'PipelineError';

  /** `subject` names the stage, and `help` says what would be legal. */
  constructor(subject: string, problem: string, help = '', site = new CallSite()) {
    const place = String(site);
    super(`${subject && `${subject}: `}${problem}${place && `\n  at ${place}`}${help && `\n  help: ${help}`}`);
  }
}
