/** What is known at a point in a body: how deep each variable is bound, and the inequalities that hold there. */

import { index } from '../core/types.ts';
import { allOf, always, apply, operationOf } from './expressions.ts';
import type { Body, Expr, For, Statement, Variable } from './ir.ts';
import { difference, sumOf, type Sum } from './polynomials.ts';
import { alwaysExits, bodiesOf } from './traversal.ts';

/** Numbers variables in the order in which they are bound. Parameters have rank 0. */
export class Ranks {
  private readonly ranks = new Map<Expr, number>();
  private last = 0;

  bind(variable: Variable): void {
    this.ranks.set(variable, ++this.last);
  }

  /** The rank of its latest variable. */
  of(e: Expr): number {
    let rank = this.ranks.get(e);
    if (rank === undefined && e.operands.length > 0) {
      this.ranks.set(e, (rank = Math.max(...e.operands.map((operand) => this.of(operand)))));
    }
    return rank ?? 0;
  }
}

export class Facts {
  readonly ranks: Ranks;
  /** Each is at least 0. */
  readonly nonNegative: readonly Sum[];
  readonly nonZero: readonly Sum[];
  /** A condition on the parameters without which the point is never reached. */
  readonly reachable: Expr;
  /** The counted loops around the point, outermost first. */
  readonly loops: readonly For[];

  constructor(
    ranks = new Ranks(),
    nonNegative: readonly Sum[] = [],
    nonZero: readonly Sum[] = [],
    reachable: Expr = always,
    loops: readonly For[] = [],
  ) {
    this.ranks = ranks;
    this.nonNegative = nonNegative;
    this.nonZero = nonZero;
    this.reachable = reachable;
    this.loops = loops;
  }

  with(
    nonNegative: readonly Sum[],
    nonZero: readonly Sum[] = [],
    reachable = this.reachable,
    loops = this.loops,
  ): Facts {
    return new Facts(
      this.ranks,
      [...this.nonNegative, ...nonNegative],
      [...this.nonZero, ...nonZero],
      reachable,
      loops,
    );
  }

  given(condition: Expr, holds = true): Facts {
    if (condition.kind === 'constant') return this;
    const operation = operationOf(condition);
    const [a, b] = condition.operands;
    if (operation === 'not') return this.given(a, !holds);
    if (operation === (holds ? 'and' : 'or')) return this.given(a, holds).given(b, holds);
    const isOnParameters = this.ranks.of(condition) === 0 && condition.type.lanes === 1;
    const reachable = isOnParameters
      ? allOf([this.reachable, holds ? condition : apply('not', condition)])
      : this.reachable;
    if (a?.type !== index) return isOnParameters ? this.with([], [], reachable) : this;
    if (operation === 'slt' || operation === 'sle') {
      const gap = holds ? difference(b, a) : difference(a, b);
      return this.with([(operation === 'slt') === holds ? gap.minus(1n) : gap], [], reachable);
    }
    if (operation !== 'eq' && operation !== 'ne') return this;
    const equal = (operation === 'eq') === holds;
    return equal
      ? this.with([difference(a, b), difference(b, a)], [], reachable)
      : this.with([], [difference(a, b)], reachable);
  }

  inside(loop: For): Facts {
    const position = sumOf(loop.variable);
    const bounds = [position.minus(sumOf(loop.start)), sumOf(loop.end).minus(position).minus(1n)];
    const entered = this.given(apply('slt', loop.start, loop.end));
    return entered.with(bounds, [], entered.reachable, [...this.loops, loop]);
  }

  /** What holds in each of the statement's bodies. It ranks the variable that the statement binds. */
  within(s: Statement): Facts[] {
    if ('variable' in s) this.ranks.bind(s.variable);
    if (s.kind === 'if') return [this.given(s.condition), this.given(s.condition, false)];
    return bodiesOf(s).map(() => (s.kind === 'for' ? this.inside(s) : this));
  }

  after(s: Statement): Facts {
    if (s.kind !== 'if') return this;
    return alwaysExits(s.then)
      ? this.given(s.condition, false)
      : alwaysExits(s.otherwise)
        ? this.given(s.condition)
        : this;
  }
}

/** Visits every statement with what is known just before it. */
export function walkWithFacts(body: Body, start: Facts, visit: (s: Statement, facts: Facts) => void): void {
  let facts = start;
  for (const s of body) {
    const inner = facts.within(s);
    visit(s, facts);
    bodiesOf(s).forEach((nested, at) => walkWithFacts(nested, inner[at], visit));
    facts = facts.after(s);
  }
}

/** What is known just before each statement. */
export function factsOf(body: Body): Map<Statement, Facts> {
  const all = new Map<Statement, Facts>();
  walkWithFacts(body, new Facts(), (s, facts) => all.set(s, facts));
  return all;
}
