/**
 * Replaces a costly function of a small integer, such as a gamma curve on bytes, by a table that is filled before the
 * nest. The entries are computed by the same operations, so nothing changes but the time.
 */

import { nowhere, remark } from '../../core/diagnostics.ts';
import { operations } from '../../core/operations.ts';
import { unsignedRange } from '../../core/ranges.ts';
import { i64, i8, index, isBool, type Buffer } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { always, applyTo, counter, expressionMapper, integer } from '../expressions.ts';
import { nodesOf, substituter, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, For, Statement, Variable } from '../ir.ts';
import { resize } from '../reductions.ts';
import { boundIn, isLoop, mapBodies, mapExpressions, nodesIn } from '../traversal.ts';

const entryLimit = 1024;
const tableLimit = 8;
/** Each entry has to be used this often, in the sample call. */
const leastUses = 8;

const isCostly = (e: Expr) => e.kind === 'operation' && operations[e.operation].host === true;

export function tabulate(body: Body, context: PassContext): Body {
  return body.flatMap((s) => {
    if (!isLoop(s)) return mapBodies(s, (inner) => tabulate(inner, context));
    return [...nodesIn([s])].some(isCostly) ? tabulateNest(s, context) : s;
  });
}

function tabulateNest(nest: Statement, context: PassContext): Body {
  const { location } = nest;
  const inside = boundIn([nest]);
  const changes = variableFinder((it) => inside.has(it));
  /** One stand-in for all inputs of a type and range, so that R, G and B share a table. */
  const standIns = new Map<string, Variable>();
  const tables = new Map<Expr, { buffer: Buffer; fill: For }>();

  function tableFor(e: Expr, input: Variable, first: number, size: number): Buffer | undefined {
    const key = `${input.type.name} ${first} ${size}`;
    const standIn = standIns.get(key) ?? variable('entry', input.type, input.type === index ? input.range : undefined);
    standIns.set(key, standIn);
    const shape = substituter(new Map([[input, standIn]]))(e);
    if (!tables.has(shape) && tables.size < tableLimit) {
      const buffer = { name: 'table', element: e.type === index ? i64 : e.type };
      const entry = counter('entry', integer(0), integer(size));
      const value = resize(
        substituter(new Map([[standIn, resize(applyTo('add', entry, first), input.type)]]))(shape),
        buffer.element,
      );
      const store: Statement = {
        kind: 'store',
        buffer,
        index: entry,
        value,
        mask: always,
        site: -1,
        location: nowhere,
      };
      tables.set(shape, {
        buffer,
        fill: { kind: 'for', variable: entry, start: integer(0), end: integer(size), body: [store], location: nowhere },
      });
    }
    return tables.get(shape)?.buffer;
  }

  function visit(body: Body, outer: readonly For[], uses: number): Body {
    const result: Statement[] = [];
    const map = expressionMapper((e, descend) => {
      const nodes = [...nodesOf([e])];
      if (!nodes.some((node) => isCostly(node) && changes(node))) return e;
      const [input, ...others] = nodes.filter((node) => node.kind === 'variable').filter((node) => inside.has(node));
      if (!input) return e;
      // Only of bytes and counters is the range certain even in an iteration that does not use the result.
      const isByte = input.type === i8;
      const { min, max } = isByte ? unsignedRange(8) : input.range;
      const size = max - min + 1;
      const isSmall =
        (isByte || outer.some((loop) => loop.variable === input)) &&
        size <= entryLimit &&
        (context.eager || uses >= size * leastUses);
      const buffer = others.length === 0 && isSmall && !isBool(e.type) && tableFor(e, input, min, size);
      if (!buffer) return descend();
      const at = applyTo('sub', resize(input, index, 'zext'), min);
      const value = variable('tabulated', buffer.element, e.range);
      result.push({ kind: 'load', variable: value, buffer, index: at, mask: always, site: -1, location });
      return resize(value, e.type);
    });
    for (const s of body) {
      const within = s.kind === 'for' ? [...outer, s] : outer;
      const mapped = mapExpressions(s, map);
      result.push(
        mapBodies(mapped, (inner) => visit(inner, within, isLoop(s) ? uses * tripsOf(s, outer, context) : uses)),
      );
    }
    return result;
  }

  const body = visit([nest], [], 1);
  if (tables.size > 0)
    context.remarks.push(
      remark('tabulated', location, 'a function of a small integer in this loop is looked up in a table'),
    );
  return [...tables.values()].reduce<Body>(
    (inner, { buffer, fill }) => [
      { kind: 'allocate', storage: 'frame', buffer, length: fill.end, body: [fill, ...inner], location },
    ],
    body,
  );
}
