/** The SSA form: a control-flow graph of blocks, whose instructions passes change in place. */

import type { Location } from '../core/diagnostics.ts';
import type { Operation } from '../core/operations.ts';
import { rangeOfConstant, rangeOfType, type Range } from '../core/ranges.ts';
import { formatScalar, normalize, type Buffer, type Scalar, type Type } from '../core/types.ts';

interface ValueBase {
  readonly id: number;
  readonly type: Type;
  /** Holds wherever the value is computed, whatever branches led there, so that it survives code motion. */
  range: Range;
}

export interface Constant extends ValueBase {
  readonly kind: 'constant';
  readonly value: Scalar;
}

export interface Parameter extends ValueBase {
  readonly kind: 'parameter';
  readonly name: string;
}

export type Action =
  | { readonly kind: 'operation'; readonly operation: Operation }
  /** One operand for each predecessor of its block, in the same order. */
  | { readonly kind: 'phi'; readonly name: string }
  /** Operands: index, mask. Where the mask is false it reads nothing and gives anything. `site` tells accesses apart. */
  | { readonly kind: 'load'; readonly buffer: Buffer; readonly site: number }
  /** Operands: index, value. */
  | { readonly kind: 'store'; readonly buffer: Buffer; readonly site: number }
  /** A speculation that its operand holds. It has to be proved, or checked at the entry, before the code may run. */
  | { readonly kind: 'assert'; readonly site: number }
  | { readonly kind: 'random' };

export type Instruction = ValueBase &
  Action & {
    operands: Value[];
    block: Block;
    readonly location: Location;
    /** Set when a pass has found another value to stand for this one. `applyReplacements` then updates the uses. */
    replacement?: Value;
  };

export type Phi = Instruction & { kind: 'phi' };
export type Value = Constant | Parameter | Instruction;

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
  /** Where the loop that this block heads stands in the source. */
  loopLocation?: Location;
}

export class SsaFunction {
  readonly parameters: Parameter[] = [];
  /** The entry comes first. */
  blocks: Block[] = [];
  private readonly constants = new Map<string, Constant>();
  private nextId = 0;

  freshId(): number {
    return this.nextId++;
  }

  constant(type: Type, raw: Scalar): Constant {
    const value = normalize(type, raw);
    const key = `${type.name} ${formatScalar(type, value)}`;
    let constant = this.constants.get(key);
    if (!constant) {
      constant = { kind: 'constant', id: this.freshId(), type, value, range: rangeOfConstant(type, value) };
      this.constants.set(key, constant);
    }
    return constant;
  }

  addParameter(name: string, type: Type, range = rangeOfType(type)): Parameter {
    const parameter: Parameter = { kind: 'parameter', id: this.freshId(), name, type, range };
    this.parameters.push(parameter);
    return parameter;
  }

  addBlock(location: Location): Block {
    const id = this.freshId();
    const block: Block = { id, phis: [], instructions: [], predecessors: [], successors: [], operands: [], location };
    this.blocks.push(block);
    return block;
  }

  addPhi(block: Block, name: string, type: Type, operands: Value[], range = rangeOfType(type)): Phi {
    const phi: Phi = { kind: 'phi', id: this.freshId(), name, type, operands, block, location: block.location, range };
    block.phis.push(phi);
    return phi;
  }
}

export const isInstruction = (value: Value): value is Instruction =>
  value.kind !== 'constant' && value.kind !== 'parameter';

export const operationOf = (value: Value): Operation | undefined =>
  value.kind === 'operation' ? value.operation : undefined;

export const operandsOf = (value: Value): readonly Value[] => (isInstruction(value) ? value.operands : []);

export const hasEffect = (instruction: Instruction): boolean =>
  instruction.kind === 'store' || instruction.kind === 'assert' || instruction.kind === 'random';

export function resolve(value: Value): Value {
  let current = value;
  while (isInstruction(current) && current.replacement) current = current.replacement;
  return current;
}

/** Drops the instructions that were replaced, and points their uses at what replaced them. */
export function applyReplacements(fn: SsaFunction): void {
  for (const block of fn.blocks) {
    block.phis = block.phis.filter((phi) => !phi.replacement);
    block.instructions = block.instructions.filter((instruction) => !instruction.replacement);
    for (const user of [...block.phis, ...block.instructions, block]) user.operands = user.operands.map(resolve);
  }
}

export function addEdge(from: Block, to: Block): void {
  from.successors.push(to);
  to.predecessors.push(from);
}

/** Removes `from` as a predecessor of `to`, with its phi operands. The caller mends `from.successors`. */
export function removePredecessor(to: Block, from: Block): void {
  const at = to.predecessors.indexOf(from);
  to.predecessors.splice(at, 1);
  for (const phi of to.phis) phi.operands.splice(at, 1);
}
