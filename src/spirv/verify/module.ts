/**
 * The verifier: ids, types, dominance and structured control flow, which is what the passes rely on. It is not
 * spirv-val, and knows nothing of capabilities, layouts or client APIs.
 */
import { headerSize, sizeOfInstruction, WordError } from '../format/binary.ts';
import { enums, grammarOfEnumerant, nameOfOpcode, op } from '../format/grammar.ts';
import { sections } from '../format/operands.ts';
import { instructionsInFile } from '../format/write.ts';
import { type BasicBlock, type Instruction, type Module, SpirvError } from '../module.ts';
import { Fault } from './fault.ts';
import { checkFunction } from './function.ts';
import { Ids } from './ids.ts';
import { InstructionChecker } from './instructions.ts';
import { checkCompleteness } from './preamble.ts';

const impliesShader = (capability: number): boolean =>
  capability === enums.Capability.Shader ||
  (grammarOfEnumerant('Capability', capability)?.capabilities ?? []).some((name) =>
    impliesShader(Reflect.get(enums.Capability, name) as number),
  );

/** Without a culprit, the place is the end of the file. */
function placed(module: Module, reason: string, culprit: Instruction | BasicBlock | undefined): WordError {
  const instructions = instructionsInFile(module);
  const index = instructions.findLastIndex((each) =>
    culprit && 'label' in culprit ? each.opcode === op.Label && each.result === culprit.label : each === culprit,
  );
  const before = index < 0 ? instructions : instructions.slice(0, index);
  const offset = before.reduce((sum, each) => sum + sizeOfInstruction(each), headerSize);
  if (index < 0) return new WordError(offset, reason);
  const { opcode, result } = instructions[index];
  return new WordError(offset, `${result ? `%${result} = ` : ''}${nameOfOpcode(opcode)}: ${reason}`);
}

/** Throws at the first fault, with the offset that the instruction has when the module is written. */
export function verifyModule(module: Module): void {
  let checker: InstructionChecker | undefined;
  try {
    checkCompleteness(module);
    checker = new InstructionChecker(new Ids(module));
    const isStructured = module.capabilities.some(({ operands }) => impliesShader(operands.at(-1)!));
    for (const section of sections.filter((name) => name !== 'globals'))
      for (const instruction of module[section]) checker.checkPreamble(instruction);
    for (const instruction of module.globals) checker.check(instruction);
    for (const function_ of module.functions) {
      for (const instruction of function_.before) checker.check(instruction);
      checkFunction(checker, function_, isStructured);
    }
    for (const instruction of module.trailer) checker.check(instruction);
  } catch (error) {
    if (!(error instanceof SpirvError)) throw error;
    throw placed(module, error.message, (error instanceof Fault && error.culprit) || checker?.instruction);
  }
}
