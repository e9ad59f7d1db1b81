/**
 * Reads the text that `text.ts` prints. Expressions are simplified as they are made, and accesses and assertions get
 * sites in the order of the text. Scopes and types are left to the verifier.
 */

import type { Location } from '../core/diagnostics.ts';
import { isOperation, operations } from '../core/operations.ts';
import { rangeOfType, type Range } from '../core/ranges.ts';
import { Tokens } from '../core/text.ts';
import { bool, f64, withLanes, type Buffer, type Type } from '../core/types.ts';
import { anyLane, broadcast, constant, convert, counter, extract, ramp, variable } from './expressions.ts';
import type { Body, Expr, For, Label, Local, Procedure, Statement, Variable, VectorPlan } from './ir.ts';
import { impliedTypeOf } from './text.ts';

export interface ParsedProcedure extends Procedure {
  readonly buffers: readonly Buffer[];
}

/** Throws a SyntaxError that gives the line and column. */
export const parseProcedure = (text: string): ParsedProcedure => new Parser(text).procedure();

const storages = ['frame', 'heap', 'workgroup'] as const;
const shapeArities = new Map(Object.entries({ broadcast: 1, ramp: 2, extract: 2, any: 1 }));

class Parser {
  private readonly tokens: Tokens;
  private readonly values = new Map<string, Expr>();
  private readonly locals = new Map<string, Local>();
  private readonly labels = new Map<string, Label>();
  private readonly buffers = new Map<string, Buffer>();
  private sites = 0;

  constructor(text: string) {
    this.tokens = new Tokens(text);
  }

  procedure(): ParsedProcedure {
    const { tokens } = this;
    const parameters: Variable[] = [];
    const buffers: Buffer[] = [];
    for (; ; tokens.expect('\n')) {
      if (tokens.accept('parameter')) parameters.push(this.typedVariable());
      else if (tokens.accept('buffer')) buffers.push(this.buffer());
      else return { parameters, buffers, body: this.statements('') };
    }
  }

  private typed(): Local {
    const name = this.tokens.name();
    this.tokens.expect(':');
    const type = this.tokens.type();
    return { name, type, range: this.tokens.range() ?? rangeOfType(type) };
  }

  private typedVariable(): Variable {
    const { name, type, range } = this.typed();
    return this.bind(name, type, range);
  }

  private bind(name: string, type: Type, range?: Range): Variable {
    const made = variable(name, type, range);
    this.values.set(name, made);
    return made;
  }

  private buffer(): Buffer {
    const { name, type } = this.typed();
    const buffer = { name, element: type };
    this.buffers.set(name, buffer);
    return buffer;
  }

  private known<T>(what: string, things: ReadonlyMap<string, T>): T {
    return this.tokens.read(`a known ${what}`, (name) => things.get(name));
  }

  private expression(): Expr {
    const { tokens } = this;
    const literal = tokens.constant();
    if (literal) return constant(literal.type, literal.value);
    if (tokens.peek(1) !== '(' && tokens.peek(1) !== ':') return this.known('variable', this.values);
    const name = tokens.read('an operation', (it) => (isOperation(it) || shapeArities.has(it) ? it : undefined));
    const given = tokens.accept(':') ? tokens.type() : undefined;
    tokens.expect('(');
    const operands = tokens.list(() => this.expression());
    const arity = isOperation(name) ? operations[name].arity : shapeArities.get(name);
    if (arity !== -1 && arity !== operands.length) tokens.fail(`${arity} operands of ${name}`);
    tokens.expect(')');
    const type = given ?? impliedTypeOf(name, operands);
    const [a, b] = operands;
    if (isOperation(name)) return convert(name, type, ...operands);
    if (name === 'broadcast') return broadcast(a, type.lanes);
    if (name === 'ramp') return ramp(a, b, type.lanes);
    return name === 'any' ? anyLane(a) : extract(a, b.range.min);
  }

  private after(...texts: string[]): Expr {
    this.tokens.expect(...texts);
    return this.expression();
  }

  private element(): { buffer: Buffer; index: Expr; site: number } {
    const buffer = this.known('buffer', this.buffers);
    const index = this.after('[');
    this.tokens.expect(']');
    return { buffer, index, site: this.sites++ };
  }

  private mask(lanes: number): Expr {
    return this.tokens.accept('if') ? this.expression() : constant(withLanes(bool, lanes), 1);
  }

  private statements(end: string): Body {
    const { tokens } = this;
    const body: Statement[] = [];
    while (tokens.peek() !== end) {
      if (tokens.peek().startsWith('%')) this.values.set(tokens.name(), this.after('='));
      else body.push(this.statement(tokens.location));
      tokens.expect('\n');
    }
    return body;
  }

  private braced(): Body {
    this.tokens.expect('{', '\n');
    const body = this.statements('}');
    this.tokens.expect('}');
    return body;
  }

  private statement(location: Location): Statement {
    const { tokens } = this;
    if (tokens.accept('let')) return this.binding(location);
    if (tokens.peek() === 'for' || tokens.peek() === 'parallel') return this.loop(location);
    if (tokens.accept('while')) return { kind: 'while', body: this.braced(), location };
    if (tokens.accept('exit')) return { kind: 'exit', label: this.known('label', this.labels), location };
    if (tokens.accept('assert')) return { kind: 'assert', condition: this.expression(), site: this.sites++, location };
    if (tokens.accept('barrier')) return { kind: 'barrier', location };
    if (tokens.accept('atomic')) {
      const operation = tokens.read('an operation', (it) => (isOperation(it) ? it : undefined));
      const { buffer, index } = this.element();
      return { kind: 'atomic', operation, buffer, index, value: this.after(','), location };
    }
    if (tokens.accept('var')) {
      const local = this.typed();
      this.locals.set(local.name, local);
      return { kind: 'declare', local, location };
    }
    if (tokens.accept('if')) {
      const [condition, then] = [this.expression(), this.braced()];
      return { kind: 'if', condition, then, otherwise: tokens.accept('else') ? this.braced() : [], location };
    }
    if (tokens.accept('block')) {
      const label = { name: tokens.name() };
      this.labels.set(label.name, label);
      return { kind: 'block', label, body: this.braced(), location };
    }
    if (tokens.accept('allocate')) {
      const [buffer, length] = [this.buffer(), this.after('[')];
      tokens.expect(']', 'on');
      const storage = tokens.read('frame, heap or workgroup', (it) => storages.find((known) => known === it));
      const contents = tokens.accept('uncleared') ? ({ isUncleared: true } as const) : {};
      return { kind: 'allocate', storage, buffer, length, ...contents, body: this.braced(), location };
    }
    if (tokens.accept('free')) return { kind: 'free', buffer: this.known('buffer', this.buffers), location };
    if (tokens.peek(1) === '=')
      return { kind: 'assign', local: this.known('local', this.locals), value: this.after('='), location };
    if (tokens.peek(1) !== '[') tokens.fail('a statement');
    const element = this.element();
    return { kind: 'store', ...element, value: this.after('='), mask: this.mask(element.index.type.lanes), location };
  }

  private binding(location: Location): Statement {
    const { tokens } = this;
    const [pinned, forced] = [tokens.accept('pinned'), tokens.accept('forced')];
    const [name, range] = [tokens.name(), tokens.range()];
    tokens.expect('=');
    if (tokens.accept('random')) return { kind: 'random', variable: this.bind(name, f64, range), location };
    if (tokens.accept('read')) {
      const local = this.known('local', this.locals);
      return { kind: 'read', variable: this.bind(name, local.type, range ?? local.range), local, location };
    }
    if (tokens.peek(1) === '[') {
      const element = this.element();
      const { lanes } = element.index.type;
      const mask = this.mask(lanes);
      const loaded = this.bind(name, withLanes(element.buffer.element, lanes), range);
      return { kind: 'load', variable: loaded, ...element, mask, overruns: tokens.accept('overruns'), location };
    }
    const value = this.expression();
    return {
      kind: 'let',
      variable: this.bind(name, value.type, range ?? value.range),
      value,
      pinned,
      forced,
      location,
    };
  }

  private loop(location: Location): For {
    const { tokens } = this;
    const isParallel = tokens.accept('parallel');
    tokens.expect('for');
    const [name, range, start, end] = [tokens.name(), tokens.range(), this.after('in'), this.after('..')];
    if (isParallel) tokens.expect('on');
    const thread = isParallel ? this.typedVariable() : undefined;
    const schedule = tokens.accept('scheduled')
      ? {
          lanes: tokens.accept('independent'),
          chunking: (['static', 'dynamic', 'guided'] as const).find((it) => tokens.accept(it)),
          accumulates: tokens.accept('accumulating'),
        }
      : undefined;
    const plan = tokens.accept('lanes') ? this.plan(start, end) : undefined;
    const position = this.bind(name, start.type, range ?? counter(name, start, end).range);
    return { kind: 'for', variable: position, start, end, thread, plan, schedule, body: this.braced(), location };
  }

  private plan(ownStart: Expr, ownEnd: Expr): VectorPlan {
    const { tokens } = this;
    const lanes = tokens.number();
    tokens.expect('gain');
    const gain = tokens.number();
    const [start, end] = tokens.accept('of') ? [this.expression(), this.after('..')] : [ownStart, ownEnd];
    return { lanes, gain, start, end, condition: this.mask(1) };
  }
}
