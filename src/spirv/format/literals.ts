/** Numbers of 8 to 64 bits between text and words, spelled as spirv-as reads them and spirv-dis prints them. */
import { SpirvError } from '../module.ts';
import { enums, op } from './grammar.ts';

interface IntegerFormat {
  readonly kind: 'integer';
  readonly width: number;
  readonly isSigned: boolean;
}

interface FloatFormat {
  readonly kind: 'float';
  readonly width: number;
  readonly fractionBits: number;
}

export type NumberFormat = IntegerFormat | FloatFormat;

export const unsigned32: NumberFormat = { kind: 'integer', width: 32, isSigned: false };
export const signed32: NumberFormat = { kind: 'integer', width: 32, isSigned: true };
export const float32: FloatFormat = { kind: 'float', width: 32, fractionBits: 23 };

const { BFloat16KHR, Float8E4M3EXT, Float8E5M2EXT } = enums.FPEncoding;
const fractionBitsByType: Record<string, number | undefined> = {
  16: 10,
  32: 23,
  64: 52,
  [`16,${BFloat16KHR}`]: 7,
  [`8,${Float8E4M3EXT}`]: 3,
  [`8,${Float8E5M2EXT}`]: 2,
};

/** The format of the literals of the type that an instruction declares, if it has any. */
export function formatOfType({
  opcode,
  operands,
}: {
  opcode: number;
  operands: readonly number[];
}): NumberFormat | undefined {
  const [width] = operands;
  if (opcode === op.TypeInt && width > 0 && width <= 64) return { kind: 'integer', width, isSigned: operands[1] !== 0 };
  const fractionBits = opcode === op.TypeFloat ? fractionBitsByType[operands.join()] : undefined;
  return fractionBits === undefined ? undefined : { kind: 'float', width, fractionBits };
}

/** Under 32 bits, a signed integer is sign-extended, and anything else zero-extended. */
export function wordsOfBits(bits: bigint, format: NumberFormat): number[] {
  const { width } = format;
  const value = format.kind === 'integer' && format.isSigned ? BigInt.asIntN(width, bits) : BigInt.asUintN(width, bits);
  const low = Number(BigInt.asUintN(32, value));
  return width > 32 ? [low, Number(BigInt.asUintN(32, value >> 32n))] : [low];
}

/** No number needs more, and the exact arithmetic below is not linear. */
const longestNumber = 2000;

export function parseNumber(text: string, format: NumberFormat): number[] {
  if (format.kind === 'integer' && format.width === 32 && /^(0|[1-9]\d{0,8})$/.test(text)) return [Number(text)];
  if (text.length > longestNumber) throw new SpirvError(`a number has more than ${longestNumber} characters`);
  return wordsOfBits(format.kind === 'integer' ? parseInteger(text, format) : parseFloatBits(text, format), format);
}

/** As in C, a leading zero means octal. Hexadecimal gives the bits, so it may set the sign. */
function parseInteger(text: string, { width, isSigned }: IntegerFormat): bigint {
  const name = `${isSigned ? 'a signed' : 'an unsigned'} ${width}-bit integer`;
  const match = /^([-+]?)(?:(0x[\da-f]+)|0([0-7]+)|(0|[1-9]\d*))$/i.exec(text);
  if (!match) throw new SpirvError(`expected ${name}, found ${text}`);
  const [, sign, hexadecimal, octal, decimal] = match;
  const magnitude = BigInt(octal ? `0o${octal}` : hexadecimal || decimal);
  const value = sign === '-' ? -magnitude : magnitude;
  const isTwosComplement = isSigned && (sign === '-' || !hexadecimal);
  if (value !== (isTwosComplement ? BigInt.asIntN(width, value) : BigInt.asUintN(width, value)))
    throw new SpirvError(`${text} does not fit in ${name}`);
  return value;
}

const biasOf = ({ width, fractionBits }: FloatFormat) => 2 ** (width - fractionBits - 2) - 1;
const lengthOf = (value: bigint) => value.toString(2).length;
const infinityOf = (format: FloatFormat) => BigInt(2 * biasOf(format) + 1) << BigInt(format.fractionBits);

/** The bits of significand × 2^exponent, rounded toward zero. The largest exponent spells infinity and the NaNs. */
function truncate(significand: bigint, exponent: number, format: FloatFormat): bigint {
  const { fractionBits } = format;
  const bias = biasOf(format);
  const leading = exponent + lengthOf(significand) - 1;
  if (significand === 0n || leading < 1 - bias - fractionBits) return 0n;
  if (leading > bias + 1) return infinityOf(format);
  const scale = Math.max(leading, 1 - bias);
  return (BigInt(scale + bias - 1) << BigInt(fractionBits)) + (significand << BigInt(exponent + fractionBits - scale));
}

const scratch = new DataView(new ArrayBuffer(8));

/** The significand and the exponent of a finite double that is not negative. */
function partsOf(value: number): [bigint, number] {
  scratch.setFloat64(0, value);
  const bits = scratch.getBigUint64(0);
  const biased = Number(bits >> 52n);
  return [BigInt.asUintN(52, bits) | (biased > 0 ? 1n << 52n : 0n), Math.max(biased, 1) - 1075];
}

/** Rounds once. Going through a double is wrong only where that lands halfway between two singles. */
function nearestSingle(double: number, digits: string, powerOfTen: number): number {
  const single = Math.fround(double);
  const other = 2 * double - single;
  if (single === double || !Number.isFinite(single) || Math.fround(other) !== other) return single;
  const [significand, exponent] = partsOf(double);
  const scaled = (value: bigint, twos: number, tens: number) =>
    (value << BigInt(Math.max(twos, 0))) * 10n ** BigInt(Math.max(tens, 0));
  const excess = scaled(BigInt(digits), -exponent, powerOfTen) - scaled(significand, exponent, -powerOfTen);
  return excess === 0n ? single : excess > 0n ? Math.max(single, other) : Math.min(single, other);
}

function parseFloatBits(text: string, format: FloatFormat): bigint {
  const sign = text.startsWith('-') ? 1n << BigInt(format.width - 1) : 0n;
  const hexadecimal = /^[-+]?0x([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i.exec(text);
  if (hexadecimal) {
    const [, whole, fraction = '', exponent] = hexadecimal;
    return sign | truncate(BigInt(`0x0${whole}${fraction}`), Number(exponent) - 4 * fraction.length, format);
  }
  const decimal = /^[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(text);
  if (!decimal) throw new SpirvError(`expected a ${format.width}-bit float, found ${text}`);
  const [, whole, fraction = '', exponent = '0'] = decimal;
  const double = Math.abs(Number(text));
  const value =
    format.width === 64 ? double : nearestSingle(double, whole + fraction, Number(exponent) - fraction.length);
  const bits = Number.isFinite(value) ? truncate(...partsOf(value), format) : undefined;
  // E4M3 has no infinity, and finite values with the largest exponent.
  const tooLarge = format.fractionBits === 3 ? 0x7fn : infinityOf(format);
  if (bits === undefined || bits >= tooLarge || value >= 2 ** (biasOf(format) + 2))
    throw new SpirvError(`${text} does not fit in a ${format.width}-bit float`);
  return sign | bits;
}

export function printNumber(words: readonly number[], format: NumberFormat): string {
  const { width } = format;
  if (format.kind === 'integer' && width <= 32) return String(format.isSigned ? words[0] | 0 : words[0]);
  const bits = BigInt(words[0]) | (BigInt(words[1] ?? 0) << 32n);
  if (format.kind === 'integer') return String(format.isSigned ? BigInt.asIntN(64, bits) : bits);
  const sign = (bits >> BigInt(width - 1)) & 1n ? '-' : '';
  const magnitude = BigInt.asUintN(width - 1, bits);
  const isNormal = magnitude >> BigInt(format.fractionBits) > 0n && magnitude < infinityOf(format);
  if (width < 32 || (magnitude > 0n && !isNormal)) return sign + hexFloat(magnitude, format);
  scratch.setBigUint64(0, magnitude);
  return sign + (width === 32 ? decimalFloat(scratch.getFloat32(4), 9) : decimalFloat(scratch.getFloat64(0), 17));
}

function hexFloat(magnitude: bigint, format: FloatFormat): string {
  if (magnitude === 0n) return '0x0p+0';
  const { fractionBits } = format;
  const biased = Number(magnitude >> BigInt(fractionBits));
  const significand = BigInt.asUintN(fractionBits, magnitude) | (biased > 0 ? 1n << BigInt(fractionBits) : 0n);
  const places = lengthOf(significand) - 1;
  const exponent = Math.max(biased, 1) - biasOf(format) - fractionBits + places;
  const fraction = (significand << BigInt(-places & 3)).toString(16).slice(1).replace(/0+$/, '');
  return `0x1${fraction && '.'}${fraction}p${exponent < 0 ? '' : '+'}${exponent}`;
}

/** C's `%.*g`, which rounds a tie to even where `toExponential` rounds it up. */
function decimalFloat(value: number, precision: number): string {
  if (Number.isInteger(value) && value < 1e9) return String(value);
  // oxlint-disable-next-line oxc/number-arg-out-of-range -- The limit has been 100 since ES2018.
  const exact = value.toExponential(99);
  const isTieDown = /^[02468]50*e/.test(exact.slice(precision));
  const [rounded, power] = (isTieDown ? exact : value.toExponential(precision - 1)).split('e');
  const digits = (rounded[0] + rounded.slice(2, precision + 1)).replace(/0+$/, '');
  const exponent = Number(power);
  const pointAfter = (count: number) =>
    digits.length > count ? `${digits.slice(0, count)}.${digits.slice(count)}` : digits.padEnd(count, '0');
  if (exponent < -4 || exponent >= precision) return `${pointAfter(1)}e${power[0]}${power.slice(1).padStart(2, '0')}`;
  return exponent < 0 ? `0.${'0'.repeat(-exponent - 1)}${digits}` : pointAfter(exponent + 1);
}
