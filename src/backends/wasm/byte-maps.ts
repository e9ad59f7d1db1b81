/**
 * A vector value as a list of bytes, each found in some register. Narrowing, zero-extending, deinterleaving and reversing
 * only rearrange the list, so that a chain of them costs one shuffle, paid when the bytes are needed in a register.
 */

import { valueTypes, type Code } from './encoder.ts';
import { family, familyOf, simd } from './opcodes.ts';

/** `16 * local + position`, or one of the two below. */
export type Byte = number;
export type Bytes = readonly Byte[];
export const zeroByte = -1;
export const anyByte = -2;

export const registerOf = (byte: Byte): number => byte >> 4;

export const bytesIn = (registers: readonly number[], count = registers.length * 16): Byte[] =>
  Array.from({ length: count }, (_, at) => registers[at >> 4] * 16 + (at & 15));

/** Gives each lane of `from` bytes `to` bytes. `pick` gets a lane's bytes and a position in the new lane. */
export function resizeLanes(bytes: Bytes, from: number, to: number, pick: (lane: Bytes, at: number) => Byte): Byte[] {
  const result: Byte[] = [];
  for (let start = 0; start < bytes.length; start += from) {
    const lane = bytes.slice(start, start + from);
    for (let at = 0; at < to; at++) result.push(pick(lane, at));
  }
  return result;
}

/** The position, counted in lanes, at which the bytes form a whole lane of one register. */
export function laneOf(bytes: Bytes): number | undefined {
  const [first] = bytes;
  const isLane = first >= 0 && first % bytes.length === 0 && bytes.every((byte, at) => byte === first + at);
  return isLane ? (first & 15) / bytes.length : undefined;
}

const sixteen = (at: (position: number) => number) => Array.from({ length: 16 }, (_, position) => at(position));

export class Shuffler {
  private readonly code: Code;
  private readonly cached: (key: string, compute: () => number) => number;
  private readonly pushConstant: (bytes: readonly number[]) => void;

  constructor(code: Code, cached: Shuffler['cached'], pushConstant: Shuffler['pushConstant']) {
    this.code = code;
    this.cached = cached;
    this.pushConstant = pushConstant;
  }

  registers(bytes: Bytes): number[] {
    return Array.from({ length: Math.ceil(bytes.length / 16) }, (_, at) =>
      this.register(bytes.slice(at * 16, at * 16 + 16)),
    );
  }

  /** A register that starts with these bytes. */
  register(bytes: Bytes): number {
    const sources = [...new Set(bytes.filter((byte) => byte >= 0).map(registerOf))];
    const matches = (pattern: readonly Byte[]) => bytes.every((byte, at) => byte === anyByte || byte === pattern[at]);
    if (sources.length === 1 && matches(bytesIn(sources))) return sources[0];
    return this.cached(bytes.join(), () => {
      if (!this.extend(sources, matches) && !this.shuffle(bytes, sources, matches)) this.swizzle(bytes, sources);
      return this.code.keep(valueTypes.v128);
    });
  }

  private extend(sources: readonly number[], matches: (pattern: Bytes) => boolean): boolean {
    for (const width of sources.length === 1 ? [1, 2, 4] : []) {
      for (const half of [0, 1]) {
        const narrow = bytesIn(sources).slice(half * 8, half * 8 + 8);
        if (!matches(resizeLanes(narrow, width, width * 2, (lane, at) => lane[at] ?? zeroByte))) continue;
        this.code.get(sources[0]).simd(familyOf(width * 16) + family.extendLow + 2 + half);
        return true;
      }
    }
    return false;
  }

  /** V8 has cheap code for only some shuffles: those of 32-bit words, and interleavings. */
  private shuffle(bytes: Bytes, sources: readonly number[], matches: (pattern: Bytes) => boolean): boolean {
    if (sources.length === 0 || sources.length > 2 || bytes.includes(zeroByte)) return false;
    const [first, second = first] = sources;
    const both = bytesIn([first, second]);
    const wordAt = (word: number) => {
      const at = [0, 1, 2, 3].map((byte) => word * 4 + byte).find((position) => bytes[position] >= 0);
      return at === undefined ? word * 4 : both.indexOf(bytes[at]) & ~3;
    };
    const interleavings = [1, 2].flatMap((width) =>
      [0, 8].map((half) =>
        sixteen((at) => (Math.floor(at / width) % 2) * 16 + half + Math.floor(at / width / 2) * width + (at % width)),
      ),
    );
    const pattern = [sixteen((at) => wordAt(at >> 2) + (at & 3)), ...interleavings].find((lanes) =>
      matches(lanes.map((at) => both[at])),
    );
    if (pattern)
      this.code
        .get(first)
        .get(second)
        .simd(simd.shuffle, ...pattern);
    return pattern !== undefined;
  }

  private swizzle(bytes: Bytes, sources: readonly number[]): void {
    if (sources.length === 0) this.pushConstant(sixteen(() => 0));
    sources.forEach((source, count) => {
      this.code.get(source);
      // V8 drops its range check only when it sees the constant.
      this.code.simd(
        simd.constant,
        ...sixteen((at) => (bytes[at] >= 0 && registerOf(bytes[at]) === source ? bytes[at] & 15 : 0x80)),
      );
      this.code.simd(simd.swizzle);
      if (count > 0) this.code.simd(simd.or);
    });
  }
}
