/** The printer that WGSL and HLSL share. Every integer is unsigned in the text, and is cast where an operation has a sign. */

import { defined, InternalError } from '../../core/diagnostics.ts';
import { Namer } from '../../core/namer.ts';
import { reinterpret } from '../../core/operations.ts';
import type { Printed } from '../../core/rows.ts';
import { f32, i32, isBool, type Type } from '../../core/types.ts';
import { constant, nodesOf } from '../../loops/expressions.ts';
import type { Body, Constant, Expr, Statement, Variable } from '../../loops/ir.ts';
import { expressionsOf, statementsIn } from '../../loops/traversal.ts';
import { ScopedMap } from '../scoped-map.ts';
import type { Memory, NativeAtomic, NativeOperation, Shader, Update } from './shader.ts';

export interface Dialect {
  readonly types: Readonly<Record<'word' | 'signed' | 'float', string>>;
  /** These declare, and end without a semicolon. */
  constant(name: string, type: string, value: string): string;
  variable(name: string, type: string, value: string): string;
  uniform(name: string): string;
  select(condition: string, yes: string, no: string): string;
  /** Both sides are always computed. */
  logic(operator: '&' | '|', a: string, b: string): string;
  reinterpret(type: string, value: string): string;
  leadingZeros(value: string): string;
  load(element: string, memory: Memory): string;
  store(element: string, value: string, memory: Memory): string;
  atomic(operation: NativeAtomic, element: string, value: string): string;
  /** Statements that store the value and break if the element equals the variable, and else set the variable to it. */
  exchange(element: string, variable: string, value: string): string[];
  barrier(withStorage: boolean): string[];
  readonly forever: string;
}

/** A longer expression gets a name, which keeps lines short and nesting within every compiler's limit. */
const longestInline = 70;
const longestName = 40;

const infix = {
  sub: '-',
  mul: '*',
  udiv: '/',
  urem: '%',
  shl: '<<',
  lshr: '>>',
  eq: '==',
  ne: '!=',
  ult: '<',
  ule: '<=',
  fadd: '+',
  fsub: '-',
  fmul: '*',
  fdiv: '/',
  feq: '==',
  flt: '<',
  fle: '<=',
};
const renamed: Partial<Record<NativeOperation, string>> = {
  umin: 'min',
  umax: 'max',
  fabs: 'abs',
  ftrunc: 'trunc',
  roundEven: 'round',
};

const isLiteral = (text: string) => /^\d+u$/.test(text);
const bare = (text: string) => (text.startsWith('(') ? text.slice(1, -1) : text);

export class Printer {
  printed: Printed | undefined;
  private readonly shader: Shader;
  private readonly dialect: Dialect;
  private readonly namer = new Namer([]);
  private readonly labels = new Map<object, { name: string }>();
  private readonly texts = new ScopedMap<Expr, string>();
  private readonly uses = new Map<Expr, number>();
  /** What a text was before it was cast to unsigned. */
  private readonly signedForms = new Map<string, string>();
  private readonly lines: string[] = [];
  private indent = '  ';
  private temporaries = 0;

  constructor(shader: Shader, dialect: Dialect) {
    this.shader = shader;
    this.dialect = dialect;
    const roots = statementsIn(shader.body).flatMap(expressionsOf);
    for (const e of [...roots, ...[...nodesOf(roots)].flatMap(({ operands }) => operands)])
      this.uses.set(e, (this.uses.get(e) ?? 0) + 1);
  }

  /** A name starts with a letter and ends in an underscore, as no keyword, type, function or macro of either language does. */
  nameOf(thing: { readonly name: string }): string {
    const label = this.labels.get(thing) ?? { name: thing.name.replace(/^[^a-z]*/i, '').slice(0, longestName) || 'v' };
    this.labels.set(thing, label);
    return `${this.namer.nameOf(label)}_`;
  }

  typeOf(type: Type): string {
    return isBool(type) ? 'bool' : this.dialect.types[type.kind === 'float' ? 'float' : 'word'];
  }

  /** The lines of the entry point's body, in which `group` and `thread` are the vectors of ids. */
  print(): string[] {
    const { groups, threads, uniforms, body } = this.shader;
    groups.forEach((id, at) => this.texts.set(id, `group.${'xyz'[at]}`));
    threads.forEach((id, at) => this.texts.set(id, `thread.${'xyz'[at]}`));
    for (const uniform of uniforms) this.texts.set(uniform, this.dialect.uniform(this.nameOf(uniform)));
    this.statements(body);
    return this.lines;
  }

  private line(text: string): void {
    this.lines.push(this.indent + text);
  }

  private define(type: Type, text: string, name = `t${this.temporaries++}`): string {
    this.line(`${this.dialect.constant(name, this.typeOf(type), bare(text))};`);
    return name;
  }

  private bind(variable: Variable, text: string): void {
    this.texts.set(variable, this.define(variable.type, text, this.nameOf(variable)));
  }

  /** WGSL refuses a constant expression that is not finite, so such a value goes through a name. */
  private literal({ type, value }: Constant): string {
    if (isBool(type)) return String(value === 1n);
    if (type.kind === 'int') return `${value}u`;
    const size = Math.abs(Number(value));
    if (!(size < 2 ** 127) || (size < 2 ** -126 && !Object.is(value, 0))) {
      const bits = this.literal(constant(i32, reinterpret(value, f32, i32)));
      return this.dialect.reinterpret(this.dialect.types.float, this.define(i32, bits));
    }
    let digits = 1;
    while (Math.fround(Number(size.toPrecision(digits))) !== size) digits++;
    const text = `${Number(size.toPrecision(digits))}`.replace(/^\d+$/, '$&.0');
    return Number(value) < 0 ? `(-${text}f)` : `${text}f`;
  }

  private text(e: Expr): string {
    if (e.kind === 'constant') return this.literal(e);
    const known = this.texts.get(e);
    if (known) return known;
    if (e.kind !== 'operation') throw new InternalError(`a ${e.kind} is not in the shader's scope`);
    const operands = e.operands.map((it) => this.text(it));
    if (e.operands.every(({ kind }) => kind === 'constant')) operands[0] = this.define(e.operands[0].type, operands[0]);
    const text = this.operation(e.operation as NativeOperation, e.type, operands);
    if (this.uses.get(e) === 1 && text.length <= longestInline) return text;
    return this.texts.set(e, this.define(e.type, text));
  }

  /** A literal is spelt anew, because glslang leaves one unsigned in spite of `asint`. */
  private signed(text: string): string {
    const { dialect } = this;
    if (!isLiteral(text)) return this.signedForms.get(text) ?? dialect.reinterpret(dialect.types.signed, bare(text));
    const value = Number.parseInt(text) | 0;
    return value >= 0 ? String(value) : value === -(2 ** 31) ? '(-2147483647 - 1)' : `(${value})`;
  }

  private operation(operation: NativeOperation, type: Type, operands: readonly string[]): string {
    const { dialect } = this;
    const { types } = dialect;
    const [a, b, c] = operands;
    const unsigned = (text: string) => {
      const cast = dialect.reinterpret(types.word, bare(text));
      this.signedForms.set(cast, text);
      return cast;
    };
    switch (operation) {
      case 'add': {
        const value = isLiteral(b) ? Number.parseInt(b) | 0 : 0;
        return value < 0 ? `(${a} - ${-value}u)` : `(${a} + ${b})`;
      }
      case 'and':
      case 'or': {
        const operator = operation === 'and' ? '&' : '|';
        return isBool(type) ? dialect.logic(operator, a, b) : `(${a} ${operator} ${b})`;
      }
      case 'xor':
        return `(${a} ${isBool(type) ? '!=' : '^'} ${b})`;
      case 'not':
        return `(!${a})`;
      case 'fneg':
        return `(-${a})`;
      case 'ashr':
        return unsigned(`(${this.signed(a)} >> ${b})`);
      case 'smin':
      case 'smax':
      case 'abs':
        return unsigned(`${operation.slice(-3)}(${operands.map((it) => this.signed(it)).join(', ')})`);
      case 'slt':
      case 'sle':
        return `(${this.signed(a)} ${operation === 'slt' ? '<' : '<='} ${this.signed(b)})`;
      case 'clz':
        return dialect.leadingZeros(bare(a));
      case 'select':
        return dialect.select(a, b, c);
      case 'lesser':
      case 'greater': {
        const [x, y] = operands.map((it) => (/^[\w.]+$/.test(it) ? it : this.define(type, it)));
        return dialect.select(operation === 'lesser' ? `(${y} < ${x})` : `(${x} < ${y})`, y, x);
      }
      case 'fromInteger':
        return `${types.float}(${this.signed(a)})`;
      case 'toInteger':
        return unsigned(`${types.signed}(${bare(a)})`);
      case 'bitcast':
        return dialect.reinterpret(this.typeOf(type), bare(a));
      default:
        if (operation in infix) return `(${a} ${infix[operation as keyof typeof infix]} ${b})`;
        return `${renamed[operation] ?? operation}(${operands.map(bare).join(', ')})`;
    }
  }

  private block(head: string, emit: () => void): void {
    if (head === 'else') this.lines[this.lines.length - 1] += ' else {';
    else this.line(`${head} {`);
    this.indent += '  ';
    this.texts.scoped(emit);
    this.indent = this.indent.slice(2);
    this.line('}');
  }

  private statements(body: Body): void {
    for (const s of body) {
      const from = this.lines.length;
      this.statement(s);
      this.printed?.(this.lines, from, s.location);
    }
  }

  private statement(s: Statement): void {
    const { dialect, shader } = this;
    const value = (e: Expr) => bare(this.text(e));
    if (s.kind === 'load' || s.kind === 'store' || s.kind === 'atomic') {
      const memory = defined(shader.memories.get(s.buffer), s.buffer.name);
      const element = `${this.nameOf(s.buffer)}[${value(s.index)}]`;
      if (s.kind === 'load') return this.bind(s.variable, dialect.load(element, memory));
      if (s.kind === 'store') return this.line(`${dialect.store(element, value(s.value), memory)};`);
      return this.update(s, element, memory);
    }
    switch (s.kind) {
      case 'let':
        return this.bind(s.variable, this.text(s.value));
      case 'read':
        return this.bind(s.variable, this.nameOf(s.local));
      case 'declare': {
        const { type } = s.local;
        return this.line(`${dialect.variable(this.nameOf(s.local), this.typeOf(type), value(constant(type, 0)))};`);
      }
      case 'assign':
        return this.line(`${this.nameOf(s.local)} = ${value(s.value)};`);
      case 'if':
        this.block(`if (${value(s.condition)})`, () => this.statements(s.then));
        return s.otherwise.length > 0 ? this.block('else', () => this.statements(s.otherwise)) : undefined;
      case 'for': {
        const name = this.texts.set(s.variable, this.nameOf(s.variable));
        const first = dialect.variable(name, dialect.types.word, value(s.start));
        const isPlain = [s.start, s.end].every(({ range }) => range.min >= 0 && range.max < 2 ** 31);
        const test = bare(this.operation(isPlain ? 'ult' : 'slt', i32, [name, this.text(s.end)]));
        return this.block(`for (${first}; ${test}; ${name}++)`, () => this.statements(s.body));
      }
      case 'while':
        return this.block(dialect.forever, () => this.statements(s.body));
      case 'block':
        return this.statements(s.body);
      case 'exit':
        return this.line('break;');
      case 'barrier':
        return dialect.barrier(shader.sharesStorage).forEach((it) => this.line(it));
      default:
        throw new InternalError(`a shader has a statement of the kind ${s.kind}`);
    }
  }

  private update({ operation, value, old }: Update, element: string, memory: Memory): void {
    const { dialect } = this;
    if (!old) return this.line(`${dialect.atomic(operation as NativeAtomic, element, bare(this.text(value)))};`);
    const name = this.texts.set(old, this.nameOf(old));
    this.line(`${dialect.variable(name, dialect.types.word, dialect.load(element, memory))};`);
    this.block(dialect.forever, () => {
      const next = this.define(i32, this.text(value));
      for (const it of [`if (${next} == ${name}) { break; }`, ...dialect.exchange(element, name, next)]) this.line(it);
    });
  }
}
