/** Moves private variables into the functions that use them, where no value has to last from one call to the next. */
import { enums, glsl, op } from '../format/grammar.ts';
import type { Id, Instruction, Module, PassOptions, SpirvFunction } from '../module.ts';
import { countCalls, type CallCounts } from './call-graph.ts';
import { debugOp, debugSets, ImportedSets, isLine } from './debug-info.ts';
import { Declarations, instruction as make } from './declarations.ts';
import { Decorations } from './decorations.ts';
import { append, removeDefinitions } from './editing.ts';
import { type Use, usesOfVariables } from './variable-uses.ts';

const { Decoration, StorageClass } = enums;

/** Whether the instruction works as well on a pointer of another storage class. */
function takesAnyPointer({ instruction, position, derives }: Use, glslSets: ImportedSets): boolean {
  const { opcode } = instruction;
  if (derives || opcode === op.CopyMemory) return true;
  if (opcode === op.Load || opcode === op.Store || opcode === op.ImageTexelPointer) return position === 0;
  return glslSets.has(instruction, glsl.Modf) || glslSets.has(instruction, glsl.Frexp);
}

function carriesNoValue(variable: Id, uses: readonly Use[], { outermost, runOnce }: CallCounts): boolean {
  if (uses.every(({ function_ }) => outermost.has(function_.definition.result))) return true;
  const [{ function_, block, instruction }] = uses;
  if (uses.some((use) => use.function_ !== function_)) return false;
  const isSetFirst =
    block === function_.blocks[0] && instruction.opcode === op.Store && instruction.operands[0] === variable;
  return isSetFirst || runOnce.has(function_.definition.result);
}

class Mover {
  private readonly declarations: Declarations;
  private readonly debug: ImportedSets;
  /** The `DebugGlobalVariable`s of each variable. */
  private readonly descriptions = new Map<Id, Instruction[]>();
  private readonly locals = new Map<SpirvFunction, Instruction[]>();
  private readonly debugDeclares = new Map<SpirvFunction, Instruction[]>();

  constructor(
    private readonly module: Module,
    private readonly decorations: Decorations,
    options: PassOptions,
  ) {
    this.declarations = new Declarations(module, options);
    this.debug = debugSets(module);
    for (const global of module.globals)
      if (this.debug.has(global, debugOp.GlobalVariable)) append(this.descriptions, global.operands[9], global);
  }

  private localPointer(type: Id): Id {
    return this.declarations.pointerType(StorageClass.Function, this.declarations.pointeeOf(type));
  }

  /** Gives each function among the users a variable of its own, and returns their ids. */
  move(variable: Instruction, uses: readonly Use[]): Id[] {
    const copies = new Map<SpirvFunction, Id>();
    for (const { instruction, position, derives, function_ } of uses) {
      if (!copies.has(function_)) copies.set(function_, this.addLocal(variable, function_));
      if (instruction.operands[position] === variable.result) instruction.operands[position] = copies.get(function_)!;
      if (derives) instruction.type = this.localPointer(instruction.type);
    }
    for (const description of this.descriptions.get(variable.result) ?? []) {
      const [set, , ...rest] = description.operands;
      description.operands = [set, debugOp.LocalVariable, ...rest.slice(0, 6), rest[8]];
    }
    return [...copies.values()];
  }

  private addLocal(variable: Instruction, function_: SpirvFunction): Id {
    const { declarations } = this;
    const local = declarations.freshId();
    const operands = [StorageClass.Function, ...variable.operands.slice(1)];
    append(this.locals, function_, make(op.Variable, this.localPointer(variable.type), local, operands));
    for (const { kind, parameters, takesIds } of this.decorations.of(variable.result)) {
      if (kind === Decoration.UserSemantic || kind === Decoration.UserTypeGOOGLE) continue;
      this.module.annotations.push(make(takesIds ? op.DecorateId : op.Decorate, 0, 0, [local, kind, ...parameters]));
    }
    for (const {
      type,
      result,
      operands: [set],
    } of this.descriptions.get(variable.result) ?? []) {
      const expression = declarations.declare(op.ExtInst, type, [set, debugOp.Expression]);
      const declare = [set, debugOp.Declare, result, local, expression];
      append(this.debugDeclares, function_, make(op.ExtInst, type, declarations.freshId(), declare));
    }
    return local;
  }

  insertLocals(): void {
    for (const [function_, locals] of this.locals) {
      const [entry] = function_.blocks;
      const { instructions } = entry;
      let start = instructions.findLastIndex(({ opcode }) => opcode === op.Variable) + 1;
      while (isLine(instructions[start]) || this.debug.has(instructions[start], debugOp.Scope)) start++;
      const declares = this.debugDeclares.get(function_) ?? [];
      entry.instructions = locals.concat(instructions.slice(0, start), declares, instructions.slice(start));
    }
  }
}

/** Tells whether it moved any. */
export function privateToLocal(module: Module, options: PassOptions): boolean {
  const privates = module.globals.filter(
    ({ opcode, operands }) => opcode === op.Variable && operands[0] === StorageClass.Private,
  );
  if (privates.length === 0) return false;
  const decorations = new Decorations(module);
  const calls = countCalls(module, (id) => decorations.isExported(id));
  const glslSets = new ImportedSets(module, (name) => name === 'GLSL.std.450');
  const movable = [...usesOfVariables(module, privates)].filter(
    ([{ result }, uses]) =>
      uses.length > 0 &&
      !decorations.has(result, Decoration.LinkageAttributes) &&
      !decorations.has(result, Decoration.Volatile) &&
      uses.every((use) => takesAnyPointer(use, glslSets)) &&
      carriesNoValue(result, uses, calls),
  );
  if (movable.length === 0) return false;
  const mover = new Mover(module, decorations, options);
  const copies = new Map(movable.map(([variable, uses]) => [variable.result, mover.move(variable, uses)]));
  mover.insertLocals();
  module.debug = module.debug.flatMap((name) => {
    const locals = name.opcode === op.Name && copies.get(name.operands[0]);
    return locals ? locals.map((local) => make(op.Name, 0, 0, name.operands.with(0, local))) : name;
  });
  removeDefinitions(module, copies.keys(), options);
  return true;
}
