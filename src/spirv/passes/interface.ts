/** Takes out of each entry point's interface the variables that its functions do not use. */
import { enums, op } from '../format/grammar.ts';
import { forEachIdOperand, instructionsOfFunction, operandContext } from '../format/operands.ts';
import type { Id, Instruction, Module, ModulePass } from '../module.ts';
import { capabilitiesOf, Decorations } from './decorations.ts';
import { keepInInterface } from './editing.ts';

const { BuiltIn, Capability, Decoration, StorageClass } = enums;

/** Gives the test for variables that matter although no instruction names them. */
export function actsWithoutUse(module: Module, decorations: Decorations): (global: Instruction) => boolean {
  const findsPayloadsByLocation = capabilitiesOf(module).has(Capability.RayTracingNV);
  return ({ opcode, result, operands }) => {
    if (opcode !== op.Variable) return false;
    switch (operands[0]) {
      case StorageClass.Output:
        return operands.length > 1;
      case StorageClass.Input: {
        // These have a fragment shader run once for each sample.
        const builtIn = decorations.builtInOf(result);
        const isPerSample = builtIn === BuiltIn.SampleId || builtIn === BuiltIn.SamplePosition;
        return isPerSample || decorations.has(result, Decoration.Sample);
      }
      case StorageClass.RayPayloadKHR:
      case StorageClass.IncomingRayPayloadKHR:
      case StorageClass.CallableDataKHR:
      case StorageClass.IncomingCallableDataKHR:
        return findsPayloadsByLocation;
      default:
        return false;
    }
  };
}

export const removeUnusedInterfaceVariables: ModulePass = (module, { preserveInterface }) => {
  if (preserveInterface) return;
  const context = operandContext(module);
  const bodies = new Map<Id, Instruction[]>();
  for (const global of module.globals) bodies.set(global.result, [global]);
  for (const function_ of module.functions) bodies.set(function_.definition.result, instructionsOfFunction(function_));
  const references = new Map<Id, Set<Id>>();
  for (const [id, body] of bodies) {
    const found = new Set<Id>();
    for (const user of body)
      forEachIdOperand(user, (at) => bodies.has(user.operands[at]) && found.add(user.operands[at]), context);
    references.set(id, found);
  }
  const acting = module.globals.filter(actsWithoutUse(module, new Decorations(module))).map(({ result }) => result);
  for (const entryPoint of module.entryPoints) {
    const used = new Set([entryPoint.operands[1], ...acting]);
    for (const id of used) for (const reference of references.get(id) ?? []) used.add(reference);
    keepInInterface(entryPoint, (id) => used.has(id));
  }
};
