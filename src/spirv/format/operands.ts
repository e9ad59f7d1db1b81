/** Finds the ids, strings and branch targets among operands, and the instructions of a module. */
import type { BasicBlock, Id, Instruction, Module, SpirvFunction } from '../module.ts';
import { grammarOfOpcode, op } from './grammar.ts';
import { caseWidth, forEachOperand, type OperandContext, sizeOfString } from './layout.ts';

export { caseWidth, forEachOperand, type OperandContext, sizeOfString };

/** The context for the ids that the module has now. It keeps its answers while those are renumbered. */
export function operandContext(module: Module): OperandContext {
  const sets = new Map(module.imports.map(({ result, operands }) => [result, stringAt(operands, 0)]));
  const isWide = ({ opcode, operands }: Instruction) => opcode === op.TypeInt && operands[0] > 32;
  const wideTypes = new Set(module.globals.filter(isWide).map(({ result }) => result));
  const wideValues = new Set<Id>();
  if (wideTypes.size > 0)
    for (const { type, result } of instructionsOf(module)) if (wideTypes.has(type)) wideValues.add(result);
  return { sets, wideValues };
}

/** How many operands are ids from the first on, and whether there can be ids after those. */
interface IdShape {
  readonly leading: number;
  readonly hasLater: boolean;
}

const shapes = Array.from<IdShape | undefined>({ length: 512 });
const kindsWithoutIds = /^(Literal(Integer|String|Float|ContextDependentNumber)|StorageClass|Decoration|Capability)$/;

function shapeOf(opcode: number): IdShape {
  const operands = grammarOfOpcode(opcode)?.operands ?? [];
  const leading = operands.findIndex(({ kind, isId }) => !isId && kind !== 'PairIdRefIdRef');
  if (leading < 0) return { leading: 0xffff, hasLater: false };
  const takesIds = opcode === op.DecorateId || opcode === op.MemberDecorateIdEXT;
  return { leading, hasLater: takesIds || operands.slice(leading).some(({ kind }) => !kindsWithoutIds.test(kind)) };
}

/**
 * Visits the positions in `operands` that hold ids, which `visit` may replace. Without a context, all operands of an
 * extended instruction count as ids, which is wrong for OpenCL.DebugInfo.100, and a switch's width is a good guess.
 */
export function forEachIdOperand(
  instruction: Instruction,
  visit: (position: number) => void,
  context?: OperandContext,
): void {
  const { opcode, operands } = instruction;
  const { leading, hasLater } = (shapes[opcode] ??= shapeOf(opcode));
  const { length } = operands;
  if (!hasLater || length <= leading) {
    for (let at = 0; at < leading && at < length; at++) visit(at);
  } else if (opcode === op.ExtInst && hasOnlyIds(context?.sets.get(operands[0]))) {
    for (let at = 0; at < length; at++) if (at !== 1) visit(at);
  } else {
    const positions: number[] = [];
    forEachOperand(instruction, ({ isId }, at) => isId && positions.push(at), context);
    for (const at of positions) visit(at);
  }
}

const hasOnlyIds = (set: string | undefined) =>
  set !== 'OpenCL.DebugInfo.100' && set !== 'DebugInfo' && set !== 'OpenCL.std';

/** Whether the instructions of an imported set are non-semantic or debug information. */
export const isDebugSet = (set: string) =>
  set.startsWith('NonSemantic.') || set === 'OpenCL.DebugInfo.100' || set === 'DebugInfo';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function stringAt(operands: readonly number[], at: number): string {
  const bytes = new Uint8Array(4 * sizeOfString(operands, at));
  for (let byte = 0; byte < bytes.length; byte++) bytes[byte] = operands[at + (byte >> 2)] >>> (8 * (byte & 3));
  return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
}

/** With the terminating zero. */
export function wordsOfString(text: string): number[] {
  const bytes = encoder.encode(text);
  const words: number[] = [];
  for (let at = 0; at <= bytes.length; at += 4)
    words.push((bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0);
  return words;
}

/** The sections before the functions, in the order of the file. */
export const sections = [
  'capabilities',
  'extensions',
  'imports',
  'model',
  'entryPoints',
  'executionModes',
  'debug',
  'annotations',
  'globals',
] as const;

/** In the order of the file. Labels and `OpFunctionEnd` are not instructions here. */
export function instructionsOf(module: Module): Instruction[] {
  const all: Instruction[] = [];
  for (const section of sections) append(all, module[section]);
  for (const function_ of module.functions) instructionsOfFunction(function_, all);
  return append(all, module.trailer);
}

export function instructionsOfFunction(function_: SpirvFunction, all: Instruction[] = []): Instruction[] {
  append(all, function_.before).push(function_.definition);
  append(all, function_.header);
  for (const block of function_.blocks) append(all, block.instructions);
  return all;
}

function append(all: Instruction[], more: readonly Instruction[]): Instruction[] {
  for (const instruction of more) all.push(instruction);
  return all;
}

export function isTerminator(opcode: number): boolean {
  switch (opcode) {
    case op.Branch:
    case op.BranchConditional:
    case op.Switch:
    case op.Return:
    case op.ReturnValue:
    case op.Unreachable:
    case op.Kill:
    case op.TerminateInvocation:
    case op.IgnoreIntersectionKHR:
    case op.TerminateRayKHR:
    case op.EmitMeshTasksEXT:
    case op.AbortKHR:
      return true;
    default:
      return false;
  }
}

export const terminator = ({ instructions }: BasicBlock): Instruction => instructions[instructions.length - 1];

/** The block's `OpLoopMerge` or `OpSelectionMerge`. */
export function mergeInstruction({ instructions }: BasicBlock): Instruction | undefined {
  let at = instructions.length - 2;
  while (at >= 0 && (instructions[at].opcode === op.Line || instructions[at].opcode === op.NoLine)) at--;
  const opcode = at >= 0 ? instructions[at].opcode : op.Nop;
  return opcode === op.LoopMerge || opcode === op.SelectionMerge ? instructions[at] : undefined;
}

/** The labels that a block, or its terminator, branches to, in the order of the operands and with any repeats. */
export function successors(from: BasicBlock | Instruction, context?: OperandContext): Id[] {
  const instruction = 'label' in from ? terminator(from) : from;
  const { opcode, operands } = instruction;
  if (opcode === op.Branch) return [operands[0]];
  if (opcode === op.BranchConditional) return [operands[1], operands[2]];
  if (opcode !== op.Switch) return [];
  const stride = caseWidth(instruction, context) + 1;
  return operands.filter((_, at) => at % stride === 1);
}
