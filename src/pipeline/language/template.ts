/** The tag expr`…`, which spells expressions in infix with JavaScript's precedence. */

import { PipelineError } from '../errors.ts';
import type { TypeName } from '../scalar-types.ts';
import * as arithmetic from './arithmetic.ts';
import { conditionOf } from './choices.ts';
import * as functions from './functions.ts';
import { shift, typeOfAll, valueOf, type Operand, type Value } from './value.ts';

/** Keeps the parser well within the stack. */
const deepestNesting = 200;

interface Token {
  readonly kind: 'value' | 'name' | 'symbol' | 'end';
  readonly text: string;
  readonly start: number;
  readonly value?: unknown;
}

type Apply = (a: Operand, b: Operand) => Operand;

/** Between two JavaScript numbers an operator is JavaScript's, so `x * (1 / 3)` is `x.mul(1 / 3)`. */
const folding =
  (apply: Apply, fold: (a: number, b: number) => number): Apply =>
  (a, b) =>
    typeof a === 'number' && typeof b === 'number' ? fold(a, b) : apply(a, b);

type Method = 'add' | 'sub' | 'mul' | 'div' | 'mod' | 'and' | 'or' | 'xor' | 'lt' | 'le' | 'gt' | 'ge' | 'eq' | 'ne';

const method =
  (name: Method): Apply =>
  (a, b) =>
    valueOf(a, typeOfAll([a, b]), name)[name](b);

const logical =
  (name: 'and' | 'or'): Apply =>
  (a, b) => {
    for (const operand of [a, b]) conditionOf(operand, name);
    return method(name)(a, b);
  };

/** From the loosest binding to the tightest. All but the last group to the left. */
const levels: readonly Readonly<Record<string, Apply>>[] = [
  { '||': logical('or') },
  { '&&': logical('and') },
  { '|': folding(method('or'), (a, b) => a | b) },
  { '^': folding(method('xor'), (a, b) => a ^ b) },
  { '&': folding(method('and'), (a, b) => a & b) },
  { '==': method('eq'), '===': method('eq'), '!=': method('ne'), '!==': method('ne') },
  { '<': method('lt'), '<=': method('le'), '>': method('gt'), '>=': method('ge') },
  {
    '<<': folding(
      (a, b) => shift('shl', arithmetic.shiftLeft, a, b),
      (a, b) => a << b,
    ),
    '>>': folding(
      (a, b) => shift('shr', arithmetic.shiftRight, a, b),
      (a, b) => a >> b,
    ),
  },
  { '+': folding(method('add'), (a, b) => a + b), '-': folding(method('sub'), (a, b) => a - b) },
  {
    '*': folding(method('mul'), (a, b) => a * b),
    '/': folding(method('div'), (a, b) => a / b),
    '%': folding(method('mod'), (a, b) => a % b),
  },
  { '**': folding(functions.pow, (a, b) => a ** b) },
];

const infix = new Map(
  levels.flatMap((group, level) => Object.entries(group).map(([symbol, apply]) => [symbol, { level, apply }] as const)),
);

const prefix = new Map<string, (a: Operand) => Operand>([
  ['+', (a) => a],
  ['-', (a) => (typeof a === 'number' || typeof a === 'bigint' ? -a : valueOf(a).neg())],
  ['~', (a) => (typeof a === 'number' || typeof a === 'bigint' ? ~a : valueOf(a).not())],
  ['!', (a) => (conditionOf(a, 'not'), valueOf(a).not())],
]);

const named = new Map<string, unknown>(Object.entries({ ...functions, true: true, false: false, Infinity, NaN }));

const numberPattern =
  /0[xX][\da-fA-F]+n?|0[bB][01]+n?|0[oO][0-7]+n?|\d+n|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?/;
const tokenPattern = new RegExp(
  `(${numberPattern.source})|([A-Za-z_$][\\w$]*)|[=!]==?|>>>|[<>]=|<<|>>|&&|\\|\\||\\*\\*|\\+\\+|--|\\S`,
  'gu',
);

/** How a value is shown in an error. */
const hole = '${…}';

function tokensOf(strings: readonly string[], values: readonly unknown[]): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  for (const [at, part] of strings.entries()) {
    for (const { 0: text, 1: digits, 2: name, index } of part.matchAll(tokenPattern)) {
      const start = offset + index;
      const value = digits?.endsWith('n') ? BigInt(digits.slice(0, -1)) : Number(digits?.replaceAll('_', ''));
      tokens.push(digits ? { kind: 'value', text, start, value } : { kind: name ? 'name' : 'symbol', text, start });
    }
    const start = offset + part.length;
    tokens.push(
      at < values.length ? { kind: 'value', text: hole, start, value: values[at] } : { kind: 'end', text: '', start },
    );
    offset = start + hole.length;
  }
  return tokens;
}

/** The part of the source around a token, with a mark under it. */
function excerpt(source: string, { start, text }: Token): string {
  const from = Math.max(source.slice(0, start).lastIndexOf('\n') + 1, start - 60);
  const [line] = source
    .slice(from, start + 60)
    .replaceAll('\t', ' ')
    .split('\n');
  return `\n    ${line}\n    ${' '.repeat(start - from)}${'^'.repeat(Math.max(1, text.length))}`;
}

class Parser {
  private readonly source: string;
  private readonly tokens: readonly Token[];
  private position = 0;
  private depth = 0;

  constructor(strings: readonly string[], values: readonly unknown[]) {
    this.source = strings.join(hole);
    this.tokens = tokensOf(strings, values);
  }

  whole(): Value {
    const result = this.conditional();
    if (this.next.kind !== 'end') throw this.unexpected('an operator');
    return this.blaming(this.tokens[0], () => valueOf(result));
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  private take(): Token {
    return this.tokens[this.position++];
  }

  private accept(symbol: string): Token | undefined {
    return this.next.text === symbol ? this.take() : undefined;
  }

  private expect(symbol: string): void {
    if (!this.accept(symbol)) throw this.unexpected(`'${symbol}'`);
  }

  private error(token: Token, problem: string, help = ''): PipelineError {
    return new PipelineError('expr', problem + excerpt(this.source, token), help);
  }

  private unexpected(wanted: string): PipelineError {
    const { kind, text } = this.next;
    const help = text === '>>>' ? 'use >> on an unsigned type' : '';
    return this.error(this.next, `expected ${wanted}, but found ${kind === 'end' ? 'the end' : `'${text}'`}`, help);
  }

  /** Makes an error of an operation point at its token. */
  private blaming<Result>(token: Token, run: () => Result): Result {
    try {
      return run();
    } catch (error) {
      if (!(error instanceof PipelineError)) throw error;
      throw this.error(token, error.message.split('\n')[0], /\n {2}help: (.*)/s.exec(error.message)?.[1]);
    }
  }

  private nested(parse: () => Operand): Operand {
    if (++this.depth > deepestNesting) {
      throw this.error(
        this.next,
        `is nested more than ${deepestNesting} deep`,
        'build its parts apart, and join them with ${…}',
      );
    }
    const result = parse();
    this.depth--;
    return result;
  }

  private conditional(): Operand {
    return this.nested(() => {
      const condition = this.binary(0);
      const mark = this.accept('?');
      if (!mark) return condition;
      const then = this.conditional();
      this.expect(':');
      const otherwise = this.conditional();
      return this.blaming(mark, () => functions.select(condition, then, otherwise));
    });
  }

  private binary(loosest: number): Operand {
    let left = this.unary();
    for (let found; (found = infix.get(this.next.text)) && found.level >= loosest;) {
      const { level, apply } = found;
      const [token, a] = [this.take(), left];
      const b = token.text === '**' ? this.nested(() => this.binary(level)) : this.binary(level + 1);
      left = this.blaming(token, () => apply(a, b));
    }
    return left;
  }

  private unary(): Operand {
    const apply = prefix.get(this.next.text);
    if (!apply) return this.call();
    const token = this.take();
    const operand = this.nested(() => this.unary());
    if (this.next.text === '**') {
      throw this.error(this.next, `it is unclear whether ${token.text} or ** comes first`, 'add parentheses');
    }
    return this.blaming(token, () => apply(operand));
  }

  /** Whatever is no operand, such as a type or an array, is found out by the function that is given it. */
  private call(): Operand {
    const token = this.next;
    const callee = this.primary();
    if (!this.accept('(')) return callee as Operand;
    const operands = this.list(')');
    const target: unknown = typeof callee === 'object' && callee !== null && 'at' in callee ? callee.at : callee;
    if (typeof target !== 'function' || Array.isArray(callee))
      throw this.error(token, `${token.text} cannot be called`);
    if (token.kind === 'name' && target.length > 0 && operands.length !== target.length) {
      const wanted = `${target.length} operand${target.length === 1 ? '' : 's'}`;
      throw this.error(token, `${token.text} takes ${wanted}, but got ${operands.length}`);
    }
    return this.blaming(token, () => Reflect.apply(target, callee, operands) as Operand);
  }

  private list(closing: string): Operand[] {
    const items: Operand[] = [];
    while (!this.accept(closing)) {
      items.push(this.conditional());
      if (this.next.text !== closing && !this.accept(',')) throw this.unexpected(`',' or '${closing}'`);
    }
    return items;
  }

  private primary(): unknown {
    if (this.accept('[')) return this.list(']');
    if (this.accept('(')) {
      const inner = this.conditional();
      this.expect(')');
      return inner;
    }
    const { kind, text } = this.next;
    if (kind === 'value') return this.take().value;
    if (kind !== 'name') throw this.unexpected('a value');
    if (named.has(text)) return named.get(this.take().text);
    throw this.error(
      this.next,
      `${text} is not a function or a type of pipelines`,
      `for a value of your own, write \${${text}}`,
    );
  }
}

/**
 * An expression in infix: expr`(${a} + ${b}) / 2`. It may call the functions and types of pipelines by name, and a func
 * or an input as `${f}(${x}, ${y})`. TypeScript cannot read its type, but may be told: expr<'u8'>`…`.
 */
export function expr<T extends TypeName = TypeName>(strings: TemplateStringsArray, ...values: unknown[]): Value<T> {
  if (!Array.isArray(strings) || strings.length !== values.length + 1) {
    throw new PipelineError('expr', 'is a tag for a template, and not a function', 'write expr`${x} + 1`');
  }
  return new Parser(strings.raw ?? strings, values).whole() as Value<T>;
}
