/**
 * Decides where the scalars live under a schedule. One whose lifetime falls within an iteration of some loop is a local
 * there. Any other is expanded into a new array, with an element for each iteration of the loops around its declaration.
 */

import { fitsSigned } from '../core/ranges.ts';
import { i32, i64, index, isBool, type Buffer, type Type } from '../core/types.ts';
import { lowerBound, upperBound } from '../loops/bounds.ts';
import { always, apply, applyTo, integer, variable } from '../loops/expressions.ts';
import { Facts } from '../loops/facts.ts';
import type { Body, Expr, For, Local } from '../loops/ir.ts';
import { normalized, sumOf } from '../loops/polynomials.ts';
import { resize } from '../loops/reductions.ts';
import { mapStatements } from '../loops/traversal.ts';
import { firstIterator, isScalar, type Computation, type Model, type Reference } from './model.ts';
import { childrenOf, computationsIn, type Tree } from './tree.ts';
import { isZero, nullSpace, same, type Vector } from './vectors.ts';

export interface Element {
  readonly buffer: Buffer;
  readonly index: Expr;
}

/** No array this long can be allocated, and the product of two such lengths does not overflow. */
const tooLong = 2 ** 31;

interface Layout {
  readonly index: Expr;
  readonly length: Expr;
}

/** The layout with one more dimension inside, for a subscript from `least` to `most`. */
export function nested(outer: Layout, subscript: Expr, least: Expr, most: Expr): Layout {
  const extent = applyTo('smin', applyTo('smax', normalized(applyTo('add', apply('sub', most, least), 1)), 0), tooLong);
  return {
    index: normalized(apply('add', apply('mul', outer.index, extent), apply('sub', subscript, least))),
    length: applyTo('smin', apply('mul', outer.length, extent), tooLong),
  };
}

export const factsIn = (loops: readonly For[]): Facts =>
  loops.reduce((outer, loop) => outer.within(loop)[0], new Facts());

/** Numbers the iterations of some loops densely, by the box around them. */
export function denseIndex(loops: readonly For[]): Layout {
  const facts = factsIn(loops);
  return loops.reduce<Layout>(
    (outer, { variable: counter }) =>
      nested(outer, counter, lowerBound(sumOf(counter), facts, 0), upperBound(sumOf(counter), facts, 0)),
    { index: integer(0), length: integer(1) },
  );
}

/** The innermost node that every use of the scalar is under, if each of its values lives within one run of that node. */
function privateTo(local: Local, depth: number, model: Model, root: Tree): Tree | undefined {
  const users = model.computations.filter((s) => s.references.some(({ storage }) => storage === local));
  const first = firstIterator(model);
  const settled: Vector[] = [];
  for (let tree: Tree | undefined = root; tree;) {
    if (nullSpace(settled, depth).length === 0) return tree;
    if (tree.kind === 'registers') return undefined;
    for (const { plane, size } of tree.kind === 'loop' ? [tree] : tree.kind === 'wavefront' ? tree.strips : []) {
      const rows = users.map((s) => plane.get(s) as Vector);
      const outer = (row: Vector) => row.slice(0, first + depth);
      if (!rows.every((row) => same(outer(row), outer(rows[0])) && isZero(row.slice(first + depth)))) return undefined;
      if (size === 1 && tree.kind === 'loop') settled.push(outer(rows[0]).slice(first));
    }
    tree = childrenOf(tree).find((child) => users.every((s) => computationsIn(child).includes(s)));
  }
  return undefined;
}

function elementFor({ type, range }: Local): Type {
  if (type === index) return fitsSigned(range, 32) ? i32 : i64;
  return isBool(type) ? i32 : type;
}

export class ScalarStorage {
  /** The locals to declare at the start of each node. */
  readonly declarations = new Map<Tree, Local[]>();
  readonly arrays = new Map<Local, Element & { readonly length: Expr }>();

  constructor(model: Model, root: Tree) {
    for (const [local, loops] of model.scalars) {
      if (!model.computations.some((s) => s.references.some(({ storage }) => storage === local))) continue;
      const owner = privateTo(local, loops.length, model, root);
      const element = elementFor(local);
      if (owner) this.declarations.set(owner, [...(this.declarations.get(owner) ?? []), local]);
      else this.arrays.set(local, { buffer: { name: `${local.name}Expanded`, element }, ...denseIndex(loops) });
    }
  }

  /** Where a reference goes, unless that is a local. */
  elementOf({ storage, index: at }: Reference): Element | undefined {
    return isScalar(storage) ? this.arrays.get(storage) : at && { buffer: storage, index: at };
  }

  bodyOf({ body }: Computation): Body {
    return mapStatements(body, (s) => {
      const array = 'local' in s && this.arrays.get(s.local);
      if (!array || s.kind === 'declare') return s;
      const { buffer } = array;
      const access = { buffer, index: array.index, mask: always, site: -1, location: s.location };
      if (s.kind === 'assign')
        return {
          kind: 'store',
          value: resize(s.value, buffer.element, isBool(s.value.type) ? 'zext' : 'sext'),
          ...access,
        };
      const { name, type, range } = s.variable;
      if (type === buffer.element) return { kind: 'load', variable: s.variable, ...access };
      const loaded = variable(name, buffer.element);
      const whole = resize(loaded, type);
      const value =
        type === index && fitsSigned(range, 53)
          ? apply('within', whole, integer(range.min), integer(range.max))
          : whole;
      return [
        { kind: 'load', variable: loaded, ...access },
        { kind: 'let', variable: s.variable, value, location: s.location },
      ];
    });
  }
}
