/** Makes an SSA function of a definition, block for block and in the same order, and refuses one that is not valid SSA. */

import { defined, type Location } from '../core/diagnostics.ts';
import { rangeOfType } from '../core/ranges.ts';
import type { Type } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import { ControlFlow } from '../ssa/control-flow.ts';
import {
  addEdge,
  applyReplacements,
  isInstruction,
  SsaFunction,
  type Block,
  type Instruction,
  type Phi,
  type Value,
} from '../ssa/ir.ts';
import { intrinsicOf } from './effects.ts';
import { IrError } from './errors.ts';
import type { Layout } from './layout.ts';
import { lowerComputation, resultType, type Lowering } from './lower-instructions.ts';
import { licenseCheckedArithmetic } from './overflow.ts';
import {
  typed,
  type BasicBlock,
  type IrFunction,
  type IrType,
  type Module,
  type Operand,
  type Statement,
} from './syntax.ts';

/** Operands that are constant expressions and that scalar evolution looks through. */
const transparent = new Set('getelementptr ptrtoint trunc zext sext add sub mul shl xor'.split(' '));

export const isDebugCall = (statement: Statement): boolean => intrinsicOf(statement).startsWith('dbg.');

export class LoweredFunction implements Lowering {
  readonly module: Module;
  readonly layout: Layout;
  readonly syntax: IrFunction;
  readonly fn = new SsaFunction();
  readonly flow: ControlFlow;
  readonly blocks = new Map<Block, BasicBlock>();
  /** The instructions that stand for one in the text, in its order. */
  readonly statements = new Map<Instruction, Statement>();
  /** An operand that spells each value, apart from the steps that lowering adds. */
  readonly spellings = new Map<Value, Operand>();
  builder: Builder;
  private readonly blocksByName = new Map<string, Block>();
  private readonly locals = new Map<string, { readonly type: IrType; readonly statement?: Statement }>();
  private readonly values = new Map<string, Value>();
  /** Fills a block of its own, whose instructions then move to the start of the entry. */
  private readonly constants: Builder;

  constructor(module: Module, layout: Layout, syntax: IrFunction) {
    this.module = module;
    this.layout = layout;
    this.syntax = syntax;
    this.declare();
    const [entry] = this.fn.blocks;
    this.builder = new Builder(this.fn, entry);
    this.constants = new Builder(this.fn, { ...entry, instructions: [] });
    for (const [block, { statements }] of this.blocks) this.connect(block, statements[statements.length - 1]);
    for (const [block, { statements }] of this.blocks) this.lowerBlock(block, statements);
    for (const instruction of this.constants.block.instructions) instruction.block = entry;
    entry.instructions = [...this.constants.block.instructions, ...entry.instructions];
    applyReplacements(this.fn);
    this.flow = new ControlFlow(this.fn);
    this.checkDominance();
    licenseCheckedArithmetic(this);
  }

  valueFor(operand: Operand): Value {
    const isLocal = operand.kind === 'local';
    if (isLocal) this.checkUse(operand);
    const key = isLocal ? operand.text : typed(operand);
    let value = this.values.get(key);
    if (!value) {
      const type = this.layout.coreType(operand.type);
      this.values.set(key, (value = isLocal ? this.standIn(type) : this.lowerConstant(operand, type)));
      if (!isLocal) this.spellings.set(value, operand);
    }
    return value;
  }

  definitionOf(operand: Operand): Statement | undefined {
    return operand.kind === 'local' ? this.locals.get(operand.text)?.statement : undefined;
  }

  vectorScale(type: Type): Value {
    const { bits, name } = type;
    return this.valueFor({
      kind: 'other',
      type: { kind: 'int', bits, text: name },
      text: 'vscale',
      at: this.builder.location,
    });
  }

  blockNamed({ text, at }: Operand): Block {
    const block = this.blocksByName.get(text);
    if (!block) throw new IrError(at, `there is no block ${text} in ${this.syntax.name}`);
    return block;
  }

  private declare(): void {
    const claim = (name: string, at: Location, type: IrType, statement?: Statement) => {
      if (this.locals.has(name)) throw new IrError(at, `${name} is defined twice`);
      this.locals.set(name, { type, statement });
    };
    for (const { name, type, at } of this.syntax.parameters) {
      claim(name, at, type);
      this.bind(name, at, this.fn.addParameter(name, this.layout.coreType(type)));
    }
    for (const basic of this.syntax.blocks) {
      claim(basic.name, basic.at, { kind: 'other', text: 'label' });
      const block = this.fn.addBlock(basic.at);
      this.blocks.set(block, basic);
      this.blocksByName.set(basic.name, block);
      for (const it of basic.statements) if (it.name) claim(it.name, it.at, resultType(this.layout, it), it);
    }
  }

  private checkUse({ text, type, at }: Operand): void {
    const local = this.locals.get(text);
    if (!local) throw new IrError(at, `${text} is never defined in ${this.syntax.name}`);
    if (local.type.text !== type.text)
      throw new IrError(at, `${text} has type ${local.type.text}, but is used as ${type.text}`);
  }

  /** For a value that is used further up in the text than it is defined. */
  private standIn(type: Type): Instruction {
    const { block, location } = this.builder;
    return {
      kind: 'phi',
      name: '',
      id: -1,
      type,
      operands: [],
      block,
      location,
      range: rangeOfType(type),
      licences: 0,
    };
  }

  private bind(name: string, at: Location, value: Value): void {
    const early = this.values.get(name);
    if (early && isInstruction(early)) early.replacement = value;
    this.values.set(name, value);
    this.spellings.set(value, { kind: 'local', text: name, type: defined(this.locals.get(name), name).type, at });
  }

  private lowerConstant(operand: Operand, type: Type): Value {
    if (operand.kind === 'int' || operand.kind === 'float') return this.fn.constant(type, operand.value);
    if (operand.text === 'null') return this.fn.constant(type, 0n);
    if (operand.kind !== 'expression' || !transparent.has(operand.expression.opcode))
      return this.fn.addParameter(operand.text, type);
    const { builder } = this;
    this.builder = this.constants;
    const value = lowerComputation(this, { ...operand.expression, flags: [] });
    this.builder = builder;
    return value;
  }

  private connect(block: Block, { labels = [] }: Statement): void {
    for (const label of labels) {
      const next = this.blockNamed(label);
      if (next === this.fn.blocks[0]) throw new IrError(label.at, 'nothing may branch to the entry block');
      addEdge(block, next);
    }
  }

  private lowerPhi(block: Block, { name = '', type, operands, labels = [], at }: Statement): Phi {
    if (block.instructions.length > 0)
      throw new IrError(at, 'a phi must come before the other instructions of its block');
    const incoming = new Map(labels.map((label, position) => [this.blockNamed(label), operands[position]]));
    const predecessors = new Set(block.predecessors);
    const stray = labels.find((label) => !predecessors.has(this.blockNamed(label)));
    if (stray) throw new IrError(stray.at, `${stray.text} does not branch to this block`);
    const values = block.predecessors.map((from) => {
      const operand = incoming.get(from);
      if (!operand) throw new IrError(at, `${name} has no value for the edge from ${this.blocks.get(from)?.name}`);
      return this.valueFor(operand);
    });
    return this.fn.addPhi(block, name, this.layout.coreType(type), values);
  }

  private lowerBlock(block: Block, statements: readonly Statement[]): void {
    this.builder.block = block;
    for (const statement of statements) {
      const { opcode, operands, name, at } = statement;
      this.builder.location = at;
      if (opcode === 'br' || opcode === 'ret' || opcode === 'switch') {
        block.operands = operands.slice(0, 1).map((operand) => this.valueFor(operand));
        if (opcode === 'switch')
          block.cases = operands.flatMap((it, position) =>
            position > 0 && it.kind === 'int' ? BigInt.asUintN(block.operands[0].type.bits, it.value) : [],
          );
      } else if (opcode !== 'unreachable' && !isDebugCall(statement)) {
        const instruction = opcode === 'phi' ? this.lowerPhi(block, statement) : lowerComputation(this, statement);
        this.statements.set(instruction, statement);
        if (name) this.bind(name, at, instruction);
      }
    }
  }

  /** The analysis follows operands until it meets a phi, so without this check it might never stop. */
  private checkDominance(): void {
    const { flow } = this;
    const seen = new Set<Value>();
    const check = (operand: Operand, block: Block, atEnd: boolean) => {
      const value = operand.kind === 'local' ? this.values.get(operand.text) : undefined;
      if (!value || !isInstruction(value) || !flow.isReachable(block)) return;
      if (
        value.block === block
          ? atEnd || seen.has(value)
          : flow.isReachable(value.block) && flow.dominates(value.block, block)
      )
        return;
      throw new IrError(operand.at, `${operand.text} is not defined on every path to this use`);
    };
    for (const [block, { statements }] of this.blocks) {
      for (const { opcode, operands, labels, name, call } of statements) {
        operands.forEach((operand, at) =>
          check(operand, opcode === 'phi' && labels ? this.blockNamed(labels[at]) : block, opcode === 'phi'),
        );
        if (call) check(call.callee, block, false);
        const value = name === undefined ? undefined : this.values.get(name);
        if (value) seen.add(value);
      }
    }
  }
}
