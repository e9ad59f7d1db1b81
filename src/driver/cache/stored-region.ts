/** A compiled version of a region as plain data, which outlives the process. */

import type { Remark } from '../../core/diagnostics.ts';
import { arrayKindWithTag } from '../../js/arrays.ts';
import { InputGuard } from '../../js/input-guard.ts';
import type { Exit } from '../../js/lower-region.ts';
import type { Input, InputType } from '../../js/specialization.ts';
import type { Compiled } from '../compile-region.ts';
import type { Runnable } from '../engine.ts';
import { withStaging } from '../staging/staged-runnable.ts';
import { format } from './plain-data.ts';
import { readGlobal, spell, unspell } from './spellings.ts';

/** The same, with the spelling of its value. */
type Spelled<T> = T extends { readonly value: unknown } ? Omit<T, 'value'> & { readonly spelling: string } : T;

type StoredType = Spelled<Exclude<InputType, { kind: 'array' }>> | Omit<InputType & { kind: 'array' }, 'array'>;

/** All that the code assumes beyond its source and options. */
export interface StoredGuard {
  readonly inputs: readonly (Omit<Input, 'type'> & { readonly type: StoredType })[];
  /** The globals that lowering read, such as `Math.min`, each with the spelling of what it held. */
  readonly globals: readonly (readonly [path: string, spelling: string])[];
}

export interface StoredRegion {
  readonly format: number;
  readonly guard: StoredGuard;
  readonly exits: readonly Spelled<Exit>[];
  readonly remarks: readonly Remark[];
  readonly loopNest: string;
  readonly gain: number;
  readonly isParallel: boolean;
  readonly guarded: readonly number[];
  readonly arrays: Compiled['arrays'];
  readonly fields: Compiled['fields'];
  readonly arrayNames: readonly (readonly [position: number, name: string])[];
  /** The engine's own, with the layout of its frame. */
  readonly code: unknown;
}

/** Undefined if any one is. */
function all<T, U>(list: readonly T[], map: (item: T) => U | undefined): U[] | undefined {
  const mapped = list.map(map);
  return mapped.includes(undefined) ? undefined : (mapped as U[]);
}

function spelled<T extends object>(it: T): Spelled<T> | undefined {
  if (!('value' in it)) return it as Spelled<T>;
  const { value, ...rest } = it;
  const spelling = spell(value);
  return spelling === undefined ? undefined : ({ ...rest, spelling } as Spelled<T>);
}

function unspelled<T extends object>(it: Spelled<T>): T | undefined {
  if (!('spelling' in it)) return it as T;
  const found = unspell(it.spelling as string);
  return found && ({ ...it, ...found } as T);
}

function storedType(type: InputType): StoredType | undefined {
  if (type.kind !== 'array') return spelled(type);
  const { array: _, ...rest } = type;
  return rest;
}

/** Undefined if the version depends on a value that only this process has. */
export function toStored(version: Compiled, code: unknown): StoredRegion | undefined {
  const inputs = all(version.inputs, (input) => {
    const type = storedType(input.type);
    return type && { ...input, type };
  });
  const globals = all([...version.globals], ([path, value]) => {
    const spelling = spell(value);
    return spelling === undefined ? undefined : ([path, spelling] as const);
  });
  const exits = all(version.exits, spelled);
  if (!inputs || !globals || !exits) return undefined;
  const { remarks, loopNest, gain, isParallel, arrays, fields } = version;
  const [guarded, arrayNames] = [[...version.guarded], [...version.arrayNames]];
  return {
    format,
    guard: { inputs, globals },
    exits,
    remarks,
    loopNest,
    gain,
    isParallel,
    guarded,
    arrays,
    fields,
    arrayNames,
    code,
  };
}

/** Undefined if no call in this process can pass the guard as things stand. */
export function inputsOf({ inputs, globals }: StoredGuard): Input[] | undefined {
  if (globals.some(([path, spelling]) => spell(readGlobal(path)) !== spelling)) return undefined;
  return all(inputs, (input) => {
    const type =
      input.type.kind === 'array'
        ? { ...input.type, array: arrayKindWithTag(input.type.tag, input.type.staging?.numbers) }
        : unspelled<Exclude<InputType, { kind: 'array' }>>(input.type);
    return type && { ...input, type };
  });
}

export function fromStored(
  stored: StoredRegion,
  restore: (code: unknown) => Runnable | undefined,
): Compiled | undefined {
  const inputs = stored.format === format && inputsOf(stored.guard);
  const exits = inputs && all(stored.exits, unspelled<Exit>);
  const runnable = exits && restore(stored.code);
  if (!runnable) return undefined;
  const { remarks, loopNest, gain, isParallel, arrays } = stored;
  return {
    kind: 'compiled',
    inputs,
    guard: new InputGuard(inputs),
    globals: new Map(stored.guard.globals.map(([path]) => [path, readGlobal(path)])),
    runnable: withStaging(runnable, { arrays, exits, inputs, fields: stored.fields }),
    exits,
    remarks,
    loopNest,
    gain,
    isParallel,
    guarded: new Set(stored.guarded),
    fields: stored.fields,
    arrays,
    arrayNames: new Map(stored.arrayNames),
  };
}
