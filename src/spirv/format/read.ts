/** Reads a binary module into its sections, functions and blocks. */
import type { BasicBlock, Instruction, Module, SpirvFunction } from '../module.ts';
import { headerSize, parseBinary, type ParsedBinary, sizeOfInstruction, WordError } from './binary.ts';
import { grammarOfOpcode, nameOfOpcode, op } from './grammar.ts';
import { isDebugSet, isTerminator, mergeInstruction, sections } from './operands.ts';
import { movedPastLabel } from './write.ts';

type Section = (typeof sections)[number];

/** The section that an instruction must be in. Those of functions have none, nor do those that may be in both. */
function sectionOf(opcode: number): Section | undefined {
  switch (opcode) {
    case op.Capability:
    case op.ConditionalCapabilityINTEL:
      return 'capabilities';
    case op.Extension:
    case op.ConditionalExtensionINTEL:
      return 'extensions';
    case op.ExtInstImport:
      return 'imports';
    case op.MemoryModel:
    case op.SamplerImageAddressingModeNV:
      return 'model';
    case op.EntryPoint:
    case op.ConditionalEntryPointINTEL:
      return 'entryPoints';
    case op.ExecutionMode:
    case op.ExecutionModeId:
      return 'executionModes';
    case op.Line:
    case op.NoLine:
      return undefined;
  }
  const entry = grammarOfOpcode(opcode)!;
  if (entry.class === 'Debug') return 'debug';
  if (entry.class === 'Annotation') return 'annotations';
  return globalName.test(entry.name) ? 'globals' : undefined;
}

const globalName = /^Op(Type|Constant|SpecConstant|Alias(Domain|Scope)|Asm(Target)?INTEL|GraphConstant)/;
const ranks = Array.from<number | undefined>({ length: 512 });
const globalsRank = sections.indexOf('globals');

/** The place of an opcode's section in the file, or -1. */
const rankOf = (opcode: number) => (ranks[opcode] ??= sections.indexOf(sectionOf(opcode)!));

const isLine = (opcode: number) => opcode === op.Line || opcode === op.NoLine;
const isVariable = (opcode: number) => opcode === op.Variable || opcode === op.UntypedVariableKHR;

class Reader {
  private at = 0;
  private readonly instructions: readonly Instruction[];

  constructor(private readonly binary: ParsedBinary) {
    this.instructions = binary.instructions;
  }

  module(): Module {
    const { version, generator, bound } = this.binary;
    const module: Module = {
      version,
      generator,
      bound,
      capabilities: [],
      extensions: [],
      imports: [],
      model: [],
      entryPoints: [],
      executionModes: [],
      debug: [],
      annotations: [],
      globals: [],
      functions: [],
      trailer: [],
    };
    this.sections(module);
    let before: Instruction[] = [];
    if (this.at < this.instructions.length) {
      let end = module.globals.length;
      while (end > 0 && isLine(module.globals[end - 1].opcode)) end--;
      before = module.globals.splice(end);
    }
    while (this.at < this.instructions.length) {
      const instruction = this.instructions[this.at];
      if (instruction.opcode === op.Function) {
        const after: Instruction[] = [];
        module.functions.push(this.function(before, after));
        before = after;
      } else {
        if (!this.isRemark(instruction)) this.misplaced('it cannot stand between functions');
        before.push(instruction);
        this.at++;
      }
    }
    module.trailer = before;
    return module;
  }

  private fail(reason: string): never {
    let offset = headerSize;
    for (let at = 0; at < this.at; at++) offset += sizeOfInstruction(this.instructions[at]);
    const instruction = this.instructions.at(this.at);
    throw new WordError(offset, instruction ? `${nameOfOpcode(instruction.opcode)}: ${reason}` : reason);
  }

  private misplaced(reason: string): never {
    const isGraph = grammarOfOpcode(this.instructions[this.at].opcode)!.class === 'Graph';
    this.fail(isGraph ? 'the graphs of SPV_ARM_graph are not supported' : reason);
  }

  /** Whether it is a line, or other information that has no effect. */
  private isRemark({ opcode, operands }: Instruction): boolean {
    if (opcode !== op.ExtInst && opcode !== op.ExtInstWithForwardRefsKHR) return isLine(opcode);
    const set = this.binary.context.sets.get(operands[0]);
    if (set === undefined) this.fail(`%${operands[0]} is undefined, or not an imported instruction set`);
    return isDebugSet(set);
  }

  private sections(module: Module): void {
    for (let reached = 0; this.at < this.instructions.length; this.at++) {
      const instruction = this.instructions[this.at];
      const { opcode } = instruction;
      if (opcode === op.Function) return;
      let rank = rankOf(opcode);
      if (rank < 0) {
        if (!isVariable(opcode) && opcode !== op.Undef && !this.isRemark(instruction))
          this.misplaced('it must be inside a function');
        rank = globalsRank;
      }
      if (rank < reached) this.fail(`it must come before ${nameOfOpcode(module[sections[reached]][0].opcode)}`);
      module[sections[(reached = rank)]].push(instruction);
    }
  }

  private peek(): Instruction {
    if (this.at === this.instructions.length) this.fail('the file is truncated: a function has no OpFunctionEnd');
    return this.instructions[this.at];
  }

  /** A remark outside any block moves into the next one. Lines after the last block go to `after`. */
  private function(before: Instruction[], after: Instruction[]): SpirvFunction {
    const definition = this.instructions[this.at++];
    const header: Instruction[] = [];
    const blocks: BasicBlock[] = [];
    for (let next = this.peek(); next.opcode === op.FunctionParameter || this.isRemark(next); next = this.peek()) {
      header.push(next);
      this.at++;
    }
    let strays: Instruction[] = [];
    for (let next = this.peek(); next.opcode !== op.FunctionEnd; next = this.peek()) {
      if (next.opcode === op.Label) {
        blocks.push(this.block(strays));
        if (strays.length > 0) strays = [];
      } else {
        if (!this.isRemark(next)) this.fail('it is outside any block: OpLabel or OpFunctionEnd must come here');
        strays.push(next);
        this.at++;
      }
    }
    this.at++;
    for (const stray of strays) {
      const last = blocks[blocks.length - 1];
      if (isLine(stray.opcode)) after.push(stray);
      else last.instructions.splice(mergeInstruction(last) ? -2 : -1, 0, stray);
    }
    return { before, definition, header, blocks };
  }

  private block(strays: readonly Instruction[]): BasicBlock {
    const label = this.instructions[this.at++].result;
    const start = this.at;
    for (let { opcode } = this.peek(); !isTerminator(opcode); { opcode } = this.peek()) {
      if (opcode === op.Label || opcode === op.FunctionEnd) this.fail(`the block %${label} has no terminator`);
      if (opcode === op.Function || opcode === op.FunctionParameter || rankOf(opcode) >= 0)
        this.fail('it cannot be inside a block');
      this.at++;
    }
    const instructions = this.instructions.slice(start, ++this.at);
    if (strays.length === 0) return { label, instructions };
    for (const stray of strays) movedPastLabel.add(stray);
    const mayLead = strays.every(({ opcode }) => isLine(opcode));
    const place = mayLead ? 0 : instructions.findLastIndex(({ opcode }) => opcode === op.Phi) + 1;
    return { label, instructions: [...instructions.slice(0, place), ...strays, ...instructions.slice(place)] };
  }
}

/** Checks the words against the grammar and the layout of a module. Ids and types are left to the verifier. */
export function readModule(file: Uint32Array | Uint8Array): Module {
  return new Reader(parseBinary(file)).module();
}
