/** The SSA form: a control-flow graph of blocks, whose instructions passes change in place. */

import type { AggregateOperation } from '../core/aggregates.ts';
import type { Location, Remark } from '../core/diagnostics.ts';
import type { Operation } from '../core/operations.ts';
import { rangeOfConstant, rangeOfType, union, type Range } from '../core/ranges.ts';
import type { RuleSet } from '../core/rewriting.ts';
import { fullSimplifier } from '../core/rules.ts';
import { isNumeric, memberAt, normalize, type Buffer, type Scalar, type Type } from '../core/types.ts';
import type { Constant, Literal, ValueBase } from './literals.ts';

export type { Composite, Constant, Literal, Null, Undef } from './literals.ts';

export interface Parameter extends ValueBase {
  readonly kind: 'parameter';
  readonly name: string;
  /**
   * Of what a pointer points at: nothing writes it while the function runs, or it overlaps no other parameter's, or it is
   * separate and no other invocation touches it.
   */
  memory?: 'readOnly' | 'separate' | 'own';
}

export type Action =
  | { readonly kind: 'operation'; readonly operation: Operation }
  /** `indexes` is the path of an extract or insert, or the lanes of a shuffle, and otherwise empty. */
  | { readonly kind: 'aggregate'; readonly operation: AggregateOperation; readonly indexes: readonly number[] }
  /** One operand for each predecessor of its block, in the same order. */
  | { readonly kind: 'phi'; readonly name: string }
  /** Operands: index, mask. Where the mask is false it reads nothing and gives anything. `site` tells accesses apart. */
  | { readonly kind: 'load'; readonly buffer: Buffer; readonly site: number }
  /** Operands: index, value. */
  | { readonly kind: 'store'; readonly buffer: Buffer; readonly site: number }
  /** A speculation that its operand holds. It has to be proved, or checked at the entry, before the code may run. */
  | { readonly kind: 'assert'; readonly site: number }
  | { readonly kind: 'random' }
  /** Operands: a pointer, and an integer of its width, in bytes. Of its licences, `noSignedWrap` reads the integer as signed. */
  | { readonly kind: 'offset' }
  /** The address of a local, whose contents are open until they are written. It stands in the entry block. */
  | { readonly kind: 'variable'; readonly name: string; readonly held: Type }
  /** An access chain. Operands: a pointer to an aggregate, and a signed index for each level to descend. */
  | { readonly kind: 'access' }
  /** Operand: a pointer. Pointers never point into buffers. */
  | { readonly kind: 'read' }
  /** Operands: pointer, value. */
  | { readonly kind: 'write' }
  /** One operand for each parameter. Its value is the callee's first result, if there is one. */
  | { readonly kind: 'call'; readonly callee: SsaFunction }
  /** An instruction of some format's own, which passes know only by what it may do to memory and to control. */
  | {
      readonly kind: 'foreign';
      readonly name: string;
      /** With `none` it has to stay where it is, as a derivative does, and with `pure` it may be computed anywhere. */
      readonly effects: 'pure' | 'none' | 'reads' | 'writes';
      readonly mayNotReturn: boolean;
    };

/** From its position on, a variable of the source has this value. No pass lets a record change the code. */
export interface DebugRecord {
  readonly name: string;
  /** The indexes that lead to the part of the variable that is meant. */
  readonly piece: readonly number[];
  /** Undefined when the value was optimized away. */
  readonly value: Value | undefined;
  /** The value is the variable's address. */
  readonly inMemory: boolean;
}

export type Instruction = ValueBase &
  Action & {
    operands: Value[];
    block: Block;
    readonly location: Location;
    /** Bits from `licences`. */
    licences: number;
    /** Set when a pass has found another value to stand for this one. `applyReplacements` then updates the uses. */
    replacement?: Value;
    /** Those that stand just before it. A phi has none. */
    records?: DebugRecord[];
  };

export type Phi = Instruction & { kind: 'phi' };
export type Value = Literal | Parameter | Instruction;

/**
 * What a block heads in a structured function: a selection, or with `continuation` a loop. A merge block or continuation
 * that no path reaches is dropped from `fn.blocks`, and stays here, with no predecessor. A writer makes of the one a block
 * that is only unreachable, and of the other a block that only jumps to the header, bringing its phis undefined values.
 */
export interface Construct {
  merge: Block;
  continuation?: Block;
  /** The remaining words of SPIR-V's merge instruction. */
  control: readonly number[];
}

/** A block has no successor if it returns, one if it jumps and two if it branches on its operand, true first. */
export interface Block {
  /** Below its function's `blockCount`. */
  readonly id: number;
  phis: Phi[];
  instructions: Instruction[];
  predecessors: Block[];
  successors: Block[];
  /** The condition of a branch, or the results of a return. */
  operands: Value[];
  location: Location;
  /** Makes the branch a switch on its operand: the first successor is the default, and each other has one of these values. */
  cases?: bigint[];
  /** Where the loop that this block heads stands in the source. */
  loopLocation?: Location;
  /** Those that stand after its last instruction. */
  records?: DebugRecord[];
  construct?: Construct;
  /** Stands in place of a return, such as OpKill or OpUnreachable, and takes the block's operands. It is an effect. */
  ending?: { readonly name: string; readonly opcode: number };
}

export class SsaFunction {
  name = 'function';
  readonly parameters: Parameter[] = [];
  /** The entry comes first. */
  blocks: Block[] = [];
  /** Its control flow obeys SPIR-V's structured rules, and passes keep it so. */
  isStructured = false;
  /** A select may choose between matrices, arrays and structs, or between vectors by one condition. */
  selectsComposites = true;
  isInlinable = true;
  /** What builders simplify this function's operations by. */
  readonly rules: RuleSet;
  /** Where a pass has left the code as it was, to stay within a limit. */
  readonly remarks: Remark[] = [];
  private readonly constants = new Map<Type, Map<Scalar | '-0', Constant>>();
  private readonly literals = new Map<string, Literal>();
  /** How many values and blocks were ever made, which is the size of a table by id. */
  valueCount = 0;
  blockCount = 0;

  constructor(rules = fullSimplifier) {
    this.rules = rules;
  }

  freshId(): number {
    return this.valueCount++;
  }

  constant(type: Type, raw: Scalar): Constant {
    const value = normalize(type, raw);
    const key = Object.is(value, -0) ? '-0' : value;
    let ofType = this.constants.get(type);
    if (!ofType) this.constants.set(type, (ofType = new Map()));
    let constant = ofType.get(key);
    if (!constant) {
      constant = { kind: 'constant', id: this.freshId(), type, value, range: rangeOfConstant(type, value) };
      ofType.set(key, constant);
    }
    return constant;
  }

  undef(type: Type): Literal {
    return this.literal(`undef ${type.id}`, (id) => ({ kind: 'undef', id, type, range: rangeOfType(type) }));
  }

  /** The value whose every scalar is zero. */
  null(type: Type): Literal {
    if (isNumeric(type)) return this.constant(type, 0);
    return this.literal(`null ${type.id}`, (id) => ({ kind: 'null', id, type, range: rangeOfType(type) }));
  }

  /** Takes one constant for each member of the type. */
  composite(type: Type, members: readonly Literal[]): Literal {
    const [first] = members;
    if (members.every(isZero)) return this.null(type);
    if (members.every((it) => it.kind === 'undef')) return this.undef(type);
    if (type.lanes > 1 && first.kind === 'constant' && members.every((it) => it === first))
      return this.constant(type, first.value);
    const range = type.lanes > 1 ? members.map((it) => it.range).reduce(union) : rangeOfType(type);
    const key = `${type.id} ${members.map((it) => it.id).join()}`;
    return this.literal(key, (id) => ({ kind: 'composite', id, type, members: [...members], range }));
  }

  /** One member of a constant of any form, or undefined if its type has no such member. */
  memberOf(whole: Literal, at: number): Literal | undefined {
    const type = memberAt(whole.type, at);
    if (!type) return undefined;
    if (whole.kind === 'composite') return whole.members[at];
    if (whole.kind === 'constant') return this.constant(type, whole.value);
    return whole.kind === 'null' ? this.null(type) : this.undef(type);
  }

  private literal(key: string, make: (id: number) => Literal): Literal {
    const literal = this.literals.get(key) ?? make(this.freshId());
    this.literals.set(key, literal);
    return literal;
  }

  addParameter(name: string, type: Type, range = rangeOfType(type)): Parameter {
    const parameter: Parameter = { kind: 'parameter', id: this.freshId(), name, type, range };
    this.parameters.push(parameter);
    return parameter;
  }

  addBlock(location: Location): Block {
    const block: Block = {
      id: this.blockCount++,
      phis: [],
      instructions: [],
      predecessors: [],
      successors: [],
      operands: [],
      location,
      cases: undefined,
      loopLocation: undefined,
      records: undefined,
      construct: undefined,
      ending: undefined,
    };
    this.blocks.push(block);
    return block;
  }

  addPhi(block: Block, name: string, type: Type, operands: Value[], range?: Range): Phi {
    const phi = makeInstruction(this, block, block.location, { kind: 'phi', name }, type, operands, range);
    block.phis.push(phi);
    return phi;
  }
}

export const isLiteral = (value: Value): value is Literal =>
  value.kind === 'constant' || value.kind === 'undef' || value.kind === 'null' || value.kind === 'composite';

const isZero = (it: Literal): boolean =>
  it.kind === 'null' || (it.kind === 'constant' && (it.value === 0n || Object.is(it.value, 0)));

export const isInstruction = (value: Value): value is Instruction => 'block' in value;

export const operationOf = (value: Value): Operation | undefined =>
  value.kind === 'operation' ? value.operation : undefined;

export const operandsOf = (value: Value): readonly Value[] => (isInstruction(value) ? value.operands : []);

export const hasEffect = (instruction: Instruction): boolean =>
  instruction.kind === 'store' ||
  instruction.kind === 'write' ||
  instruction.kind === 'call' ||
  instruction.kind === 'assert' ||
  instruction.kind === 'random' ||
  (instruction.kind === 'foreign' && (instruction.effects === 'writes' || instruction.mayNotReturn));

/** It depends on its operands alone, so it may be computed anywhere that they are. */
export const isPure = (it: Instruction): boolean =>
  it.kind === 'foreign'
    ? it.effects === 'pure'
    : it.kind === 'operation' || it.kind === 'aggregate' || it.kind === 'offset' || it.kind === 'access';

export const accessesBuffer = (it: Instruction): it is Instruction & { kind: 'load' | 'store' } =>
  it.kind === 'load' || it.kind === 'store';

type KeysOf<Union> = Union extends unknown ? keyof Union : never;

const typeRanges: Range[] = [];

/**
 * An instruction that the caller has yet to put among those of `block`. Each has the fields of every kind, so that V8 gives
 * them all one hidden class. A pass is several times slower on a mixture. Only `kind` tells which fields mean anything.
 */
export function makeInstruction<T extends Action>(
  fn: SsaFunction,
  block: Block,
  location: Location,
  action: T,
  type: Type,
  operands: Value[],
  range = (typeRanges[type.id] ??= rangeOfType(type)),
): Instruction & T {
  const details: Partial<Record<KeysOf<Action>, unknown>> = action;
  const instruction: Record<KeysOf<Instruction>, unknown> = {
    kind: action.kind,
    id: fn.freshId(),
    replacement: undefined,
    operands,
    records: undefined,
    block,
    type,
    operation: details.operation,
    range,
    licences: 0,
    location,
    indexes: details.indexes,
    name: details.name,
    buffer: details.buffer,
    site: details.site,
    held: details.held,
    callee: details.callee,
    effects: details.effects,
    mayNotReturn: details.mayNotReturn,
  };
  return instruction as Instruction & T;
}

/** The same action on other operands, without the debug records. */
export function duplicate<T extends Instruction>(
  fn: SsaFunction,
  block: Block,
  it: T,
  operands: Value[],
  type = it.type,
): T {
  const copy = makeInstruction(fn, block, it.location, it, type, operands, type === it.type ? it.range : undefined);
  copy.licences = it.licences;
  return copy;
}

const replacementOf = (value: Value): Value | undefined => (value as { replacement?: Value }).replacement;

export function resolve(value: Value): Value {
  let current = replacementOf(value);
  if (current === undefined) return value;
  for (let next = replacementOf(current); next; next = replacementOf(next)) current = next;
  for (let step = value; step !== current && isInstruction(step);) {
    const next: Value = step.replacement ?? current;
    step.replacement = current;
    step = next;
  }
  return current;
}

export function resolveOperands({ operands }: Instruction | Block): void {
  for (let at = 0; at < operands.length; at++) if (replacementOf(operands[at])) operands[at] = resolve(operands[at]);
}

/** Asks about each instruction once, in order. Debug records stay at their positions. */
export function retainInstructions(block: Block, keeps: (instruction: Instruction) => boolean): void {
  const { instructions } = block;
  let kept = 0;
  let waiting: DebugRecord[] | undefined;
  for (let at = 0; at < instructions.length; at++) {
    const instruction = instructions[at];
    const stays = keeps(instruction);
    if (stays && kept === at) {
      kept++;
      continue;
    }
    if (waiting && instruction.records) for (const record of instruction.records) waiting.push(record);
    waiting ??= instruction.records;
    instruction.records = stays ? waiting : undefined;
    if (!stays) continue;
    waiting = undefined;
    instructions[kept++] = instruction;
  }
  if (waiting) block.records = block.records ? waiting.concat(block.records) : waiting;
  if (kept < instructions.length) instructions.length = kept;
}

export function retainPhis({ phis }: Block, keeps: (phi: Phi) => boolean): void {
  let kept = 0;
  for (const phi of phis) if (keeps(phi)) phis[kept++] = phi;
  if (kept < phis.length) phis.length = kept;
}

export const withValue = ({ name, piece, inMemory }: DebugRecord, value: Value | undefined): DebugRecord => ({
  name,
  piece,
  value,
  inMemory,
});

function updateUses(user: Instruction | Block): void {
  resolveOperands(user);
  const { records } = user;
  for (let at = 0; records && at < records.length; at++) {
    const { value } = records[at];
    if (value && replacementOf(value)) records[at] = withValue(records[at], resolve(value));
  }
}

function updateUnlessReplaced(instruction: Instruction): boolean {
  if (!instruction.replacement || instruction.records) updateUses(instruction);
  return !instruction.replacement;
}

/** Drops the instructions that were replaced, and points their uses at what replaced them. */
export function applyReplacements(fn: SsaFunction): void {
  for (const block of fn.blocks) applyReplacementsIn(block);
}

export function applyReplacementsIn(block: Block): void {
  updateUses(block);
  retainPhis(block, updateUnlessReplaced);
  retainInstructions(block, updateUnlessReplaced);
}

export function addEdge(from: Block, to: Block): void {
  from.successors.push(to);
  to.predecessors.push(from);
}
