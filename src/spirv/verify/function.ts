/** Checks a function: its parameters, the shape of its blocks, its branches and its phis. */
import { op } from '../format/grammar.ts';
import { isDebugSet, isTerminator, mergeInstruction, successors, terminator } from '../format/operands.ts';
import type { BasicBlock, Id, Instruction, SpirvFunction } from '../module.ts';
import { fail } from './fault.ts';
import { type Edges, Flow } from './flow.ts';
import type { Ids } from './ids.ts';
import type { InstructionChecker } from './instructions.ts';
import { demandType } from './signatures.ts';
import { checkStructure } from './structure.ts';
import { noType, type Type } from './types.ts';

const none: readonly number[] = [];

class FunctionChecker {
  private readonly ids: Ids;
  private readonly blocks: readonly BasicBlock[];
  private returned = noType;

  constructor(
    private readonly checker: InstructionChecker,
    private readonly owner: SpirvFunction,
  ) {
    this.ids = checker.ids;
    this.blocks = owner.blocks;
  }

  check(isStructured: boolean): void {
    const { checker, blocks } = this;
    checker.owner = this.owner;
    this.header();
    if (blocks.length > 0) {
      const edges = blocks.map((block) => this.targetsOf(block));
      const merges = this.merges();
      const flow = (checker.flow = new Flow(edges));
      blocks.forEach((block, number) => {
        const dominator = flow.reaches(number) ? flow.immediateDominator(number) : 0;
        if (dominator > number) fail(`%${block.label} comes before its dominator %${blocks[dominator].label}`, block);
        this.block(block, number);
      });
      this.phis(edges);
      if (isStructured && edges.some((targets) => targets.length > 0)) checkStructure(blocks, edges, merges);
    }
    checker.owner = checker.flow = undefined;
    checker.block = -1;
  }

  private header(): void {
    const { checker, ids } = this;
    const { definition, header } = this.owner;
    checker.check(definition);
    ids.madeBy(definition.operands[1], op.TypeFunction);
    const [returned, ...expected] = ids.typeNamed(definition.operands[1]).members;
    const parameters = header.filter(({ opcode }) => opcode === op.FunctionParameter);
    if (returned.id !== definition.type) fail(`the function type returns %${returned.id}, not %${definition.type}`);
    if (parameters.length !== expected.length)
      fail(`the function type has ${expected.length} parameters, but the function ${parameters.length}`);
    this.returned = returned;
    for (const instruction of header) checker.check(instruction);
    parameters.forEach((parameter, at) => {
      if (parameter.type !== expected[at].id)
        fail(`the function type gives it the type %${expected[at].id}`, parameter);
    });
  }

  private numberOf(label: Id): number {
    const { instruction, owner, block } = this.ids.get(label);
    if (instruction.opcode !== op.Label || owner !== this.owner) fail(`%${label} is not a block of this function`);
    return block;
  }

  private targetsOf(block: BasicBlock): number[] {
    if (block.instructions.length === 0 || !isTerminator(terminator(block).opcode))
      fail(`the block %${block.label} has no terminator`, block);
    const last = (this.checker.instruction = terminator(block));
    const { opcode, operands } = last;
    if (opcode === op.BranchConditional && operands.length !== 3 && operands.length !== 5)
      fail('there must be two branch weights, or none');
    const targets = (opcode === op.Switch ? this.casesOf(last) : successors(last)).map((id) => this.numberOf(id));
    if (targets.includes(0)) fail(`the entry block %${this.blocks[0].label} cannot be the target of a branch`);
    return targets;
  }

  private casesOf({ operands }: Instruction): Id[] {
    const { type } = this.ids.get(operands[0]).instruction;
    const stride = type && this.ids.typeNamed(type).width > 32 ? 3 : 2;
    if ((operands.length - 2) % stride !== 0)
      fail("the word count is wrong: the literals must have the selector's width");
    return operands.filter((_, at) => at % stride === 1);
  }

  private merges(): Edges {
    const isMerge = new Uint8Array(this.blocks.length);
    return this.blocks.map((block) => {
      const instruction = mergeInstruction(block);
      if (!instruction) return none;
      const { opcode, operands } = (this.checker.instruction = instruction);
      const branch = terminator(block).opcode;
      const merge = this.numberOf(operands[0]);
      if (isMerge[merge]++) fail(`%${operands[0]} is already the merge block of another header`);
      if (branch !== op.BranchConditional && branch !== (opcode === op.LoopMerge ? op.Branch : op.Switch))
        fail(`OpBranchConditional or ${opcode === op.LoopMerge ? 'OpBranch' : 'OpSwitch'} must follow it`);
      if (opcode === op.SelectionMerge) return [merge];
      if (operands[0] === operands[1]) fail('the merge block and the continue target must differ');
      return [merge, this.numberOf(operands[1])];
    });
  }

  private block(block: BasicBlock, number: number): void {
    const { checker } = this;
    const { instructions } = block;
    checker.block = number;
    /** What may still come: variables at the start of the function, and phis at the start of another block. */
    let leading: number = number === 0 ? op.Variable : op.Phi;
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      checker.check(instruction);
      const { opcode } = instruction;
      if (opcode === op.Phi) {
        if (leading !== op.Phi) fail('it must be at the start of a block, and not of the first');
      } else if (opcode === op.Variable || opcode === op.UntypedVariableKHR) {
        if (leading !== op.Variable) fail("it must be at the start of the function's first block");
      } else if (opcode === op.LoopMerge || opcode === op.SelectionMerge) {
        if (instruction !== mergeInstruction(block)) fail('it must come just before the terminator');
      } else if (at < instructions.length - 1 && isTerminator(opcode)) fail('it is not the last of its block');
      else if (leading !== op.Nop && !this.isRemark(instruction)) leading = op.Nop;
    }
    this.exit(this.returned);
  }

  private isRemark({ opcode, operands }: Instruction): boolean {
    if (opcode !== op.ExtInst && opcode !== op.ExtInstWithForwardRefsKHR)
      return opcode === op.Line || opcode === op.NoLine;
    return isDebugSet(this.ids.sets.get(operands[0])!);
  }

  private exit(returned: Type): void {
    const { opcode } = this.checker.instruction;
    const isVoid = returned.opcode === op.TypeVoid;
    if (opcode === op.Return && !isVoid) fail(`the function must return a value of the type %${returned.id}`);
    if (opcode !== op.ReturnValue) return;
    if (isVoid) fail('the function returns no value');
    demandType(this.checker, 0, returned);
  }

  private phis(edges: Edges): void {
    const { blocks } = this;
    const predecessors = blocks.map((): number[] => []);
    edges.forEach((targets, block) => {
      for (const target of targets) if (predecessors[target].at(-1) !== block) predecessors[target].push(block);
    });
    /** For each block, the last phi that waited for a value from it and has not had one. */
    const waiting = new Uint32Array(blocks.length);
    blocks.forEach(({ instructions }, number) => {
      for (const instruction of instructions) {
        if (instruction.opcode === op.Phi) this.phi(instruction, predecessors[number], waiting);
        else if (!this.isRemark(instruction)) break;
      }
    });
  }

  private phi(instruction: Instruction, predecessors: readonly number[], waiting: Uint32Array): void {
    const { checker, ids } = this;
    const { type, result, operands } = (checker.instruction = instruction);
    if (ids.typeNamed(type).opcode === op.TypeVoid) fail('it cannot have the type void');
    if (operands.length !== 2 * predecessors.length)
      fail(`it has ${operands.length / 2} incoming values, but its block has ${predecessors.length} predecessors`);
    for (const block of predecessors) waiting[block] = result;
    for (let at = 0; at < operands.length; at += 2) {
      const value = ids.get(operands[at]);
      const from = this.numberOf(operands[at + 1]);
      if (waiting[from] !== result) fail(`%${operands[at + 1]} is not a predecessor of its block, or is listed twice`);
      waiting[from] = 0;
      if (value.owner) checker.checkDominance(operands[at], value, from);
      if (value.type.id !== type) fail(`the incoming %${operands[at]} must be a value of the type %${type}`);
    }
  }
}

export function checkFunction(checker: InstructionChecker, owner: SpirvFunction, isStructured: boolean): void {
  new FunctionChecker(checker, owner).check(isStructured);
}
