/** Unrolls short loops of constant length completely, so that channels and filter taps become straight-line code. */

import { remark } from '../../core/diagnostics.ts';
import type { PassContext } from '../context.ts';
import { applyTo } from '../expressions.ts';
import type { Body } from '../ir.ts';
import { difference } from '../polynomials.ts';
import { duplicate, hasLoop, isLoop, mapBodies, nodesIn, statementsIn } from '../traversal.ts';

/** The most nodes that a loop may grow to. Channels get more: unrolled, their strided accesses become dense ones. */
const sizeLimit = 700;
const channelSizeLimit = 2000;
const channels = 4;
/** Inside another loop, which may then be vectorized. An outermost loop is better vectorized itself. */
const tripLimit = 11;

export function unroll(root: Body, context: Pick<PassContext, 'remarks'>): Body {
  const visit = (body: Body, nested: boolean): Body =>
    body.flatMap((original) => {
      const s = mapBodies(original, (inner) => visit(inner, nested || isLoop(original)));
      const trips =
        s.kind === 'for' && !s.thread && !s.plan && !s.schedule?.chunking
          ? Number(difference(s.end, s.start).value ?? Infinity)
          : Infinity;
      if (s.kind !== 'for' || trips > (nested ? tripLimit : channels)) return s;
      const size = trips * (nodesIn(s.body).size + statementsIn(s.body).length);
      const limit = trips > channels ? sizeLimit : channelSizeLimit;
      if (trips > 1 && (size > limit || (hasLoop(s.body) && (!nested || trips > channels || size > sizeLimit))))
        return s;
      context.remarks.push(
        remark('unrolled', s.location, `this loop is unrolled: it runs ${trips === 1 ? 'once' : `${trips} times`}`),
      );
      return Array.from({ length: Math.max(0, trips) }, (_, at) =>
        duplicate(s.body, { variables: new Map([[s.variable, applyTo('add', s.start, at)]]) }),
      ).flat();
    });
  return visit(root, false);
}
