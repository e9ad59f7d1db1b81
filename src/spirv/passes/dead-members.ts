/** Removes the members of structs that no code reads. Explicit offsets keep the others where they were. */
import { enums, op } from '../format/grammar.ts';
import { forEachIdOperand, instructionsOf, operandContext } from '../format/operands.ts';
import type { Id, Instruction, Module, PassOptions } from '../module.ts';
import { isType } from './dead-globals.ts';
import { debugSets } from './debug-info.ts';
import { Declarations, isAccessChain, typesOfValues } from './declarations.ts';
import { capabilitiesOf, decoratesMember } from './decorations.ts';

const { Capability, Decoration, StorageClass } = enums;

/** In any other storage class, another stage or the host sees every member. */
const shrinkableClasses = new Set<number>([
  StorageClass.Function,
  StorageClass.Private,
  StorageClass.Workgroup,
  StorageClass.Uniform,
  StorageClass.PushConstant,
]);

/** They hand a value on whole, to a place of the same type. */
const carriers = new Set<number>([
  op.Load,
  op.Phi,
  op.Select,
  op.CopyObject,
  op.Undef,
  op.ConstantNull,
  op.Variable,
  op.Function,
  op.FunctionParameter,
  op.FunctionCall,
  op.ReturnValue,
]);

const constructs = (opcode: number) =>
  opcode === op.CompositeConstruct || opcode === op.ConstantComposite || opcode === op.SpecConstantComposite;

/** An operand that picks a member. */
interface Selector {
  readonly instruction: Instruction;
  readonly position: number;
  readonly struct: Id;
  readonly member: number;
}

class MemberUses {
  readonly selectors: Selector[] = [];
  readonly whole = new Set<Id>();
  private readonly types: Map<Id, Id>;

  constructor(
    module: Module,
    private readonly declarations: Declarations,
  ) {
    this.types = typesOfValues(module);
    const [context, debug, { decorations }] = [operandContext(module), debugSets(module), declarations];
    // With explicit layout, workgroup variables overlap.
    const workgroupsAlias = capabilitiesOf(module).has(Capability.WorkgroupMemoryExplicitLayoutKHR);
    for (const instruction of instructionsOf(module)) {
      const { opcode, type, result, operands } = instruction;
      if (opcode === op.TypePointer) {
        const isShared = workgroupsAlias && operands[0] === StorageClass.Workgroup;
        if (isShared || !shrinkableClasses.has(operands[0])) this.whole.add(operands[1]);
      } else if (opcode === op.TypeStruct) {
        const isFixed = decorations
          .of(result)
          .some(({ kind, takesIds }) => kind === Decoration.BufferBlock || takesIds);
        if (isFixed) this.whole.add(result);
      } else if (!this.isUnderstood(instruction) && !debug.has(instruction)) {
        this.whole.add(type);
        forEachIdOperand(instruction, (at) => this.whole.add(this.types.get(operands[at]) ?? operands[at]), context);
      }
    }
    for (const id of this.whole) {
      const type = declarations.get(id);
      if (type) forEachIdOperand(type, (at) => this.whole.add(type.operands[at]), context);
    }
  }

  /** Notes the members that the instruction picks, and tells whether it does nothing else with a struct. */
  private isUnderstood(instruction: Instruction): boolean {
    const { opcode, operands } = instruction;
    if (carriers.has(opcode) || constructs(opcode)) return true;
    const typeAt = (at: number) => this.types.get(operands[at]) ?? 0;
    const pointeeAt = (at: number) => this.declarations.pointeeOf(typeAt(at));
    if (isAccessChain(opcode)) return this.notePath(instruction, 1, pointeeAt(0));
    switch (opcode) {
      case op.ArrayLength:
        return this.notePath(instruction, 1, pointeeAt(0));
      case op.CompositeExtract:
        return this.notePath(instruction, 1, typeAt(0));
      case op.CompositeInsert:
        return this.notePath(instruction, 2, typeAt(1));
      case op.Store:
        return pointeeAt(0) === typeAt(1);
      case op.EntryPoint:
      case op.Name:
      case op.MemberName:
      case op.Decorate:
      case op.DecorateString:
      case op.GroupDecorate:
        return true;
      default:
        return decoratesMember(opcode) || isType(opcode);
    }
  }

  private notePath(instruction: Instruction, start: number, outermost: Id): boolean {
    const { opcode, operands } = instruction;
    for (let [position, type] = [start, outermost]; position < operands.length; position++) {
      let member = 0;
      if (this.declarations.get(type)?.opcode === op.TypeStruct) {
        member = isAccessChain(opcode) ? Number(this.declarations.integerOf(operands[position])) : operands[position];
        if (Number.isNaN(member)) return false;
        this.selectors.push({ instruction, position, struct: type, member });
      }
      type = this.declarations.partOf(type, member);
    }
    return true;
  }
}

/** For each struct that loses members, the new number of each that stays. */
function renumberings(module: Module, { selectors, whole }: MemberUses): Map<Id, Map<number, number>> {
  const structs = module.globals.filter(({ opcode, result }) => opcode === op.TypeStruct && !whole.has(result));
  const read = new Map(structs.map(({ result }) => [result, new Set<number>()]));
  for (const { instruction, struct, member } of selectors)
    if (instruction.opcode !== op.CompositeInsert) read.get(struct)?.add(member);
  const numbers = new Map<Id, Map<number, number>>();
  for (const { result, operands } of structs) {
    const kept = [...read.get(result)!].sort((a, b) => a - b);
    // Drivers are not used to empty structs, and one that nothing reads is soon removed whole.
    if (kept.length === 0) kept.push(0);
    if (kept.length < operands.length) numbers.set(result, new Map(kept.map((member, at) => [member, at])));
  }
  return numbers;
}

/** Tells whether code lost operands, which may have left more of it dead. */
export function eliminateDeadMembers(module: Module, options: PassOptions): boolean {
  const capabilities = capabilitiesOf(module);
  if (!capabilities.has(Capability.Shader) || capabilities.has(Capability.Linkage)) return false;
  const declarations = new Declarations(module, options);
  const uses = new MemberUses(module, declarations);
  const numbers = renumberings(module, uses);
  if (numbers.size === 0) return false;

  for (const { instruction, position, struct, member } of uses.selectors) {
    const { opcode, operands } = instruction;
    if (!numbers.has(struct) || opcode === op.CopyObject) continue;
    const number = numbers.get(struct)!.get(member);
    if (number === undefined) Object.assign(instruction, { opcode: op.CopyObject, operands: [operands[1]] });
    else if (!isAccessChain(opcode)) operands[position] = number;
    else operands[position] = declarations.integer(declarations.get(operands[position])!.type, number);
  }
  let dropsValues = uses.selectors.some(({ instruction }) => instruction.opcode === op.CopyObject);
  for (const instruction of instructionsOf(module)) {
    const { opcode, type, result, operands } = instruction;
    const kept = numbers.get(constructs(opcode) ? type : result);
    if (kept) instruction.operands = operands.filter((_, member) => kept.has(member));
    if (kept && opcode === op.CompositeConstruct) dropsValues = true;
  }
  const renumberOrDrop = ({ opcode, operands }: Instruction): boolean => {
    const kept = (decoratesMember(opcode) || opcode === op.MemberName) && numbers.get(operands[0]);
    if (!kept) return true;
    operands[1] = kept.get(operands[1]) ?? -1;
    return operands[1] >= 0;
  };
  module.annotations = module.annotations.filter(renumberOrDrop);
  module.debug = module.debug.filter(renumberOrDrop);
  return dropsValues;
}
