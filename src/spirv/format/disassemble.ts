/** Prints a binary module as text, in the form of spirv-dis. It need not be valid, but must fit the grammar. */
import type { Id, Instruction } from '../module.ts';
import { parseBinary, versionText } from './binary.ts';
import { friendlyNames } from './friendly-names.ts';
import { generators } from './generated/rows.ts';
import { bitsOf, grammarOfEnumerant, grammarOfExtendedSet, isMaskKind, nameOfOpcode, op } from './grammar.ts';
import { float32, formatOfType, type NumberFormat, printNumber } from './literals.ts';
import { forEachOperand, type OperandContext, stringAt } from './operands.ts';
import { printString } from './tokens.ts';

export interface DisassembleOptions {
  /** Whether every id is printed as its number, and not by a name made from debug names and types. */
  readonly rawIds?: boolean;
}

class Printer {
  /** Of the literals of each type, and of those of each integer value's type. */
  private readonly formats = new Map<Id, NumberFormat>();

  constructor(
    private readonly names: ReadonlyMap<Id, string>,
    private readonly context: OperandContext,
  ) {}

  line(instruction: Instruction): string {
    const { opcode, type, result } = instruction;
    const format = type ? this.formats.get(type) : formatOfType(instruction);
    if (format && (!type || format.kind === 'integer')) this.formats.set(result, format);
    let line = (result ? `${this.id(result)} = ` : '').padStart(15) + nameOfOpcode(opcode);
    if (type) line += ` ${this.id(type)}`;
    forEachOperand(
      instruction,
      ({ kind, isId }, at, size) => {
        line += ` ${isId ? this.id(instruction.operands[at]) : this.literal(instruction, kind, at, size)}`;
      },
      this.context,
    );
    return line;
  }

  private id(id: Id): string {
    return `%${this.names.get(id) ?? id}`;
  }

  private literal({ opcode, type, operands }: Instruction, kind: string, at: number, size: number): string {
    const word = operands[at];
    switch (kind) {
      case 'LiteralInteger':
        return String(word);
      case 'LiteralFloat':
        return printNumber([word], float32);
      case 'LiteralString':
        return printString(stringAt(operands, at));
      case 'CaseLiteral':
      case 'LiteralContextDependentNumber': {
        const format = this.formats.get(opcode === op.Switch ? operands[0] : type);
        const words = operands.slice(at, at + size);
        if (format && size === Math.ceil(format.width / 32)) return printNumber(words, format);
        return words.map((raw) => `!${raw}`).join(' ');
      }
      case 'LiteralExtInstInteger':
        return grammarOfExtendedSet(this.context.sets.get(operands[0]) ?? '')?.get(word)?.name ?? String(word);
      case 'LiteralSpecConstantOpInteger':
        return nameOfOpcode(word).slice(2);
    }
    const parts = isMaskKind(kind) && word !== 0 ? bitsOf(word) : [word];
    return parts.map((part) => grammarOfEnumerant(kind, part)?.name ?? `!${part}`).join('|');
  }
}

export function disassemble(file: Uint32Array | Uint8Array, { rawIds = false }: DisassembleOptions = {}): string {
  const { version, generator, bound, schema, instructions, context } = parseBinary(file);
  const printer = new Printer(rawIds ? new Map() : friendlyNames(instructions), context);
  const header = [
    '; SPIR-V',
    `; Version: ${versionText(version)}`,
    `; Generator: ${generators[generator >>> 16] ?? `Unknown(${generator >>> 16})`}; ${generator & 0xffff}`,
    `; Bound: ${bound}`,
    `; Schema: ${schema}`,
  ];
  return [...header, ...instructions.map((instruction) => printer.line(instruction)), ''].join('\n');
}
