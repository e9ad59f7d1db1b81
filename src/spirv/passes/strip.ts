/** Removes debug information, or non-semantic instructions and reflection. */
import { enums, op } from '../format/grammar.ts';
import { forEachIdOperand, instructionsOf, operandContext, stringAt } from '../format/operands.ts';
import type { Id, Instruction, Module, ModulePass, PassOptions } from '../module.ts';
import { ImportedSets, isDebugInfoSet, isLine, isNonSemanticSet } from './debug-info.ts';
import { decoratesId, decoratesMember } from './decorations.ts';
import { keepInstructions, removeDefinitions } from './editing.ts';

const { Decoration } = enums;

function removeExtensions(module: Module, names: readonly string[]): void {
  module.extensions = module.extensions.filter(({ operands }) => !names.includes(stringAt(operands, 0)));
}

function removeSets(module: Module, isChosen: (name: string) => boolean, options: PassOptions): void {
  const sets = new ImportedSets(module, isChosen);
  const results = instructionsOf(module).flatMap((it) => (sets.has(it) ? it.result : []));
  removeDefinitions(module, [...sets.ids, ...results], options);
  if (new ImportedSets(module, isNonSemanticSet).ids.size === 0)
    removeExtensions(module, ['SPV_KHR_non_semantic_info', 'SPV_KHR_relaxed_extended_instruction']);
}

/** A string stays if something else uses it, as a call of printf does. */
export const stripDebug: ModulePass = (module, options) => {
  removeSets(module, isDebugInfoSet, options);
  keepInstructions(module, (instruction) => !isLine(instruction));
  module.debug = module.debug.filter(({ opcode }) => opcode === op.String);
  if (module.debug.length === 0) return;
  const unused = new Set<Id>(module.debug.map(({ result }) => result));
  const context = operandContext(module);
  for (const user of instructionsOf(module)) forEachIdOperand(user, (at) => unused.delete(user.operands[at]), context);
  removeDefinitions(module, unused, options);
};

const reflection = new Set<number>([Decoration.UserSemantic, Decoration.UserTypeGOOGLE, Decoration.CounterBuffer]);

const isReflection = ({ opcode, operands }: Instruction) =>
  decoratesId(opcode) ? reflection.has(operands[1]) : decoratesMember(opcode) && reflection.has(operands[2]);

export const stripNonSemantic: ModulePass = (module, options) => {
  removeSets(module, isNonSemanticSet, options);
  module.annotations = module.annotations.filter((annotation) => !isReflection(annotation));
  removeExtensions(module, ['SPV_GOOGLE_user_type']);
  // In older versions, these extensions also provide the instructions that other decorations may need.
  const needsExtension = ({ opcode }: Instruction) =>
    opcode === op.DecorateId
      ? module.version < 0x10200
      : (opcode === op.DecorateString || opcode === op.MemberDecorateString) && module.version < 0x10400;
  if (!module.annotations.some(needsExtension))
    removeExtensions(module, ['SPV_GOOGLE_hlsl_functionality1', 'SPV_GOOGLE_decorate_string']);
};
