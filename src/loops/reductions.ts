/**
 * Recognises the locals that a loop only accumulates into, and gives the loop partial accumulators of its own. Only
 * regroupings that keep the result exact are allowed, so a float sum is a reduction under fast math alone.
 */

import type { Operation } from '../core/operations.ts';
import {
  anyFloat,
  asSigned,
  fitsSigned,
  fitsUnsigned,
  includes,
  isSingle,
  magnitude,
  rangeOfType,
} from '../core/ranges.ts';
import { i32, i64, int, isBool, withLanes, type Type } from '../core/types.ts';
import { apply, constant, convert, operationOf, variable, variableFinder, withOperands } from './expressions.ts';
import type { Body, Expr, Local, Variable } from './ir.ts';
import { assignedIn, expressionsOf, isLoop, mapStatements, statementsIn } from './traversal.ts';

export interface Reduction {
  readonly local: Local;
  readonly operation: Operation;
  /** With the locals inside the loop through which the value passes. */
  readonly web: ReadonlySet<Local>;
  /** The most that one iteration adds. */
  readonly largestStep: number;
  /** Which of two zeros wins depends on the order of the iterations. */
  readonly ordersZeros: boolean;
}

const wrapping = new Set<Operation>(['add', 'mul', 'and', 'or', 'xor']);
const idempotent = new Set<Operation>(['smin', 'smax', 'fmin', 'fmax', 'lesser', 'greater']);

/** The low bits that determine every value of the local. Sums that wrap at that width or a greater one are as good. */
function widthOf({ type, range }: Local): number {
  if (type.kind !== 'index') return type.bits;
  return [8, 16, 32].find((bits) => fitsSigned(range, bits) || fitsUnsigned(range, bits)) ?? 64;
}

export function resize(e: Expr, type: Type, extend: 'sext' | 'zext' = 'sext'): Expr {
  const target = withLanes(type, e.type.lanes);
  return e.type === target ? e : convert(e.type.bits > type.bits ? 'trunc' : extend, target, e);
}

/** What an accumulating expression is made of. `rest` is what it takes in, and `chains` lead on to the accumulator. */
interface Link {
  readonly operation?: Operation;
  readonly chains: readonly Expr[];
  readonly rest?: Expr;
  /** It only keeps the value within its width. */
  readonly wraps?: boolean;
}

function linkOf(e: Expr, inChain: (e: Expr) => boolean, width: number, fastMath: boolean): Link | undefined {
  const operation = operationOf(e);
  const [a, b, c] = e.operands;
  if (!operation) return e.kind === 'variable' && inChain(e) ? { chains: [] } : undefined;
  if (operation === 'select') return inChain(a) ? undefined : { chains: [b, c] };
  if (operation === 'fconvert') return fastMath ? { chains: [a] } : undefined;
  if (['trunc', 'sext', 'zext', 'within'].includes(operation)) {
    return Math.min(a.type.bits, e.type.bits) >= width ? { chains: [a], wraps: true } : undefined;
  }
  if (operation === 'and' && b.kind === 'constant' && BigInt.asUintN(width, ~BigInt(b.value)) === 0n)
    return { chains: [a], wraps: true };
  if (!b || inChain(a) === inChain(b)) return undefined;
  if (!inChain(a) && ['sub', 'fsub', 'lesser', 'greater'].includes(operation)) return undefined;
  const family = operation === 'sub' ? 'add' : operation === 'fsub' ? 'fadd' : operation;
  const allowed =
    wrapping.has(family) || idempotent.has(family) || (fastMath && (family === 'fadd' || family === 'fmul'));
  return allowed ? { operation: family, chains: [inChain(a) ? a : b], rest: inChain(a) ? b : a } : undefined;
}

function reductionOf(local: Local, body: Body, fastMath: boolean): Reduction | undefined {
  const all = statementsIn(body);
  const web = new Set([local]);
  let inChain = variableFinder(() => false);
  for (let size = 0; size < web.size;) {
    size = web.size;
    const reads = new Set(all.flatMap((s) => (s.kind === 'read' && web.has(s.local) ? s.variable : [])));
    inChain = variableFinder((it) => reads.has(it));
    for (const s of all) if (s.kind === 'assign' && inChain(s.value)) web.add(s.local);
  }
  const declared = new Set(all.flatMap((s) => (s.kind === 'declare' ? s.local : [])));
  if ([...web].some((member) => member !== local && !declared.has(member))) return undefined;
  const links = new Set<Expr>();
  for (const s of all) {
    if (s.kind === 'assign' && web.has(s.local)) links.add(s.value);
    else if (expressionsOf(s).some(inChain)) return undefined;
  }
  const found = new Set<Operation>();
  const taken: Expr[] = [];
  let wraps = false;
  for (const e of links) {
    const link = linkOf(e, inChain, widthOf(local), fastMath);
    if (!link) return undefined;
    for (const next of link.chains) links.add(next);
    if (link.operation) found.add(link.operation);
    if (link.rest) taken.push(link.rest);
    wraps ||= link.wraps === true;
  }
  const [operation] = found;
  if (found.size !== 1 || (wraps && !wrapping.has(operation))) return undefined;
  const repeats = all.some((s) => isLoop(s) && [...assignedIn(s.body)].some((member) => web.has(member)));
  const largestStep =
    repeats || wraps ? Infinity : taken.reduce((sum, e) => sum + magnitude(asSigned(e.range, e.type)), 0);
  const mayTie = taken.some((e) => e.range.negativeZero) && includes(local.range, 0);
  return {
    local,
    operation,
    web,
    largestStep,
    ordersZeros: !fastMath && mayTie && (operation === 'lesser' || operation === 'greater'),
  };
}

/** The reductions of a loop body, or the first local that it carries from one iteration to the next in another way. */
export function findReductions(body: Body, fastMath: boolean): Reduction[] | Local {
  const outer = assignedIn(body);
  for (const s of statementsIn(body)) if (s.kind === 'declare') outer.delete(s.local);
  const reductions: Reduction[] = [];
  for (const local of outer) {
    const reduction = reductionOf(local, body, fastMath);
    if (!reduction) return local;
    reductions.push(reduction);
  }
  return reductions;
}

/** The type in which partial results are exact. */
export function accumulatorType({ local, operation }: Reduction): Type {
  if (local.type.kind !== 'index' || !wrapping.has(operation)) return local.type;
  return widthOf(local) > 32 ? i64 : i32;
}

/** What a partial result starts from, given the local's value before the loop. */
export function startOf({ operation }: Reduction, type: Type, current: Expr): Expr {
  if (idempotent.has(operation)) return current;
  return constant(type, operation === 'and' ? -1 : operation === 'fadd' ? -0 : Number(operation.endsWith('mul')));
}

/** The local's value after taking in partial results, in order. */
export function combine(reduction: Reduction, current: Expr, partials: readonly Expr[]): Expr {
  const { local, operation } = reduction;
  const type = accumulatorType(reduction);
  const total = [current, ...partials].map((e) => resize(e, type)).reduce((a, b) => apply(operation, a, b));
  if (type === local.type) return total;
  const width = widthOf(local);
  return resize(
    resize(total, int(width)),
    local.type,
    width === 64 || fitsSigned(local.range, width) ? 'sext' : 'zext',
  );
}

/** The body, accumulating into a new local of `type` in place of the reduction's own. */
export function privatize(
  reduction: Reduction,
  type: Type,
  body: Body,
  fastMath: boolean,
): { body: Body; partial: Local } {
  const { web, operation } = reduction;
  const rangeOf = (member: Local) => {
    if (idempotent.has(operation) || isBool(type)) return isBool(type) ? rangeOfType(type) : member.range;
    return type.kind === 'float' ? { ...anyFloat, single: isSingle(member.range) } : rangeOfType(type);
  };
  const locals = new Map(Array.from(web, (member) => [member, { name: member.name, type, range: rangeOf(member) }]));
  const reads = new Map<Expr, Variable>();
  for (const s of statementsIn(body)) {
    const local = s.kind === 'read' && locals.get(s.local);
    if (local) reads.set(s.variable, variable(local.name, type, local.range));
  }
  const inChain = variableFinder((it) => reads.has(it));
  const done = new Map<Expr, Expr>(reads);
  const rebuild = (e: Expr): Expr => {
    let result = done.get(e);
    if (result) return result;
    const link = linkOf(e, inChain, widthOf(reduction.local), fastMath) as Link;
    const operands = e.operands.map((operand) =>
      inChain(operand)
        ? rebuild(operand)
        : operand === link.rest && type.kind !== 'float'
          ? resize(operand, type)
          : operand,
    );
    if (link.wraps) result = operands[0];
    else
      result =
        e.kind === 'operation' && type.kind !== 'float' ? apply(e.operation, ...operands) : withOperands(e, operands);
    done.set(e, result);
    return result;
  };
  const rewritten = mapStatements(body, (s) => {
    const local = 'local' in s ? locals.get(s.local) : undefined;
    if (!local || !('local' in s)) return s;
    if (s.kind === 'assign') return { ...s, local, value: rebuild(s.value) };
    return s.kind === 'read' ? { ...s, local, variable: reads.get(s.variable) as Variable } : { ...s, local };
  });
  return { body: rewritten, partial: locals.get(reduction.local) as Local };
}

/** Why a loop has to carry the local from each iteration to the next, and what might be done. */
export function describeCarried(local: Local, body: Body): [message: string, help: string] {
  const name = `\`${local.name.replace(/(Tag|IsNumber)$/, '')}\``;
  if (local.type.kind === 'float' && reductionOf(local, body, true)) {
    const help = "`math: 'fast'` allows another order; a sum of integers can also be kept in range with `| 0`";
    return [`${name} is accumulated in floating point, so its order decides the result`, help];
  }
  const isRead = statementsIn(body).some((s) => s.kind === 'read' && s.local === local);
  if (!isRead) return [`the last value of ${name} is used after the loop`, 'work it out after the loop instead'];
  return [
    `each iteration needs ${name} from the one before`,
    'only sums, products, minima, maxima and bitwise totals can be regrouped',
  ];
}
