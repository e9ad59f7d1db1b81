/** The sizes, alignments and field offsets that a module's data layout gives its types. */

import type { Location } from '../core/diagnostics.ts';
import { f32, f64, int, opaque, pointer, type Type } from '../core/types.ts';
import { IrError } from './errors.ts';
import { nestingLimit } from './lexer.ts';
import { widthLimit } from './parse-types.ts';
import type { IrType, Module } from './syntax.ts';

/** In bytes. */
export interface Shape {
  /** The distance between two elements of an array. */
  readonly size: bigint;
  readonly align: number;
  readonly preferredAlign: number;
  /** The size is to be multiplied by `vscale`. */
  readonly scalable?: boolean;
  readonly offsets?: readonly bigint[];
}

const defaults = 'p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64';

/** What opt assumes when a module names only its target. */
const targetLayouts: readonly [RegExp, string][] = [
  [/^i[3-6]86/, 'p:32:32-i128:128-f64:32:64-f80:32'],
  [/^(?:x86_64|aarch64|arm64|riscv64|wasm64|p(?:ower)?pc64|nvptx64|loongarch64)/, 'i64:64-i128:128-f80:128'],
  [/^(?:arm|thumb|wasm32|riscv32|mips(?:el)?-|p(?:ower)?pc-)/, 'p:32:32-i64:64'],
];

const roundUp = (size: bigint, align: number) => ((size + BigInt(align - 1)) / BigInt(align)) * BigInt(align);

export class Layout {
  private readonly types: Module['types'];
  /** From `i64` or `p0` to the numbers after it, in bits. */
  private readonly specifications = new Map<string, number[]>();
  private readonly shapes = new Map<string, Shape | undefined>();

  constructor({ types, dataLayout, triple = '' }: Module) {
    this.types = types;
    const given = dataLayout?.text || (targetLayouts.find(([pattern]) => pattern.test(triple))?.[1] ?? '');
    for (const part of `${defaults}-${given}`.split('-')) {
      const [, letter, width, rest] = /^([pifva])[ue]*(\d*)(?:\(.*\))?:(.*)$/.exec(part) ?? [];
      if (!letter) continue;
      const numbers = rest.split(':').map(Number);
      const isValid =
        numbers.every((bits) => Number.isInteger(bits) && bits <= widthLimit && (bits > 0 || letter === 'a')) &&
        (letter !== 'p' || numbers.length > 1);
      if (!isValid && dataLayout) throw new IrError(dataLayout.at, `the data layout has a malformed part, '${part}'`);
      this.specifications.set(letter + Number(width), numbers);
    }
  }

  /** The definition of a named type, and any other type as it is. */
  resolve(type: IrType): IrType {
    let current = type;
    for (let steps = 0; current.kind === 'named'; steps++) {
      const definition = this.types.get(current.text);
      if (!definition || steps > nestingLimit)
        throw new IrError(current.at, `the type ${current.text} is never defined`);
      current = definition;
    }
    return current;
  }

  coreType(type: IrType): Type {
    if (type.kind === 'int') return int(type.bits);
    if (type.kind === 'named') this.resolve(type);
    if (type.kind !== 'pointer') return type.text === 'float' ? f32 : type.text === 'double' ? f64 : opaque(type.text);
    const [bits, , , indexBits = bits] = this.pointerSpecification(type.addressSpace);
    return pointer(indexBits, type.addressSpace);
  }

  /** The type of a field or an element. */
  member(aggregate: IrType, index: number | undefined, at: Location): IrType {
    const type = this.resolve(aggregate);
    if (type.kind === 'array' || type.kind === 'vector') return type.element;
    if (type.kind === 'struct' && index !== undefined && type.fields[index]) return type.fields[index];
    throw new IrError(at, `this index selects nothing in ${aggregate.text}`);
  }

  /** Undefined for a type without a size. */
  shapeOf(type: IrType, depth = 0): Shape | undefined {
    if (type.kind === 'named' && depth > nestingLimit)
      throw new IrError(type.at, `${type.text} contains itself, or is nested more than ${nestingLimit} levels deep`);
    if (!this.shapes.has(type.text)) this.shapes.set(type.text, this.measure(this.resolve(type), depth + 1));
    return this.shapes.get(type.text);
  }

  private pointerSpecification(addressSpace: number): number[] {
    return this.specifications.get(`p${addressSpace}`) ?? this.specifications.get('p0') ?? [];
  }

  private scalarShape(bits: bigint, alignments: readonly number[] | undefined): Shape {
    const bytes = (bits + 7n) / 8n;
    const [required = 8 * 2 ** Math.ceil(Math.log2(Math.min(Number(bytes) || 1, 2 ** 32))), preferred = required] =
      alignments ?? [];
    const align = Math.ceil(required / 8);
    return { size: roundUp(bytes, align), align, preferredAlign: Math.ceil(preferred / 8) };
  }

  private measure(type: IrType, depth: number): Shape | undefined {
    const { specifications } = this;
    switch (type.kind) {
      case 'int': {
        const widths = [...specifications.keys()]
          .flatMap((key) => (key[0] === 'i' ? Number(key.slice(1)) : []))
          .toSorted((a, b) => a - b);
        return this.scalarShape(
          BigInt(type.bits),
          specifications.get(`i${widths.find((bits) => bits >= type.bits) ?? widths.at(-1)}`),
        );
      }
      case 'float':
        return this.scalarShape(BigInt(type.bits), specifications.get(`f${type.bits}`));
      case 'pointer': {
        const [bits, ...alignments] = this.pointerSpecification(type.addressSpace);
        return this.scalarShape(BigInt(bits), alignments);
      }
      case 'vector': {
        const { element, count, scalable } = type;
        const bits =
          count * ('bits' in element ? BigInt(element.bits) : 8n * (this.shapeOf(element, depth)?.size ?? 0n));
        return { ...this.scalarShape(bits, specifications.get(`v${bits}`)), scalable };
      }
      case 'array': {
        const element = this.shapeOf(type.element, depth);
        return element && { ...element, size: element.size * type.count, offsets: undefined };
      }
      case 'struct':
        return this.structShape(type.fields, type.packed, depth);
      default:
        return undefined;
    }
  }

  private structShape(fields: readonly IrType[], packed: boolean, depth: number): Shape | undefined {
    const offsets: bigint[] = [];
    let [size, align] = [0n, 1];
    for (const field of fields) {
      const shape = this.shapeOf(field, depth);
      if (!shape) return undefined;
      if (!packed) [size, align] = [roundUp(size, shape.align), Math.max(align, shape.align)];
      offsets.push(size);
      size += shape.size;
    }
    const [required = 0, preferred = required] = this.specifications.get('a0') ?? [];
    return {
      size: roundUp(size, align),
      align: packed ? 1 : Math.max(align, Math.ceil(required / 8)),
      preferredAlign: Math.max(align, Math.ceil(preferred / 8)),
      offsets,
    };
  }
}
