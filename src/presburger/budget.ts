// Counts the work of the integer-set operations, so that a caller can give up on a problem instead of waiting for it.

/** Thrown by the operation that takes a budget past its limit. Every value built before it stays usable. */
export class OverBudget extends Error {
  constructor(steps: number) {
    super(`the budget of ${steps} steps is spent`);
    this.name = 'OverBudget';
  }
}

/** An allowance of steps. A step is about one operation on a short row of small numbers. */
export class Budget {
  private readonly limit: number;
  private spent = 0;

  constructor(steps: number) {
    this.limit = steps;
  }

  get used(): number {
    return this.spent;
  }

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > this.limit) throw new OverBudget(this.limit);
  }
}

let ambient: Budget | undefined;

/** Charges `budget`, and no enclosing one, for the operations that `work` runs. Outside, there is no limit. */
export function withBudget<T>(budget: Budget, work: () => T): T {
  const outer = ambient;
  ambient = budget;
  try {
    return work();
  } finally {
    ambient = outer;
  }
}

/** Charges the ambient budget. */
export function spend(steps: number): void {
  if (ambient !== undefined) ambient.spend(steps);
}

/** Charges the ambient budget for one pass over each of `count` rows. */
export function spendOnRows(count: number, length: number): void {
  if (ambient !== undefined) ambient.spend(count * (1 + (length >> 4)));
}
