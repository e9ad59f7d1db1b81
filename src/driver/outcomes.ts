/** Hands what a run of a region gave back to JavaScript, or says why there was none. */

import { remark, type Remark } from '../core/diagnostics.ts';
import type { Field } from '../js/fields.ts';
import { lesson } from '../js/lessons.ts';
import type { Exit } from '../js/lower-region.ts';
import type { Outcome } from '../js/rebuild.ts';
import { resultSlots, tags } from '../js/values.ts';
import type { Compiled, Job } from './compile-region.ts';
import type { RegionRefusal } from './gpu/refusals.ts';
import { primitiveOf } from './staging/elements.ts';
import { memberOf } from './staging/staged-runnable.ts';

function resultAt(results: Float64Array, slot: number, values: readonly unknown[]): unknown {
  const number = results[slot];
  const position = results[slot + 1] - tags.reference;
  if (position < 0) return primitiveOf(number, results[slot + 1]);
  return number < 0 ? values[position] : memberOf(values, position, number);
}

/** New properties are added in the order in which the loops first assigned them. */
function assignFields(
  fields: readonly Field[],
  first: number,
  values: readonly unknown[],
  results: Float64Array,
): void {
  const added: (() => void)[] = [];
  for (let at = 0; at < fields.length; at++) {
    const { position, name } = fields[at];
    const object = values[position] as Record<string, unknown>;
    const value = resultAt(results, first + 2 * at, values);
    if (fields.at(at + 1)?.isRank) added[results[first + 2 * ++at]] = () => void (object[name] = value);
    else if (!Object.is(object[name], value)) object[name] = value;
  }
  for (let rank = 1; rank < added.length; rank++) added[rank]();
}

/** Assigns the region's outputs and fields. */
export function outcomeOf(
  { region, settings }: Job,
  { fields }: Compiled,
  exit: Exclude<Exit, { kind: 'bail' }> | undefined,
  roots: unknown[],
  values: readonly unknown[],
  results: Float64Array,
): Outcome {
  const { outputs, roots: names } = region;
  for (let at = 0; at < outputs.length; at++) {
    const slot = resultSlots.outputs + 2 * at;
    if (results[slot + 1] === tags.untouched) continue;
    const [binding, value] = [outputs[at], resultAt(results, slot, values)];
    if (binding.kind === 'free') (settings.captures as Record<string, unknown>)[binding.name] = value;
    else roots[names.indexOf(binding)] = value;
  }
  if (fields.length > 0) assignFields(fields, resultSlots.outputs + 2 * outputs.length, values, results);
  if (!exit) return { values: roots, exit: '', returned: undefined };
  if (exit.kind === 'arm') {
    const first = resultSlots.outputs + 2 * (outputs.length + fields.length);
    const saved = region.resumption?.variables.map((binding, at) => {
      const [slot, root] = [first + 2 * at, names.indexOf(binding)];
      if (results[slot + 1] === tags.untouched) return undefined;
      const value = resultAt(results, slot, values);
      if (root >= 0) roots[root] = value;
      return value;
    });
    return { values: roots, exit: 'arm', returned: { arm: exit.arm, saved } };
  }
  if (exit.kind !== 'return') return { values: roots, exit: `${exit.kind} ${exit.label}`.trim(), returned: undefined };
  const returned = exit.from === 'results' ? resultAt(results, resultSlots.returned, values) : exit.value;
  return { values: roots, exit: 'return', returned };
}

/** What a version has to know to run on two views of different types that overlap. */
export function lessonsOf({ inputs }: Compiled, refusal: RegionRefusal): string[] {
  const pair = refusal.reason === 'overlap' ? [inputs[refusal.first], inputs[refusal.second]] : [];
  const [a, b] = pair.map(
    ({ type, aspect }) => type.kind === 'array' && !type.staging && (aspect === 'bytes' ? aspect : type.tag),
  );
  if (!a || !b || (a === b && !pair.some(({ aspect }) => aspect === 'span'))) return [];
  return pair.filter(({ aspect }) => aspect !== 'span').map(({ path }) => lesson('overlaps', path));
}

export function proxyRemark({ analysis, region }: Job): Remark {
  const message = 'one of the rows or objects in an array is a proxy';
  return remark('fallback', analysis.source.locate(region), message, 'pass the object itself');
}

export function reachedOften({ analysis, region }: Job, arm: number): Remark {
  const at = analysis.source.locate(region.resumption?.arms[arm] ?? region);
  return remark(
    'declined',
    at,
    'the loop often reaches this branch, which cannot be compiled',
    'move it out of the loop',
  );
}

export function explainRefusal({ analysis, region }: Job, { arrayNames }: Compiled, refusal: RegionRefusal): Remark {
  const at = analysis.source.locate(region);
  if (refusal.reason === 'gpu') return remark('fallback', refusal.at ?? at, refusal.message, refusal.help);
  if (refusal.reason === 'heapFull') {
    const help = 'let go of arrays from `alloc` that are no longer needed';
    return remark('fallback', at, 'the heap has no room for copies of the arrays', help);
  }
  const [first, second] = [refusal.first, refusal.second].map((position) =>
    arrayNames.has(position) ? `\`${arrayNames.get(position)}\`` : 'an object',
  );
  const message = `${first} and ${second} overlap in memory, and one is written`;
  return remark('fallback', at, message, 'pass separate arrays, or the very same array for both');
}
