// Seeded random SSA functions that always end and read nothing undefined. Their state is in variables, as a front end
// would leave it, and their control flow has switches, early exits and irreducible cycles.

import { licences } from '../../src/core/licences.ts';
import { array, bool, i8, i32, i64, index, memberAt, memberCount, pointerTo, struct } from '../../src/core/types.ts';
import { Builder, rangeOfOperands } from '../../src/ssa/builder.ts';
import { addEdge, SsaFunction } from '../../src/ssa/ir.ts';

export const buffers = ['a', 'b'].map((name) => ({ name, element: i8 }));
const record = struct([i8, array(i8, 2), struct([i8, i8])]);

/** Gives a function that draws an integer below its argument. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 4) % bound;
  };
}

export function randomFunction(seed, callDepth = 2, Kind = Writer) {
  const callees = callDepth > 0 ? [randomFunction(seed * 7 + 1, callDepth - 1, Kind)] : [];
  const writer = new Kind(seed, callees, callDepth < 2);
  writer.statements(callDepth === 2 ? 3 : 1, callDepth === 2 ? 6 : 3);
  return writer.finish();
}

export class Writer {
  fn = new SsaFunction();
  builder = new Builder(this.fn, this.fn.addBlock({ line: 1, column: 1 }));
  variables = [];
  /** Values that dominate the current block. */
  values = [];
  loops = [];

  constructor(seed, callees = [], takesPointer = false) {
    this.draw = seeded(seed);
    this.callees = callees;
    this.inputs = ['x', 'y'].map((name) => this.fn.addParameter(name, i8));
    this.flag = this.fn.addParameter('flag', bool);
    this.scalars = ['u', 'v', 'w'].map((name) => this.declare(name, i8));
    this.shared = takesPointer ? this.fn.addParameter('p', pointerTo(i8)) : this.declare('shared', i8);
    this.records = ['r', 's'].map((name) => this.declare(name, record));
    this.table = this.declare('table', array(i8, 2));
  }

  pick = (items) => items[this.draw(items.length)];
  constant = (value) => this.fn.constant(i8, value);
  block = () => this.fn.addBlock(this.builder.location);
  read = (pointer) => this.append({ kind: 'read' }, pointer.type.pointee, [pointer]);
  write = (pointer, value) => this.append({ kind: 'write' }, bool, [pointer, value]);

  append(action, type, operands, range) {
    const instruction = this.builder.append(action, type, operands, range);
    if (instruction.block.records) instruction.records = instruction.block.records.splice(0);
    return instruction;
  }

  note(name, value, inMemory) {
    (this.builder.block.records ??= []).push({ name, piece: [], value, inMemory });
  }

  operate(operation, type, ...operands) {
    return this.append({ kind: 'operation', operation }, type, operands, rangeOfOperands(operation, type, operands));
  }

  declare(name, held) {
    const variable = new Builder(this.fn, this.fn.blocks[0]).append(
      { kind: 'variable', name, held },
      pointerTo(held),
      [],
    );
    this.variables.push(this.fn.blocks[0].instructions.pop());
    this.note(name, variable, true);
    this.write(variable, this.fn.null(held));
    return variable;
  }

  access(base, steps, type) {
    return this.append({ kind: 'access' }, pointerTo(type), [base, ...steps]);
  }

  pointer() {
    const choice = this.draw(8);
    if (choice < 4) return this.pick(this.scalars);
    if (choice === 4) return this.shared;
    if (choice === 5) return this.access(this.table, [this.operate('and', i8, this.value(0), this.constant(1))], i8);
    let [pointer, type, steps] = [this.pick(this.records), record, []];
    while (type !== i8) {
      const at = this.draw(memberCount(type));
      type = memberAt(type, at);
      steps.push(this.fn.constant(this.pick([i8, i32, i64]), at));
      if (type === i8 || this.draw(2)) [pointer, steps] = [this.access(pointer, steps, type), []];
    }
    return pointer;
  }

  index() {
    if (this.draw(3)) return this.fn.constant(index, this.draw(2));
    return this.operate('zext', index, this.operate('and', i8, this.value(0), this.constant(3)));
  }

  value(depth = 2) {
    const choice = this.draw(depth > 0 ? 11 : 5);
    if (choice === 0) return this.constant(this.draw(4));
    if (choice === 1) return this.pick(this.inputs);
    if (choice === 2 && this.values.length > 0) return this.pick(this.values);
    if (choice < 5) return this.read(depth > 0 ? this.pointer() : this.pick(this.scalars));
    if (choice === 5) {
      const load = { kind: 'load', buffer: this.pick(buffers), site: 0 };
      return this.append(load, i8, [this.index(), this.fn.constant(bool, 1)]);
    }
    const operation = this.pick(['add', 'add', 'sub', 'mul', 'xor', 'and', 'smin', 'sdiv']);
    const operands = [this.value(depth - 1), this.value(depth - 1)];
    // An unused twin that is poison on overflow must not lend its licence to the one that is used.
    if (operation === 'mul') this.operate(operation, i8, ...operands).licences = licences.noSignedWrap;
    return this.operate(operation, i8, ...operands);
  }

  condition() {
    const choice = this.draw(8);
    if (choice === 0) return this.fn.constant(bool, this.draw(2));
    return choice < 3 ? this.flag : this.operate(this.pick(['slt', 'ult', 'ne']), bool, this.value(1), this.value(0));
  }

  /** Ends the current block, and goes on in `next`. */
  end(operands, targets, next) {
    this.builder.block.operands = operands;
    for (const target of targets) addEdge(this.builder.block, target);
    this.builder.block = next;
  }

  statements(depth, count = this.draw(3)) {
    const { length } = this.values;
    for (let at = 0; at < count; at++) {
      if (depth > 0 && this.draw(2)) this.compound(depth - 1);
      else this.simple();
    }
    this.values.length = length;
  }

  simple() {
    const choice = this.draw(12);
    if (choice < 5) this.write(this.pointer(), this.value());
    else if (choice < 8)
      this.append({ kind: 'store', buffer: this.pick(buffers), site: 0 }, bool, [this.index(), this.value()]);
    else if (choice === 8) this.write(this.pick(this.records), this.read(this.pick(this.records)));
    else {
      this.values.push(choice === 9 ? this.opaque() : this.value());
      this.note('temporary', this.values.at(-1), false);
    }
  }

  opaque() {
    if (this.callees.length > 0 && this.draw(3)) {
      const operands = [this.value(), this.value(), this.condition(), this.draw(4) ? this.shared : this.scalars[0]];
      return this.append({ kind: 'call', callee: this.pick(this.callees) }, i8, operands);
    }
    const effects = this.pick(['none', 'reads', 'writes']);
    return this.append({ kind: 'foreign', name: 'poke', effects, mayNotReturn: false }, i8, [this.value()]);
  }

  compound(depth) {
    const body = () => this.statements(depth);
    const choice = this.draw(10);
    if (choice < 3) this.branch(body);
    else if (choice < 6) this.loop(body);
    else if (choice === 6) this.switch(body);
    else if (choice === 7) this.tangle(body);
    else this.leave();
  }

  branch(body) {
    const [yes, no, join] = [this.block(), this.block(), this.block()];
    this.end([this.condition()], [yes, no], yes);
    if (this.draw(3) === 0) {
      const both = this.block();
      this.end([this.condition()], [both, no], both);
    }
    body();
    this.end([], [join], no);
    if (this.draw(2)) body();
    this.end([], [join], join);
  }

  switch(body) {
    const [first, second, join] = [this.block(), this.block(), this.block()];
    const selector = this.draw(4)
      ? this.operate('and', i8, this.value(), this.constant(3))
      : this.constant(this.draw(4));
    const targets = [join, first, this.pick([first, second, join]), second].slice(0, 1 + this.draw(4));
    this.builder.block.cases = [1n, 0n, 3n].slice(0, targets.length - 1);
    this.end([selector], targets, first);
    body();
    this.end([], [this.pick([second, join])], second);
    body();
    this.end([], [join], join);
  }

  /** Adds one to the counter, and tells whether it was below the limit. */
  count(counter, limit) {
    const count = this.read(counter);
    this.write(counter, this.operate('add', i8, count, this.constant(1)));
    return [count, this.operate('slt', bool, count, limit)];
  }

  openLoop() {
    const counter = this.declare('i', i8);
    const limit = this.draw(2) ? this.constant(this.draw(4)) : this.operate('and', i8, this.value(), this.constant(3));
    const [header, inside, exit] = [this.block(), this.block(), this.block()];
    this.end([], [header], header);
    if (this.draw(2)) this.simple();
    const [count, goesOn] = this.count(counter, limit);
    this.end([goesOn], [inside, exit], inside);
    this.values.push(count);
    this.loops.push({ header, exit });
  }

  closeLoop() {
    const { header, exit } = this.loops.pop();
    this.end(...(this.draw(3) ? [[], [header]] : [[this.condition()], [header, exit]]), exit);
  }

  loop(body) {
    this.openLoop();
    body();
    this.closeLoop();
  }

  /** A cycle with two ways in. */
  tangle(body) {
    const counter = this.declare('j', i8);
    const [first, second, exit] = [this.block(), this.block(), this.block()];
    this.end([this.condition()], [first, second], first);
    body();
    this.end([], [second], second);
    body();
    this.end([this.count(counter, this.constant(2))[1]], [first, exit], exit);
  }

  /** A conditional `break` or `continue` of any loop, or a `return`. */
  leave() {
    const next = this.block();
    if (this.loops.length > 0 && this.draw(4)) {
      const { header, exit } = this.pick(this.loops);
      return this.end([this.condition()], [this.pick([header, exit]), next], next);
    }
    const last = this.block();
    this.end([this.condition()], [last, next], last);
    this.end([this.value()], [], next);
  }

  finish() {
    const parts = [...this.scalars, this.shared, this.pointer()].map((pointer) => this.read(pointer));
    this.builder.block.operands = [parts.reduce((sum, part) => this.operate('xor', i8, sum, part))];
    this.fn.blocks[0].instructions = this.variables.concat(this.fn.blocks[0].instructions);
    return this.fn;
  }
}
