/** Cuts assembly text into tokens: runs of characters up to a space or a comment, which quotes and `\` protect. */
import { SpirvError } from '../module.ts';

const [tab, lineFeed, carriageReturn, space, quote, semicolon, backslash] = Array.from('\t\n\r ";\\', (character) =>
  character.charCodeAt(0),
);
const isSpace = (code: number) => code === space || code === lineFeed || code === carriageReturn || code === tab;

/** As in spirv-as, a lone CR does not end a comment, unless the text has no other line ends. */
const lineEndOf = (text: string) => (text.includes('\n') ? '\n' : '\r');

/** `line 3, column 14`, both from 1. */
export function placeInText(text: string, position: number): string {
  let line = 1;
  let start = text.startsWith('\ufeff') ? 1 : 0;
  const lineEnd = lineEndOf(text);
  for (let end = text.indexOf(lineEnd); end >= 0 && end < position; end = text.indexOf(lineEnd, start)) {
    line++;
    start = end + 1;
  }
  return `line ${line}, column ${position - start + 1}`;
}

/** Has a token in hand and one more in view, since `%a =` is what ends the instruction before it. */
export class Tokens {
  /** Empty at the end of the text. */
  current = '';
  position = 0;
  following = '';
  private followingPosition = 0;
  private at: number;
  private readonly lineEnd: string;

  constructor(private readonly text: string) {
    this.lineEnd = lineEndOf(text);
    this.at = text.startsWith('\ufeff') ? 1 : 0;
    this.advance();
    this.advance();
  }

  advance(): void {
    const { text } = this;
    this.current = this.following;
    this.position = this.followingPosition;
    let { at } = this;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === semicolon) at = text.indexOf(this.lineEnd, at) >>> 0;
      else if (!isSpace(code)) break;
    }
    const start = (at = Math.min(at, text.length));
    for (let isQuoted = false; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === backslash) at++;
      else if (code === quote) isQuoted = !isQuoted;
      else if (!isQuoted && (code === semicolon || isSpace(code))) break;
    }
    this.at = at;
    this.followingPosition = start;
    this.following = text.slice(start, at);
  }
}

/** A token as a message shows it. */
export function shown(token: string): string {
  if (token === '') return 'the end of the text';
  return JSON.stringify(token.length > 40 ? `${token.slice(0, 40)}…` : token).slice(1, -1);
}

export function parseString(token: string): string {
  if (!token.startsWith('"')) throw new SpirvError(`expected a string, found ${shown(token)}`);
  let end = 1;
  while (end < token.length && token[end] !== '"') end += token[end] === '\\' ? 2 : 1;
  if (end >= token.length) throw new SpirvError('the string has no closing quote');
  if (end < token.length - 1) throw new SpirvError('a space must follow the closing quote of the string');
  if (token.includes('\0')) throw new SpirvError('a string cannot hold a zero byte');
  return token.slice(1, -1).replace(/\\(.)/gs, '$1');
}

export const printString = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
