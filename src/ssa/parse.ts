/**
 * Reads the text that `text.ts` prints, and simplifies nothing. Only a phi may name a value that comes later in the text.
 * Accesses and assertions get sites in the order of the text. Dominance and types are left to the verifier.
 */

import { isAggregateOperation, type AggregateOperation } from '../core/aggregates.ts';
import { isOperation, operations } from '../core/operations.ts';
import type { Range } from '../core/ranges.ts';
import { impliedType, Tokens } from '../core/text.ts';
import { bool, f64, memberAt, memberCount, type Buffer, type Type } from '../core/types.ts';
import { Builder, rangeOfOperands } from './builder.ts';
import {
  addEdge,
  SsaFunction,
  type Action,
  type Block,
  type DebugRecord,
  type Literal,
  type Phi,
  type Value,
} from './ir.ts';
import { unreachedBlock } from './structure.ts';

/** Throws a SyntaxError that gives the line, which for a phi's operands is that of its block. */
export const parseFunction = (text: string, callees: readonly SsaFunction[] = []): SsaFunction =>
  new Parser(text, callees).run();

interface Incoming {
  readonly from: Block;
  /** A constant, or the name of a value. */
  readonly value: Value | string;
}

class Parser {
  private readonly tokens: Tokens;
  private readonly fn = new SsaFunction();
  private readonly values = new Map<string, Value>();
  private readonly buffers = new Map<string, Buffer>();
  private readonly blocks = new Map<string, Block>();
  private readonly incoming = new Map<Phi, Incoming[]>();
  private readonly callees: readonly SsaFunction[];
  private sites = 0;

  constructor(text: string, callees: readonly SsaFunction[]) {
    this.callees = callees;
    this.tokens = new Tokens(text);
  }

  run(): SsaFunction {
    const { tokens, fn } = this;
    fn.isStructured = tokens.accept('structured');
    if (fn.isStructured) tokens.expect('\n');
    while (tokens.peek() === 'parameter' || tokens.peek() === 'buffer') this.declaration();
    const written = new Set<Block>();
    do {
      if (written.has(this.blockNamed(tokens.peek()))) tokens.fail('a new label');
      written.add(this.block());
    } while (tokens.peek());
    for (const [name, block] of this.blocks) if (!written.has(block)) tokens.fail(`the block ${name}`);
    fn.blocks = [...written];
    for (const [phi, edges] of this.incoming) this.connect(phi, edges);
    return fn;
  }

  private declaration(): void {
    const { tokens } = this;
    const [keyword, name] = [tokens.name(), tokens.name()];
    tokens.expect(':');
    const type = tokens.type();
    if (keyword === 'buffer') this.buffers.set(name, { name, element: type });
    else {
      const parameter = this.fn.addParameter(name.slice(1), type, tokens.range());
      parameter.memory = (['readOnly', 'separate', 'own'] as const).find((it) => tokens.accept(it));
      this.values.set(name, parameter);
    }
    tokens.expect('\n');
  }

  private connect(phi: Phi, edges: Incoming[]): void {
    const fault = (problem: string) => new SyntaxError(`${phi.location.line}: %${phi.name} ${problem}`);
    if (edges.length !== phi.block.predecessors.length) throw fault('needs one operand for each predecessor');
    phi.operands = phi.block.predecessors.map((from) => {
      const at = edges.findIndex((edge) => edge.from === from);
      if (at < 0) throw fault('needs one operand for each predecessor');
      const [{ value }] = edges.splice(at, 1);
      if (typeof value !== 'string') return value;
      const found = this.values.get(value);
      if (!found) throw fault(`uses ${value}, which is not defined`);
      return found;
    });
  }

  private blockNamed(name: string): Block {
    const block = this.blocks.get(name) ?? this.fn.addBlock(this.tokens.location);
    this.blocks.set(name, block);
    return block;
  }

  private label(): Block {
    return this.blockNamed(this.tokens.name());
  }

  private constant(): Literal | undefined {
    const { tokens, fn } = this;
    const scalar = tokens.constant();
    if (scalar) return fn.constant(scalar.type, scalar.value);
    const kind = ['undef', 'null', 'composite'].find((it) => tokens.accept(it));
    if (!kind) return undefined;
    tokens.expect(':');
    const type = tokens.type();
    if (kind !== 'composite') return kind === 'null' ? fn.null(type) : fn.undef(type);
    tokens.expect('(');
    const members = tokens.list(() => this.constant() ?? tokens.fail('a constant'));
    if (members.length !== memberCount(type) || members.some((it, at) => it.type !== memberAt(type, at)))
      tokens.fail(`the members of ${type.name}`);
    tokens.expect(')');
    return fn.composite(type, members);
  }

  private aggregate(builder: Builder, operation: AggregateOperation, range?: Range): Value {
    const { tokens } = this;
    tokens.expect(operation, ':');
    const [type, licences] = [tokens.type(), tokens.licences()];
    const operands = tokens.list(() => this.value());
    const indexes = tokens.accept('[') ? tokens.list(() => tokens.number()) : [];
    if (indexes.length > 0) tokens.expect(']');
    return builder.append({ kind: 'aggregate', operation, indexes }, type, operands, range, licences);
  }

  private value(): Value {
    return this.constant() ?? this.tokens.read('a known value', (name) => this.values.get(name));
  }

  private block(): Block {
    const { tokens } = this;
    const { location } = tokens;
    const builder = new Builder(this.fn, this.label());
    const { block } = builder;
    block.location = location;
    tokens.expect(':', '\n');
    for (; !['jump', 'branch', 'switch', 'return', 'end'].includes(tokens.peek()); tokens.expect('\n')) {
      if (tokens.accept('debug')) (block.records ??= []).push(this.record());
      else if (tokens.peek() === 'selection' || tokens.peek() === 'loop') this.construct(block);
      else {
        this.instruction(builder);
        const last = block.instructions.at(-1);
        if (last && block.records) [last.records, block.records] = [block.records, undefined];
      }
    }
    const terminator = tokens.name();
    if (terminator === 'switch') return this.switchOn(block);
    if (terminator === 'branch') {
      block.operands = [this.value()];
      tokens.expect(',');
      addEdge(block, this.label());
      tokens.expect(',');
    }
    if (terminator === 'end') block.ending = { name: tokens.name(), opcode: tokens.number() };
    if (terminator === 'jump' || terminator === 'branch') addEdge(block, this.label());
    else if (tokens.peek() !== '\n') block.operands = tokens.list(() => this.value());
    tokens.expect('\n');
    return block;
  }

  private construct(block: Block): void {
    const { tokens } = this;
    const isLoop = tokens.name() === 'loop';
    const [merge, continuation] = tokens.list(() =>
      tokens.accept('none') ? unreachedBlock(this.fn, block) : this.label(),
    );
    if (isLoop !== (continuation !== undefined)) tokens.fail(isLoop ? 'a continuation' : 'a merge alone');
    const hasControl = tokens.accept('[');
    block.construct = { merge, continuation, control: hasControl ? tokens.list(() => tokens.number()) : [0] };
    if (hasControl) tokens.expect(']');
  }

  private switchOn(block: Block): Block {
    const { tokens } = this;
    block.operands = [this.value()];
    block.cases = [];
    tokens.expect(',');
    addEdge(block, this.label());
    while (tokens.accept(',')) {
      block.cases.push(tokens.read('a case', (text) => (/^-?\d+$/.test(text) ? BigInt(text) : undefined)));
      addEdge(block, this.label());
    }
    tokens.expect('\n');
    return block;
  }

  private record(): DebugRecord {
    const { tokens } = this;
    const name = tokens.name();
    const piece: number[] = [];
    for (; tokens.accept('['); tokens.expect(']')) piece.push(tokens.number());
    const inMemory = tokens.accept('at');
    return { name, piece, inMemory, value: inMemory || tokens.accept('=') ? this.value() : undefined };
  }

  /** An instruction whose type is always written, if one comes next. */
  private typedResult(builder: Builder, name: string, range?: Range): Value | undefined {
    const { tokens } = this;
    const kind = (['variable', 'access', 'read', 'call', 'foreign'] as const).find((it) => tokens.accept(it));
    if (!kind) return undefined;
    tokens.expect(':');
    const type = tokens.type();
    const operands = () => tokens.list(() => this.value());
    if (kind === 'variable') return builder.append({ kind, name, held: tokens.type() }, type, []);
    if (kind === 'access' || kind === 'read') return builder.append({ kind }, type, operands(), range);
    const action: Action =
      kind === 'call'
        ? { kind, callee: tokens.read('a known function', (word) => this.callees.find((it) => it.name === word)) }
        : {
            kind,
            effects: tokens.read('effects', (word) =>
              (['pure', 'none', 'reads', 'writes'] as const).find((it) => it === word),
            ),
            mayNotReturn: tokens.accept('mayNotReturn'),
            name: tokens.name(),
          };
    return builder.append(action, type, tokens.accept(',') ? operands() : [], range);
  }

  private element(): { buffer: Buffer; index: Value } {
    const buffer = this.tokens.read('a known buffer', (name) => this.buffers.get(name));
    this.tokens.expect('[');
    const index = this.value();
    this.tokens.expect(']');
    return { buffer, index };
  }

  private instruction(builder: Builder): void {
    const { tokens } = this;
    builder.location = tokens.location;
    if (tokens.accept('assert'))
      return void builder.append({ kind: 'assert', site: this.sites++ }, bool, [this.value()]);
    if (tokens.accept('write'))
      return void builder.append(
        { kind: 'write' },
        bool,
        tokens.list(() => this.value()),
      );
    if (tokens.accept('store')) {
      const { buffer, index } = this.element();
      tokens.expect(',');
      return void builder.append({ kind: 'store', buffer, site: this.sites++ }, bool, [index, this.value()]);
    }
    const name = tokens.read('an instruction', (it) => (it.startsWith('%') && !this.values.has(it) ? it : undefined));
    const [phiType, range] = [tokens.accept(':') ? tokens.type() : undefined, tokens.range()];
    tokens.expect('=');
    this.values.set(
      name,
      phiType
        ? this.phi(builder.block, name.slice(1), phiType, range)
        : (this.typedResult(builder, name.slice(1), range) ?? this.result(builder, range)),
    );
  }

  private phi(block: Block, name: string, type: Type, range?: Range): Phi {
    const { tokens } = this;
    tokens.expect('phi');
    const phi = this.fn.addPhi(block, name, type, [], range);
    const edges = tokens.list(() => ({ from: this.label(), value: this.constant() ?? tokens.name() }));
    this.incoming.set(phi, edges);
    return phi;
  }

  private result(builder: Builder, range?: Range): Value {
    const { tokens } = this;
    if (tokens.accept('random')) return builder.append({ kind: 'random' }, f64, [], range);
    if (tokens.accept('load')) {
      const { buffer, index } = this.element();
      const mask = tokens.accept('if') ? this.value() : this.fn.constant(bool, 1);
      return builder.append({ kind: 'load', buffer, site: this.sites++ }, buffer.element, [index, mask], range);
    }
    if (tokens.accept('offset')) {
      const [licences, operands] = [tokens.licences(), tokens.list(() => this.value())];
      return builder.append({ kind: 'offset' }, operands[0].type, operands, range, licences);
    }
    const word = tokens.peek();
    if (isAggregateOperation(word)) return this.aggregate(builder, word, range);
    const operation = tokens.read('an operation', (name) => (isOperation(name) ? name : undefined));
    const given = tokens.accept(':') ? tokens.type() : undefined;
    const licences = tokens.licences();
    const operands = tokens.list(() => this.value());
    const { arity } = operations[operation];
    if (arity !== -1 && arity !== operands.length) tokens.fail(`${arity} operands of ${operation}`);
    const type = given ?? impliedType(operation, operands[operands.length - 1].type);
    return builder.append(
      { kind: 'operation', operation },
      type,
      operands,
      range ?? rangeOfOperands(operation, type, operands),
      licences,
    );
  }
}
