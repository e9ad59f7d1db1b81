/**
 * Copies the small tables that a long loop looks things up in next to each other. One register then serves for the addresses
 * of all, where a checksum or a cipher would need more than there are.
 */

import { nowhere } from '../../core/diagnostics.ts';
import type { Buffer } from '../../core/types.ts';
import { sampler, type PassContext } from '../context.ts';
import { workOf } from '../costs.ts';
import { accessesIn } from '../dependence.ts';
import { always, applyTo, counter, integer, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { isLoop, mapBodies, mapStatements } from '../traversal.ts';

const leastTables = 4;
const [longestTable, mostBytes] = [1024, 32 << 10];
/** The work of the nest in the sample call, for each element that is copied. */
const leastWork = 50;

export function joinTables(body: Body, context: PassContext): Body {
  return body.flatMap((s) => (isLoop(s) ? joinIn(s, context) : mapBodies(s, (inner) => joinTables(inner, context))));
}

function joinIn(nest: Statement, context: PassContext): Statement {
  const accesses = accessesIn([nest]);
  const loaded = new Set(accesses.flatMap((s) => (s.kind === 'load' ? s.variable : [])));
  const isLookUp = variableFinder((it) => loaded.has(it));
  const lengthOf = (buffer: Buffer) => context.lengths.get(buffer) as Expr;
  const candidates = [...new Set(accesses.flatMap(({ buffer, index }) => (isLookUp(index) ? buffer : [])))].filter(
    (buffer) =>
      context.lengths.has(buffer) &&
      lengthOf(buffer).range.max <= longestTable &&
      accesses.every((s) => s.kind === 'load' || s.buffer !== buffer),
  );
  const tables = candidates
    .map(({ element }) => candidates.filter((it) => it.element === element))
    .reduce((a, b) => (b.length > a.length ? b : a), []);
  if (tables.length < (context.eager ? 2 : leastTables)) return nest;
  let size = 0;
  const offsets = new Map(
    tables.map((buffer) => [buffer, (size += lengthOf(buffer).range.max) - lengthOf(buffer).range.max]),
  );
  const joined: Buffer = { name: 'tables', element: tables[0].element };
  if (size * joined.element.bits > 8 * mostBytes) return nest;
  if (!context.eager && sampler(context)(workOf([nest], context)) < leastWork * size) return nest;

  const copies = Array.from(offsets, ([buffer, offset]): Statement => {
    const [start, end] = [integer(0), lengthOf(buffer)];
    const [entry, value] = [counter('entry', start, end), variable(buffer.name, buffer.element)];
    const access = { mask: always, site: -1, location: nowhere };
    const body: Body = [
      { kind: 'load', variable: value, buffer, index: entry, ...access },
      { kind: 'store', value, buffer: joined, index: applyTo('add', entry, offset), ...access },
    ];
    return { kind: 'for', variable: entry, start, end, body, schedule: { lanes: false }, location: nowhere };
  });
  const rest = mapStatements([nest], (s) => {
    const offset = s.kind === 'load' ? offsets.get(s.buffer) : undefined;
    return s.kind === 'load' && offset !== undefined
      ? { ...s, buffer: joined, index: applyTo('add', s.index, offset) }
      : s;
  });
  const { location } = nest;
  return {
    kind: 'allocate',
    storage: 'frame',
    buffer: joined,
    length: integer(size),
    body: [...copies, ...rest],
    location,
  };
}
