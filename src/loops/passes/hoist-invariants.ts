/** Computes before each loop the largest expressions that do not change in it. No operation traps, so any may move. */

import type { Location } from '../../core/diagnostics.ts';
import { isLaneMask, variable, withOperands } from '../expressions.ts';
import type { Body, Expr, Statement, Variable } from '../ir.ts';
import { bodiesOf, boundIn, isLoop, mapBodies, mapExpressions } from '../traversal.ts';

/** Its body becomes a function of its own, which can be passed only scalars, so nothing is hoisted out of it. */
const isParallel = (s: Statement) => s.kind === 'for' && s.thread !== undefined;

/** A ramp tells the back end how an access is laid out and a mask which lane is replaced, and a constant offset goes into the instruction. */
const keepsShape = (e: Expr) =>
  e.kind === 'ramp' ||
  e.kind === 'broadcast' ||
  isLaneMask(e) ||
  (e.type.lanes === 1 && e.kind === 'operation' && e.operation === 'add' && e.operands[1].kind === 'constant');

/** It takes several instructions to make. Integers stay as they are, to be seen as shift counts and masks. */
const isFloatConstant = (e: Expr) => e.type.kind === 'float' && (e.kind === 'constant' || e.kind === 'broadcast');

/** A loop with those around it. Each expression goes straight to its level, so it is rebuilt once however deep it lies. */
class Nest {
  readonly lets: Statement[] = [];
  /** The outermost loop comes first, and this one last. */
  private readonly loops: readonly Nest[];
  readonly inside: ReadonlySet<Variable>;
  private readonly pinned: boolean;
  private readonly location: Location;
  private readonly levels = new Map<Expr, number>();
  private readonly rebuilt = new Map<Expr, Expr>();
  private readonly names = new Map<Expr, Variable>();

  constructor(loop: Statement, outer: Nest | undefined) {
    this.loops = [...(outer?.loops ?? []), this];
    this.inside = boundIn([loop]);
    this.pinned = loop.kind === 'while' || bodiesOf(loop).some((body) => body.some((s) => bodiesOf(s).length > 0));
    this.location = loop.location;
  }

  /** What stands for an expression in this loop's body. */
  readonly map = (e: Expr): Expr => {
    let result = this.rebuilt.get(e);
    if (result) return result;
    const target = this.loops.at(this.levelOf(e));
    const moves = target && ((target.pinned && isFloatConstant(e)) || (e.operands.length > 0 && !keepsShape(e)));
    result = moves ? target.nameOf(e) : withOperands(e, e.operands.map(this.map));
    this.rebuilt.set(e, result);
    return result;
  };

  /** In how many of the loops it changes. */
  private levelOf(e: Expr): number {
    let level = this.levels.get(e);
    if (level !== undefined) return level;
    level = e.kind === 'variable' ? this.loops.findLastIndex((loop) => loop.inside.has(e)) + 1 : 0;
    for (let at = 0; at < e.operands.length; at++) level = Math.max(level, this.levelOf(e.operands[at]));
    this.levels.set(e, level);
    return level;
  }

  nameOf(e: Expr): Variable {
    let name = this.names.get(e);
    if (name) return name;
    const value = this.loops.at(-2)?.map(e) ?? e;
    this.names.set(e, (name = variable('invariant', e.type, e.range)));
    this.lets.push({ kind: 'let', variable: name, value, pinned: this.pinned, location: this.location });
    return name;
  }
}

function hoistFrom(body: Body, outer: Nest | undefined): Body {
  return body.flatMap((original) => {
    if (isParallel(original)) return mapBodies(original, hoistInvariants);
    const s = outer ? mapExpressions(original, outer.map) : original;
    if (!isLoop(s)) return mapBodies(s, (inner) => hoistFrom(inner, outer));
    const nest = new Nest(s, outer);
    const loop = mapBodies(s, (inner) => hoistFrom(inner, nest));
    return [...nest.lets, loop];
  });
}

export const hoistInvariants = (body: Body): Body => hoistFrom(body, undefined);
