/**
 * Prints a version of a region as a `BuiltVersion`. Common inputs get a check of their own. For the others the module takes
 * the compiler's general guard and copies along, from `polyloom/glue/kernel`.
 */

import type { Range } from '../../core/ranges.ts';
import { hasIdentity } from '../../js/input-guard.ts';
import type { Region } from '../../js/regions.ts';
import type { Input } from '../../js/specialization.ts';
import { resultSlots, tags } from '../../js/values.ts';
import type { BuiltProgram } from '../../runtime/built.ts';
import type { Program } from '../../runtime/program.ts';
import { spellNumber, toBase64, toText } from '../cache/plain-data.ts';
import { toStored } from '../cache/stored-region.ts';
import type { Compiled } from '../compile-region.ts';
import type { GeneralVersion } from './glue.ts';
import type { BuiltCode } from './versions.ts';

export const toBuilt = ({ bytes, ...layout }: Program): BuiltProgram => ({ ...layout, base64: toBase64(bytes) });

const programText = (program: Program) => JSON.stringify(toBuilt(program));

/** It uses no global, since a variable may hide one. */
const numberText = (value: number) => spellNumber(value).replace('Infinity', '1 / 0').replace('NaN', '0 / 0');

function exactText(value: unknown): string | undefined {
  if (value === undefined || value === null) return value === null ? 'null' : 'void 0';
  if (typeof value === 'string' || typeof value === 'boolean') return JSON.stringify(value);
  if (typeof value === 'number') return numberText(value);
  if (value === Math) return 'globalThis.Math';
  const isMath = typeof value === 'function' && Reflect.get(Math, value.name) === value;
  return isMath ? `globalThis.Math.${value.name}` : undefined;
}

function rangeTest(value: string, { min, max, step, nan, negativeZero, single }: Range): string {
  const tests = [
    min === max
      ? `${value} === ${numberText(min)}`
      : `${value} >= ${numberText(min)} && ${value} <= ${numberText(max)}`,
    min < max && step > 0 && `${value} % ${numberText(step)} === 0`,
    min < max && single && `globalThis.Math.fround(${value}) === ${value}`,
    min <= 0 && max >= 0 && !negativeZero && `(${value} || 1 / ${value} > 0)`,
  ].filter(Boolean);
  if (nan && min === -Infinity && max === Infinity && tests.length === 1) return 'true';
  return nan ? `(${value} !== ${value} || ${tests.join(' && ')})` : tests.join(' && ');
}

/** `tool` gives the name of an export of `polyloom/glue/checks`. */
function inputTest(
  { type }: Input,
  value: string,
  isStaged: boolean,
  tool: (name: string) => string,
): string | undefined {
  const numberTest = (name: string, range: Range) => `typeof ${name} === 'number' && ${rangeTest(name, range)}`;
  switch (type.kind) {
    case 'number':
      return numberTest(value, type.range);
    case 'boolean':
      return `typeof ${value} === 'boolean' && ${value} >= ${type.range.min} && ${value} <= ${type.range.max}`;
    case 'exact':
      return exactText(type.value) && `${value} === ${exactText(type.value)}`;
    case 'helper':
      return 'true';
    case 'alias':
      return `${value} === v[${type.position}]`;
    case 'object':
      return type.of ? undefined : `${tool('isRecord')}(${value})`;
    case 'array': {
      if (isStaged) return undefined;
      const { tag, length, contents } = type;
      const kind = tag ? `t(${value}, '${tag}')` : `${tool('isNumbers')}(${value})`;
      const elements = contents ? ` && ${tool('allAre')}(${value}, (e) => ${rangeTest('e', contents)})` : '';
      return `${kind} && ${value}.length >= ${length.min} && ${value}.length <= ${length.max}${elements}`;
    }
    default:
      return undefined;
  }
}

function admitText({ inputs, arrays }: Compiled, captures: number, tool: (name: string) => string): string | undefined {
  const tests = inputs.map((input, at) => {
    const { root, parent, key, trusted, aspect } = input;
    const name = JSON.stringify(key);
    if (aspect) return undefined;
    const read =
      parent < 0 ? `r[${root}]` : trusted ? `v[${parent}][${name}]` : `${tool('readProperty')}(v[${parent}], ${name})`;
    const isStaged = arrays.some(({ position, staging }) => position === at && staging);
    const test = root === captures ? 'true' : inputTest(input, `v[${at}]`, isStaged, tool);
    return test && `(v[${at}] = ${read}, ${test.replace(/ && true$/, '')})`;
  });
  const distinct = [...inputs.keys()].filter((at) => hasIdentity(inputs[at].type));
  const pairs = distinct.flatMap((a, at) => distinct.slice(0, at).map((b) => `v[${a}] !== v[${b}]`));
  return tests.includes(undefined) ? undefined : `(r, t, v = []) => ${[...tests, ...pairs, 'v'].join(' && ')}`;
}

/** '' if there is nothing to do. */
function finishText({ exits, fields }: Compiled, { outputs, roots }: Region): string | undefined {
  if (fields.length > 0) return undefined;
  const assignments = outputs.map((binding, at) => {
    const slot = resultSlots.outputs + 2 * at;
    const target =
      binding.kind === 'free' ? `r.at(-1)[${JSON.stringify(binding.name)}]` : `r[${roots.indexOf(binding)}]`;
    return `if (o[${slot + 1}] !== ${tags.untouched}) ${target} = at(${slot});`;
  });
  const outcomes = exits.map((exit) => {
    if (exit.kind === 'break' || exit.kind === 'continue') return JSON.stringify(`${exit.kind} ${exit.label}`.trim());
    if (exit.kind !== 'return') return undefined;
    const returned = exit.from === 'results' ? `at(${resultSlots.returned})` : exactText(exit.value);
    return returned && `'return', returned: ${returned}`;
  });
  if (outcomes.includes(undefined)) return undefined;
  if (assignments.length + outcomes.length === 0) return '';
  const value = `o[s + 1] < ${tags.reference} ? [o[s], o[s] !== 0, void 0, null][o[s + 1]] : v[o[s + 1] - ${tags.reference}]`;
  const cases = outcomes.map((it, at) => `o[${resultSlots.exit}] === ${at + 1} ? { values: r, exit: ${it} } : `);
  return `(o, r, v) => { const at = (s) => ${value}; ${assignments.join(' ')} return ${cases.join('')}{ values: r }; }`;
}

/** `glue` gives the name of an export of one of the files under `polyloom/glue`. Undefined if it cannot be printed. */
export function versionText(
  { version, program }: BuiltCode,
  region: Region,
  glue: (file: string, name: string) => string,
): string | undefined {
  const finish = finishText(version, region);
  const print = (tool: (name: string) => string) => admitText(version, region.roots.length - 1, tool);
  if (finish !== undefined && print(String) !== undefined)
    return `{ program: ${programText(program)}, admit: ${print((name) => glue('checks', name))}${finish && `, finish: ${finish}`} }`;

  // The plugin has seen to it that each helper's variable holds that function.
  const inputs = version.inputs.map((it): Input =>
    it.type.kind === 'helper' ? { ...it, type: { kind: 'store' } } : it,
  );
  const stored = toStored({ ...version, inputs, globals: new Map(), remarks: [], loopNest: '' }, undefined);
  if (!stored) return undefined;
  const exits = stored.exits.map((it) => (it.kind === 'bail' ? { ...it, reason: undefined } : it));
  const outputs = region.outputs.map((it) => (it.kind === 'free' ? it.name : region.roots.indexOf(it)));
  const general: GeneralVersion = { stored: { ...stored, exits }, outputs };
  return `${glue('kernel', 'generalVersion')}(${programText(program)}, ${JSON.stringify(toText(general))})`;
}
