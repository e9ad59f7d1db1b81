/** Cuts LLVM IR into tokens, one at a time, and gives the parsers their means of accepting or refusing them. */

import type { Location } from '../core/diagnostics.ts';
import { IrError } from './errors.ts';

const kinds = ['label', 'local', 'global', 'metadata', 'hash', 'string', 'number', 'word', 'punctuation'] as const;

export interface Token extends Location {
  readonly kind: (typeof kinds)[number] | 'end';
  /** A name has its sigil and is spelled as LLVM prints it. A label is spelled as the local that refers to it. */
  readonly text: string;
  readonly startsLine: boolean;
}

/** Of types, constants and inline metadata. */
export const nestingLimit = 200;

const name = String.raw`(?:[-\w$.]+|"[^"]*")`;
const patterns: Record<(typeof kinds)[number], string> = {
  label: `${name}:`,
  local: `%${name}`,
  global: `@${name}`,
  metadata: String.raw`![-\w$.\\]+`,
  hash: String.raw`#\w+`,
  string: 'c?"[^"]*"',
  number: String.raw`[usf]?0x[KLMHR]?[\dA-Fa-f]+|[-+]?\d+(?:\.\d*(?:[eE][-+]?\d+)?)?`,
  word: String.raw`[A-Za-z_][\w.]*|\$${name}|\^\d+`,
  punctuation: String.raw`\.\.\.|[=,*()[\]{}<>!|:]`,
};
const tokenPattern = new RegExp(kinds.map((kind) => `(${patterns[kind]})`).join('|'), 'y');
const blankPattern = /[ \t\r\n]+|;[^\r\n]*|\/\*[^]*?\*\//y;
const closers: Readonly<Record<string, string | undefined>> = { '(': ')', '[': ']', '{': '}', '<': '>' };

/** One character for each byte of a string or a name, quoted or not. */
function bytesOf(spelled: string): string {
  if (spelled[0] !== '"') return spelled;
  const bytes = spelled
    .slice(1, -1)
    .replaceAll(/\P{ASCII}/gu, (it) => String.fromCharCode(...new TextEncoder().encode(it)));
  return bytes.replaceAll(/\\(\\|[\dA-Fa-f]{2})/g, (_, code: string) =>
    code === '\\' ? code : String.fromCharCode(parseInt(code, 16)),
  );
}

function canonicalName(spelled: string): string {
  if (/^(?:\d+|[-A-Za-z_.][-\w.]*)$/.test(spelled)) return spelled;
  const bytes = bytesOf(spelled);
  if (/^[-A-Za-z_.][-\w.]*$/.test(bytes)) return bytes;
  const escape = (it: string) =>
    it === '\\' ? '\\\\' : `\\${it.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
  return `"${bytes.replaceAll(/[^ -~]|["\\]/g, escape)}"`;
}

export const isNumbered = (spelled: string): boolean => /^.\d+$/.test(spelled);

/** Without sigil, quotes and escapes. A numbered value has no name. */
export function plainName(spelled: string): string {
  if (isNumbered(spelled)) return '';
  return new TextDecoder().decode(Uint8Array.from(bytesOf(spelled.slice(1)), (it) => it.charCodeAt(0)));
}

export class Lexer {
  /** The next one to be taken. */
  token: Token;
  private previous: Token | undefined;
  private readonly text: string;
  private at = 0;
  private line = 1;
  private lineStart = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text.replace(/^\uFEFF/, '');
    this.token = this.scan();
  }

  take(): Token {
    this.previous = this.token;
    this.token = this.scan();
    return this.previous;
  }

  is(text: string): boolean {
    return this.token.text === text;
  }

  sees(kind: Token['kind']): boolean {
    return this.token.kind === kind;
  }

  /** Looks past the next token, with a sticky pattern. */
  isFollowedBy(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  accept(text: string): boolean {
    if (!this.is(text)) return false;
    this.take();
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(`'${text}'`);
  }

  takeKind(kind: Token['kind'], what: string): Token {
    if (!this.sees(kind)) throw this.expected(what);
    return this.take();
  }

  count(): number {
    if (!/^\d+$/.test(this.token.text)) throw this.expected('a whole number');
    return Number(this.take().text);
  }

  expected(what: string): IrError {
    const { token, previous } = this;
    if (token.kind !== 'end') return new IrError(token, `expected ${what}, but found '${token.text.slice(0, 40)}'`);
    const at = previous ? { line: previous.line, column: previous.column + previous.text.length } : token;
    return new IrError(at, `expected ${what}, but the file ends here`);
  }

  /** Items with commas between them, up to and including `closer`. */
  list<Item>(closer: string, item: () => Item): Item[] {
    const items: Item[] = [];
    if (this.accept(closer)) return items;
    do items.push(item());
    while (this.accept(','));
    if (!this.accept(closer)) throw this.expected(`',' or '${closer}'`);
    return items;
  }

  nested<Result>(parse: () => Result): Result {
    if (++this.depth > nestingLimit)
      throw new IrError(this.token, `this is nested more than ${nestingLimit} levels deep`);
    const result = parse();
    this.depth--;
    return result;
  }

  /** Takes one token, or from an opening bracket to its partner. */
  skip(visit?: (token: Token) => void): void {
    const open: string[] = [];
    do {
      const { kind, text } = this.token;
      if (text === open.at(-1)) open.pop();
      else if (kind === 'end' || (kind === 'punctuation' && ')]}>'.includes(text)))
        throw this.expected(open.length > 0 ? `'${open.at(-1)}'` : 'something else');
      else if (kind === 'punctuation' && closers[text]) open.push(closers[text]);
      const token = this.take();
      visit?.(token);
    } while (open.length > 0);
  }

  /** The same, for its text. */
  skipped(): string {
    let text = '';
    this.skip((token) => {
      text += token.kind === 'label' ? `${token.text.slice(1)}: ` : `${token.text} `;
    });
    return text
      .replaceAll(/"[^"]*"|([([]) | ([,)\]])/g, (all, before?: string, after?: string) => before ?? after ?? all)
      .trim();
  }

  private advance(end: number): void {
    for (const { text } = this; this.at < end; this.at++) {
      if (text[this.at] !== '\n' && (text[this.at] !== '\r' || text[this.at + 1] === '\n')) continue;
      this.line++;
      this.lineStart = this.at + 1;
    }
  }

  private scan(): Token {
    const lineBefore = this.at === 0 ? 0 : this.line;
    for (blankPattern.lastIndex = this.at; blankPattern.test(this.text);) this.advance(blankPattern.lastIndex);
    const [line, column] = [this.line, this.at - this.lineStart + 1];
    if (this.at === this.text.length) return { kind: 'end', text: '', line, column, startsLine: true };
    tokenPattern.lastIndex = this.at;
    const match = tokenPattern.exec(this.text);
    if (!match) throw new IrError({ line, column }, this.describeStray());
    this.advance(tokenPattern.lastIndex);
    const kind = kinds[match.indexOf(match[0], 1) - 1];
    let [text] = match;
    if (kind === 'label') text = `%${canonicalName(text.slice(0, -1))}`;
    else if (kind === 'local' || kind === 'global') text = text[0] + canonicalName(text.slice(1));
    return { kind, text, line, column, startsLine: line > lineBefore };
  }

  private describeStray(): string {
    if (/^[%@]?"/.test(this.text.slice(this.at, this.at + 2))) return 'this quote is never closed';
    const code = this.text.codePointAt(this.at) ?? 0;
    const shown =
      code > 32 && code < 127 ? `'${this.text[this.at]}'` : `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
    return `unexpected character ${shown}`;
  }
}
