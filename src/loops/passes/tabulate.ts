/**
 * Replaces a costly function of a small integer, such as a gamma curve on bytes or a weight for a difference of two, by a table that is filled before the
 * nest. The entries are computed by the same operations, so nothing changes but the time.
 */

import { nowhere, remark } from '../../core/diagnostics.ts';
import { operations } from '../../core/operations.ts';
import { rangeOfType, sameRange, unsignedRange, type Range } from '../../core/ranges.ts';
import { f64, i16, i64, i8, index, isBool, type Buffer } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { tripsOf, workOf } from '../costs.ts';
import { always, apply, applyTo, constant, counter, expressionMapper, integer } from '../expressions.ts';
import { nodesOf, substituter, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, For, Statement, Variable } from '../ir.ts';
import { resize } from '../reductions.ts';
import { boundIn, duplicate, isLoop, mapBodies, mapExpressions, nodesIn, when } from '../traversal.ts';

const tableLimit = 8;
const byteLimit = 128 << 10;
/** A longer table is filled only in calls with enough work, and the others run a copy of the nest. */
const shortTable = 1024;
/** Each entry has to be used this often. */
const leastUses = 4;
/** In the units of `workOf`. */
const entryCost = 60;

/** These give a value in their range whenever their operands are in theirs. */
const faithful = new Set(['add', 'sub', 'mul', 'abs', 'smin', 'smax', 'and', 'ashr', 'zext', 'sext']);

const isCostly = (e: Expr) => e.kind === 'operation' && operations[e.operation].host === true;

const elementFor = ({ type }: Expr) => (type === index ? i64 : type);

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

  const dominators = new Map<Expr, readonly Expr[]>();

  /** The nodes through which alone an expression depends on the loops, itself first. */
  function dominatorsOf(e: Expr): readonly Expr[] {
    let found = dominators.get(e);
    if (found) return found;
    const [first = [], ...others] = e.operands.filter(changes).map(dominatorsOf);
    dominators.set(e, (found = [e, ...first.filter((it) => others.every((list) => list.includes(it)))]));
    return found;
  }

  /** Its range, if that is certain even in an iteration that does not use the result. */
  function certainRange(input: Expr, outer: readonly For[]): Range | undefined {
    if (input.type === i8 || input.type === i16) return unsignedRange(input.type.bits);
    if (input.type !== index || input.range.max - input.range.min > byteLimit) return undefined;
    const isCertain = (e: Expr): boolean => {
      if (e.kind === 'variable' && e.type.kind === 'int') return sameRange(e.range, rangeOfType(e.type));
      if (e.kind === 'variable') return context.samples.has(e) || outer.some((loop) => loop.variable === e);
      if (e.kind !== 'operation') return e.kind === 'constant';
      const mask = e.operation === 'and' && e.operands[1].kind === 'constant' ? e.operands[1].range.max : undefined;
      return (e.range.min === 0 && e.range.max === mask) || (faithful.has(e.operation) && e.operands.every(isCertain));
    };
    return nodesOf([input]).size < 30 && isCertain(input) ? input.range : undefined;
  }

  function tableFor(e: Expr, input: Expr, first: number, size: number): Buffer | undefined {
    const key = `${input.type.name} ${first} ${size}`;
    const standIn = standIns.get(key) ?? variable('entry', input.type, input.type === index ? input.range : undefined);
    standIns.set(key, standIn);
    const shape = expressionMapper((it, descend) => (it === input ? standIn : descend()))(e);
    if (!tables.has(shape) && tables.size < tableLimit) {
      const buffer = { name: 'table', element: elementFor(e) };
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
      const options = dominatorsOf(e).flatMap((input) => {
        const { min = 0, max = Infinity } = certainRange(input, outer) ?? {};
        return [...nodesOf([input])].some(isCostly) ? [] : { input, min, size: max - min + 1 };
      });
      const { input, min, size } = options.reduce((a, b) => (b.size <= a.size ? b : a), {
        input: e,
        min: 0,
        size: Infinity,
      });
      const pays = context.eager ? size <= 2 * shortTable : uses >= size * leastUses;
      const isSmall = size * elementFor(e).bits <= 8 * byteLimit;
      const buffer = pays && isSmall && !isBool(e.type) && tableFor(e, input, min, size);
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
  if (tables.size === 0) return body;
  context.remarks.push(
    remark('tabulated', location, 'a function of a small integer in this loop is looked up in a table'),
  );
  const tabulated = [...tables.values()].reduce<Body>(
    (inner, { buffer, fill }) => [
      { kind: 'allocate', storage: 'frame', buffer, length: fill.end, body: [fill, ...inner], location },
    ],
    body,
  );
  const longest = Math.max(...Array.from(tables.values(), ({ fill }) => fill.end.range.max));
  if (longest <= shortTable) return tabulated;
  const pays = apply('fle', constant(f64, longest * entryCost * 2), workOf([nest], context));
  return [when(pays, tabulated, location, duplicate([nest]))];
}
