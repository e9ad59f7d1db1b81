/** Checks one instruction after another, in the order of the file: its ids, their dominance, and its types. */
import { grammarOfOpcode, op } from '../format/grammar.ts';
import { forEachIdOperand, isDebugSet } from '../format/operands.ts';
import type { Id, Instruction, SpirvFunction } from '../module.ts';
import { arithmeticChecks } from './arithmetic.ts';
import { compositeChecks } from './composites.ts';
import { fail } from './fault.ts';
import type { Flow } from './flow.ts';
import { glslChecks } from './glsl.ts';
import type { Definition, Ids } from './ids.ts';
import { memoryChecks } from './memory.ts';
import { checkReferences } from './preamble.ts';
import { boolean, type Check, integer, signature, anything, type Typed } from './signatures.ts';
import { noType, Type, TypeDeclarations } from './types.ts';

/** The operation of a specialization constant is typed as the instruction of that name is. */
function specialized({ instruction, result, types, ids }: Typed): void {
  const [opcode, ...operands] = instruction.operands;
  if (opcode === op.FunctionCall || opcode === op.Variable) fail('that cannot be its operation');
  checks.get(opcode)?.({ instruction: { ...instruction, opcode, operands }, result, types: types.slice(1), ids });
}

const checks = new Map<number, Check>([
  ...arithmeticChecks,
  ...compositeChecks,
  ...memoryChecks,
  [op.BranchConditional, signature(anything, boolean)],
  [op.Switch, signature(anything, integer)],
  [op.SpecConstantOp, specialized],
  [op.Line, ({ ids, instruction }) => ids.madeBy(instruction.operands[0], op.String)],
]);

/**
 * What the ids among an instruction's operands may be: only values; anything that is defined earlier, as extensions
 * need; or also what is defined later.
 */
type Operands = 'values' | 'earlier' | 'any';

interface Rules {
  readonly operands: Operands;
  readonly declaresType: boolean;
  readonly check: Check | undefined;
}

const firstOfExtensions = 4096;
const rulesByOpcode = Array.from<Rules | undefined>({ length: 512 });

function rulesOf(opcode: number): Rules {
  const { name, hasResult, class: group } = grammarOfOpcode(opcode) ?? fail('the opcode is unknown');
  const declaresType = hasResult && name.startsWith('OpType');
  const takesOthers = opcode === op.Line || opcode === op.Function || opcode === op.SpecConstantOp;
  const isOpen = declaresType || takesOthers || group === 'Device-Side_Enqueue' || opcode >= firstOfExtensions;
  return { operands: isOpen ? 'earlier' : 'values', declaresType, check: checks.get(opcode) };
}

export class InstructionChecker implements Typed {
  instruction: Instruction = { opcode: op.Nop, type: 0, result: 0, operands: [] };
  result = noType;
  readonly types: Type[] = [];
  /** Where the instruction stands. */
  owner: SpirvFunction | undefined;
  flow: Flow | undefined;
  block = -1;
  private operands: Operands = 'values';
  private hasOpenType = false;
  private readonly declarations: TypeDeclarations;

  constructor(readonly ids: Ids) {
    this.declarations = new TypeDeclarations(ids);
  }

  /** Of the sections before the types, whose instructions name what comes later. */
  checkPreamble(instruction: Instruction): void {
    const { ids } = this;
    this.instruction = instruction;
    forEachIdOperand(instruction, (at) => ids.get(instruction.operands[at]));
    checkReferences(ids, instruction);
    if (instruction.result) ids.get(instruction.result).isBehind = true;
  }

  check(instruction: Instruction): void {
    const { ids } = this;
    const { opcode, type, result, operands } = (this.instruction = instruction);
    const rules = (rulesByOpcode[opcode] ??= rulesOf(opcode));
    let { check } = rules;
    this.result = type ? this.resultType(type) : noType;
    this.hasOpenType = this.result.isOpen;
    this.operands = rules.operands;
    switch (opcode) {
      // The function's checks see to labels and phis.
      case op.Phi:
      case op.Branch:
      case op.SelectionMerge:
      case op.LoopMerge:
        break;
      case op.BranchConditional:
      case op.Switch:
        this.use(0);
        break;
      case op.FunctionCall:
        for (let at = 1; at < operands.length; at++) this.use(at);
        break;
      case op.TypeForwardPointer:
        ids.declareAhead(operands[0]);
        break;
      case op.ExtInst:
      case op.ExtInstWithForwardRefsKHR:
        check = this.extendedInstruction();
        break;
      default:
        forEachIdOperand(instruction, this.use, ids);
    }
    if (check && (!this.hasOpenType || opcode === op.FunctionCall || opcode === op.Store)) check(this);
    if (result === 0) return;
    const definition = ids.get(result);
    if (rules.declaresType) {
      const declared = definition.declared ?? new Type(result);
      this.declarations.declare(declared, instruction);
      definition.declared = declared;
    } else if (opcode !== op.Function) definition.type = this.result;
    definition.isBehind = true;
  }

  /** Checks that a definition is of use in a block of the present function. */
  checkDominance(id: Id, { owner, block }: Definition, user: number): void {
    if (!owner || !this.owner) return;
    if (owner !== this.owner) fail(`%${id} belongs to another function`);
    if (block >= 0 && block !== user && !this.flow!.dominates(block, user))
      fail(`%${id} is defined in %${owner.blocks[block].label}, which does not dominate %${owner.blocks[user].label}`);
  }

  private resultType(id: Id): Type {
    const { declared, isBehind } = this.ids.get(id);
    if (declared && !isBehind) fail(`%${id} is used before its definition`);
    return declared ?? this.ids.typeNamed(id);
  }

  private readonly use = (at: number): void => {
    const id = this.instruction.operands[at];
    const definition = this.ids.get(id);
    const type = (this.types[at] = definition.type);
    if (!definition.isBehind) this.useAhead(id, definition);
    else if (definition.owner) this.checkDominance(id, definition, this.block);
    if (type.isOpen) this.hasOpenType = true;
    else if (type === noType && this.operands === 'values') fail(`%${id} is not a value`);
  };

  private useAhead(id: Id, { instruction, declared }: Definition): void {
    if (instruction.opcode === op.Label) fail(`%${id} is a label, not a value`);
    if (this.operands !== 'any' && instruction.opcode !== op.Function && !declared)
      fail(`%${id} is used before its definition`);
  }

  private extendedInstruction(): Check | undefined {
    const { ids, instruction } = this;
    const [setId, number] = instruction.operands;
    ids.madeBy(setId, op.ExtInstImport);
    const set = ids.sets.get(setId)!;
    const mayLookAhead =
      instruction.opcode === op.ExtInstWithForwardRefsKHR || (!this.owner && !set.startsWith('NonSemantic.'));
    if (isDebugSet(set)) this.operands = mayLookAhead ? 'any' : 'earlier';
    forEachIdOperand(instruction, this.useArgument, ids);
    return set === 'GLSL.std.450' ? glslChecks.get(number) : undefined;
  }

  private readonly useArgument = (at: number): void => {
    if (at > 0) this.use(at);
  };
}
