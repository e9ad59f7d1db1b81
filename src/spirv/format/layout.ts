/** Cuts the words of an instruction into its operands, by the grammar. */
import { type Id, type Instruction, SpirvError } from '../module.ts';
import {
  bitsOf,
  grammarOfEnumerant,
  grammarOfExtendedSet,
  grammarOfOpcode,
  isMaskKind,
  op,
  type OperandGrammar,
  parseOperand,
} from './grammar.ts';

/** What an instruction's own words do not say of its operands. */
export interface OperandContext {
  /** The names of the imported sets. */
  readonly sets: ReadonlyMap<Id, string>;
  /** The values that are 64-bit integers. */
  readonly wideValues: Pick<ReadonlySet<Id>, 'has'>;
}

export type OperandVisitor = (operand: OperandGrammar, position: number, size: number) => void;

const operandsOf = (text: string) => text.split(' ').map(parseOperand);

export const anyIds = operandsOf('IdRef*');

/** The only pair that starts with a literal is a case of a switch, whose literal has the selector's type. */
export const pairs = new Map([
  ['PairLiteralIntegerIdRef', operandsOf('CaseLiteral IdRef')],
  ['PairIdRefLiteralInteger', operandsOf('IdRef LiteralInteger')],
  ['PairIdRefIdRef', operandsOf('IdRef IdRef')],
]);

/** The operands after the number of an extended instruction. Those of a non-semantic one are ids, known or not. */
export function extendedOperands(set: string | undefined, number: number): readonly OperandGrammar[] {
  if (set === undefined || set.startsWith('NonSemantic.')) return anyIds;
  const entry = grammarOfExtendedSet(set)?.get(number);
  if (!entry) throw new SpirvError(`${set} has no instruction ${number}`);
  return entry.operands;
}

/** The parameters that follow an enumerant, or a mask of them. */
export function parametersOf(kind: string, value: number): readonly OperandGrammar[] {
  const of = (part: number) => {
    const entry = grammarOfEnumerant(kind, part);
    if (!entry) throw new SpirvError(`${value} is not a known ${kind}`);
    return entry.operands;
  };
  return isMaskKind(kind) ? bitsOf(value).flatMap(of) : of(value);
}

/** The number of words of the string that starts there. */
export function sizeOfString(operands: readonly number[], at: number): number {
  for (let end = at; end < operands.length; end++) {
    const word = operands[end];
    if (!(word & 0xff && word & 0xff00 && word & 0xff0000 && word & 0xff000000)) return end + 1 - at;
  }
  throw new SpirvError('a string has no terminating zero');
}

/** The words of each literal of a switch. Without a context, it is 1 if the cases make sense that way. */
export function caseWidth({ operands }: Instruction, context?: OperandContext): 1 | 2 {
  if (operands.length % 3 !== 2) return 1;
  if (operands.length % 2 === 1 || context?.wideValues.has(operands[0])) return 2;
  return operands.some((word, at) => at % 2 === 1 && (word === 0 || word === 0xffffffff)) ? 2 : 1;
}

class Walk {
  at = 0;
  private wordsOfCase = 0;

  constructor(
    private readonly instruction: Instruction,
    private readonly visit: OperandVisitor,
    private readonly context: OperandContext | undefined,
  ) {}

  list(expected: readonly OperandGrammar[]): void {
    const { length } = this.instruction.operands;
    for (const operand of expected) {
      if (operand.quantifier === '*') while (this.at < length) this.one(operand);
      else if (operand.quantifier === '' || this.at < length) this.one(operand);
      if (operand.kind === 'LiteralExtInstInteger') return;
    }
  }

  private take(operand: OperandGrammar, size: number): void {
    this.visit(operand, this.at, size);
    this.at += size;
  }

  private one(operand: OperandGrammar): void {
    const { operands } = this.instruction;
    const { kind } = operand;
    if (this.at >= operands.length) throw new SpirvError(`an operand is missing (${kind})`);
    if (operand.isId) return this.take(operand, 1);
    const word = operands[this.at];
    switch (kind) {
      case 'LiteralInteger':
      case 'LiteralFloat':
        return this.take(operand, 1);
      case 'LiteralString':
        return this.take(operand, sizeOfString(operands, this.at));
      case 'LiteralContextDependentNumber':
        return this.take(operand, operands.length - this.at);
      case 'CaseLiteral':
        return this.take(operand, (this.wordsOfCase ||= caseWidth(this.instruction, this.context)));
      case 'LiteralExtInstInteger': {
        const rest = extendedOperands(this.context?.sets.get(operands[0]), word);
        this.take(operand, 1);
        return this.list(rest);
      }
      case 'LiteralSpecConstantOpInteger': {
        const rest = specializedOperands(word);
        this.take(operand, 1);
        return this.list(rest);
      }
    }
    const pair = pairs.get(kind);
    if (pair) return this.list(pair);
    const parameters = parametersOf(kind, word);
    this.take(operand, 1);
    this.list(parameters);
  }
}

/** The operands after the opcode in `OpSpecConstantOp`. */
export function specializedOperands(opcode: number): readonly OperandGrammar[] {
  const entry = grammarOfOpcode(opcode);
  if (!entry?.hasType || entry.class === 'Constant-Creation' || entry.class === 'Extension' || opcode === op.Function)
    throw new SpirvError(`${entry?.name ?? `opcode ${opcode}`} cannot be the operation of a specialization constant`);
  return entry.operands;
}

/** Visits each operand in order. Words that do not fit the grammar throw an error that has a cause and no place. */
export function forEachOperand(instruction: Instruction, visit: OperandVisitor, context?: OperandContext): void {
  const entry = grammarOfOpcode(instruction.opcode);
  if (!entry) throw new SpirvError('the opcode is unknown');
  const walk = new Walk(instruction, visit, context);
  walk.list(entry.operands);
  const extra = instruction.operands.length - walk.at;
  if (extra > 0) throw new SpirvError(`the word count is ${extra} more than the operands take`);
}
