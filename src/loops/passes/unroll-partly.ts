/**
 * Runs a few iterations of a short scalar loop in each turn. V8 tests the stack and reloads what that might disturb in every
 * turn, and the copies share their addresses.
 */

import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { apply, applyTo, counter, integer } from '../expressions.ts';
import type { Body, For } from '../ir.ts';
import { difference, expressionOf } from '../polynomials.ts';
import { duplicate, hasLoop, mapBodies, nodesIn, statementsIn } from '../traversal.ts';
import { simplify } from './simplify.ts';

const leastTrips = 100;
/** The most nodes that a turn may have. */
const sizeLimit = 200;

export function unrollPartly(root: Body, context: PassContext): Body {
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      if (s.kind !== 'for') return mapBodies(s, (inner) => visit(inner, outer));
      if (s.thread || hasLoop(s.body)) return mapBodies(s, (inner) => visit(inner, [...outer, s]));
      const nodes = [...nodesIn(s.body)];
      const size = nodes.filter(({ kind }) => kind === 'operation').length + statementsIn(s.body).length;
      const copies = [4, 2].find((count) => count * size <= sizeLimit);
      if (!copies || nodes.some(({ type }) => type.lanes > 1)) return s;
      return (context.eager ? size % 4 === 0 : tripsOf(s, outer, context) >= leastTrips) ? unrolled(s, copies) : s;
    });
  return context.machine.checksStack ? visit(root, []) : root;
}

function unrolled(loop: For, copies: number): Body {
  const turns = applyTo('floorDiv', applyTo('smax', expressionOf(difference(loop.end, loop.start)), 0), copies);
  const turn = counter(loop.variable.name, integer(0), turns);
  const first = apply('add', loop.start, applyTo('mul', turn, copies));
  const body = Array.from({ length: copies }, (_, at) =>
    duplicate(loop.body, { variables: new Map([[loop.variable, applyTo('add', first, at)]]) }),
  );
  return [
    { ...loop, variable: turn, start: integer(0), end: turns, body: simplify(body.flat()) },
    { ...loop, start: apply('add', loop.start, applyTo('mul', turns, copies)) },
  ];
}
