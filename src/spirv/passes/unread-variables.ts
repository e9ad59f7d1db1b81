/** Removes the stores to private and workgroup variables that nothing reads. */
import { enums, op } from '../format/grammar.ts';
import type { Instruction, Module, PassOptions } from '../module.ts';
import { capabilitiesOf, Decorations } from './decorations.ts';
import { keepInstructions, removeDefinitions } from './editing.ts';
import { type Use, usesOfVariables } from './variable-uses.ts';

const { Capability, Decoration, MemoryAccess, StorageClass } = enums;

function isPlainWrite({ instruction: { opcode, operands }, position }: Use): boolean {
  if (position !== 0) return false;
  if (opcode === op.CopyMemory) return operands.length === 2;
  return opcode === op.Store && ((operands.at(2) ?? 0) & MemoryAccess.Volatile) === 0;
}

/** Tells whether there were any. */
export function eliminateUnreadStores(module: Module, options: PassOptions): boolean {
  const decorations = new Decorations(module);
  // With explicit layout, workgroup variables overlap.
  const workgroupsAlias = capabilitiesOf(module).has(Capability.WorkgroupMemoryExplicitLayoutKHR);
  const isUnseen = ({ opcode, result, operands: [storageClass] }: Instruction) =>
    opcode === op.Variable &&
    (storageClass === StorageClass.Private || (storageClass === StorageClass.Workgroup && !workgroupsAlias)) &&
    !decorations.has(result, Decoration.LinkageAttributes) &&
    !decorations.has(result, Decoration.Volatile);
  const dead = new Set<Instruction>();
  for (const uses of usesOfVariables(module, module.globals.filter(isUnseen)).values())
    if (uses.every((use) => use.derives || isPlainWrite(use))) for (const use of uses) dead.add(use.instruction);
  if (dead.size === 0) return false;
  keepInstructions(module, (instruction) => !dead.has(instruction));
  const pointers = [...dead].map(({ result }) => result).filter((id) => id !== 0);
  removeDefinitions(module, pointers, options);
  return true;
}
