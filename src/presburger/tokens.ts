// Splits isl's notation into tokens, and words the errors in it.

import { spend } from './budget.ts';

/** How deep parentheses, signs, products and quantifiers may nest. */
export const nestingLimit = 100;

export class NotationError extends Error {
  /** Both count from 1. */
  readonly line: number;
  readonly column: number;

  constructor(text: string, offset: number, cause: string) {
    const lines = text.slice(0, offset).split('\n');
    const column = lines[lines.length - 1].length + 1;
    super(`${lines.length > 1 ? `line ${lines.length}, ` : ''}column ${column}: ${cause}`);
    this.name = 'NotationError';
    this.line = lines.length;
    this.column = column;
  }
}

export interface Token {
  readonly kind: 'number' | 'name' | 'symbol' | 'end';
  readonly text: string;
  readonly offset: number;
}

const keywords = new Set('and or not implies exists true false mod floor ceil floord ceild min max'.split(' '));
const synonyms = new Map([
  ['&&', 'and'],
  ['&', 'and'],
  ['||', 'or'],
  ['|', 'or'],
  ['!', 'not'],
  ['%', 'mod'],
  ['==', '='],
]);

export class Tokens {
  private readonly text: string;
  private readonly tokens: Token[] = [];
  private position = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
    spend(1 + (text.length >> 2));
    const pattern = /#.*|(\d+)|([A-Za-z_]\w*'*)|(->|[<>=!]=|&&|\|\||[-+*/%<>=!&|()[\]{},:;])|(\S)/gu;
    for (const { 0: word, 1: digits, 2: name, 3: symbol, 4: stray, index: offset } of text.matchAll(pattern)) {
      if (stray) throw new NotationError(text, offset, `'${stray}' is not part of the notation`);
      if (digits) this.tokens.push({ kind: 'number', text: word, offset });
      else if (name && !keywords.has(name)) this.tokens.push({ kind: 'name', text: word, offset });
      else if (name || symbol) this.tokens.push({ kind: 'symbol', text: synonyms.get(word) ?? word, offset });
    }
    this.tokens.push({ kind: 'end', text: '', offset: text.length });
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.position + ahead, this.tokens.length - 1)];
  }

  next(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  accept(symbol: string): boolean {
    const isThere = this.peek().text === symbol;
    if (isThere) this.position++;
    return isThere;
  }

  expect(symbol: string): void {
    if (!this.accept(symbol)) throw this.expected(`'${symbol}'`);
  }

  name(): string {
    if (this.peek().kind !== 'name') throw this.expected('a name');
    return this.next().text;
  }

  /** One item or more. */
  separated<T>(separator: string, read: () => T): T[] {
    const items = [read()];
    while (this.accept(separator)) items.push(read());
    return items;
  }

  nested<T>(read: () => T): T {
    if (++this.depth > nestingLimit) throw this.error(`the nesting is deeper than ${nestingLimit} levels`);
    const result = read();
    this.depth--;
    return result;
  }

  error(cause: string, token = this.peek()): NotationError {
    return new NotationError(this.text, token.offset, cause);
  }

  expected(what: string): NotationError {
    const { kind, text } = this.peek();
    return this.error(`expected ${what}, found ${kind === 'end' ? 'the end' : `'${text}'`}`);
  }
}
