/** Turns whatever a run threw into a message, and the line of the user's text that it is about. */
import { IrError } from '../../src/llvm/errors.ts';
import type { Report } from '../protocol.ts';
import { moduleUrl } from './module.ts';

export class SourceError extends Error {
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof IrError) return error.reason + (error.help && `\n  help: ${error.help}`);
  if (!(error instanceof Error)) return typeof error === 'object' && error ? 'an object was thrown' : String(error);
  const isBuiltIn = /^(Type|Range|Reference|Syntax)Error$/.test(error.name);
  return (isBuiltIn ? String(error) : error.message).replace(/\n {2}at .*/, '');
}

function lineOf(error: unknown): number | undefined {
  if (error instanceof SourceError || error instanceof IrError) return error.line;
  if (!(error instanceof Error)) return undefined;
  const inModule = `${error.message}\n${error.stack}`.split(`${moduleUrl}:`)[1];
  return Number.parseInt(inModule ?? /^line (\d+), column/.exec(error.message)?.[1]) || undefined;
}

export const failureOf = (error: unknown): Report => ({
  kind: 'failure',
  message: messageOf(error),
  line: lineOf(error),
});
