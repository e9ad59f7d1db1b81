/**
 * Speeds up a loop that cannot run in lockstep, but in which most iterations only test something and change nothing: a
 * search, an argmax, a relaxation. The test runs on lanes, and only where it fires do the iterations run, one by one.
 * Where the quiet iterations have a little to do, they get a loop of their own, on lanes.
 */

import { remark } from '../../core/diagnostics.ts';
import { range, union } from '../../core/ranges.ts';
import { bool, index } from '../../core/types.ts';
import { noteLanes, type PassContext } from '../context.ts';
import { iterationCost, tripsOf } from '../costs.ts';
import { analyzeDivergence } from '../divergence.ts';
import {
  always,
  anyLane,
  apply,
  applyTo,
  broadcast,
  integer,
  never,
  operationOf,
  variableFinder,
} from '../expressions.ts';
import type { Body, Expr, For, Label, Local, Statement } from '../ir.ts';
import { Lockstep } from '../lockstep.ts';
import { boundIn, declare, duplicate, hasLoop, mapBodies, readInto, statementsIn, when } from '../traversal.ts';
import { removeDeadCode } from './remove-dead-code.ts';
import { usualWayOf } from './usual-way.ts';

const leastTrips = 64;
/** While the test keeps firing it is made less and less often, down to once in this many iterations. */
const longestStretch = 1024;

export function skipQuiet(root: Body, context: PassContext): Body {
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      if (s.kind !== 'for') return mapBodies(s, (inner) => visit(inner, outer));
      if (s.plan) return s;
      const isLong = !s.thread && (context.eager || tripsOf(s, outer, context) >= leastTrips);
      return (isLong && skipping(s, context)) || mapBodies(s, (inner) => visit(inner, [...outer, s]));
    });
  return visit(root, []);
}

/** When an assignment gives a local another value than `old`. */
function changes(value: Expr, old: Expr | undefined): Expr | undefined {
  if (value === old) return never;
  const operation = operationOf(value);
  const [a, b, c] = value.operands;
  if (operation === 'select') {
    const [yes, no] = [changes(b, old), changes(c, old)];
    if (!yes && !no) return undefined;
    return apply('select', a, yes ?? always, no ?? always);
  }
  const other = a === old ? b : b === old && (operation === 'smin' || operation === 'smax') ? a : undefined;
  if (!other || !old) return undefined;
  const compare = old.type.kind === 'float' ? 'flt' : 'slt';
  if (operation === 'greater' || operation === 'smax') return apply(compare, old, other);
  return operation === 'lesser' || operation === 'smin' ? apply(compare, other, old) : undefined;
}

/** The statements that the test needs, and the test. No load may come after a branch, whose outcome it might rely on. */
function testOf(body: Body): { prefix: Body; fires: Expr } | undefined {
  const firstBranch = body.findIndex((s) => s.kind === 'if');
  const own = new Set(statementsIn(body).flatMap((s) => (s.kind === 'declare' ? s.local : [])));
  const seen = new Map<Local, Expr>();
  const prefix: Statement[] = [];
  let fires: Expr = never;
  for (const [at, s] of body.entries()) {
    if (s.kind === 'read' && !own.has(s.local)) seen.set(s.local, s.variable);
    if ((s.kind === 'read' && !own.has(s.local)) || (s.kind === 'load' && (firstBranch < 0 || at < firstBranch))) {
      prefix.push(s);
      continue;
    }
    const condition =
      s.kind === 'assign'
        ? changes(s.value, seen.get(s.local))
        : s.kind === 'if' && s.otherwise.length === 0
          ? s.condition
          : undefined;
    if (!condition) return undefined;
    fires = apply('or', fires, condition);
  }
  // Only a test of data has quiet stretches that partitioning would not find.
  const data = boundIn(prefix);
  return variableFinder((it) => data.has(it))(fires) ? { prefix, fires } : undefined;
}

function skipping(loop: For, context: PassContext): Body | undefined {
  const idle = hasLoop(loop.body) ? undefined : testOf(loop.body);
  const usual = idle ? undefined : usualWayOf(loop, context);
  const test = idle ?? usual;
  if (!test || test.fires.kind === 'constant') return undefined;
  const { location } = loop;
  const fired: Local = { name: 'fired', type: bool, range: range(0, 1) };
  const probe = removeDeadCode([...test.prefix, { kind: 'assign', local: fired, value: test.fires, location }]);
  const divergence = analyzeDivergence(probe, loop.variable, [fired]);
  const cost = (lanes: number) =>
    iterationCost(loop, probe, () => 0, context, { position: loop.variable, lanes, divergence }) / lanes;
  const most = context.machine.registerBytes;
  const lanes = cost(most) < cost(most / 2) ? most : most / 2;
  if (!context.eager && cost(lanes) * 1.5 > iterationCost(loop, probe, () => 0, context)) return undefined;
  const effect = usual ? 'runs those that go the short way on lanes' : 'runs only those that change something';
  const message = `this loop tests ${lanes} iterations at once, and ${effect}`;
  noteLanes(context, remark('vectorized', location, message));

  const next: Local = { name: loop.variable.name, type: index, range: union(loop.start.range, loop.end.range) };
  const stretch: Local = { name: 'stretch', type: index, range: range(lanes, longestStretch) };
  const [found, done]: Label[] = [{ name: 'found' }, { name: 'done' }];
  const assign = (local: Local, value: Expr): Statement => ({ kind: 'assign', local, value, location });
  const leave = (condition: Expr, label: Label) => when(condition, [{ kind: 'exit', label, location }], location);

  const scan: Statement[] = [];
  const first = readInto(scan, next, location);
  const lockstep = new Lockstep(probe, loop.variable, first, lanes, [fired]);
  scan.push(leave(apply('slt', applyTo('sub', loop.end, lanes), first), found));
  scan.push(...declare(lockstep.localOf(fired), broadcast(never, lanes), location), ...lockstep.run(probe));
  scan.push(leave(anyLane(readInto(scan, lockstep.localOf(fired), location)), found));
  scan.push(assign(next, applyTo('add', first, lanes)), assign(stretch, integer(lanes)));

  const round: Statement[] = [];
  const quiet = usual && readInto(round, next, location);
  round.push({ kind: 'block', label: found, body: [{ kind: 'while', body: scan, location }], location });
  const [start, length] = [readInto(round, next, location), readInto(round, stretch, location)];
  const end = apply('smin', apply('add', start, length), loop.end);
  if (usual && quiet) round.push(...duplicate([{ ...usual.loop, start: quiet, end: start }]));
  round.push(...duplicate([{ ...loop, start, end }]), leave(apply('sle', loop.end, end), done));
  round.push(assign(next, end), assign(stretch, applyTo('smin', applyTo('mul', length, 2), longestStretch)));
  return [
    ...declare(next, loop.start, location),
    ...declare(stretch, integer(lanes), location),
    { kind: 'block', label: done, body: [{ kind: 'while', body: round, location }], location },
  ];
}
