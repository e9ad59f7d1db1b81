/** What the text forms of both IRs share: tokens, and the spelling of constants, types and ranges. */

import { isLicence, licences } from './licences.ts';
import { isComparison, isOperation } from './operations.ts';
import { range, type Range } from './ranges.ts';
import { array, bool, distinct, formatScalar, index, matrix, opaque, parseScalar, parseType } from './types.ts';
import { pointer, pointerTo, struct, withLanes, type Scalar, type Type } from './types.ts';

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

  /** Reads what a type's `name` spells. An opaque type is known by a name that starts with `%`. */
  type(): Type {
    const type = this.plainType();
    return this.accept('#') ? distinct(type, this.name()) : type;
  }

  private plainType(): Type {
    const closed = (type: Type, closer: string) => (this.expect(closer), type);
    const repeated = (make: (element: Type, count: number) => Type, closer: string) => {
      const count = this.number();
      this.expect('x');
      return closed(make(this.type(), count), closer);
    };
    if (this.accept('{')) return closed(struct(this.peek() === '}' ? [] : this.list(() => this.type())), '}');
    if (this.accept('<')) return repeated(withLanes, '>');
    if (this.accept('matrix')) {
      this.expect('<');
      return repeated(matrix, '>');
    }
    if (this.accept('[')) {
      if (!this.accept('?')) return repeated(array, ']');
      this.expect('x');
      return closed(array(this.type()), ']');
    }
    if (!this.accept('ptr')) return this.read('a type', (name) => (/^%\w/.test(name) ? opaque(name) : parseType(name)));
    if (this.accept('addrspace')) {
      this.expect('(');
      return closed(pointer(64, this.number()), ')');
    }
    if (!this.accept('<')) return pointer(64);
    const storageClass = this.name();
    this.expect(',');
    return closed(pointerTo(this.type(), storageClass), '>');
  }

  /** The bits of any licences that come next. */
  licences(): number {
    let bits = 0;
    for (let name = this.peek(); isLicence(name) && this.accept(name); name = this.peek()) bits |= licences[name];
    return bits;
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
    const start = this.at++;
    const type = this.accept(':') ? this.type() : isTruth ? bool : index;
    const fits = type.kind === 'float' ? !isTruth : type.bits === 1 ? isTruth : /^-?\d+$/.test(text);
    if (fits && type.bits > 0) return { type, value: parseScalar(type, text) };
    this.at = start;
    return this.fail(`a constant of type ${type.name}`);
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
