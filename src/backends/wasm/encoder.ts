/** The WebAssembly binary format: instructions of one function, and the module around them. */

import type { Type } from '../../core/types.ts';

export const valueTypes = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b } as const;
export type ValueType = (typeof valueTypes)[keyof typeof valueTypes];

export function valueTypeOf({ kind, bits, lanes }: Type): ValueType {
  if (lanes > 1) return valueTypes.v128;
  return kind === 'float'
    ? bits === 32
      ? valueTypes.f32
      : valueTypes.f64
    : bits > 32
      ? valueTypes.i64
      : valueTypes.i32;
}

export const op = {
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  else: 0x05,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  return: 0x0f,
  call: 0x10,
  select: 0x1b,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  noResult: 0x40,
  i32Eqz: 0x45,
  wrap: 0xa7,
  extendSigned: 0xac,
  extendUnsigned: 0xad,
  demote: 0xb6,
  promote: 0xbb,
} as const;

function unsignedInto(bytes: number[], value: number): void {
  let rest = value;
  for (; rest > 127; rest >>>= 7) bytes.push((rest & 127) | 128);
  bytes.push(rest);
}

function signedInto(bytes: number[], value: bigint): void {
  let rest = value;
  for (; rest < -64n || rest > 63n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  bytes.push(Number(rest & 127n));
}

/** The little-endian bytes of one lane. */
export function bytesOf(type: Type, value: number | bigint): number[] {
  const view = new DataView(new ArrayBuffer(8));
  if (type.kind !== 'float') view.setBigUint64(0, BigInt(value), true);
  else if (type.bits === 32) view.setFloat32(0, Number(value), true);
  else view.setFloat64(0, Number(value), true);
  return [...new Uint8Array(view.buffer, 0, Math.max(1, type.bits / 8))];
}

export interface Signature {
  readonly parameters: readonly ValueType[];
  readonly results: readonly ValueType[];
}

/** An imported or defined function. Its index is known only when the module is complete. */
export interface Callee extends Signature {
  readonly name: string;
}

export class Code implements Callee {
  readonly name: string;
  readonly parameters: readonly ValueType[];
  readonly results: readonly ValueType[];
  readonly bytes: number[] = [];
  private readonly locals: ValueType[] = [];
  private readonly calls: { at: number; callee: Callee }[] = [];

  constructor(name: string, parameters: readonly ValueType[], results: readonly ValueType[] = []) {
    this.name = name;
    this.parameters = parameters;
    this.results = results;
  }

  local(type: ValueType): number {
    return this.parameters.length + this.locals.push(type) - 1;
  }

  emit(...bytes: number[]): this {
    this.bytes.push(...bytes);
    return this;
  }

  /** An opcode with one unsigned immediate. */
  with(opcode: number, immediate: number): this {
    this.bytes.push(opcode);
    unsignedInto(this.bytes, immediate);
    return this;
  }

  simd(opcode: number, ...immediates: number[]): this {
    return this.with(0xfd, opcode).emit(...immediates);
  }

  get(local: number): this {
    return this.with(op.localGet, local);
  }

  set(local: number): this {
    return this.with(op.localSet, local);
  }

  /** Pops the top of the stack into a new local. */
  keep(type: ValueType): number {
    const local = this.local(type);
    this.set(local);
    return local;
  }

  intoGlobal(type: ValueType): this {
    return this.emit(0x24, valueTypes.i32 - type);
  }

  /** Sets the module's global of this type to the top of the stack, and gets it again. */
  throughGlobal(type: ValueType): this {
    return this.intoGlobal(type).emit(0x23, valueTypes.i32 - type);
  }

  /** The immediates of a memory instruction. No alignment is promised. */
  offset(offset: number): this {
    return this.with(0, offset);
  }

  constant(type: Type, value: number | bigint): this {
    if (type.kind === 'float') return this.emit(type.bits === 32 ? 0x43 : 0x44, ...bytesOf(type, value));
    this.bytes.push(type.bits > 32 ? 0x42 : 0x41);
    signedInto(this.bytes, BigInt.asIntN(type.bits > 32 ? 64 : 32, BigInt(value)));
    return this;
  }

  call(callee: Callee): this {
    // Room for an index of two bytes, padded as LEB128 allows.
    this.calls.push({ at: this.bytes.length + 1, callee });
    return this.emit(op.call, 0x80, 0);
  }

  encode(indexOf: (callee: Callee) => number): number[] {
    for (const { at, callee } of this.calls)
      this.bytes.splice(at, 2, 0x80 | (indexOf(callee) & 127), indexOf(callee) >> 7);
    return sized(vector(this.locals.map((type) => [1, type])).concat(this.bytes, op.end));
  }
}

function leb(value: number): number[] {
  const bytes: number[] = [];
  unsignedInto(bytes, value);
  return bytes;
}

const sized = (bytes: number[]) => leb(bytes.length).concat(bytes);
const vector = (items: readonly number[][]) => leb(items.length).concat(items.flat());
const text = (name: string) => sized([...new TextEncoder().encode(name)]);
const section = (id: number, items: readonly number[][]) => [id].concat(sized(vector(items)));

const zeros = (count: number) => Array<number>(count).fill(0);
/** One mutable global of each value type, in their order. */
const globals = [
  [0x41, 0],
  [0x42, 0],
  [0x43, ...zeros(4)],
  [0x44, ...zeros(8)],
  [0xfd, 12, ...zeros(16)],
].map((initial, at) => [valueTypes.i32 - at, 1, ...initial, op.end]);

export class ModuleBuilder {
  private readonly imports = new Map<string, Callee & { from: string }>();
  readonly functions: Code[] = [];
  private readonly exported: Code[] = [];

  import(from: string, name: string, { parameters, results }: Signature): Callee {
    const key = `${from} ${name} ${parameters.length}`;
    const callee = this.imports.get(key) ?? { from, name, parameters, results };
    this.imports.set(key, callee);
    return callee;
  }

  define(code: Code, exported = false): Code {
    this.functions.push(code);
    if (exported) this.exported.push(code);
    return code;
  }

  find(name: string): Code | undefined {
    return this.functions.find((code) => code.name === name);
  }

  encode(sharedMemory: boolean, title?: string): Uint8Array<ArrayBuffer> {
    const imports = [...this.imports.values()];
    const all: Callee[] = [...imports, ...this.functions];
    const indexOf = (callee: Callee) => all.indexOf(callee);
    const named = (code: Code) => [
      ...leb(indexOf(code)),
      ...text(code.name === 'run' ? `${title}` : `${title} ${code.name}`),
    ];
    const memory = [...text('env'), ...text('memory'), 2, sharedMemory ? 3 : 1, 1, ...leb(65_536)];
    return Uint8Array.from(
      [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0].concat(
        section(
          1,
          all.map(({ parameters, results }) => [0x60, ...sized([...parameters]), ...sized([...results])]),
        ),
        section(2, [memory, ...imports.map((it) => [...text(it.from), ...text(it.name), 0, ...leb(indexOf(it))])]),
        section(
          3,
          this.functions.map((code) => leb(indexOf(code))),
        ),
        section(6, globals),
        section(
          7,
          this.exported.map((code) => [...text(code.name), 0, ...leb(indexOf(code))]),
        ),
        section(
          10,
          this.functions.map((code) => code.encode(indexOf)),
        ),
        title ? [0, ...sized([...text('name'), ...section(1, this.functions.map(named))])] : [],
      ),
    );
  }
}
