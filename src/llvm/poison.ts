/** Finds values that are never poison in a defined program: by how they are made, or by what is soon done with them. */

import { poisonIsFatal } from '../scev/poison.ts';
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

/** LLVM's limit, so that the same values are found. */
const depthLimit = 6;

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
      found =
        this.facts.isDeclaredSound(value) ||
        inherits() ||
        poisonIsFatal(this.facts, value, {
          block: isInstruction(value) ? value.block : this.facts.entry,
          at: this.positionAfter(value),
        });
      this.known.set(key, found);
    }
    return found;
  }

  private positionAfter(value: Value): number {
    if (!isInstruction(value) || value.kind === 'phi') return 0;
    if (!this.positions.has(value)) value.block.instructions.forEach((it, at) => this.positions.set(it, at + 1));
    return this.positions.get(value) ?? 0;
  }
}
