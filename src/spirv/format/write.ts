/** Writes a module as words. */
import { type Instruction, type Module, SpirvError } from '../module.ts';
import { headerSize, magicNumber, sizeOfInstruction } from './binary.ts';
import { nameOfOpcode, op } from './grammar.ts';
import { sections } from './operands.ts';

/** Lines that a file had just before a label. A block holds them, and while they lead it they are written as read. */
export const movedPastLabel = new WeakSet<Instruction>();

/** All that the file has after its header, with labels and the ends of functions. */
export function instructionsInFile(module: Module): Instruction[] {
  const all: Instruction[] = [];
  const append = (instructions: readonly Instruction[], start = 0) => {
    for (let at = start; at < instructions.length; at++) all.push(instructions[at]);
  };
  const operands: number[] = [];
  for (const section of sections) append(module[section]);
  for (const { before, definition, header, blocks } of module.functions) {
    append(before);
    all.push(definition);
    append(header);
    for (const { label, instructions } of blocks) {
      let start = 0;
      while (movedPastLabel.has(instructions[start])) all.push(instructions[start++]);
      all.push({ opcode: op.Label, type: 0, result: label, operands });
      append(instructions, start);
    }
    all.push({ opcode: op.FunctionEnd, type: 0, result: 0, operands });
  }
  append(module.trailer);
  return all;
}

export function writeModule(module: Module): Uint32Array {
  const instructions = instructionsInFile(module);
  const words = new Uint32Array(instructions.reduce((sum, each) => sum + sizeOfInstruction(each), headerSize));
  words.set([magicNumber, module.version, module.generator, module.bound]);
  let at = headerSize;
  for (let index = 0; index < instructions.length; index++) {
    const { opcode, type, result, operands } = instructions[index];
    const size = sizeOfInstruction(instructions[index]);
    if (size > 0xffff) throw new SpirvError(`${nameOfOpcode(opcode)} would have ${size} words, and 65535 is the most`);
    words[at++] = (size << 16) | opcode;
    if (type) words[at++] = type;
    if (result) words[at++] = result;
    for (let position = 0; position < operands.length; position++) words[at++] = operands[position];
  }
  return words;
}
