/**
 * Reads the functions that a region calls. What compiled code makes of one follows from its text and the captures alone,
 * so functions with the same text are one helper, and whatever would depend on its strictness is declined.
 */

import type { AnyNode } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { Scopes } from './scopes.ts';
import { ObstacleFinder } from './supported.ts';
import { parseText, type Source } from './syntax.ts';

/** A function's text, with its names resolved. */
export interface Code {
  readonly source: Source;
  readonly scopes: Scopes;
  readonly obstacles: ObstacleFinder;
}

/** Past this many, the helper that was read first is forgotten. */
const keptLimit = 256;
const kept = new Map<string, Code | string>();

/** What keeps a function from being inlined, whatever its body. */
export const whyNotInlined = (node: AnyNode & { async: boolean; generator: boolean }): string | undefined =>
  node.async ? 'it is async' : node.generator ? 'it is a generator' : undefined;

function read(text: string): Code | string {
  let source: Source;
  try {
    source = parseText(text);
  } catch (error) {
    if (error instanceof Declined) return error.message;
    throw error;
  }
  const scopes = new Scopes(source);
  if (scopes.ties.length > 0) return `it uses ${scopes.ties[0].what}`;
  const assignsParameter = [...scopes.localsOf(source.node)].some(
    ({ kind, references }) => kind === 'parameter' && references.some(({ writes }) => writes),
  );
  if (scopes.usesArguments && assignsParameter) return 'it uses `arguments`, and assigns a parameter';
  if (scopes.functionsInBlocks.length > 0) return 'it declares a function in a block';
  return { source, scopes, obstacles: new ObstacleFinder(source, scopes) };
}

/** The helper with this text, or why it cannot be inlined. */
export function helperWith(text: string): Code | string {
  const helper = kept.get(text) ?? read(text);
  kept.set(text, helper);
  if (kept.size > keptLimit) kept.delete(kept.keys().next().value as string);
  return helper;
}
