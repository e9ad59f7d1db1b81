/** Reduction domains: the boxes, less the points that fail a condition, over which updates run. */

import { always, apply, variable } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import type { Domain } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { Input, type AsCondition } from '../language/arguments.ts';
import { describe } from '../language/literals.ts';
import { requireBound } from '../language/unbound.ts';
import { coordinateOf, requireName, valueOf, Var, type Operand } from '../language/value.ts';
import { scalarTypes } from '../scalar-types.ts';
import { counted } from './drafts.ts';

const { bool, i32 } = scalarTypes;
const letters = ['x', 'y', 'z', 'w'];
const owners = new WeakMap<Expr, RDom>();

/** The domain that a variable belongs to. */
export const domainOf = (node: Expr): RDom | undefined => owners.get(node);

/** Its range is that of its type, since a tighter one could fold its last use away, and the domain with it. */
/** An update runs over the domain whose variables it mentions, even if only as in `r.x * 0`. */
export const reductionVariable = (name: string): Variable => variable(name, i32.value, i32.range, true);

/** A domain of one dimension is also that dimension's variable. */
export class RDom extends Var {
  readonly [dimension: number]: Var;
  readonly rank: number;
  private domain: Domain;
  private usedBy: string | undefined;

  /** @internal */
  constructor(name: string, variables: Domain['variables']) {
    super(variables.length === 1 ? variables[0].variable : reductionVariable(name));
    this.rank = variables.length;
    this.domain = { variables, predicate: always };
    const own = variables.map((dimension) => new Var(dimension.variable));
    Object.assign(this, Object.fromEntries(own.entries()), { name });
    for (const { node } of [this, ...own]) owners.set(node, this);
  }

  get x(): Var {
    return this.dimension(0);
  }

  get y(): Var {
    return this.dimension(1);
  }

  get z(): Var {
    return this.dimension(2);
  }

  get w(): Var {
    return this.dimension(3);
  }

  *[Symbol.iterator](): Iterator<Var> {
    for (let at = 0; at < this.rank; at++) yield this[at];
  }

  /** Leaves out the points at which the condition fails. It changes this domain, and returns it. */
  where<C extends Operand>(condition: C & AsCondition<C>): this {
    if (this.usedBy !== undefined) {
      const help = 'call where() before the domain is used, or make another domain';
      throw new PipelineError(this.name, `${this.usedBy} already runs over this domain, so it cannot change`, help);
    }
    const node = conditionOf(condition, this.name, 'where');
    this.domain = { ...this.domain, predicate: apply('and', this.domain.predicate, node) };
    return this;
  }

  /** @internal */
  get definition(): Domain {
    return this.domain;
  }

  /** @internal */
  freezeFor(stage: string): void {
    this.usedBy ??= stage;
  }

  private dimension(at: number): Var {
    if (at < this.rank) return this[at];
    const problem = `has ${counted(this.rank, 'dimension')}, so there is no .${letters[at]}`;
    throw new PipelineError(this.name, problem, 'give rdom one [min, extent] for each dimension');
  }
}

export function conditionOf(condition: Operand, subject: string, callName: string): Expr {
  const { node, scalarType } = valueOf(condition, undefined, subject);
  if (scalarType === bool) return node;
  const problem = `the condition of ${callName} must be bool, but it is ${scalarType.name}`;
  throw new PipelineError(subject, problem, 'compare it with something, as in .ne(0)');
}

/** An i32 that depends only on arguments. */
export function boundOf(operand: Operand, subject: string, what: string): Expr {
  const node = coordinateOf(operand, subject);
  requireBound(node, { subject, what, allowsCalls: false });
  return node;
}

export type Span = readonly [min: Operand, extent: Operand];

export const spansOf = (image: Input): Span[] =>
  Array.from({ length: image.rank }, (_, at) => [image.dim(at).min, image.dim(at).extent]);

export const isSpan = (given: unknown): given is Span => Array.isArray(given) && given.length === 2;

/** The first dimension changes fastest. Given an input, it covers the image that is passed. */
export function rdom(region: readonly Span[] | Input, name = 'r'): RDom {
  requireName(name, 'rdom');
  const spans = region instanceof Input ? spansOf(region) : region;
  if (!Array.isArray(spans) || spans.length === 0 || !spans.every(isSpan)) {
    const problem = `expected an input or a list of at least one [min, extent], but got ${describe(region)}`;
    throw new PipelineError('rdom', problem, 'write rdom([[0, 3], [0, 3]])');
  }
  const variables = spans.map(([min, size], at) => {
    const own = at < letters.length ? `${name}.${letters[at]}` : `${name}[${at}]`;
    const extent = boundOf(size, 'rdom', `the extent of ${own}`);
    if (extent.range.max < 0) {
      throw new PipelineError('rdom', `the extent of ${own} is negative`, 'each pair is [min, extent], not [min, max]');
    }
    return { variable: reductionVariable(own), min: boundOf(min, 'rdom', `the min of ${own}`), extent };
  });
  return new RDom(name, variables);
}
