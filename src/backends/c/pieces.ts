/**
 * A vector of any length as a list of C vectors, each at most a register wide, and the ways to rearrange those. Left to
 * itself, gcc would take a wider vector through memory.
 */

import { int, type Type } from '../../core/types.ts';
import { bare, bytesOf, call, nameOf } from './types.ts';
import type { Writer } from './writer.ts';

export interface Pieces {
  /** For a mask, an integer that is all ones or all zeros. */
  readonly element: Type;
  /** In each piece. If they fill less than 16 bytes, the rest holds anything. */
  readonly lanes: number;
  readonly names: readonly string[];
}

type Shape = Omit<Pieces, 'names'>;

export const laneCount = ({ lanes, names }: Pieces): number => lanes * names.length;
export const capacityOf = ({ element, lanes }: Shape): number => Math.max(lanes, 16 / bytesOf(element));
export const times = <T>(length: number, each: (at: number) => T): T[] => Array.from({ length }, (_, at) => each(at));
export const laneOf = ({ lanes, names }: Pieces, lane: number): string =>
  `${names[Math.floor(lane / lanes)]}[${lane % lanes}]`;

/** How x86 names a lane in its instructions. */
export const suffixOf = ({ kind, bits }: Type): string =>
  kind === 'float' ? (bits === 32 ? 'ps' : 'pd') : 'bwdq'[Math.log2(bits / 8)];

/** The body of a helper that is one instruction. AT&T's syntax has the operands last to first. */
export function instruction(result: string, name: string, operands = 'a'): string {
  const places = times(operands.length + 1, (at) => `%${operands.length - at}`).join(', ');
  const inputs = times(operands.length, (at) => `"v"(${operands[at]})`).join(', ');
  return `${result} r; __asm__("${name} ${places}" : "=v"(r) : ${inputs}); return r;`;
}

export class Arranger {
  private readonly writer: Writer;

  constructor(writer: Writer) {
    this.writer = writer;
  }

  typeOf({ element, lanes }: Shape, isSigned = false): string {
    return this.writer.unit.vector(element, lanes, isSigned);
  }

  /** The shape that takes the fewest registers. */
  shapeOf(element: Type, count: number): Shape {
    return { element, lanes: Math.min(count, this.writer.unit.registerBytes / bytesOf(element)) };
  }

  make({ element, lanes }: Shape, count: number, each: (piece: number) => string): Pieces {
    const type = this.typeOf({ element, lanes });
    return { element, lanes, names: times(count, (at) => this.writer.pure(type, each(at))) };
  }

  /** `each` gets one piece of every operand. */
  zip(result: Shape, operands: readonly Pieces[], each: (...pieces: string[]) => string): Pieces {
    const lists = operands.map((operand) => this.regroup(operand, result.lanes).names);
    return this.make(result, lists[0].length, (at) => each(...lists.map((list) => list[at])));
  }

  /** Applies a helper, whose parameters are a, b and c, piece by piece. `body` gets the type of its result. */
  through(name: string, result: Shape, operands: readonly Pieces[], body: (type: string) => string): Pieces {
    const [from, to] = [operands[0], result].map(({ element }) => this.typeOf({ element, lanes: result.lanes }));
    const parameters = operands.map((_, at) => `${from} ${'abc'[at]}`).join(', ');
    const helper = this.writer.unit.helper(to, `${name}_${from}${from === to ? '' : `_${to}`}`, parameters, () =>
      body(to),
    );
    return this.zip(result, operands, (...pieces) => call(helper, ...pieces));
  }

  splat(element: Type, count: number, scalar: string): Pieces {
    const shape = this.shapeOf(element, count);
    const type = this.typeOf(shape);
    const body = () => `return (${type}){${times(capacityOf(shape), () => 'a').join(', ')}};`;
    const helper = this.writer.unit.helper(type, `splat_${type}`, `${nameOf(element)} a`, body);
    return this.make(shape, count / shape.lanes, () => call(helper, scalar));
  }

  assemble(element: Type, lanes: readonly string[]): Pieces {
    const shape = this.shapeOf(element, lanes.length);
    const type = this.typeOf(shape);
    const names = times(lanes.length / shape.lanes, (at) => {
      const own = lanes.slice(at * shape.lanes, (at + 1) * shape.lanes);
      return this.writer.define(type, `(${type}){${own.map(bare).join(', ')}}`);
    });
    return { ...shape, names };
  }

  /** The same bytes as other lanes. */
  cast(source: Pieces, element: Type): Pieces {
    if (element === source.element) return source;
    const shape = { element, lanes: (source.lanes * source.element.bits) / element.bits };
    return this.make(shape, source.names.length, (at) => `(${this.typeOf(shape)})${source.names[at]}`);
  }

  /** `order` counts through both pieces. Where it has no lane, any will do. */
  private shuffle(shape: Shape, a: string, b: string, order: readonly (number | undefined)[]): string {
    const all = times(capacityOf(shape), (at) => order[at] ?? at);
    if (all.every((lane, at) => lane === at)) return a;
    const indexes = this.typeOf({ ...shape, element: int(shape.element.bits) });
    return this.writer.pure(this.typeOf(shape), `SHUFFLE(${indexes}, ${a}, ${b}, ${all.join(', ')})`);
  }

  regroup(source: Pieces, lanes: number): Pieces {
    if (source.lanes === lanes) return source;
    return this.regroup(source.lanes > lanes ? this.halve(source) : this.join(source), lanes);
  }

  private halve(source: Pieces): Pieces {
    const { element, names } = source;
    const shape = { element, lanes: source.lanes / 2 };
    const [whole, half] = [this.typeOf(source), this.typeOf(shape)];
    if (whole === half) {
      const down = times(capacityOf(shape), (at) => (at + shape.lanes) % capacityOf(shape));
      return { ...shape, names: names.flatMap((name) => [name, this.shuffle(shape, name, name, down)]) };
    }
    const body = () => `union { ${whole} whole; ${half} halves[2]; } u = {a}; return u.halves[which];`;
    const helper = this.writer.unit.helper(half, `half_${whole}`, `${whole} a, int which`, body);
    return this.make(shape, names.length * 2, (at) => call(helper, names[at >> 1], String(at & 1)));
  }

  private join(source: Pieces): Pieces {
    const { element, names } = source;
    const shape = { element, lanes: source.lanes * 2 };
    const [whole, half] = [this.typeOf(shape), this.typeOf(source)];
    if (whole === half) {
      const order = times(shape.lanes, (at) => (at < source.lanes ? at : at - source.lanes + capacityOf(shape)));
      const pair = (at: number) => this.shuffle(shape, names[2 * at], names[2 * at + 1], order);
      return { ...shape, names: times(names.length / 2, pair) };
    }
    const insert = shape.lanes * bytesOf(element) === 32 ? 'vinsertf128 $1, %2, %t1' : 'vinsertf64x4 $1, %2, %g1';
    const body = () => `${whole} r; __asm__("${insert}, %0" : "=x"(r) : "x"(a), "x"(b)); return r;`;
    const helper = this.writer.unit.helper(whole, `join_${half}`, `${half} a, ${half} b`, body);
    return this.make(shape, names.length / 2, (at) => call(helper, names[2 * at], names[2 * at + 1]));
  }

  /** The lanes of `source` that `order` names, in pieces of the same shape. */
  pick(source: Pieces, order: readonly number[]): Pieces {
    const shape = { element: source.element, lanes: Math.min(source.lanes, order.length) };
    const names = times(order.length / shape.lanes, (piece) => {
      const own = order.slice(piece * shape.lanes, (piece + 1) * shape.lanes);
      const pieceOf = (lane: number) => Math.floor(lane / source.lanes);
      const [first, second = first, ...others] = new Set(own.map(pieceOf));
      const placeIn = (lane: number) => lane % source.lanes;
      const past = capacityOf(source);
      const start = own.map((lane) =>
        pieceOf(lane) === first ? placeIn(lane) : pieceOf(lane) === second ? past + placeIn(lane) : undefined,
      );
      return others.reduce(
        (partial, next) => {
          const more = own.map((lane) => (pieceOf(lane) === next ? past + placeIn(lane) : undefined));
          return this.shuffle(source, partial, source.names[next], more);
        },
        this.shuffle(source, source.names[first], source.names[second], start),
      );
    });
    return { ...shape, names };
  }

  /** Converts each lane as a C cast does, and keeps the number of lanes in a piece if it shrinks them. */
  convert(source: Pieces, element: Type, name: string, isSigned: boolean): Pieces {
    const wider = element.bits > source.element.bits ? element : source.element;
    const shape = { element, lanes: this.shapeOf(wider, laneCount(source)).lanes };
    const cast = `(${nameOf(element)})${isSigned ? `(${nameOf(source.element, true)})` : ''}`;
    return this.through(name.slice(1), shape, [source], (type) =>
      this.writer.unit.hasAvx
        ? instruction(type, name)
        : `return (${type}){${times(16 / bytesOf(wider), (at) => `${cast}a[${at}]`).join(', ')}};`,
    );
  }

  extend(source: Pieces, element: Type, isSigned: boolean): Pieces {
    const name = `vpmov${isSigned ? 's' : 'z'}x${suffixOf(source.element)}${suffixOf(element)}`;
    return this.convert(source, element, name, isSigned);
  }

  /** Halves the width of the lanes. With `limits`, which needs AVX, it reads them as signed and saturates. */
  narrow(given: Pieces, limits?: 'signed' | 'unsigned'): Pieces {
    const count = laneCount(given);
    const from = given.element;
    const element = int(from.bits / 2);
    const natural = this.shapeOf(from, count).lanes;
    const lanes = natural === count && natural * bytesOf(from) > 16 ? natural / 2 : natural;
    const { names } = this.regroup(given, lanes);
    const shape = { element, lanes: Math.min(count, lanes * 2) };
    const [wide, type] = [this.typeOf({ element: from, lanes }), this.typeOf(shape)];
    const pair = (at: number) => [names[2 * at], names[2 * at + 1] ?? names[2 * at]];
    if (!limits) {
      const even = times(capacityOf(shape), (at) => 2 * at);
      const cast = (name: string) => `(${type})${name}`;
      const each = (at: number) => this.shuffle(shape, cast(pair(at)[0]), cast(pair(at)[1]), even);
      return { ...shape, names: times(count / shape.lanes, each) };
    }
    const name = `vpack${limits[0]}s${suffixOf(from)}${suffixOf(element)}`;
    const helper = this.writer.unit.helper(type, `${name.slice(1)}_${wide}`, `${wide} a, ${wide} b`, () => {
      // The instruction works within each 16 bytes, which leaves the halves of its operands interleaved.
      const words = (capacityOf(shape) * bytesOf(element)) / 8;
      const order = times(words, (at) => ((2 * at) % words) + Math.floor((2 * at) / words));
      const long = this.typeOf({ element: int(64), lanes: words });
      return instruction(long, name, 'ab').replace(
        'return r',
        `return (${type})SHUFFLE(${long}, r, r, ${order.join(', ')})`,
      );
    });
    return this.make(shape, count / shape.lanes, (at) => call(helper, ...pair(at)));
  }

  /** A mask with lanes of another width. */
  resizeMask(mask: Pieces, bits: number): Pieces {
    const own = mask.element.bits;
    if (own <= bits) return own === bits ? mask : this.extend(mask, int(bits), true);
    return this.resizeMask(this.narrow(mask, this.writer.unit.hasAvx && own < 64 ? 'signed' : undefined), bits);
  }

  /** Whether some lane of a mask is set. */
  any(mask: Pieces): string {
    const { unit } = this.writer;
    const lanes = Math.min(mask.lanes, 32 / bytesOf(mask.element));
    const [type, bytes] = [this.typeOf({ ...mask, lanes }), lanes * bytesOf(mask.element)];
    const helper = unit.helper('_Bool', `any${lanes}_${type}`, `${type} a`, () => {
      const move = 'u32 r; __asm__("vpmovmskb %1, %0" : "=r"(r) : "x"(a));';
      if (unit.hasAvx) return `${move} return ${bytes < 16 ? `r & ${2 ** bytes - 1}` : 'r'};`;
      const words = `((${unit.vector(int(Math.min(64, bytes * 8)), 1)})a)`;
      return `return ${words}[0]${bytes > 8 ? ` | ${words}[1]` : ''};`;
    });
    return call(helper, this.regroup(mask, lanes).names.join(' | '));
  }
}
