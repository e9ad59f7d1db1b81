/** Printed code that remembers where in the source each of its lines comes from. */

import type { Location } from './diagnostics.ts';

export interface Row {
  readonly text: string;
  /** Missing for what the compiler made itself. */
  readonly line?: number;
}

export const row = (text: string, at?: Pick<Location, 'line'>): Row => (at?.line ? { text, line: at.line } : { text });

export const rowsOf = (text: string, at?: Pick<Location, 'line'>): Row[] =>
  text
    .trimEnd()
    .split('\n')
    .map((it) => row(it, at));

/** A printer calls it after each statement, inner ones first. The lines from `from` on are that statement's. */
export type Printed = (lines: string[], from: number, at: Location) => void;

export const textOf = (rows: readonly Row[]): string => rows.map(({ text }) => text).join('\n');
