/** Writes the statements of one function. The body of a parallel loop becomes a function of its own, a task. */

import { defined, InternalError } from '../../core/diagnostics.ts';
import { isBool, scalarOf, type Buffer } from '../../core/types.ts';
import { nodesOf } from '../../loops/expressions.ts';
import type { Body, Expr, For, Local, Statement, Store, Variable } from '../../loops/ir.ts';
import { expressionsOf, freeVariables, statementsIn } from '../../loops/traversal.ts';
import { Accesses, interleavedCount } from './accesses.ts';
import type { Fused } from './fusion.ts';
import { times, type Pieces } from './pieces.ts';
import { Scalars } from './scalars.ts';
import { bare, bytesOf, call, nameOf } from './types.ts';
import type { Unit } from './unit.ts';
import { Vectors } from './vectors.ts';
import { Writer } from './writer.ts';

/** The function has `host` and `frame` in scope. */
export class FunctionWriter {
  readonly writer: Writer;
  private readonly unit: Unit;
  private readonly fusions: ReadonlyMap<Expr, Fused>;
  private readonly scalars: Scalars;
  private readonly vectors: Vectors;
  private readonly accesses: Accesses;
  private readonly users = new Map<Expr, (Expr | undefined)[]>();
  private readonly locals = new Map<Local, Pieces>();
  private readonly onHeap = new Set<Buffer>();
  /** The label of each open block. One block may stand in several copies of a body. */
  private readonly labels = new Map<object, string>();

  constructor(unit: Unit, body: Body, fusions: ReadonlyMap<Expr, Fused>) {
    this.unit = unit;
    this.fusions = fusions;
    const roots = statementsIn(body).flatMap(expressionsOf);
    const use = (e: Expr, by?: Expr) => this.users.get(e)?.push(by) ?? this.users.set(e, [by]);
    for (const root of roots) use(root);
    for (const node of nodesOf(roots)) for (const operand of node.operands) use(operand, node);
    const isShared = (e: Expr) => e.kind === 'any' || (this.users.get(e)?.length ?? 1) > 1;
    this.writer = new Writer(unit);
    this.scalars = new Scalars(this.writer, { isShared, fusions }, (e) => this.vectors.scalarOf(e));
    this.vectors = new Vectors(this.writer, this.scalars, fusions);
    this.accesses = new Accesses(this.writer, this.scalars, this.vectors);
  }

  bindBuffer(buffer: Buffer, address: string, length: string): void {
    this.writer.line(`${nameOf(buffer.element)} *${this.unit.nameOf(buffer)} = ${address};`);
    this.accesses.lengths.set(buffer, /^\d+$/.test(length) ? length : this.writer.define('i64', length));
  }

  private bind(variable: Variable, text: string): void {
    this.writer.scalars.set(variable, this.writer.define(nameOf(variable.type), text, this.unit.nameOf(variable)));
  }

  write(body: Body): void {
    for (let at = 0; at < body.length;) {
      const s = body[at];
      const stores: Store[] = [];
      for (let next = s; next?.kind === 'store' && stores.length < 4; next = body[at + stores.length])
        stores.push(next);
      const count = stores.length > 1 ? interleavedCount(stores) : 1;
      const from = this.writer.lines.length;
      if (s.kind === 'store') this.accesses.store(stores.slice(0, count));
      else this.statement(s);
      this.unit.printed?.(this.writer.lines, from, s.location);
      at += count;
    }
  }

  private loop(head: string, emit: () => void): void {
    this.accesses.forgetLoads();
    this.writer.block(head, emit);
  }

  private statement(s: Exclude<Statement, Store>): unknown {
    const { writer, scalars, vectors, unit } = this;
    switch (s.kind) {
      case 'let':
        if (s.value.type.lanes > 1) return writer.vectors.set(s.variable, vectors.of(s.value));
        return this.bind(s.variable, scalars.text(s.value));
      case 'load':
        return this.accesses.load(s, this.users.get(s.variable) ?? []);
      case 'random':
        return this.bind(s.variable, call(s.isClock ? unit.clock() : unit.hostFunction('random', 0)));
      case 'declare':
        return this.declare(s.local);
      case 'read': {
        if (s.local.type.lanes === 1) return this.bind(s.variable, unit.nameOf(s.local));
        const held = defined(this.locals.get(s.local), s.local.name);
        const names = held.names.map((name) => writer.define(vectors.arranger.typeOf(held), name));
        return writer.vectors.set(s.variable, { ...held, names });
      }
      case 'assign': {
        if (s.value.type.lanes === 1) return writer.line(`${unit.nameOf(s.local)} = ${bare(scalars.text(s.value))};`);
        const held = defined(this.locals.get(s.local), s.local.name);
        const value = isBool(s.value.type) ? vectors.mask(s.value, held.element.bits) : vectors.of(s.value);
        const { names } = vectors.arranger.regroup(value, held.lanes);
        return names.forEach((name, at) => writer.line(`${held.names[at]} = ${name};`));
      }
      case 'if':
        writer.block(`if (${bare(scalars.text(s.condition))})`, () => this.write(s.then));
        return s.otherwise.length > 0 && writer.block('else', () => this.write(s.otherwise));
      case 'block': {
        const label = unit.nameOf({ name: s.label.name });
        this.labels.set(s.label, label);
        writer.block('', () => this.write(s.body));
        return writer.line(`${label}:;`);
      }
      case 'exit':
        return writer.line(`goto ${defined(this.labels.get(s.label), s.label.name)};`);
      case 'while':
        return this.loop('for (;;)', () => this.write(s.body));
      case 'for':
        return s.thread ? this.parallel(s, s.thread) : this.counted(s);
      case 'allocate':
        return this.allocate(s);
      case 'free':
        return this.free(s.buffer);
      case 'assert':
      case 'atomic':
      case 'barrier':
        throw new InternalError(`a statement of the kind ${s.kind} was left for the back end`);
    }
  }

  /** It starts as zero, since a masked assignment reads the lanes that it spares. */
  private declare(local: Local): void {
    const { type } = local;
    const { writer, vectors } = this;
    if (type.lanes === 1) return writer.line(`${nameOf(type)} ${this.unit.nameOf(local)} = 0;`);
    const shape = vectors.arranger.shapeOf(isBool(type) ? vectors.maskElement(type) : scalarOf(type), type.lanes);
    const names = times(type.lanes / shape.lanes, () => this.unit.nameOf({ name: local.name }));
    writer.line(`${vectors.arranger.typeOf(shape)} ${names.map((name) => `${name} = {0}`).join(', ')};`);
    this.locals.set(local, { ...shape, names });
  }

  private counted({ variable, start, end, body }: For): void {
    const { writer, scalars } = this;
    const [name, type] = [this.unit.nameOf(variable), nameOf(variable.type, true)];
    const first = bare(scalars.signed(start));
    const limit = end.kind === 'constant' ? scalars.signed(end) : writer.pure(type, scalars.signed(end));
    this.loop(`for (${type} ${name} = ${first}; ${name} < ${limit}; ${name}++)`, () => {
      scalars.bindSigned(variable, name);
      this.write(body);
    });
  }

  private parallel({ variable, end, body }: For, thread: Variable): void {
    const { unit, writer } = this;
    const inside = statementsIn(body);
    const used = new Set(inside.flatMap((s) => ('buffer' in s ? s.buffer : [])));
    const buffers = [...this.accesses.lengths].filter(([buffer]) => used.has(buffer));
    const captured = freeVariables(body).filter((it) => it !== variable && it !== thread);
    const fields = [
      { type: 'polyloom_host *', value: 'host' },
      { type: 'f64 *', value: 'frame' },
      ...captured.map((it) => ({ type: `${nameOf(it.type)} `, value: this.scalars.text(it) })),
      ...buffers.flatMap(([buffer, length]) => [
        { type: `${nameOf(buffer.element)} *`, value: unit.nameOf(buffer) },
        { type: 'i64 ', value: length },
      ]),
    ];
    const task = `task${unit.tasks++}`;
    const inner = new FunctionWriter(unit, body, this.fusions);
    let taken = 0;
    const next = () => `closure->f${taken++}`;
    inner.writer.line(`const struct ${task} *closure = given;`);
    inner.writer.line(`polyloom_host *host = ${next()};`);
    inner.writer.line(`f64 *frame = ${next()};`);
    for (const it of captured) inner.bind(it, next());
    for (const [buffer] of buffers) inner.bindBuffer(buffer, next(), next());
    inner.bind(variable, 'chunk');
    inner.bind(thread, 'thread');
    inner.write(body);
    unit.functions.push(
      `struct ${task} {${fields.map(({ type }, at) => ` ${type}f${at};`).join('')} };`,
      `static void ${task}(void *given, i32 chunk, i32 thread) {\n${inner.writer.lines.join('\n')}\n}`,
    );
    const [closure, chunks] = [writer.freshName(), writer.pure('i32', this.scalars.signed(end))];
    writer.line(`struct ${task} ${closure} = {${fields.map(({ value }) => bare(value)).join(', ')}};`);
    writer.line(`if (${chunks} == 1) ${task}(&${closure}, 0, 0);`);
    writer.line(`else if (${chunks} > 1) host->parallel(host, ${task}, &${closure}, ${chunks});`);
    this.accesses.forgetLoads();
  }

  private allocate({ buffer, length, body, storage, isUncleared }: Statement & { kind: 'allocate' }): void {
    const { writer, unit } = this;
    const size = bytesOf(buffer.element);
    const count = this.scalars.signed(length);
    writer.block('', () => {
      if (storage === 'frame') {
        const offset = unit.reserve(length.range.max * size);
        this.bindBuffer(buffer, `(void *)((char *)frame + ${offset})`, String(length.range.max));
        return this.write(body);
      }
      const request = call('host->allocate', 'host', `${count} * (i64)${size}`, isUncleared ? '0' : '1');
      // Indexes have 32 bits.
      this.bindBuffer(buffer, `(u64)${count} < 1u << 31 ? ${request} : 0`, count);
      this.onHeap.add(buffer);
      writer.block(`if (${unit.nameOf(buffer)})`, () => {
        this.write(body);
        this.free(buffer);
      });
      this.onHeap.delete(buffer);
    });
    this.accesses.lengths.delete(buffer);
  }

  private free(buffer: Buffer): void {
    const name = this.unit.nameOf(buffer);
    if (this.onHeap.has(buffer)) this.writer.line(`host->release(host, ${name}), ${name} = 0;`);
  }
}
