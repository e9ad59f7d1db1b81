/** Compiles the versions of a region that a built module ships, from the shapes of its inputs. */

import { Declined } from '../../core/diagnostics.ts';
import type { Specimen } from '../../js/input-table.ts';
import { strays } from '../../js/lessons.ts';
import { linkedCaptures, linkOf, type Link } from '../../js/links.ts';
import type { Roles } from '../../js/number-roles.ts';
import { isRecord } from '../../js/properties.ts';
import type { Region, Root } from '../../js/regions.ts';
import { readInput, type Input } from '../../js/specialization.ts';
import type { Callable } from '../../js/syntax.ts';
import type { Program } from '../../runtime/program.ts';
import { toText } from '../cache/plain-data.ts';
import { compileRegion, countGuarded, type Compiled, type Job, type Version } from '../compile-region.ts';
import { longestLength, Sampler, untyped, type Reach, type Sizes } from './samples.ts';
import type { Shape } from './shapes.ts';

/** The types of one signature. */
export interface Typing {
  ofRoot(root: Exclude<Root, 'captures'>): Shape;
  ofCapture(name: string): Shape;
}

export interface Subject {
  readonly job: Omit<Job, 'region'>;
  /** Stands for the kernel's function. */
  readonly fn: Callable;
  readonly link: Omit<Link, 'variables'>;
  /** The captures. */
  readonly names: readonly string[];
  readonly roles: Roles;
}

export interface BuiltCode {
  readonly version: Compiled;
  readonly program: Program;
}

/** The version for small integers is shipped only if it promises so much more than the one for floats. */
const leastGainOfIntegers = 1.25;
const mostResizedArrays = 6;

export function sampleCaptures(
  { fn, link, names }: Omit<Subject, 'job' | 'roles'>,
  valueOf: (name: string) => unknown,
): object {
  const variables = names.map((name) => {
    const value = Object.hasOwn(link.helpers, name) ? () => {} : valueOf(name);
    return [name, [() => value, () => {}]] as const;
  });
  return linkedCaptures(fn, { ...link, variables: Object.fromEntries(variables) }, {});
}

function specimenOf(subject: Subject, region: Region, typing: Typing, reach: Reach, sizes: Sizes) {
  const sampler = new Sampler(subject.roles, reach, sizes);
  const roots = region.roots.map((root, at) =>
    root === 'captures'
      ? sampleCaptures(subject, (name) => sampler.valueOf(typing.ofCapture(name), name, `${at}.${name}`))
      : sampler.valueOf(typing.ofRoot(root), root === 'this' ? root : root.name, String(at)),
  );
  const { ranges, open } = sampler;
  // Nothing can compile another version if an index strays, so the code must not count on that.
  const specimen: Specimen = { roots, ranges, precision: 'exact', earlier: [], tableLength: 1024, lessons: [strays] };
  return { specimen, open };
}

/** Looks for sizes under which the most accesses stay in range, as they do in real calls. */
function fittingSizes(subject: Subject, region: Region, typing: Typing): Sizes {
  const at = (sizes: Sizes) => specimenOf(subject, region, typing, 'moderate', sizes);
  const count = (sizes: Sizes) => countGuarded({ ...subject.job, region }, at(sizes).specimen);
  let best: Sizes = { side: 512, lengths: new Map() };
  let least = count(best);
  const resized = [...at(best).open].slice(0, mostResizedArrays);
  const changes = [
    (it: Sizes) => ({ ...it, side: 64 }),
    ...resized.flatMap((path) =>
      [longestLength, 32].map((length) => (it: Sizes) => ({ ...it, lengths: new Map(it.lengths).set(path, length) })),
    ),
  ];
  for (const change of changes) {
    const sizes = change(best);
    const guarded = least > 0 && least < Infinity ? count(sizes) : least;
    if (guarded < least) [best, least] = [sizes, guarded];
  }
  return best;
}

/** The first input that the made-up call has no fitting value for, as the code would name it. */
function untypedIn(version: Version, { roots }: Specimen, region: Region): string | undefined {
  const { inputs } = version;
  const assigned = version.kind === 'compiled' ? version.fields.map(({ name }) => name) : [];
  const values: unknown[] = [];
  const nameOf = ({ root, parent, key }: Input): string => {
    const own = region.roots[root];
    return parent >= 0 ? `${nameOf(inputs[parent])}.${key}` : typeof own === 'object' ? own.name : own;
  };
  const found = inputs.find((input) => {
    const value = values[values.push(readInput(input, roots, values)) - 1];
    const isMadeUp = input.type.kind === 'exact' && typeof value === 'string' && value.length > 1000;
    const holder = values[input.parent];
    const isUnlisted =
      !input.aspect &&
      input.root < 0 &&
      isRecord(holder) &&
      !linkOf(holder) &&
      !(input.key in holder) &&
      !assigned.includes(input.key);
    return value === untyped || isMadeUp || isUnlisted;
  });
  return found && nameOf(found).replace(/^captures\./, '');
}

const isSameCode = (a: BuiltCode, b: BuiltCode) =>
  toText([a.program, a.version.arrays]) === toText([b.program, b.version.arrays]);

/** Those that assume most come first. */
export function versionsOf(subject: Subject, region: Region, typing: Typing): BuiltCode[] | Declined {
  const sizes = fittingSizes(subject, region, typing);
  const known = new Map<string, BuiltCode | Declined>();
  const compiled = (reach: Reach): BuiltCode | Declined => {
    const { specimen } = specimenOf(subject, region, typing, reach, sizes);
    const key = JSON.stringify([...(specimen.ranges ?? [])]);
    const earlier = known.get(key);
    if (earlier && !specimen.roots.some(Array.isArray)) return earlier;
    let program: unknown;
    const version = compileRegion({ ...subject.job, region, keep: (code) => void (program = code) }, specimen, []);
    const missing = untypedIn(version, specimen, region);
    const at = subject.job.analysis.source.locate(region);
    const result =
      missing !== undefined
        ? new Declined(
            at,
            `the type of \`${missing}\` does not follow from the annotations`,
            `annotate \`${missing}\` with arrays, numbers, or objects of those`,
          )
        : version.kind === 'refused'
          ? version.reason
          : { version, program: program as Program };
    known.set(key, result);
    return result;
  };
  const moderate = compiled('moderate');
  if (moderate instanceof Declined) return moderate;
  const [integers, wide] = [compiled('integers'), compiled('wide')].map((it) =>
    it instanceof Declined ? moderate : it,
  );
  const holdsIntegers = integers.version.arrays.some(({ staging }) => staging?.numbers === 'i32');
  const pays = holdsIntegers || integers.version.gain >= leastGainOfIntegers * moderate.version.gain;
  const codes = [...new Set([pays ? integers : moderate, moderate, wide])];
  // What is assumed in vain need not be checked.
  return codes.filter((it) => it === wide || !isSameCode(it, wide));
}
