// Collects constraints in normal form, and settles all that parallel rows can: duplicates, weaker bounds, opposite
// bounds that meet, and contradictions.

import { spend } from './budget.ts';
import { add, modulo, negate } from './integers.ts';
import { areParallel, content, divided, type Row } from './rows.ts';

/** A hash of the coefficients that changes sign with them. */
function hashOf(row: Row): number {
  let hash = 0;
  for (let column = 1; column < row.length; column++) {
    const entry = row[column];
    hash = (Math.imul(hash, 1_000_003) + (typeof entry === 'number' ? entry | 0 : Number(entry % 1_000_033n))) | 0;
  }
  return hash;
}

function find(rows: readonly Row[], keys: readonly number[], row: Row, hash: number, direction: number): number {
  // Thirty bits are a small integer in every engine, and `indexOf` scans those faster than a map is built.
  const key = (Math.imul(hash, direction) << 2) >> 2;
  let index = keys.indexOf(key);
  while (index >= 0 && !areParallel(rows[index], row, direction)) index = keys.indexOf(key, index + 1);
  return index;
}

export class ConstraintTable {
  readonly equalities: Row[];
  readonly inequalities: Row[];
  isContradictory: boolean;
  private readonly equalityKeys: number[];
  private readonly inequalityKeys: number[];

  constructor(source?: ConstraintTable) {
    this.equalities = source ? source.equalities.slice() : [];
    this.inequalities = source ? source.inequalities.slice() : [];
    this.equalityKeys = source ? source.equalityKeys.slice() : [];
    this.inequalityKeys = source ? source.inequalityKeys.slice() : [];
    this.isContradictory = source ? source.isContradictory : false;
  }

  addAll(inequalities: readonly Row[], equalities: readonly Row[], length: number): void {
    const count = inequalities.length + equalities.length;
    const held = this.inequalities.length + this.equalities.length;
    spend(2 + (held >> 4) + count * (1 + (length >> 4) + ((held + count) >> 8)));
    for (let index = 0; index < equalities.length; index++) this.addEquality(equalities[index]);
    for (let index = 0; index < inequalities.length; index++) this.addInequality(inequalities[index]);
  }

  /** Whether a single inequality here is parallel to `row` and at least as strong. */
  holds(row: Row): boolean {
    const index = find(this.inequalities, this.inequalityKeys, row, hashOf(row), 1);
    return index >= 0 && this.inequalities[index][0] <= row[0];
  }

  private require(condition: boolean): void {
    if (!condition) this.isContradictory = true;
  }

  private addEquality(given: Row): void {
    const divisor = content(given, 1);
    if (divisor === 0) return this.require(given[0] === 0);
    if (divisor !== 1 && modulo(given[0], divisor) !== 0) return this.require(false);
    const row = divisor === 1 ? given : divided(given, divisor);
    const hash = hashOf(row);
    for (let direction = 1; direction >= -1; direction -= 2) {
      const constant = direction > 0 ? row[0] : negate(row[0]);
      const twin = find(this.equalities, this.equalityKeys, row, hash, direction);
      if (twin >= 0) return this.require(this.equalities[twin][0] === constant);
      const bound = find(this.inequalities, this.inequalityKeys, row, hash, direction);
      if (bound < 0) continue;
      this.require(this.inequalities[bound][0] >= constant);
      this.inequalities.splice(bound, 1);
      this.inequalityKeys.splice(bound, 1);
    }
    this.equalities.push(row);
    this.equalityKeys.push((hash << 2) >> 2);
  }

  private addInequality(given: Row): void {
    const divisor = content(given, 1);
    if (divisor === 0) return this.require(given[0] >= 0);
    const row = divisor === 1 ? given : divided(given, divisor);
    const hash = hashOf(row);
    const { equalities, inequalities } = this;
    for (let direction = 1; direction >= -1 && equalities.length > 0; direction -= 2) {
      const index = find(equalities, this.equalityKeys, row, hash, direction);
      if (index >= 0) return this.require(row[0] >= (direction > 0 ? equalities[index][0] : -equalities[index][0]));
    }
    const twin = find(inequalities, this.inequalityKeys, row, hash, 1);
    if (twin >= 0 && inequalities[twin][0] <= row[0]) return;
    const opposite = find(inequalities, this.inequalityKeys, row, hash, -1);
    if (opposite >= 0) {
      const width = add(inequalities[opposite][0], row[0]);
      if (width < 0) return this.require(false);
      if (width === 0) return this.addEquality(inequalities[opposite]);
    }
    if (twin >= 0) {
      inequalities[twin] = row;
    } else {
      inequalities.push(row);
      this.inequalityKeys.push((hash << 2) >> 2);
    }
  }
}
