/** Emits the statements of one function. The body of a parallel loop becomes a function of its own, a task. */

import { defined, InternalError, type Location } from '../../core/diagnostics.ts';

import { i32, isBool, type Buffer } from '../../core/types.ts';
import { apply, applyTo, isTrue, nodesOf, operationOf } from '../../loops/expressions.ts';
import type { Body, Expr, For, If, Label, Let, Local, Statement, Store, Variable } from '../../loops/ir.ts';
import { resize } from '../../loops/reductions.ts';
import { expressionsOf, freeVariables, statementsIn } from '../../loops/traversal.ts';
import { Accesses, areInterleaved } from './accesses.ts';
import { baseBias } from './addresses.ts';
import { bytesIn } from './byte-maps.ts';
import { Code, op, valueTypeOf, valueTypes, type ModuleBuilder } from './encoder.ts';
import { loadOpcode, scalarOpcode, storeOpcode } from './opcodes.ts';
import { Scalars } from './scalars.ts';
import { Values } from './values.ts';
import { Vectors } from './vectors.ts';

/** What the functions of one module share. */
export interface Unit {
  readonly module: ModuleBuilder;
  /** Each takes a closure, a chunk and a thread. */
  readonly tasks: Code[];
  baseOf(buffer: Buffer): Variable;
  /** Sets bytes of the frame aside, and returns their offset. */
  reserve(bytes: number): number;
  /** Called after each statement, inner ones first. The bytes from `from` on are that statement's. */
  readonly emitted?: (code: Code, from: number, at: Location, module: ModuleBuilder) => void;
}

const word = valueTypes.i32;
const add32 = 0x6a;

/** Whether it joins tests, and so few that each can have a branch. Conditions share their parts, and may be huge as trees. */
function isLogical(e: Expr): boolean {
  let left = 16;
  const isConnective = (it: Expr) => ['and', 'or', 'not'].includes(operationOf(it) ?? '');
  const fits = (it: Expr): boolean => left-- > 0 && (!isConnective(it) || it.operands.every(fits));
  return isConnective(e) && fits(e);
}

export class FunctionEmitter {
  private readonly unit: Unit;
  private readonly code: Code;
  private readonly values: Values;
  private readonly scalars: Scalars;
  private readonly vectors: Vectors;
  private readonly accesses: Accesses;
  private readonly users = new Map<Expr, (Expr | undefined)[]>();
  private readonly locals = new Map<Local, { registers: number[]; laneBytes: number }>();
  /** The register with the address of each heap allocation, which holds 0 once that is freed. */
  private readonly blocks = new Map<Buffer, number>();

  /** The open wasm blocks, innermost last. */
  private readonly open: (Label | undefined)[] = [];

  /** The function's first parameter is the frame, or in a task the closure. */
  constructor(unit: Unit, code: Code, body: Body) {
    this.unit = unit;
    this.code = code;
    const roots = statementsIn(body).flatMap(expressionsOf);
    const use = (e: Expr, by?: Expr) => this.users.get(e)?.push(by) ?? this.users.set(e, [by]);
    for (const root of roots) use(root);
    for (const node of nodesOf(roots)) for (const operand of node.operands) use(operand, node);
    this.values = new Values(code, unit.module);
    this.scalars = new Scalars(
      this.values,
      (e) => this.users.get(e)?.length !== 1,
      (e) => this.vectors.pushScalar(e),
    );
    this.vectors = new Vectors(this.values, this.scalars);
    this.accesses = new Accesses(
      this.values,
      this.scalars,
      this.vectors,
      statementsIn(body).filter((s) => s.kind === 'load'),
    );
  }

  /** Gives a variable the value on top of the stack. */
  bind(variable: Variable): void {
    this.values.locals.set(variable, this.code.keep(valueTypeOf(variable.type)));
  }

  emit(body: Body): void {
    for (let at = 0; at < body.length; at++) {
      const s = body[at];
      const from = this.code.bytes.length;
      if (s.kind !== 'store') {
        this.emitStatement(s);
        this.unit.emitted?.(this.code, from, s.location, this.unit.module);
        continue;
      }
      const group: Store[] = [s];
      for (let next = body[at + 1]; next?.kind === 'store' && areInterleaved(s, next); next = body[++at + 1])
        group.push(next);
      this.accesses.store(group);
      this.unit.emitted?.(this.code, from, s.location, this.unit.module);
    }
  }

  private nested(opcode: number, label: Label | undefined, emit: () => void): void {
    this.code.emit(opcode, op.noResult);
    this.open.push(label);
    if (opcode === op.loop) this.accesses.forgetLoads();
    this.values.scoped(emit);
    this.open.pop();
    this.code.emit(op.end);
  }

  private depthOf(label: Label): number {
    return this.open.length - 1 - this.open.lastIndexOf(label);
  }

  private emitStatement(s: Exclude<Statement, Store>): unknown {
    const { code, scalars, values } = this;
    switch (s.kind) {
      case 'let':
        return this.emitLet(s);
      case 'load': {
        const users = this.users.get(s.variable) ?? [];
        if (users.length > 0 && users.every((user) => user?.kind === 'broadcast') && isTrue(s.mask))
          return this.accesses.splat(s, new Set(users as Expr[]));
        return this.accesses.load(
          s,
          users.every((user) => user && operationOf(user) === 'fconvert' && user.type.bits === 64),
        );
      }
      case 'random': {
        const [from, name] = s.isClock ? ['env', 'now'] : ['Math', 'random'];
        code.call(this.unit.module.import(from, name, { parameters: [], results: [valueTypes.f64] }));
        return this.bind(s.variable);
      }
      case 'declare':
        return this.declare(s.local);
      case 'read': {
        const { registers, laneBytes } = defined(this.locals.get(s.local), s.local.name);
        const copies = registers.map((register) => code.get(register).keep(valueTypeOf(s.local.type)));
        const { lanes } = s.local.type;
        return lanes === 1
          ? values.locals.set(s.variable, copies[0])
          : values.vectors.set(s.variable, bytesIn(copies, laneBytes * lanes));
      }
      case 'assign': {
        const { registers, laneBytes } = defined(this.locals.get(s.local), s.local.name);
        if (s.value.type.lanes === 1) {
          scalars.push(s.value);
          return code.set(registers[0]);
        }
        const bytes = isBool(s.value.type) ? this.vectors.mask(s.value, laneBytes) : this.vectors.bytes(s.value);
        return values.shuffler.registers(bytes).forEach((register, at) => code.get(register).set(registers[at]));
      }
      case 'if':
        return this.emitIf(s);
      case 'block':
        return this.nested(op.block, s.label, () => this.emit(s.body));
      case 'exit':
        return code.with(op.br, this.depthOf(s.label));
      case 'while':
        return this.nested(op.loop, undefined, () => {
          this.emit(s.body);
          code.with(op.br, 0);
        });
      case 'for':
        return s.thread ? this.emitParallel(s, s.thread) : this.emitFor(s);
      case 'allocate':
        return this.emitAllocate(s);
      case 'free':
        return this.emitFree(s.buffer);
      case 'assert':
      case 'atomic':
      case 'barrier':
        throw new InternalError(`a statement of the kind ${s.kind} was left for the back end`);
    }
  }

  private emitIf({ condition, then, otherwise }: If): void {
    // What the tests compute may serve later statements. V8 puts off the rest until it is needed.
    const parts = new Set([condition]);
    for (const part of parts) {
      if (isLogical(part)) for (const operand of part.operands) parts.add(operand);
      else this.scalars.localOf(part);
    }
    const [first] = then;
    if (first?.kind === 'exit' && otherwise.length === 0) return this.branch(condition, true, first.label);
    const [done, failed]: Label[] = [{ name: 'done' }, { name: 'failed' }];
    const emitThen = () =>
      this.nested(op.block, failed, () => {
        this.branch(condition, false, failed);
        this.emit(then);
        if (otherwise.length > 0) this.code.with(op.br, this.depthOf(done));
      });
    if (otherwise.length === 0) return emitThen();
    this.nested(op.block, done, () => {
      emitThen();
      this.emit(otherwise);
    });
  }

  /** Goes to the label if the condition is as `when` says. V8 would make a number of each test, to combine them. */
  private branch(condition: Expr, when: boolean, label: Label): void {
    const operation = isLogical(condition) && operationOf(condition);
    const [a, b] = condition.operands;
    if (operation === 'not') return this.branch(a, !when, label);
    if (operation === (when ? 'or' : 'and')) {
      this.branch(a, when, label);
      return this.branch(b, when, label);
    }
    if (operation) {
      const settled: Label = { name: 'settled' };
      return this.nested(op.block, settled, () => {
        this.branch(a, !when, settled);
        this.branch(b, when, label);
      });
    }
    this.scalars.push(condition);
    if (!when) this.code.emit(op.i32Eqz);
    this.code.with(op.brIf, this.depthOf(label));
  }

  /**
   * V8 moves pure operations to where they are used, and out of a loop again only from blocks that always run. A value
   * that has been through a global is pinned in place.
   */
  private emitLet({ variable, value, pinned, forced }: Let): void {
    const { code, values } = this;
    if (forced && value.type.lanes === 1) return void code.get(this.scalars.localOf(value)).intoGlobal(word);
    if (forced)
      return this.vectors.registers(value).forEach((register) => code.get(register).intoGlobal(valueTypes.v128));
    const pin = (local: number) =>
      pinned ? code.get(local).throughGlobal(valueTypeOf(value.type)).keep(valueTypeOf(value.type)) : local;
    if (value.type.lanes === 1) return void values.locals.set(variable, pin(this.scalars.localOf(value)));
    const registers = this.vectors.registers(value);
    const pins = new Map(Array.from(new Set(registers), (register) => [register, pin(register)]));
    values.vectors.set(
      variable,
      bytesIn(
        registers.map((register) => pins.get(register) ?? register),
        this.vectors.bytes(value).length,
      ),
    );
  }

  /** A mask is kept in one register. */
  private declare(local: Local): void {
    const { type } = local;
    const laneBytes = isBool(type) ? Math.max(1, 16 / type.lanes) : type.bits / 8;
    const count = type.lanes === 1 ? 1 : Math.ceil((laneBytes * type.lanes) / 16);
    const registers = Array.from({ length: count }, () => this.code.local(valueTypeOf(type)));
    this.locals.set(local, { registers, laneBytes });
  }

  /** The test is at the bottom: V8 hoists constants only out of blocks that run before every way out of the loop. */
  private emitFor({ variable, start, end, body }: For): void {
    const { code, scalars } = this;
    const { type } = variable;
    const less = scalarOpcode('slt', type) ?? 0;
    scalars.push(start);
    const position = code.keep(valueTypeOf(type));
    const limit = scalars.localOf(end);
    const loop = () =>
      this.nested(op.loop, undefined, () => {
        this.values.locals.set(variable, position);
        this.emit(body);
        code
          .get(position)
          .constant(type, 1)
          .emit(scalarOpcode('add', type) ?? 0)
          .with(op.localTee, position);
        code.get(limit).emit(less).with(op.brIf, 0);
      });
    if (isTrue(apply('slt', start, end))) return loop();
    code.get(position).get(limit).emit(less);
    this.nested(op.if, undefined, loop);
  }

  private emitParallel({ variable, end, body }: For, thread: Variable): void {
    const { code, scalars, unit } = this;
    const captured = freeVariables(body).filter((it) => it !== variable && it !== thread);
    const slotType = (it: Variable) => (isBool(it.type) ? i32 : it.type);
    const task = unit.module.define(new Code('chunk', [word, word, word]));
    const id = unit.tasks.push(task) - 1;
    const inner = new FunctionEmitter(unit, task, body);
    const closure = code
      .get(0)
      .constant(i32, unit.reserve(captured.length * 8))
      .emit(add32)
      .keep(word);
    captured.forEach((it, slot) => {
      code.get(closure);
      scalars.push(it);
      code.emit(storeOpcode(slotType(it))).offset(slot * 8);
      task
        .get(0)
        .emit(loadOpcode(slotType(it)))
        .offset(slot * 8);
      inner.bind(it);
    });
    inner.values.locals.set(variable, 1);
    inner.values.locals.set(thread, 2);
    inner.emit(body);

    const chunks = scalars.localOf(end);
    code
      .get(chunks)
      .constant(i32, 1)
      .emit(scalarOpcode('eq', i32) ?? 0, op.if, op.noResult);
    code.get(closure).constant(i32, 0).constant(i32, 0).call(task).emit(op.else);
    code.get(chunks).emit(op.if, op.noResult).constant(i32, id).get(closure).get(chunks);
    code
      .call(unit.module.import('env', 'parallel', { parameters: [word, word, word], results: [] }))
      .emit(op.end, op.end);
    this.accesses.forgetLoads();
  }

  private emitAllocate({ buffer, length, body, storage, isUncleared }: Statement & { kind: 'allocate' }): void {
    const { code, scalars, unit } = this;
    const bytes = applyTo('mul', length, buffer.element.bits / 8);
    const run = (address: number) => {
      code.get(address).constant(i32, -baseBias).emit(add32).throughGlobal(word);
      // Addresses that were worked out from this base end with it.
      this.values.scoped(() => {
        this.bind(unit.baseOf(buffer));
        this.emit(body);
      });
    };
    if (storage === 'frame') {
      return run(code.get(0).constant(i32, unit.reserve(bytes.range.max)).emit(add32).keep(word));
    }
    scalars.push(applyTo('slt', bytes, 2 ** 31));
    this.nested(op.if, undefined, () => {
      scalars.push(resize(bytes, i32));
      const address = code
        .call(
          unit.module.import('env', isUncleared ? 'allocateUncleared' : 'allocate', {
            parameters: [word],
            results: [word],
          }),
        )
        .keep(word);
      code.get(address);
      this.nested(op.if, undefined, () => {
        this.blocks.set(buffer, address);
        run(address);
        this.emitFree(buffer);
        this.blocks.delete(buffer);
      });
    });
  }

  private emitFree(buffer: Buffer): void {
    const address = this.blocks.get(buffer);
    if (address === undefined) return;
    this.code.get(address).call(this.unit.module.import('env', 'free', { parameters: [word], results: [] }));
    this.code.constant(i32, 0).set(address);
  }
}
