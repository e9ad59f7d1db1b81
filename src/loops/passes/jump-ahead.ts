/**
 * Takes many steps at once of a recurrence that is linear over bits, as a cyclic redundancy check or a shift register is. The
 * state after a block is then the exclusive or of what each byte of the state and of the data gives alone, which is in tables
 * (Kounavis and Berry, "Novel Table Lookup-Based Algorithms for High-Performance CRC Generation"). Those are filled by the
 * loop's own operations, and a table of the user's is first tested to be linear.
 */

import { nowhere, remark } from '../../core/diagnostics.ts';
import { range, rangeOfType, signedRange, unsignedRange, type Range } from '../../core/ranges.ts';
import { bool, i32, i64, index, type Buffer } from '../../core/types.ts';
import { carriedBy, type Carried } from '../carried.ts';
import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { allOf, always, apply, applyTo, constant, counter, integer, isFalse, isTrue } from '../expressions.ts';
import { operationOf, substituter, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, For, Load, Local, Statement, Variable } from '../ir.ts';
import { linearityTest } from '../linearity.ts';
import { difference, expressionOf } from '../polynomials.ts';
import { resize } from '../reductions.ts';
import { declare, hasLoop, mapBodies, readInto, when } from '../traversal.ts';

const blockLength = 16;
/** Filling the tables takes about as long as half so many steps. */
const leastTrips = 4096;
const mostBits = 40;

interface Recurrence {
  readonly loop: For;
  readonly state: Carried;
  /** The one load of a byte that the state has no say in. */
  readonly data: Load;
  readonly lookups: readonly Load[];
}

/** The values of so many bits. The top one of a signed box counts negative. */
interface Box {
  readonly bits: number;
  readonly isSigned: boolean;
}

const rangeOfBox = ({ bits, isSigned }: Box) => (isSigned ? signedRange(bits) : unsignedRange(bits));
const liesIn = (inner: Range, outer: Range) => inner.min >= outer.min && inner.max <= outer.max;

function boxAround({ min, max }: Range): Box {
  const isSigned = min < 0;
  return { bits: Math.max(1, Math.ceil(Math.log2(Math.max(-min, max + 1)))) + Number(isSigned), isSigned };
}

export function jumpAhead(root: Body, context: PassContext): Body {
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      if (s.kind !== 'for') return mapBodies(s, (inner) => visit(inner, outer));
      if (hasLoop(s.body)) return mapBodies(s, (inner) => visit(inner, [...outer, s]));
      const found = recurrenceOf(s);
      const pays = found && (context.eager || tripsOf(s, outer, context) >= leastTrips);
      return (pays && inBlocks(found, context)) || s;
    });
  return visit(root, []);
}

function recurrenceOf(loop: For): Recurrence | undefined {
  const [state, ...others] = carriedBy(loop).values();
  const loads = loop.body.filter((s) => s.kind === 'load');
  if (!state || others.length > 0 || state.local.type !== index || loop.body.length !== loads.length + 2)
    return undefined;
  const isResult = variableFinder((it) => it === state.read || loads.some((s) => s.variable === it));
  const [data, ...more] = loads.filter((s) => !isResult(s.index));
  if (data?.buffer.element.bits !== 8 || more.length > 0 || !loads.every(({ mask }) => isTrue(mask))) return undefined;
  const lookups = loads.filter((s) => s !== data);
  // With nothing but exclusive ors, lanes do better.
  const isPlain = operationOf(state.value) === 'xor' && state.value.operands.includes(state.read);
  return isPlain || lookups.some(({ buffer }) => buffer.element.kind !== 'int')
    ? undefined
    : { loop, state, data, lookups };
}

/** Appends one step. Its operations are made anew, and rest on no range but those of what they are given. */
function step({ state, data, lookups }: Recurrence, into: Statement[], from: Expr, byte: Expr): Expr {
  const names = new Map<Variable, Expr>([
    [state.read, from],
    [data.variable, byte],
  ]);
  for (const s of lookups) {
    const loaded = variable(s.variable.name, s.variable.type);
    into.push({ ...s, variable: loaded, index: substituter(names)(s.index), location: nowhere });
    names.set(s.variable, loaded);
  }
  return substituter(names)(state.value);
}

/** How many entries of each of the user's tables a step may reach, if steps are linear and stay in the box. */
function reachIn(box: Box, recurrence: Recurrence): Map<Buffer, number> | undefined {
  const [from, byte] = [variable('state', index, rangeOfBox(box)), variable('byte', recurrence.data.buffer.element)];
  const loads: Load[] = [];
  const next = step(recurrence, loads, from, byte);
  const isLinear = linearityTest(new Set([from, byte, ...loads.map((s) => s.variable)]));
  const isUsable = ({ index: at }: Load) => isLinear(at) && liesIn(at.range, range(0, 255));
  if (!isLinear(next) || !liesIn(next.range, from.range) || !loads.every(isUsable)) return undefined;
  const reach = new Map<Buffer, number>();
  for (const s of loads) reach.set(s.buffer, Math.max(reach.get(s.buffer) ?? 0, 2 ** boxAround(s.index.range).bits));
  return reach;
}

const access = (buffer: Buffer, at: Expr) => ({ buffer, index: at, mask: always, site: -1, location: nowhere });
const assign = (local: Local, value: Expr): Statement => ({ kind: 'assign', local, value, location: nowhere });

function load(into: Statement[], buffer: Buffer, at: Expr): Variable {
  const loaded = variable(buffer.name, buffer.element);
  into.push({ kind: 'load', variable: loaded, ...access(buffer, at) });
  return loaded;
}

function repeat(name: string, count: Expr, fill: (into: Statement[], at: Variable) => void): Statement {
  const [at, body] = [counter(name, integer(0), count), [] as Statement[]];
  fill(body, at);
  return { kind: 'for', variable: at, start: integer(0), end: count, body, location: nowhere };
}

/** Clears the flag unless each entry is the exclusive or of those for its lowest bit and for the rest. */
function testLinear(buffer: Buffer, count: number, flag: Local): Statement {
  return repeat('entry', integer(count), (into, at) => {
    const rest = apply('and', at, applyTo('smax', applyTo('add', at, -1), 0));
    const [whole, high, low] = [at, rest, apply('xor', at, rest)].map((it) => load(into, buffer, it));
    into.push(assign(flag, apply('and', readInto(into, flag, nowhere), apply('eq', whole, apply('xor', high, low)))));
  });
}

/** There is a table of 256 entries for each byte of a block, and after those one for each byte of the state. */
function fillTables(recurrence: Recurrence, box: Box, tables: Buffer, count: number): Body {
  const { element } = recurrence.data.buffer;
  const running: Local = { name: 'state', type: index, range: rangeOfBox(box) };
  const advance = (into: Statement[]) =>
    into.push(assign(running, step(recurrence, into, readInto(into, running, nowhere), constant(element, 0))));
  const bitAt = (bit: Expr) => apply('shl', integer(1), bit);
  /** With the entry for a bit, those are known that have it as their highest. */
  const spread = (into: Statement[], table: Expr, bit: Expr) => {
    const [entry, start] = [resize(readInto(into, running, nowhere), tables.element), applyTo('mul', table, 256)];
    const extend = (body: Statement[], at: Expr) => {
      const value = apply('xor', load(body, tables, apply('add', start, at)), entry);
      body.push({ kind: 'store', value, ...access(tables, apply('add', start, apply('add', at, bitAt(bit)))) });
    };
    into.push(repeat('entry', bitAt(bit), extend));
  };
  const zero = constant(tables.element, 0);
  return [
    repeat('table', integer(count), (into, at) =>
      into.push({ kind: 'store', value: zero, ...access(tables, applyTo('mul', at, 256)) }),
    ),
    { kind: 'declare', local: running, location: nowhere },
    repeat('bit', integer(8), (into, bit) => {
      into.push(assign(running, step(recurrence, into, integer(0), resize(bitAt(bit), element))));
      const later = (body: Statement[], steps: Expr) => {
        spread(body, apply('sub', integer(blockLength - 1), steps), bit);
        advance(body);
      };
      into.push(repeat('steps', integer(blockLength), later));
    }),
    repeat('bit', integer(box.bits), (into, bit) => {
      const isSign = applyTo('eq', bit, box.isSigned ? box.bits - 1 : -1);
      const value = apply('select', isSign, integer(running.range.min), applyTo('smin', bitAt(bit), running.range.max));
      into.push(assign(running, value), repeat('steps', integer(blockLength), advance));
      spread(into, applyTo('add', applyTo('ashr', bit, 3), blockLength), applyTo('and', bit, 7));
    }),
  ];
}

function inBlocks(recurrence: Recurrence, context: PassContext): Body | undefined {
  const { loop, state, data } = recurrence;
  const { location } = loop;
  const tight = boxAround(state.local.range);
  const [box, reach] =
    [tight, { bits: 32, isSigned: true }, { bits: 33, isSigned: true }]
      .filter((it) => it.bits <= mostBits && liesIn(state.local.range, rangeOfBox(it)))
      .map((it) => [it, reachIn(it, recurrence)] as const)
      .find(([, it]) => it) ?? [];
  if (!box || !reach) return undefined;
  const trips = expressionOf(difference(loop.end, loop.start));
  const mayStart = allOf([
    apply('sle', integer(context.eager ? blockLength : leastTrips), trips),
    ...Array.from(reach, ([buffer, count]) => apply('sle', integer(count), context.lengths.get(buffer) ?? integer(0))),
  ]);
  if (isFalse(mayStart)) return undefined;

  const stateBytes = Math.ceil(box.bits / 8);
  const tables: Buffer = { name: 'jumps', element: box.bits > 32 ? i64 : i32 };
  const blocks = applyTo('floorDiv', applyTo('smax', trips, 0), blockLength);
  const jumps = repeat('block', blocks, (into, block) => {
    const first = apply('add', loop.start, applyTo('mul', block, blockLength));
    const before = readInto(into, state.local, location);
    const bytes = Array.from({ length: blockLength }, (_, at) => {
      const place = substituter(new Map([[loop.variable, applyTo('add', first, at)]]))(data.index);
      return resize(load(into, data.buffer, place), index, 'zext');
    });
    for (let at = 0; at < stateBytes; at++)
      bytes.push(applyTo('and', applyTo('ashr', before, 8 * at), 2 ** Math.min(8, box.bits - 8 * at) - 1));
    const all = bytes
      .map((byte, at): Expr => load(into, tables, applyTo('add', byte, 256 * at)))
      .reduce((a, b) => apply('xor', a, b));
    const { min, max } = state.local.range;
    const after = resize(all, index, box.isSigned || box.bits > 32 ? 'sext' : 'zext');
    into.push(assign(state.local, apply('within', after, integer(min), integer(max))));
  });

  const linear: Local = { name: 'isLinear', type: bool, range: rangeOfType(bool) };
  const done: Local = { name: 'done', type: index, range: range(0, Math.max(0, trips.range.max)) };
  const count = blockLength + stateBytes;
  const body = [
    ...fillTables(recurrence, box, tables, count),
    jumps,
    assign(done, applyTo('mul', blocks, blockLength)),
  ];
  const attempt = [...declare(linear, always, location), ...Array.from(reach, (it) => testLinear(...it, linear))];
  const tabulated: Statement = {
    kind: 'allocate',
    storage: 'frame',
    buffer: tables,
    length: integer(256 * count),
    body,
    location,
  };
  attempt.push(when(readInto(attempt, linear, location), [tabulated], location));
  const result = [...declare(done, integer(0), location), when(mayStart, attempt, location)];
  result.push({ ...loop, start: apply('add', loop.start, readInto(result, done, location)) });
  const message = `this loop is linear over bits, and takes ${blockLength} steps at once by tables`;
  context.remarks.push(remark('tabulated', location, message));
  return result;
}
