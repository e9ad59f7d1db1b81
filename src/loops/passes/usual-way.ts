/**
 * Finds a loop in which a test of data sends some iterations a long way that keeps it off lanes, as changed or
 * translucent pixels are, while the others could run on lanes if they had a loop of their own.
 */

import type { PassContext } from '../context.ts';
import { always, apply, expressionMapper, never, variableFinder } from '../expressions.ts';
import type { Body, Expr, For } from '../ir.ts';
import {
  boundIn,
  exitsOf,
  hasLoop,
  mapExpressions,
  mapStatements,
  nodesIn,
  statementsIn,
  storedIn,
} from '../traversal.ts';
import { planVectors } from './plan-vectors.ts';
import { simplify } from './simplify.ts';

export interface UsualWay {
  /** The loads that tell whether an iteration `fires`, and goes the long way. No iteration changes what they give. */
  readonly prefix: Body;
  readonly fires: Expr;
  /** The loop for the other iterations. */
  readonly loop: For;
}

/** The whole body has to be this many times as large as the short way, and lanes have to promise this much. */
const leastRatio = 3;
const leastGain = 1.5;

const sizeOf = (body: Body) => nodesIn(body).size + statementsIn(body).length;

export function usualWayOf(loop: For, context: PassContext): UsualWay | undefined {
  const at = loop.body.findIndex((s) => s.kind === 'if');
  const branch = loop.body[at];
  if (branch?.kind !== 'if' || loop.schedule) return undefined;
  const written = storedIn(loop.body);
  const unknown = boundIn(loop.body);
  const isKnown = (...all: Expr[]) => !all.some(variableFinder((it) => unknown.has(it)));
  const prefix: Body = loop.body
    .slice(0, at)
    .filter(
      (s) => s.kind === 'load' && !written.has(s.buffer) && isKnown(s.index, s.mask) && unknown.delete(s.variable),
    );
  const data = boundIn(prefix);
  const { condition } = branch;
  if (exitsOf(loop.body.slice(0, at)).size > 0 || !isKnown(condition)) return undefined;
  if (!variableFinder((it) => data.has(it))(condition)) return undefined;

  const holds = sizeOf(branch.then) < sizeOf(branch.otherwise);
  const settle = expressionMapper((e, descend) => (e === condition ? (holds ? always : never) : descend()));
  const body = simplify(mapStatements(loop.body, (s) => mapExpressions(s, settle)));
  const isShort = context.eager || sizeOf(body) * leastRatio <= sizeOf(loop.body);
  if (!isShort || hasLoop(body) || exitsOf(body).size > 0) return undefined;
  const [planned] = planVectors([{ ...loop, body }], { ...context, remarks: [] });
  if (planned.kind !== 'for' || !planned.plan || (!context.eager && planned.plan.gain < leastGain)) return undefined;
  return { prefix, fires: holds ? apply('not', condition) : condition, loop: planned };
}
