/** Removes the functions, variables, constants and types that nothing needs, by marking those that something does. */
import { enums, grammarOfOpcode, op } from '../format/grammar.ts';
import { forEachIdOperand, instructionsOf, instructionsOfFunction, operandContext } from '../format/operands.ts';
import type { Id, Instruction, Module, ModulePass, PassOptions, SpirvFunction } from '../module.ts';
import { debugSets, descriptiveSets } from './debug-info.ts';
import { Decorations } from './decorations.ts';
import { interfaceOf, removeDefinitions } from './editing.ts';
import { actsWithoutUse } from './interface.ts';

const { BuiltIn, Decoration, StorageClass } = enums;

export const isVariable = (opcode: number): boolean => opcode === op.Variable || opcode === op.UntypedVariableKHR;
export const isType = (opcode: number): boolean => grammarOfOpcode(opcode)?.name.startsWith('OpType') ?? false;
const isConstant = (opcode: number) => grammarOfOpcode(opcode)?.class === 'Constant-Creation';
const isFunction = (opcode: number) => opcode === op.Function;

class Liveness {
  /** The definitions outside functions, and the functions, that are not yet known to be needed. */
  readonly unmarked = new Map<Id, Instruction>();
  private readonly functions = new Map<Id, SpirvFunction>();
  private readonly pending: Instruction[] = [];
  private readonly context;
  private readonly debug;
  private readonly hasIdDecorations: boolean;

  constructor(
    module: Module,
    private readonly decorations: Decorations,
  ) {
    this.context = operandContext(module);
    this.debug = debugSets(module);
    this.hasIdDecorations = module.annotations.some(
      ({ opcode }) => opcode === op.DecorateId || opcode === op.MemberDecorateIdEXT,
    );
    for (const global of module.globals) if (global.result !== 0) this.unmarked.set(global.result, global);
    for (const function_ of module.functions) {
      this.unmarked.set(function_.definition.result, function_.definition);
      this.functions.set(function_.definition.result, function_);
    }
  }

  mark(id: Id): void {
    const definition = this.unmarked.get(id);
    if (!definition) return;
    this.unmarked.delete(id);
    this.pending.push(definition);
  }

  markOperands(instruction: Instruction): void {
    const { type, result, operands } = instruction;
    if (type !== 0) this.mark(type);
    forEachIdOperand(instruction, (at) => this.mark(operands[at]), this.context);
    if (!this.hasIdDecorations) return;
    // A counter that no code uses is only reflection.
    for (const { kind, parameters, takesIds } of this.decorations.of(result))
      if (takesIds && kind !== Decoration.CounterBuffer) for (const id of parameters) this.mark(id);
  }

  propagate(): void {
    for (let next; (next = this.pending.pop());) {
      const function_ = this.functions.get(next.result);
      if (!function_) this.markOperands(next);
      else
        for (const instruction of instructionsOfFunction({ ...function_, before: [] }))
          if (!this.debug.has(instruction)) this.markOperands(instruction);
    }
  }
}

function isPinned({ opcode, result }: Instruction, decorations: Decorations, options: PassOptions): boolean {
  if (decorations.isExported(result) || decorations.builtInOf(result) === BuiltIn.WorkgroupSize) return true;
  if (options.preserveSpecConstants && decorations.has(result, Decoration.SpecId)) return true;
  const isBound = decorations.has(result, Decoration.Binding) || decorations.has(result, Decoration.DescriptorSet);
  return options.preserveBindings && isBound && isVariable(opcode);
}

/** With `trimsInterfaces`, being listed by an entry point does not count as a use, except of an output. */
function eliminateDead(isCandidate: (opcode: number) => boolean, trimsInterfaces = false): ModulePass {
  return (module, options) => {
    const decorations = new Decorations(module);
    const liveness = new Liveness(module, decorations);
    const { unmarked } = liveness;
    const descriptive = descriptiveSets(module);
    const acts = actsWithoutUse(module, decorations);
    for (const definition of unmarked.values()) {
      if (descriptive.has(definition)) continue;
      const { opcode, result } = definition;
      if (!isCandidate(opcode) || isPinned(definition, decorations, options) || acts(definition)) liveness.mark(result);
    }
    for (const global of module.globals)
      if (global.result === 0 && global.opcode !== op.TypeForwardPointer) liveness.markOperands(global);
    for (const mode of module.executionModes) liveness.markOperands(mode);
    for (const entryPoint of module.entryPoints) {
      liveness.mark(entryPoint.operands[1]);
      const keepsAll = !trimsInterfaces || options.preserveInterface;
      for (const id of interfaceOf(entryPoint))
        if (keepsAll || unmarked.get(id)?.operands[0] === StorageClass.Output) liveness.mark(id);
    }
    liveness.propagate();

    // Descriptions keep no function or variable. Those that outlive them then keep their constants and types.
    if (descriptive.ids.size > 0) {
      const code = [...unmarked.values()].filter(({ opcode }) => isFunction(opcode) || isVariable(opcode));
      for (const { result } of code) unmarked.delete(result);
      const ids = code.map(({ result }) => result);
      removeDefinitions(module, ids, options);
      for (const instruction of instructionsOf(module)) {
        if (!descriptive.has(instruction)) continue;
        unmarked.delete(instruction.result);
        liveness.markOperands(instruction);
      }
      liveness.propagate();
    }
    removeDefinitions(module, unmarked.keys(), options);
  };
}

export const eliminateDeadFunctions = eliminateDead(isFunction);
export const eliminateDeadConstants = eliminateDead(isConstant);
export const eliminateDeadVariables = eliminateDead(isVariable);

export const eliminateDeadGlobals = eliminateDead(
  (opcode) => isFunction(opcode) || isVariable(opcode) || isConstant(opcode) || isType(opcode) || opcode === op.Undef,
  true,
);
