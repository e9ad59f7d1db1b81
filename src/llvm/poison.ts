/** Finds values that are never poison in a defined program: by how they are made, or by what is soon done with them. */

import { isInstruction, type Block, type Instruction, type Value } from '../ssa/ir.ts';

export interface PoisonFacts {
  readonly entry: Block;
  /** By an attribute, by metadata or by its kind. */
  isDeclaredSound(value: Value): boolean;
  /** Whether its result is poison only if an operand is. */
  addsNoPoison(instruction: Instruction): boolean;
  strictOperandsOf(instruction: Instruction): readonly Value[];
  isWritten(instruction: Instruction): boolean;
}

/** LLVM's limits, so that the same values are found. */
const [scanLimit, depthLimit] = [32, 6];

export class PoisonAnalysis {
  private readonly facts: PoisonFacts;
  private readonly positions = new Map<Value, number>();
  private readonly known = new Map<string, boolean>();

  constructor(facts: PoisonFacts) {
    this.facts = facts;
  }

  isSound(value: Value, depth = 0): boolean {
    if (depth >= depthLimit) return false;
    const key = `${value.id} ${depth}`;
    let found = this.known.get(key);
    if (found === undefined) {
      const inherits = () =>
        isInstruction(value) &&
        this.facts.addsNoPoison(value) &&
        value.operands.every((it) => it === value || this.isSound(it, depth + 1));
      found = this.facts.isDeclaredSound(value) || inherits() || this.poisonIsFatal(value);
      this.known.set(key, found);
    }
    return found;
  }

  private positionAfter(value: Value): number {
    if (!isInstruction(value) || value.kind === 'phi') return 0;
    if (!this.positions.has(value)) value.block.instructions.forEach((it, at) => this.positions.set(it, at + 1));
    return this.positions.get(value) ?? 0;
  }

  /** Follows the code that is certain to run after the definition. */
  private poisonIsFatal(value: Value): boolean {
    const poisoned = new Set([value]);
    const hasPoison = (operands: readonly Value[]) => operands.some((it) => poisoned.has(it));
    const visited = new Set<Block>();
    let [at, budget] = [this.positionAfter(value), scanLimit];
    for (
      let block = isInstruction(value) ? value.block : this.facts.entry;
      !visited.has(block);
      [block] = block.successors
    ) {
      for (visited.add(block); at < block.instructions.length; at++) {
        const user = block.instructions[at];
        const operation = user.kind === 'operation' ? user.operation : '';
        if (this.facts.isWritten(user) && --budget <= 0) return false;
        if (hasPoison(/^[su](?:div|rem)$/.test(operation) ? [user.operands[1]] : this.facts.strictOperandsOf(user)))
          return true;
        if (user.kind === 'foreign' && user.mayNotReturn) return false;
        if (user.kind !== 'foreign' && hasPoison(operation === 'select' ? [user.operands[0]] : user.operands))
          poisoned.add(user);
      }
      if (--budget <= 0) return false;
      if (block.successors.length !== 1) return block.successors.length > 1 && hasPoison(block.operands);
      at = 0;
    }
    return false;
  }
}
