/** A chunk of a parallel loop cannot exit to a label outside it. It notes the cold exit instead, to be taken once all are done. */

import type { Location } from '../core/diagnostics.ts';
import { range } from '../core/ranges.ts';
import { i32, index, type Buffer } from '../core/types.ts';
import { always, apply, applyTo, constant, convert, counter, integer, variable } from './expressions.ts';
import type { Body, For, Label, Local, Statement } from './ir.ts';
import { declare, exitsOf, mapStatements, readInto, when } from './traversal.ts';

export interface Deferred {
  /** It stands in the place of the loop. */
  readonly loop: Body;
  /** These go around it, and around whatever has to be freed first. */
  readonly before: Body;
  readonly after: Body;
}

/** `noted` holds the place of a label in the list, counted from 1, or 0 for none. */
export function takeNotedExit(noted: Local, labels: readonly Label[], location: Location): Body {
  const body: Statement[] = [];
  const code = readInto(body, noted, location);
  const exits = labels.map((label, at) =>
    when(applyTo('eq', code, at + 1), [{ kind: 'exit', label, location }], location),
  );
  return [...body, ...exits];
}

/** The loop has at most `chunkLimit` chunks. */
export function deferColdExits(parallel: For, chunkLimit: number): Deferred {
  const { location } = parallel;
  const labels = [...exitsOf(parallel.body)];
  if (labels.length === 0) return { loop: [parallel], before: [], after: [] };
  const notes: Buffer = { name: 'exits', element: i32 };
  const access = { buffer: notes, mask: always, site: -1, location };
  const note = (code: number): Statement => ({
    kind: 'store',
    index: parallel.variable,
    value: constant(i32, code),
    ...access,
  });
  const done: Label = { name: 'done' };
  const leave: Statement = { kind: 'exit', label: done, location };
  const own = labels.map((label) => ({ ...label }));
  const inner = mapStatements(parallel.body, (s) =>
    s.kind === 'exit' && labels.includes(s.label) ? { ...s, label: own[labels.indexOf(s.label)] } : s,
  );
  const noting = own.reduce<Body>(
    (rest, label, at) => [{ kind: 'block', label, body: [...rest, leave], location }, note(at + 1)],
    inner,
  );
  const body: Body = [note(0), { kind: 'block', label: done, body: noting, location }];

  const taken: Local = { name: 'taken', type: index, range: range(0, labels.length) };
  const chunk = counter('chunk', integer(0), parallel.end);
  const code = variable('code', i32, taken.range);
  const gather: Statement[] = [{ kind: 'load', variable: code, index: chunk, ...access }];
  const value = apply('smax', readInto(gather, taken, location), convert('zext', index, code));
  gather.push({ kind: 'assign', local: taken, value, location });
  const both: Body = [
    { ...parallel, body },
    { kind: 'for', variable: chunk, start: integer(0), end: parallel.end, body: gather, location },
  ];

  return {
    loop: [{ kind: 'allocate', storage: 'frame', buffer: notes, length: integer(chunkLimit), body: both, location }],
    before: declare(taken, integer(0), location),
    after: takeNotedExit(taken, labels, location),
  };
}
