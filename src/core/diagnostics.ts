/** Source locations, remarks about the user's code, and the two kinds of failure: the user's and the compiler's own. */

export interface Location {
  /** From 1, counted from the function's first line. */
  readonly line: number;
  /** From 1. */
  readonly column: number;
}

export const nowhere: Location = { line: 0, column: 0 };

export type RemarkKind =
  | 'vectorized'
  | 'parallel'
  | 'unrolled'
  | 'tabulated'
  | 'scheduled'
  | 'unscheduled'
  | 'tuned'
  | 'untuned'
  | 'scalar'
  | 'serial'
  | 'guarded'
  | 'removed'
  | 'cold'
  | 'declined'
  | 'fallback';

export interface Remark extends Location {
  readonly kind: RemarkKind;
  readonly message: string;
  /** What the user could change, or '' when there is nothing to do. */
  readonly help: string;
}

export function remark(kind: RemarkKind, at: Location, message: string, help = ''): Remark {
  return { line: at.line, column: at.column, kind, message, help };
}

/** The user's code cannot be compiled. It is not at fault, and runs as it was. */
export class Declined extends Error {
  readonly remark: Remark;
  /** The code itself is fine, and would compile with other arguments. */
  readonly wrongType: boolean;

  constructor(at: Location, message: string, help: string, wrongType = false) {
    super(message);
    this.wrongType = wrongType;
    this.remark = remark('declined', at, message, help);
  }
}

/** Nor is any smaller part of the code to be tried. */
export class WhollyDeclined extends Declined {}

/** A broken invariant of the compiler. */
export class InternalError extends Error {
  override readonly name = 'InternalError';
}

export function unreachable(value: never): never {
  throw new InternalError(`unexpected ${(value as { kind?: string }).kind ?? String(value)}`);
}

export function defined<T>(value: T | undefined | null, what: string): T {
  if (value === undefined || value === null) throw new InternalError(`missing ${what}`);
  return value;
}

/** Minified functions are one long line, so a frame shows only this many characters around the column. */
const frameWidth = 100;

export function formatRemark(note: Remark, name: string, source: string): string {
  const lines = [`${name}:${note.line}:${note.column} ${note.kind}: ${note.message}`];
  const text = source.split(/\r\n|[\n\r\u2028\u2029]/, note.line)[note.line - 1];
  if (text !== undefined) {
    const start = text.length > frameWidth ? Math.max(0, note.column - 1 - frameWidth / 4) : 0;
    const shown = text.slice(start, start + frameWidth).replaceAll(/\p{Cc}/gu, ' ');
    const gutter = String(note.line);
    const word = /^[\w$]+/.exec(text.slice(note.column - 1))?.[0].length ?? 1;
    const marker = ' '.repeat(note.column - 1 - start) + '^'.repeat(Math.min(word, frameWidth));
    lines.push(`  ${gutter} | ${shown}`, `  ${' '.repeat(gutter.length)} | ${marker}`);
  }
  if (note.help) lines.push(`  help: ${note.help}`);
  return lines.join('\n');
}
