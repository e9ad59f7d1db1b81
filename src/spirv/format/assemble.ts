/** Assembles the text form of SPIR-V, in the syntax of spirv-as. */
import { type Id, SpirvError } from '../module.ts';
import { headerSize, isKnownVersion, magicNumber } from './binary.ts';
import { versionOfEnvironment } from './environments.ts';
import { enums, grammarOfExtendedSet, grammarOfOpcode, isMaskKind, op, type OperandGrammar } from './grammar.ts';
import { extendedOperands, pairs, parametersOf, specializedOperands } from './layout.ts';
import { limits } from './limits.ts';
import { float32, formatOfType, type NumberFormat, parseNumber, signed32, unsigned32 } from './literals.ts';
import { stringAt, wordsOfString } from './operands.ts';
import { parseString, placeInText, shown, Tokens } from './tokens.ts';

export interface AssembleOptions {
  /** As `--target-env` spells it. It sets the version, which otherwise is that of a `; Version:` comment, or 1.6. */
  readonly targetEnv?: string;
  /** Whether `%12` is the id 12, as it is by default. Otherwise all ids are numbered as they first appear. */
  readonly preserveNumericIds?: boolean;
}

/** An id as the text spells it. Its number is settled at the end, when all numeric ones are known. */
interface Name {
  readonly text: string;
  readonly firstUse: number;
  id: Id;
  isDefined: boolean;
  /** Of a type's literals, or of those of a value's type. */
  format: NumberFormat | undefined;
  /** The instruction set that it imports. */
  set: string | undefined;
}

function numberIn(table: object | undefined, name: string): number | undefined {
  const value: unknown = table && Reflect.get(table, name);
  return typeof value === 'number' ? value : undefined;
}

const enumerations: Record<string, object | undefined> = enums;
const isOpcodeName = (token: string) => token.startsWith('Op') && token[2] >= 'A' && token[2] <= 'Z';

class Assembler {
  readonly words = [magicNumber, 0, 0, 0, 0];
  readonly tokens: Tokens;
  /** Where in the text a fault is, if not at the token in hand. */
  faultPosition: number | undefined;
  private readonly names = new Map<string, Name>();
  private readonly uses: Name[] = [];
  private readonly useOffsets: number[] = [];
  /** The first id of the instruction: a constant's type, a switch's selector or an extended instruction's set. */
  private subject: Name | undefined;
  /** After `!`, the grammar no longer says what the operands of the instruction are. */
  private isRaw = false;
  private hasRawWords = false;

  constructor(text: string) {
    this.tokens = new Tokens(text);
  }

  instruction(): void {
    const { tokens, words } = this;
    const { current: first, position } = tokens;
    if (first.startsWith('!')) {
      this.rawOperand();
      return this.rawOperands();
    }
    this.isRaw = false;
    const opcode = this.opcode();
    const { name, hasType, hasResult, operands } = grammarOfOpcode(opcode)!;
    const start = words.push(opcode) - 1;
    this.subject = undefined;
    if (hasType) this.operand('IdResultType');
    const result = hasResult ? this.define(first, position) : undefined;
    if (opcode !== op.Constant && opcode !== op.SpecConstant) this.subject = undefined;
    this.operands(operands);
    if (this.isRaw) this.rawOperands();
    const size = words.length - start;
    if (size > 0xffff) this.failAt(position, `${name} has ${size} words, and 65535 is the most`);
    if (words.length > limits.words) this.failAt(position, `the module is over the limit of ${limits.words} words`);
    words[start] += size * 0x10000;
    if (!result || hasType) return;
    result.format = formatOfType({ opcode, operands: words.slice(start + 2) });
    if (opcode === op.ExtInstImport && !this.isRaw) result.set = stringAt(words, start + 2);
  }

  /** Gives each name its id, and the header its bound. */
  number(preserveNumericIds: boolean): void {
    const taken = new Set<Id>();
    for (const name of this.names.values()) {
      // Raw words may define an id, and there is no telling.
      if (!name.isDefined && !this.hasRawWords) this.failAt(name.firstUse, `the id ${shown(name.text)} is undefined`);
      const id = preserveNumericIds && /^%[1-9]\d*$/.test(name.text) ? Number(name.text.slice(1)) : Infinity;
      if (id < 0xffffffff) taken.add((name.id = id));
    }
    let next = 1;
    let largest = 0;
    for (const name of this.names.values()) {
      while (taken.has(next)) next++;
      largest = Math.max(largest, (name.id ||= next++));
    }
    this.uses.forEach(({ id }, at) => (this.words[this.useOffsets[at]] = id));
    this.words[3] = largest + 1;
  }

  private failAt(position: number, reason: string): never {
    this.faultPosition = position;
    throw new SpirvError(reason);
  }

  /** Takes the opcode, and any `%name =` before it. */
  private opcode(): number {
    const { tokens } = this;
    const isAssigned = tokens.current.startsWith('%') && tokens.following === '=';
    if (isAssigned) {
      tokens.advance();
      tokens.advance();
    }
    const name = tokens.current;
    if (!isOpcodeName(name)) throw new SpirvError(`expected an instruction, found ${shown(name)}`);
    const opcode = numberIn(op, name.slice(2));
    if (opcode === undefined) throw new SpirvError(`${shown(name)} is not a known opcode`);
    if (grammarOfOpcode(opcode)!.hasResult !== isAssigned)
      throw new SpirvError(isAssigned ? `${name} has no result` : `${name} needs a result: write %name = ${name}`);
    tokens.advance();
    return opcode;
  }

  private use(text: string, position: number): Name {
    let name = this.names.get(text);
    if (!name) {
      if (!/^%[\w.-]+$/.test(text)) this.failAt(position, `expected an id, found ${shown(text)}`);
      name = { text, firstUse: position, id: 0, isDefined: false, format: undefined, set: undefined };
      this.names.set(text, name);
    }
    this.uses.push(name);
    this.useOffsets.push(this.words.push(0) - 1);
    return name;
  }

  private define(text: string, position: number): Name {
    const name = this.use(text, position);
    if (name.isDefined) this.failAt(position, `the id ${shown(text)} is defined twice`);
    name.isDefined = true;
    name.format = this.subject?.format;
    return name;
  }

  private hasOperand(): boolean {
    const { current, following } = this.tokens;
    return current !== '' && following !== '=' && !isOpcodeName(current);
  }

  private operands(expected: readonly OperandGrammar[]): void {
    for (const { kind, quantifier } of expected) {
      if (this.isRaw) return;
      if (quantifier === '*') while (!this.isRaw && this.hasOperand()) this.operand(kind);
      else if (quantifier === '' || this.hasOperand()) this.operand(kind);
      if (kind === 'LiteralExtInstInteger') return;
    }
  }

  private operand(kind: string): void {
    const { tokens } = this;
    const { current: token, position } = tokens;
    if (!this.hasOperand()) throw new SpirvError(`an operand (${kind}) is missing before ${shown(token)}`);
    if (token.startsWith('!')) return this.rawOperand();
    if (kind.startsWith('Id')) {
      const name = this.use(token, position);
      this.subject ??= name;
      return tokens.advance();
    }
    const pair = pairs.get(kind);
    if (pair) return this.operands(pair);
    const parameters = this.literal(kind, token);
    tokens.advance();
    if (parameters) this.operands(parameters);
  }

  /** Gives the operands that the literal calls for. */
  private literal(kind: string, token: string): readonly OperandGrammar[] | void {
    switch (kind) {
      case 'LiteralInteger':
        return this.emit(parseNumber(token, unsigned32));
      case 'LiteralFloat':
        return this.emit(parseNumber(token, float32));
      case 'LiteralString':
        return this.emit(wordsOfString(parseString(token)));
      case 'CaseLiteral':
      case 'LiteralContextDependentNumber': {
        const format = this.subject?.format;
        if (format && (kind !== 'CaseLiteral' || format.kind === 'integer'))
          return this.emit(parseNumber(token, format));
        const what = kind === 'CaseLiteral' ? 'an integer' : 'a scalar integer or float type';
        throw new SpirvError(`${shown(this.subject?.text ?? token)} is undefined so far, or not ${what}`);
      }
      case 'LiteralExtInstInteger':
        return this.extendedInstruction(token);
      case 'LiteralSpecConstantOpInteger': {
        const opcode = numberIn(op, token);
        if (opcode === undefined) throw new SpirvError(`${shown(token)} is not a known operation`);
        this.words.push(opcode);
        return specializedOperands(opcode);
      }
    }
    let value = 0;
    for (const part of isMaskKind(kind) ? token.split('|') : [token]) {
      const bits = numberIn(enumerations[kind], part);
      if (bits === undefined) throw new SpirvError(`${shown(part || token)} is not a known ${kind}`);
      value = (value | bits) >>> 0;
    }
    this.words.push(value);
    return parametersOf(kind, value);
  }

  private extendedInstruction(token: string): readonly OperandGrammar[] {
    const { set, text } = this.subject!;
    if (set === undefined) throw new SpirvError(`${shown(text)} is undefined so far, or not an imported set`);
    const number = /^\d/.test(token) ? parseNumber(token, unsigned32)[0] : grammarOfExtendedSet(set)?.numberOf(token);
    if (number === undefined) throw new SpirvError(`${shown(set)} has no instruction ${shown(token)}`);
    this.words.push(number);
    return extendedOperands(set, number);
  }

  private rawOperands(): void {
    while (this.hasOperand()) this.rawOperand();
  }

  private rawOperand(): void {
    const { current: token, position } = this.tokens;
    this.isRaw = this.hasRawWords = true;
    if (token.startsWith('%')) this.use(token, position);
    else if (token.startsWith('"')) this.emit(wordsOfString(parseString(token)));
    else if (token.startsWith('!')) this.emit(parseNumber(token.slice(1), unsigned32));
    else this.emit(parseNumber(token, token.includes('.') ? float32 : token.startsWith('-') ? signed32 : unsigned32));
    this.tokens.advance();
  }

  private emit(words: readonly number[]): void {
    if (this.words.length + words.length > limits.words)
      throw new SpirvError(`the module is over the limit of ${limits.words} words`);
    for (const word of words) this.words.push(word);
  }
}

function versionOf(text: string, firstToken: number, targetEnv: string | undefined): number {
  if (targetEnv !== undefined) {
    const version = versionOfEnvironment(targetEnv);
    if (version === undefined) throw new SpirvError(`${targetEnv} is not a known target environment`);
    return version;
  }
  const comment = /; Version: (\d)\.(\d+)/.exec(text.slice(0, firstToken));
  if (!comment) return 0x10600;
  const version = Number(comment[1]) * 0x10000 + Math.min(Number(comment[2]), 0xff) * 0x100;
  if (isKnownVersion(version)) return version;
  throw new SpirvError(`${placeInText(text, comment.index)}: the version is not one of SPIR-V 1.0 to 1.6`);
}

export function assemble(text: string, { targetEnv, preserveNumericIds = true }: AssembleOptions = {}): Uint32Array {
  if (typeof text !== 'string') throw new SpirvError('assembly text must be a string');
  if (text.length > limits.characters)
    throw new SpirvError(`line 1, column 1: the text is over the limit of ${limits.characters} characters`);
  const assembler = new Assembler(text);
  const { tokens, words } = assembler;
  words[1] = versionOf(text, tokens.position, targetEnv);
  try {
    while (tokens.current !== '') assembler.instruction();
    if (words.length === headerSize) throw new SpirvError('the text is empty: it has no instruction');
    assembler.number(preserveNumericIds);
  } catch (error) {
    if (!(error instanceof SpirvError)) throw error;
    throw new SpirvError(`${placeInText(text, assembler.faultPosition ?? tokens.position)}: ${error.message}`);
  }
  return Uint32Array.from(words);
}

/** The line and column of the instruction that has a given word of the assembled text. */
export function placeOfWord(text: string, offset: number): string {
  const assembler = new Assembler(text);
  const { tokens, words } = assembler;
  let position = 0;
  while (words.length <= offset) {
    position = tokens.position;
    if (tokens.current === '') break;
    assembler.instruction();
  }
  return placeInText(text, position);
}
