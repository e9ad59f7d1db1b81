/**
 * Describes a pipeline completely, as text that is the same in every process. It follows every field of every object
 * and knows the names of none, so a new kind of schedule cannot be left out.
 */

import { InternalError } from '../../core/diagnostics.ts';
import type { Type } from '../../core/types.ts';
import type { Expr } from '../../loops/ir.ts';
import { callOf } from '../../pipeline/calls.ts';
import type { Pipeline } from '../../pipeline/definitions.ts';
import { CallSite } from '../../pipeline/errors.ts';
import { spellNumber } from './plain-data.ts';

/** Both have an `id`, which depends on what else the process has made. */
const isExpr = (it: object): it is Expr => 'id' in it && 'operands' in it;
const isType = (it: object): it is Type => 'id' in it && 'lanes' in it;

function partsOfExpr(e: Expr): unknown[] {
  if (e.kind === 'constant') return [e.type, e.value];
  if (e.kind !== 'variable') return [e.type, e.kind === 'operation' ? e.operation : e.kind, ...e.operands];
  const call = callOf(e);
  const { min, max, step, nan, negativeZero, single } = e.range;
  if (call) return [e.type, call.source, call.component, ...call.indexes];
  return [e.type, e.name, e.isKept, min, max, step, nan, negativeZero, single];
}

/** Objects are numbered in the order in which they are met, so two that only look alike stay apart. */
function describeGraph(root: object): string {
  const numbers = new Map<object, number>([[root, 0]]);
  const word = (value: unknown): string => {
    if (typeof value === 'number') return spellNumber(value);
    if (typeof value === 'string') return `${value.length}'${value}`;
    if (typeof value === 'bigint') return `${value}n`;
    if (value === undefined || value === null || typeof value === 'boolean') return String(value);
    if (typeof value !== 'object') throw new InternalError(`a pipeline holds a ${typeof value}`);
    if (value instanceof CallSite) return 'site';
    if (isType(value)) return value.name;
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return `#${numbers.get(value)}`;
  };
  const words = (parts: readonly unknown[]) => parts.map(word).join(' ');
  const line = (it: object): string => {
    if (Array.isArray(it)) return `[${words(it)}`;
    if (isExpr(it)) return `${it.kind} ${words(partsOfExpr(it))}`;
    if (it instanceof Map) return `map ${words([...it].flat())}`;
    if (it instanceof Set) return `set ${words([...it])}`;
    if (Object.getPrototypeOf(it) !== Object.prototype)
      throw new InternalError(`a pipeline holds a ${it.constructor.name}`);
    const fields = it as Record<string, unknown>;
    return `{${Object.keys(it)
      .toSorted()
      .map((key) => `${key}=${word(fields[key])}`)
      .join(' ')}`;
  };
  const lines: string[] = [];
  for (const it of numbers.keys()) lines.push(line(it));
  return lines.join(';');
}

/** Of the places in the user's code, only those of stages reach a version, in its remarks. */
export function describePipeline(pipeline: Pipeline): string[] {
  const places = pipeline.funcs.flatMap(({ stages }) => stages.map(({ site }) => site.location));
  return ['pipeline', describeGraph(pipeline), places.map(({ line, column }) => `${line}:${column}`).join()];
}
