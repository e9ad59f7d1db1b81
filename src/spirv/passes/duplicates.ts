/** Merges declarations that say the same: constants for one flag, and types and the like for another. */
import { op } from '../format/grammar.ts';
import { instructionsOf, operandContext } from '../format/operands.ts';
import type { Id, Instruction, Module, ModulePass } from '../module.ts';
import { isType } from './dead-globals.ts';
import { Declarations, keyOf, typesOfValues } from './declarations.ts';
import { Decorations } from './decorations.ts';
import { mergeDeclarations, substitute } from './editing.ts';

/** `identify` sees each declaration with the earlier merges applied, and gives no key for one that has to stay. */
function mergeEqual(
  module: Module,
  declarations: readonly Instruction[],
  identify: (declaration: Instruction) => string | undefined,
): boolean {
  const context = operandContext(module);
  const firsts = new Map<string, Id>();
  const replacements = new Map<Id, Id>();
  const replace = (id: Id) => replacements.get(id) ?? id;
  for (const declaration of declarations) {
    if (replacements.size > 0) substitute(declaration, replace, context);
    const key = identify(declaration);
    if (key === undefined) continue;
    const first = firsts.get(key);
    if (first === undefined) firsts.set(key, declaration.result);
    else replacements.set(declaration.result, first);
  }
  mergeDeclarations(module, replacements);
  return replacements.size > 0;
}

/** A specialization constant with a default is not here: each can be set apart. */
const unifiable = new Set<number>([
  op.ConstantTrue,
  op.ConstantFalse,
  op.Constant,
  op.ConstantNull,
  op.ConstantSampler,
  op.ConstantComposite,
  op.SpecConstantComposite,
  op.SpecConstantOp,
]);

export function unifyConstants(module: Module): void {
  const decorations = new Decorations(module);
  const constants = module.globals.filter(({ opcode }) => unifiable.has(opcode));
  mergeEqual(module, constants, (it) => (decorations.of(it.result).length === 0 ? keyOf(it) : undefined));
}

function withoutRepeats(instructions: readonly Instruction[]): Instruction[] {
  const seen = new Set<string>();
  return instructions.filter((it) => it.result !== 0 || (!seen.has(keyOf(it)) && seen.add(keyOf(it))));
}

/** `OpCopyLogical` must change the type. */
function simplifyLogicalCopies(module: Module): void {
  const copies = instructionsOf(module).filter(({ opcode }) => opcode === op.CopyLogical);
  if (copies.length === 0) return;
  const types = typesOfValues(module);
  for (const copy of copies) if (types.get(copy.operands[0]) === copy.type) copy.opcode = op.CopyObject;
}

export const removeDuplicates: ModulePass = (module, options) => {
  module.capabilities = withoutRepeats(module.capabilities);
  module.extensions = withoutRepeats(module.extensions);
  module.annotations = withoutRepeats(module.annotations);
  mergeEqual(module, module.imports, keyOf);

  const declarations = new Declarations(module, options);
  const { decorations } = declarations;
  const forwardPointers = module.globals.filter(({ opcode }) => opcode === op.TypeForwardPointer);
  const declaredForward = new Set(forwardPointers.map(({ operands }) => operands[0]));
  const types = module.globals.filter(({ opcode, result }) => result !== 0 && isType(opcode));
  const merged = mergeEqual(module, types, (type) => {
    if (declaredForward.has(type.result)) return undefined;
    const length = type.opcode === op.TypeArray ? declarations.integerOf(type.operands[1]) : undefined;
    const shape = length === undefined ? keyOf(type) : `${length} of ${type.operands[0]}`;
    const marks = decorations.of(type.result).map(({ member, kind, parameters }) => [member, kind, parameters].join());
    return [shape, ...marks.sort()].join(';');
  });
  if (merged) simplifyLogicalCopies(module);
};
