// Seeded random structured functions, in the shapes that glslang gives them: selections, switches that fall through, loops
// with continue constructs, breaks, continues, early returns, endings and calls. They always end.

import { bool, i8, pointerTo } from '../../src/core/types.ts';
import { Builder } from '../../src/ssa/builder.ts';
import { pruneEdges } from '../../src/ssa/edges.ts';
import { addEdge, SsaFunction } from '../../src/ssa/ir.ts';
import { seeded } from './random-function.js';

export function randomStructuredFunction(seed, callDepth = 2) {
  const callees = callDepth > 0 ? [1, 2].map((at) => randomStructuredFunction(seed * 7 + at, callDepth - 1)) : [];
  return new StructuredWriter(seed, callees).finish(callDepth + 2);
}

export class StructuredWriter {
  fn = new SsaFunction();
  builder = new Builder(this.fn, this.block());
  counters = 0;

  constructor(seed, callees) {
    this.draw = seeded(seed);
    this.callees = callees;
    this.fn.isStructured = true;
    this.inputs = ['x', 'y'].map((name) => this.fn.addParameter(name, i8));
    this.variables = ['u', 'v', 'w'].map((name) => this.declare(name));
    for (const variable of this.variables) this.write(variable, this.pick([...this.inputs, this.number()]));
  }

  finish(depth) {
    this.statements({ depth }, 4);
    this.builder.block.operands = [this.value()];
    pruneEdges(this.fn);
    return this.fn;
  }

  block() {
    return this.fn.addBlock({ line: 1, column: 1 });
  }

  pick = (items) => items[this.draw(items.length)];
  number = (value = this.draw(4)) => this.fn.constant(i8, value);
  read = (variable) => this.builder.append({ kind: 'read' }, i8, [variable]);
  write = (variable, value) => this.builder.append({ kind: 'write' }, bool, [variable, value]);
  control = () => [this.pick([0, 0, 0, 1, 2])];

  declare(name) {
    return new Builder(this.fn, this.fn.blocks[0]).append({ kind: 'variable', name, held: i8 }, pointerTo(i8), []);
  }

  value() {
    const leaf = () =>
      this.draw(4) ? this.read(this.pick(this.variables)) : this.pick([...this.inputs, this.number()]);
    return this.draw(2) ? leaf() : this.builder.apply(this.pick(['add', 'xor', 'mul']), leaf(), leaf());
  }

  condition() {
    if (this.draw(6) === 0) return this.fn.constant(bool, this.draw(2));
    if (this.draw(8) === 0) return (this.invariant ??= this.atEntry(() => this.builder.apply('slt', ...this.inputs)));
    return this.builder.apply(
      'eq',
      this.builder.apply('and', this.value(), this.number(1 + this.draw(2))),
      this.number(0),
    );
  }

  atEntry(make) {
    const { block } = this.builder;
    this.builder.block = this.fn.blocks[0];
    const value = make();
    this.builder.block = block;
    return value;
  }

  /** Ends the current block, and goes on in `next`. */
  leave(operands, successors, next = successors[0] ?? this.block()) {
    this.builder.block.operands = operands;
    for (const successor of successors) addEdge(this.builder.block, successor);
    this.builder.block = next;
  }

  simple() {
    const kind = this.draw(6);
    const operands = [this.value(), this.value()];
    if (kind === 0)
      return this.builder.append(
        { kind: 'foreign', name: 'emit', effects: 'writes', mayNotReturn: false },
        i8,
        operands,
      );
    const callee = kind === 1 && this.pick(this.callees);
    const variable = this.pick(this.variables);
    const value = callee ? this.builder.append({ kind: 'call', callee }, i8, operands) : operands[0];
    this.write(variable, value);
    (this.builder.block.records ??= []).push({ name: variable.name, piece: [], value, inMemory: false });
    return value;
  }

  statements(scope, most = 2) {
    for (let count = this.draw(most + 1); count > 0; count--) {
      const kind = scope.depth > 0 ? this.pick(['simple', 'simple', 'choose', 'choose', 'switch', 'loop']) : 'simple';
      this[kind]({ ...scope, depth: scope.depth - 1 });
    }
  }

  arm(scope, next, then) {
    this.statements(scope);
    const exit =
      this.draw(3) === 0 &&
      this.pick([scope.merge, scope.merge, scope.continuation, 'return', this.draw(4) ? undefined : 'kill']);
    if (exit === 'kill') this.builder.block.ending = { name: 'OpKill', opcode: 252 };
    if (typeof exit === 'string') this.leave(exit === 'return' ? [this.value()] : [], [], then);
    else this.leave([], [exit || next], then);
  }

  choose(scope) {
    const [yes, merge] = [this.block(), this.block()];
    const no = this.draw(2) ? this.block() : merge;
    const condition = this.condition();
    this.builder.block.construct = { merge, control: this.control() };
    this.leave([condition], [yes, no]);
    this.arm(scope, merge, no);
    if (no !== merge) this.arm(scope, merge, merge);
  }

  switch(scope) {
    const arms = Array.from({ length: 1 + this.draw(3) }, () => this.block());
    const merge = this.block();
    const selector = this.draw(4) ? this.builder.apply('and', this.value(), this.number(3)) : this.number();
    Object.assign(this.builder.block, { construct: { merge, control: [0] }, cases: arms.map((_, at) => BigInt(at)) });
    this.leave([selector], [this.pick([merge, ...arms]), ...arms], arms[0]);
    arms.forEach((_, at) =>
      this.arm({ ...scope, merge }, (this.draw(2) && arms[at + 1]) || merge, arms[at + 1] ?? merge),
    );
  }

  loop(scope) {
    const counter = this.declare(`i${this.counters++}`);
    const [header, test, body, continuation, merge] = Array.from({ length: 5 }, () => this.block());
    const bound = this.draw(3) ? this.number() : this.builder.apply('and', this.value(), this.number(3));
    const goesOn = () => this.builder.apply('slt', this.read(counter), bound);
    const form = this.pick(['while', 'while', 'do', 'once']);
    this.write(counter, this.number(0));
    this.leave([], [header]);
    header.construct = { merge, continuation, control: this.control() };
    this.leave([], [test]);
    if (this.draw(4) === 0) this.simple();
    if (form === 'while') this.leave([goesOn()], [body, merge]);
    else this.leave([], [body]);
    this.statements({ ...scope, merge, continuation });
    this.arm({ ...scope, merge, continuation }, continuation, continuation);
    if (this.draw(3) === 0) this.simple();
    this.write(counter, this.builder.apply('add', this.read(counter), this.number(1)));
    if (form === 'while') this.leave([], [header], merge);
    else this.leave([form === 'do' ? goesOn() : this.fn.constant(bool, 0)], [header, merge], merge);
  }
}
