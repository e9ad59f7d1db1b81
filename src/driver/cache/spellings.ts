/**
 * Spells the values that code is specialised on, so that another process can find its own. Two values have one spelling
 * only if lowering cannot tell them apart.
 */

import { intrinsicNames } from '../../js/intrinsics.ts';
import { propertyOf } from '../../js/outer-calls.ts';
import { spellNumber } from './plain-data.ts';

/** What a path such as `Math.PI` or `globalThis.NaN` holds now. */
export function readGlobal(path: string): unknown {
  const [first, ...keys] = path.split('.');
  const owner: unknown = first === 'globalThis' ? globalThis : Reflect.get(globalThis, first);
  return keys.reduce(
    (object, key) => (object === globalThis ? Reflect.get(globalThis, key) : propertyOf(object, key)),
    owner,
  );
}

/** Undefined for a value that no other process can have. */
export function spell(value: unknown): string | undefined {
  if (typeof value === 'string') return `string ${value}`;
  if (typeof value === 'number') return `number ${spellNumber(value)}`;
  if (value === undefined || value === null || typeof value === 'boolean') return String(value);
  if (value === Math) return 'Math';
  if (typeof value !== 'function') return undefined;
  // A function that was put in place of an intrinsic has its name, and not its meaning.
  const intrinsic = intrinsicNames.get(value);
  if (intrinsic) return `intrinsic ${intrinsic}`;
  const paths = ['Math', 'Number', 'globalThis'].map((owner) => `${owner}.${value.name}`);
  const path = paths.find((it) => readGlobal(it) === value);
  return path && `function ${path}`;
}

/** Undefined if this process has no such value. */
export function unspell(spelling: string): { readonly value: unknown } | undefined {
  const [kind, rest] = spelling.split(/ (.*)/s);
  const candidates =
    kind === 'function'
      ? [readGlobal(rest)]
      : kind === 'intrinsic'
        ? [...intrinsicNames].flatMap(([value, name]) => (name === rest ? [value] : []))
        : [undefined, null, true, false, Math, rest, Number(rest)];
  const at = candidates.findIndex((value) => spell(value) === spelling);
  return at < 0 ? undefined : { value: candidates[at] };
}
