/** Emits loads and stores: dense where the lanes lie close together, and lane by lane elsewhere. */

import { i32 } from '../../core/types.ts';
import { anyLane, apply, applyTo, constant, extract, isTrue } from '../../loops/expressions.ts';
import type { Expr, Load, Store } from '../../loops/ir.ts';
import { baseBias, splitAddress } from './addresses.ts';
import { anyByte, bytesIn, laneOf, registerOf, resizeLanes, type Byte, type Bytes } from './byte-maps.ts';
import { op, valueTypeOf, valueTypes } from './encoder.ts';
import { extractOpcode, loadOpcode, simd, storeOpcode } from './opcodes.ts';
import type { Scalars } from './scalars.ts';
import type { Values } from './values.ts';
import type { Vectors } from './vectors.ts';

/** Lanes at a constant distance, in bytes. */
interface Layout {
  readonly dynamic: Expr;
  readonly offset: number;
  readonly stride: number;
}

const strideLimit = 256;

function layoutOf({ kind, operands: [base, stride] }: Expr): Layout | undefined {
  if (kind !== 'ramp' || stride.kind !== 'constant' || Math.abs(stride.range.min) > strideLimit) return undefined;
  return { ...splitAddress(base), stride: stride.range.min };
}

/** Whether two stores can be written as one. */
export function areInterleaved(a: Store, b: Store): boolean {
  const [first, second] = [layoutOf(a.index), layoutOf(b.index)];
  if (!first || !second || !isTrue(a.mask) || !isTrue(b.mask) || a.index.type !== b.index.type) return false;
  return (
    first.dynamic === second.dynamic &&
    first.stride === second.stride &&
    Math.abs(first.offset - second.offset) < Math.abs(first.stride)
  );
}

export class Accesses {
  private readonly values: Values;
  private readonly scalars: Scalars;
  private readonly vectors: Vectors;
  /** Changes whenever memory may have, so that a register loaded before is not used for a later load. */
  private epoch = 0;

  /** The constant offsets at which each vector of addresses is read. */
  private readonly gathered = new Map<Expr, number[]>();

  constructor(values: Values, scalars: Scalars, vectors: Vectors, loads: readonly Load[]) {
    for (const { dynamic, offset } of loads.map(({ index }) => splitAddress(index))) {
      if (dynamic.type.lanes > 1) this.gathered.set(dynamic, [...(this.gathered.get(dynamic) ?? []), offset]);
    }
    this.values = values;
    this.scalars = scalars;
    this.vectors = vectors;
  }

  forgetLoads(): void {
    this.epoch++;
  }

  /** Pushes an address, and returns the offset for the instruction. */
  private pushAddress(dynamic: Expr, offset: number): number {
    const address = splitAddress(applyTo('add', dynamic, offset));
    if (address.dynamic.kind === 'constant') this.scalars.push(address.dynamic);
    else this.values.code.get(this.scalars.localOf(address.dynamic));
    return address.offset;
  }

  private ifTrue(condition: Expr, emit: () => void): void {
    if (isTrue(condition)) return emit();
    this.scalars.push(condition);
    this.values.code.emit(op.if, op.noResult);
    this.values.scoped(emit);
    this.values.code.emit(op.end);
  }

  /** `inHalves` says that the value is only ever widened, which takes half a register at a time. */
  load({ variable, index, mask }: Load, inHalves: boolean): void {
    const { code, locals, vectors, shuffler } = this.values;
    const { type } = variable;
    if (type.lanes === 1) {
      this.scalars.zeroExtended.add(variable);
      const offset = this.pushAddress(index, 0);
      return void locals.set(variable, code.emit(loadOpcode(type)).offset(offset).keep(valueTypeOf(type)));
    }
    const size = type.bits / 8;
    const layout = layoutOf(index);
    const isDense = layout && Math.abs(layout.stride) <= (size < 4 ? 16 : 8);
    if (!isDense) return void vectors.set(variable, this.gatherWords(index, mask, size));
    if (isTrue(mask)) return void vectors.set(variable, this.loadDense(layout, size, type.lanes, inHalves));
    const results = Array.from({ length: Math.ceil((size * type.lanes) / 16) }, () =>
      code.simd(simd.constant, ...Array<number>(16).fill(0)).keep(valueTypes.v128),
    );
    this.ifTrue(anyLane(mask), () => {
      shuffler
        .registers(this.loadDense(layout, size, type.lanes, false))
        .forEach((register, at) => code.get(register).set(results[at]));
    });
    vectors.set(variable, bytesIn(results, size * type.lanes));
  }

  /** Loads an element straight into every lane, for the broadcasts that are its only use. */
  splat({ variable, index }: Load, broadcasts: ReadonlySet<Expr>): void {
    const { code, vectors } = this.values;
    const size = variable.type.bits / 8;
    const offset = this.pushAddress(index, 0);
    const register = code
      .simd(simd.loadSplat + Math.log2(size))
      .offset(offset)
      .keep(valueTypes.v128);
    // A closure, a shift count and an operation without a vector form need the scalar. Elsewhere the engine drops this.
    code.get(register).simd(extractOpcode(variable.type), 0);
    this.values.locals.set(variable, code.keep(valueTypeOf(variable.type)));
    for (const e of broadcasts) {
      const bytes = size * e.type.lanes;
      vectors.set(e, bytesIn(Array<number>(Math.ceil(bytes / 16)).fill(register), bytes));
    }
  }

  private loadDense({ dynamic, offset, stride }: Layout, size: number, lanes: number, inHalves: boolean): Bytes {
    const { code } = this.values;
    const step = Math.abs(stride);
    // Channels of one pixel start from the same place, so that they share their loads.
    const channel = (((offset - baseBias) % step) + step) % step;
    const aligned = channel + size <= step ? offset - channel : offset;
    const start = aligned + Math.min(0, stride * (lanes - 1));
    const span = step * lanes;
    const piece = inHalves && step === size ? 8 : span <= 4 ? 4 : span <= 8 ? 8 : 16;
    const pieceAt = (at: number) =>
      this.values.cached(`load ${this.epoch} ${dynamic.id} ${at} ${piece}`, () => {
        const rest = this.pushAddress(dynamic, at);
        return code
          .simd(piece === 16 ? simd.load : piece === 8 ? simd.load64Zero : simd.load32Zero)
          .offset(rest)
          .keep(valueTypes.v128);
      });
    return Array.from({ length: lanes * size }, (_, byte) => {
      const at = offset + Math.floor(byte / size) * stride + (byte % size) - start;
      return pieceAt(start + at - (at % piece)) * 16 + (at % piece);
    });
  }

  /** With a stride that is not constant, each lane adds its own invariant distance to one address. */
  private laneAddress(index: Expr, lane: number): [dynamic: Expr, offset: number] {
    if (index.kind !== 'ramp') {
      const { dynamic, offset } = splitAddress(index);
      return [extract(dynamic, lane), offset];
    }
    const [base, stride] = index.operands;
    const { dynamic, offset } = splitAddress(base);
    return [apply('add', dynamic, applyTo('mul', stride, lane)), offset];
  }

  /** Small elements that are read together with their neighbours are gathered a word at a time. */
  private gatherWords(index: Expr, mask: Expr, size: number): Bytes {
    const { dynamic, offset } = splitAddress(index);
    const offsets = index.kind === 'ramp' || !isTrue(mask) ? [] : (this.gathered.get(dynamic) ?? []);
    const first = Math.min(...offsets);
    const near = offsets.filter((it) => it < first + 8);
    const word = Math.max(...near) + size <= first + 4 ? 4 : 8;
    if (new Set(near).size < 2 || offset < first || offset + size > first + word) return this.gather(index, mask, size);
    const key = `gather ${this.epoch} ${dynamic.id}`;
    const words =
      this.values.vectors.get(key) ??
      this.values.vectors.set(key, this.gather(applyTo('add', dynamic, first), mask, word));
    return resizeLanes(words, word, size, (lane, at) => lane[offset - first + at]);
  }

  private gather(index: Expr, mask: Expr, size: number): Bytes {
    const { code } = this.values;
    const { lanes } = index.type;
    const registers: number[] = [];
    for (let lane = 0; lane < lanes; lane++) {
      const position = lane % (16 / size);
      const [dynamic, offset] = this.laneAddress(index, lane);
      const rest = isTrue(mask) ? this.pushAddress(dynamic, offset) : 0;
      if (!isTrue(mask))
        this.scalars.push(apply('select', extract(mask, lane), applyTo('add', dynamic, offset), constant(i32, 0)));
      if (position > 0)
        code
          .get(registers.pop() ?? 0)
          .simd(simd.loadLane + Math.log2(size))
          .offset(rest)
          .emit(position);
      else
        code
          .simd(size === 8 ? simd.load64Zero : size === 4 ? simd.load32Zero : simd.loadSplat + Math.log2(size))
          .offset(rest);
      registers.push(code.keep(valueTypes.v128));
    }
    return bytesIn(registers, lanes * size);
  }

  /** More than one store only if they are interleaved. */
  store(stores: readonly Store[]): void {
    const { code } = this.values;
    const [{ index, value, mask }] = stores;
    const layout = layoutOf(index);
    if (index.type.lanes === 1) {
      this.ifTrue(mask, () => {
        const offset = this.pushAddress(index, 0);
        this.scalars.push(value);
        code.emit(storeOpcode(value.type)).offset(offset);
      });
    } else if (layout && isTrue(mask)) this.storeRuns(layout.dynamic, stores);
    else if (!layout || Math.abs(layout.stride) !== value.type.bits / 8) this.scatter(stores[0]);
    else {
      this.vectors.bytes(value);
      const isPartial = anyLane(apply('not', mask));
      this.scalars.localOf(isPartial);
      this.ifTrue(apply('not', isPartial), () => this.storeRuns(layout.dynamic, stores));
      this.ifTrue(apply('and', isPartial, anyLane(mask)), () => this.scatter(stores[0]));
    }
    this.forgetLoads();
  }

  private storeLane(dynamic: Expr, offset: number, size: number, register: number, lane: number): void {
    const { code } = this.values;
    const rest = this.pushAddress(dynamic, offset);
    if (size === 16) code.get(register).simd(simd.store).offset(rest);
    else
      code
        .get(register)
        .simd(simd.storeLane + Math.log2(size))
        .offset(rest)
        .emit(lane);
  }

  private scatter({ index, value, mask }: Store): void {
    const size = value.type.bits / 8;
    const bytes = this.vectors.bytes(value);
    if (index.kind !== 'ramp') this.vectors.bytes(index);
    for (let lane = 0; lane < index.type.lanes; lane++) {
      const found = this.vectors.locate(bytes, size, lane);
      this.ifTrue(extract(mask, lane), () =>
        this.storeLane(...this.laneAddress(index, lane), size, found.register, found.lane),
      );
    }
  }

  /** Writes exactly the bytes that the stores cover, in pieces as large as the runs between the gaps allow. */
  private storeRuns(dynamic: Expr, stores: readonly Store[]): void {
    const memory = new Map<number, Byte>();
    for (const { index, value } of stores) {
      const { offset, stride } = layoutOf(index) as Layout;
      const size = value.type.bits / 8;
      this.vectors
        .bytes(value)
        .forEach((byte, at) => memory.set(offset + Math.floor(at / size) * stride + (at % size), byte));
    }
    const offsets = [...memory.keys()].toSorted((a, b) => a - b);
    const pieces: { offset: number; bytes: Bytes }[] = [];
    for (let at = 0; at < offsets.length;) {
      const size = [16, 8, 4, 2, 1].find((it) => offsets[at + it - 1] === offsets[at] + it - 1) ?? 1;
      pieces.push({
        offset: offsets[at],
        bytes: offsets.slice(at, at + size).map((offset) => memory.get(offset) ?? anyByte),
      });
      at += size;
    }
    // Pieces that are not lanes of some register yet are packed into as few as will do, the largest first.
    const loose = pieces
      .filter(({ bytes }) => laneOf(bytes) === undefined)
      .toSorted((a, b) => b.bytes.length - a.bytes.length);
    const packed = bytesIn(this.values.shuffler.registers(loose.flatMap(({ bytes }) => bytes)));
    const placed = new Map(loose.map((piece) => [piece, packed.splice(0, piece.bytes.length)]));
    for (const piece of pieces) {
      const bytes = placed.get(piece) ?? piece.bytes;
      this.storeLane(dynamic, piece.offset, bytes.length, registerOf(bytes[0]), laneOf(bytes) ?? 0);
    }
  }
}
