/** Evaluates the editor's text as a module whose imports of Polyloom are this worker's own copy. */
import { parse, type Program as Syntax } from 'acorn';
import * as polyloom from '../../src/entries/index.ts';
import * as pipeline from '../../src/entries/pipeline.ts';
import type { Picture } from '../protocol.ts';
import { SourceError } from './failure.ts';
import { compileAndRemember } from './recipes.ts';

export type Exports = Readonly<Record<string, unknown>>;

export interface Program {
  readonly source: string;
  readonly exports: Exports;
  readonly photo: () => Picture;
}

/** Its name in stack traces, from which a pipeline takes its lines. */
export const moduleUrl = 'playground:///main.js';

const urlOf = (text: string) => URL.createObjectURL(new Blob([text], { type: 'text/javascript' }));

// A worker has no import map, so each entry gets a module that hands on its exports.
const entries = { polyloom, 'polyloom/pipeline': { ...pipeline, compile: compileAndRemember } };
Reflect.set(globalThis, Symbol.for('polyloom.entries'), entries);
const entryUrls = new Map<unknown, string>(
  Object.entries(entries).map(([name, exports]) => [
    name,
    urlOf(`export const { ${Object.keys(exports).join()} } = globalThis[Symbol.for('polyloom.entries')]['${name}'];`),
  ]),
);

function syntaxOf(source: string): Syntax {
  try {
    return parse(source, { ecmaVersion: 'latest', sourceType: 'module', locations: true });
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    throw loc ? new SourceError(message.replace(/ \(\d+:\d+\)$/, ''), loc.line) : error;
  }
}

export async function loadModule(source: string): Promise<Exports> {
  let text = source;
  for (const statement of syntaxOf(source).body.toReversed()) {
    if (!('source' in statement) || !statement.source) continue;
    const { value, raw, start, end, loc } = statement.source;
    const url = entryUrls.get(value);
    if (!url)
      throw new SourceError(`cannot import ${raw}: there are 'polyloom' and 'polyloom/pipeline'`, loc!.start.line);
    text = `${text.slice(0, start)}'${url}'${text.slice(end)}`;
  }
  const url = urlOf(`${text}\n//# sourceURL=${moduleUrl}`);
  try {
    return (await import(url)) as Exports;
  } catch (error) {
    if (error instanceof SyntaxError)
      for (const [name, entry] of entryUrls) error.message = error.message.replace(entry, String(name));
    throw error;
  } finally {
    URL.revokeObjectURL(url);
  }
}

/** What the module's `inputs` gives, if it has one. */
export async function inputsOf({ inputs }: Exports): Promise<unknown[] | undefined> {
  if (inputs === undefined) return undefined;
  const given: unknown = typeof inputs === 'function' ? await (inputs as () => unknown)() : undefined;
  if (!Array.isArray(given)) throw new Error('`inputs` must be a function that returns the arguments as an array');
  return given as unknown[];
}
