/** What the text forms of both IRs share: tokens, and the spelling of constants, types and ranges. */

import { isComparison, isOperation } from './operations.ts';
import { range, type Range } from './ranges.ts';
import { bool, formatScalar, index, parseScalar, parseType, withLanes, type Scalar, type Type } from './types.ts';

/** The words that `Tokens` reads as constants or as parts of a range, so that nothing may be named so. */
export const commonKeywords = ['true', 'false', 'NaN', 'Infinity', 'buffer', 'parameter'];

export const printConstant = (type: Type, value: Scalar): string =>
  formatScalar(type, value) + (type === index || type === bool ? '' : `:${type.name}`);

/** The type of an operation that is written without one. */
export const impliedType = (name: string, last: Type): Type =>
  isOperation(name) && isComparison(name) ? withLanes(bool, last.lanes) : last;

function printRange({ min, max, step, nan, negativeZero, single }: Range): string {
  const notes = [step !== 1 && `step ${step}`, nan && 'NaN', negativeZero && '-0', single && 'single'];
  return `[${[min, max, ...notes.filter(Boolean)].join(', ')}]`;
}

/** ` in [0, 255]`, or nothing when the reader would arrive at the same range by itself. */
export const printRangeUnless = (known: Range, implied: Range): string =>
  printRange(known) === printRange(implied) ? '' : ` in ${printRange(known)}`;

const token = /-?(?:\d+(?:\.\d+)?(?:e[-+]?\d+)?|Infinity)|%?\w+|\.\.|\S/g;
const constantToken = /^(?:-?\d|-?Infinity$|NaN$|true$|false$)/;

/** Reads a text token by token. Each line that has any ends in the token `\n`, and `//` starts a comment. */
export class Tokens {
  private readonly tokens: { readonly text: string; readonly line: number; readonly column: number }[];
  private at = 0;

  constructor(source: string) {
    this.tokens = source.split('\n').flatMap((text, row) => {
      const found = Array.from(text.replace(/\/\/.*/, '').matchAll(token), (match) => ({
        text: match[0],
        line: row + 1,
        column: match.index + 1,
      }));
      return found.length > 0 ? [...found, { text: '\n', line: row + 1, column: text.length + 1 }] : [];
    });
  }

  /** Of the next token. */
  get location(): { line: number; column: number } {
    const { line = 1, column = 1 } = this.tokens.at(Math.min(this.at, this.tokens.length - 1)) ?? {};
    return { line, column };
  }

  /** '' at the end. */
  peek(ahead = 0): string {
    return this.tokens[this.at + ahead]?.text ?? '';
  }

  accept(text: string): boolean {
    const isNext = this.peek() === text;
    if (isNext) this.at++;
    return isNext;
  }

  expect(...texts: string[]): void {
    for (const text of texts) if (!this.accept(text)) this.fail(JSON.stringify(text));
  }

  fail(expected: string): never {
    const { line, column } = this.location;
    const found = this.peek() ? JSON.stringify(this.peek()) : 'the end';
    throw new SyntaxError(`${line}:${column}: expected ${expected}, found ${found}`);
  }

  /** What `meaning` makes of the next token, which is an error if that is undefined. */
  read<T>(expected: string, meaning: (text: string) => T | undefined): T {
    const value = meaning(this.peek()) ?? this.fail(expected);
    this.at++;
    return value;
  }

  name(): string {
    return this.read('a name', (text) => (/^%?\w+$/.test(text) ? text : undefined));
  }

  type(): Type {
    return this.read('a type', parseType);
  }

  number(): number {
    return this.read('a number', (text) => (/^-?(?:\d|Infinity$)/.test(text) ? Number(text) : undefined));
  }

  /** One or more, with commas between them. */
  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  /** Undefined when something else comes next. */
  constant(): { type: Type; value: Scalar } | undefined {
    const text = this.peek();
    if (!constantToken.test(text)) return undefined;
    const isTruth = text === 'true' || text === 'false';
    const type = (this.peek(1) === ':' && parseType(this.peek(2))) || (isTruth ? bool : index);
    const fits = type.kind === 'float' ? !isTruth : type.bits === 1 ? isTruth : /^-?\d+$/.test(text);
    if (!fits) this.fail(`a constant of type ${type.name}`);
    this.at++;
    if (this.accept(':')) this.type();
    return { type, value: parseScalar(type, text) };
  }

  /** What `printRangeUnless` wrote, if it wrote anything. */
  range(): Range | undefined {
    if (this.peek() !== 'in' || this.peek(1) !== '[') return undefined;
    this.expect('in', '[');
    const min = this.number();
    this.expect(',');
    const max = this.number();
    const has = (note: string) => this.peek(1) === note && this.accept(',') && this.accept(note);
    const found = range(min, max, has('step') ? this.number() : 1, has('NaN'), has('-0'), has('single'));
    this.expect(']');
    return found;
  }
}
