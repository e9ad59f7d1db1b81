/** The SSA form: a control-flow graph of blocks, whose instructions passes change in place. */

import type { AggregateOperation } from '../core/aggregates.ts';
import type { Location } from '../core/diagnostics.ts';
import type { Operation } from '../core/operations.ts';
import { rangeOfConstant, rangeOfType, union, type Range } from '../core/ranges.ts';
import type { RuleSet } from '../core/rewriting.ts';
import { fullSimplifier } from '../core/rules.ts';
import { formatScalar, isNumeric, memberAt, normalize, type Buffer, type Scalar, type Type } from '../core/types.ts';

interface ValueBase {
  readonly id: number;
  readonly type: Type;
  /** Holds wherever the value is computed, whatever branches led there, so that it survives code motion. */
  range: Range;
}

/** A scalar, or a vector with the same value in every lane. */
export interface Constant extends ValueBase {
  readonly kind: 'constant';
  readonly value: Scalar;
}

/** Any value of its type, and not necessarily the same one at each use. */
export interface Undef extends ValueBase {
  readonly kind: 'undef';
}

/** The zero of a type that is no number. That of a number or vector is a `Constant`. */
export interface Null extends ValueBase {
  readonly kind: 'null';
}

/** A vector whose lanes differ, or a matrix, array or struct that is neither all zero nor all undefined. */
export interface Composite extends ValueBase {
  readonly kind: 'composite';
  readonly members: readonly Literal[];
}

/** Any constant. Each has one form and is hash-consed, so `===` compares them. */
export type Literal = Constant | Undef | Null | Composite;

export interface Parameter extends ValueBase {
  readonly kind: 'parameter';
  readonly name: string;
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
      readonly effects: 'none' | 'reads' | 'writes';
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

/** A block has no successor if it returns, one if it jumps and two if it branches on its operand, true first. */
export interface Block {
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
  /** The number of the last walk that reached it. A set of blocks gets slow in a large function. */
  visit: number;
  /** Where the loop that this block heads stands in the source. */
  loopLocation?: Location;
  /** Those that stand after its last instruction. */
  records?: DebugRecord[];
}

export class SsaFunction {
  name = 'function';
  readonly parameters: Parameter[] = [];
  /** The entry comes first. */
  blocks: Block[] = [];
  /** What builders simplify this function's operations by. */
  readonly rules: RuleSet;
  private readonly constants = new Map<string, Constant>();
  private readonly literals = new Map<string, Literal>();
  private nextId = 0;

  constructor(rules = fullSimplifier) {
    this.rules = rules;
  }

  freshId(): number {
    return this.nextId++;
  }

  constant(type: Type, raw: Scalar): Constant {
    const value = normalize(type, raw);
    const key = `${type.id} ${formatScalar(type, value)}`;
    let constant = this.constants.get(key);
    if (!constant) {
      constant = { kind: 'constant', id: this.freshId(), type, value, range: rangeOfConstant(type, value) };
      this.constants.set(key, constant);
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
    const id = this.freshId();
    const block: Block = {
      id,
      phis: [],
      instructions: [],
      predecessors: [],
      successors: [],
      operands: [],
      location,
      visit: 0,
    };
    this.blocks.push(block);
    return block;
  }

  addPhi(block: Block, name: string, type: Type, operands: Value[], range = rangeOfType(type)): Phi {
    const phi: Phi = {
      kind: 'phi',
      id: this.freshId(),
      name,
      type,
      operands,
      block,
      location: block.location,
      range,
      licences: 0,
    };
    block.phis.push(phi);
    return phi;
  }
}

export const isLiteral = (value: Value): value is Literal =>
  value.kind === 'constant' || value.kind === 'undef' || value.kind === 'null' || value.kind === 'composite';

const isZero = (it: Literal): boolean =>
  it.kind === 'null' || (it.kind === 'constant' && (it.value === 0n || Object.is(it.value, 0)));

export const isInstruction = (value: Value): value is Instruction => !isLiteral(value) && value.kind !== 'parameter';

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
export const isPure = ({ kind }: Instruction): boolean =>
  kind === 'operation' || kind === 'aggregate' || kind === 'offset' || kind === 'access';

/** An instruction that the caller has yet to put among those of `block`. */
export function makeInstruction<T extends Action>(
  fn: SsaFunction,
  block: Block,
  location: Location,
  action: T,
  type: Type,
  operands: Value[],
): Instruction & T {
  // With a spread of many shapes V8 gives each object a hidden class of its own, which slows every later pass.
  const common = { id: fn.freshId(), type, operands, block, location, range: rangeOfType(type), licences: 0 };
  return Object.assign(common, action) as Instruction & T;
}

export function resolve(value: Value): Value {
  let current = value;
  while (isInstruction(current) && current.replacement) current = current.replacement;
  for (let step = value; step !== current && isInstruction(step);) {
    const next = step.replacement ?? current;
    step.replacement = current;
    step = next;
  }
  return current;
}

/** Puts what `expand` gives in the place of each instruction. Debug records stay at their positions. */
export function rewriteInstructions(block: Block, expand: (instruction: Instruction) => readonly Instruction[]): void {
  const kept: Instruction[] = [];
  let waiting: DebugRecord[] | undefined;
  for (const instruction of block.instructions) {
    for (const record of instruction.records ?? []) (waiting ??= []).push(record);
    instruction.records &&= undefined;
    for (const next of expand(instruction)) {
      if (waiting) next.records = waiting.concat(next.records ?? []);
      waiting = undefined;
      kept.push(next);
    }
  }
  if (waiting) block.records = waiting.concat(block.records ?? []);
  block.instructions = kept;
}

export function retainInstructions(block: Block, keeps: (instruction: Instruction) => boolean): void {
  const kept = block.instructions.map(keeps);
  let at = 0;
  if (kept.includes(false)) rewriteInstructions(block, (instruction) => (kept[at++] ? [instruction] : []));
}

/** Drops the instructions that were replaced, and points their uses at what replaced them. */
export function applyReplacements(fn: SsaFunction): void {
  const isReplaced = (instruction: Instruction) => instruction.replacement !== undefined;
  // Most passes replace little, so nothing is allocated for what stays as it is.
  const update = (user: Instruction | Block) => {
    const { operands, records } = user;
    for (let at = 0; at < operands.length; at++) operands[at] = resolve(operands[at]);
    if (!records?.some(({ value }) => value && resolve(value) !== value)) return;
    user.records = records.map((record) => ({ ...record, value: record.value && resolve(record.value) }));
  };
  for (const block of fn.blocks) {
    if (block.phis.some(isReplaced)) block.phis = block.phis.filter((phi) => !isReplaced(phi));
    if (block.instructions.some(isReplaced)) retainInstructions(block, (instruction) => !isReplaced(instruction));
    block.phis.forEach(update);
    block.instructions.forEach(update);
    update(block);
  }
}

export function addEdge(from: Block, to: Block): void {
  from.successors.push(to);
  to.predecessors.push(from);
}
