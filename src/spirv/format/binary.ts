/** Cuts a binary file into its header and instructions, and checks each against the grammar. */
import { type Id, type Instruction, SpirvError } from '../module.ts';
import { grammarOfOpcode, nameOfOpcode, op, type OperandGrammar } from './grammar.ts';
import { limits } from './limits.ts';
import { forEachOperand, type OperandContext, stringAt } from './operands.ts';

export const magicNumber = 0x07230203;
export const headerSize = 5;

export interface ParsedBinary {
  readonly version: number;
  readonly generator: number;
  readonly bound: number;
  readonly schema: number;
  /** With labels and the ends of functions. */
  readonly instructions: Instruction[];
  readonly context: OperandContext;
}

/** A fault at a word of the file. */
export class WordError extends SpirvError {
  constructor(
    readonly offset: number,
    readonly reason: string,
  ) {
    super(`word ${offset}: ${reason}`);
  }
}

export const sizeOfInstruction = ({ type, result, operands }: Instruction) =>
  1 + (type ? 1 : 0) + (result ? 1 : 0) + operands.length;

export const versionText = (version: number) => `${version >>> 16}.${(version >> 8) & 0xff}`;

export const isKnownVersion = (version: number) => (version & ~0x700) === 0x10000 && version <= 0x10600;

const hex = (word: number) => `0x${word.toString(16).padStart(8, '0')}`;
const swapped = (word: number) =>
  ((word << 24) | ((word & 0xff00) << 8) | ((word >>> 8) & 0xff00) | (word >>> 24)) >>> 0;

/** In this machine's byte order, and without a copy if they already are. */
function wordsOfFile(file: Uint32Array | Uint8Array): Uint32Array {
  if (!ArrayBuffer.isView(file)) throw new SpirvError('a module must be a Uint32Array or a Uint8Array');
  const { buffer, byteOffset, byteLength } = file;
  const length = Math.floor(byteLength / 4);
  if (byteLength === 0) throw new WordError(0, 'the file is empty');
  if (length === 0) throw new WordError(0, 'the file is truncated, or not SPIR-V: it ends within the magic number');
  if (length > limits.words) throw new WordError(limits.words, `the file is over the limit of ${limits.words} words`);
  const words =
    byteOffset % 4 === 0
      ? new Uint32Array(buffer, byteOffset, length)
      : new Uint32Array(new Uint8Array(buffer, byteOffset, 4 * length).slice().buffer);
  if (words[0] !== magicNumber && swapped(words[0]) !== magicNumber)
    throw new WordError(0, `not SPIR-V: the magic number is ${hex(words[0])}, not ${hex(magicNumber)}`);
  if (byteLength % 4 !== 0)
    throw new WordError(length, `the file is truncated: its ${byteLength} bytes are not a whole number of words`);
  if (length < headerSize) throw new WordError(length, 'the file is truncated within its header');
  return words[0] === magicNumber ? words : words.map(swapped);
}

/** What spares most instructions a walk over their grammar: any count of operands from `least` to `most` fits it. */
interface Shape {
  readonly hasType: boolean;
  readonly hasResult: boolean;
  readonly least: number;
  readonly most: number;
}

const shapes = Array.from<Shape | undefined>({ length: 512 });

function shapeOf(opcode: number): Shape | undefined {
  const entry = grammarOfOpcode(opcode);
  if (!entry) return undefined;
  const { hasType, hasResult, operands } = entry;
  const isOneWord = ({ kind, isId }: OperandGrammar) => isId || kind === 'LiteralInteger';
  const least = operands.filter(({ quantifier }) => quantifier === '').length;
  const plain = operands.findIndex((operand) => !isOneWord(operand));
  const most = plain >= 0 ? plain : operands.at(-1)?.quantifier === '*' ? 0xffff : operands.length;
  return { hasType, hasResult, least, most };
}

const ignore = () => {};

function instructionAt(words: Uint32Array, offset: number, context: OperandContext): Instruction {
  const opcode = words[offset] & 0xffff;
  const count = words[offset] >>> 16;
  const end = offset + count;
  if (count === 0) throw new SpirvError('the word count is 0');
  const shape = (shapes[opcode] ??= shapeOf(opcode));
  if (!shape) throw new SpirvError('the opcode is unknown');
  if (end > words.length)
    throw new SpirvError(
      `the word count is ${count}, but the file ends after ${words.length - offset}: it is truncated, or the count is wrong`,
    );
  let at = offset + 1;
  const type = shape.hasType ? words[at++] : 0;
  const result = shape.hasResult ? words[at++] : 0;
  if (at > end) throw new SpirvError(`the word count of ${count} leaves no room for the result`);
  if ((shape.hasType && type === 0) || (shape.hasResult && result === 0)) throw new SpirvError('0 is not an id');
  const instruction = { opcode, type, result, operands: operandsBetween(words, at, end) };
  if (end - at < shape.least || end - at > shape.most) forEachOperand(instruction, ignore, context);
  return instruction;
}

/** A literal array has no spare room, whereas a pushed one starts with room for 17. */
function operandsBetween(words: Uint32Array, from: number, to: number): number[] {
  if (to - from === 1) return [words[from]];
  if (to - from === 2) return [words[from], words[from + 1]];
  if (to - from === 3) return [words[from], words[from + 1], words[from + 2]];
  const operands: number[] = [];
  for (let at = from; at < to; at++) operands.push(words[at]);
  return operands;
}

function checkCount(words: Uint32Array): void {
  if (words.length <= limits.instructions) return;
  for (let count = 0, at = headerSize; words[at] > 0xffff; at += words[at] >>> 16)
    if (++count > limits.instructions)
      throw new WordError(at, `the module is over the limit of ${limits.instructions} instructions`);
}

export function parseBinary(file: Uint32Array | Uint8Array): ParsedBinary {
  const words = wordsOfFile(file);
  const [, version, generator, bound, schema] = words;
  if (!isKnownVersion(version)) throw new WordError(1, `the version ${hex(version)} is not one of SPIR-V 1.0 to 1.6`);
  checkCount(words);
  const instructions: Instruction[] = [];
  const wideTypes = new Set<Id>();
  const context = { sets: new Map<Id, string>(), wideValues: new Set<Id>() };
  let offset = headerSize;
  try {
    for (; offset < words.length; offset += words[offset] >>> 16) {
      const instruction = instructionAt(words, offset, context);
      const { opcode, type, result, operands } = instruction;
      instructions.push(instruction);
      if (opcode === op.ExtInstImport) context.sets.set(result, stringAt(operands, 0));
      else if (opcode === op.TypeInt && operands[0] > 32) wideTypes.add(result);
      else if (wideTypes.size > 0 && wideTypes.has(type)) context.wideValues.add(result);
    }
  } catch (error) {
    if (!(error instanceof SpirvError)) throw error;
    throw new WordError(offset, `${nameOfOpcode(words[offset] & 0xffff)}: ${error.message}`);
  }
  return { version, generator, bound, schema, instructions, context };
}
