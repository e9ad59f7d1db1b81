/** Compiles a kernel ahead of time, and prints it as a `BuiltKernel`. */

import { compileModule } from '../../backends/wasm/module.ts';
import { Declined, remark, type Remark } from '../../core/diagnostics.ts';
import { placed, type Link } from '../../js/links.ts';
import { rolesIn } from '../../js/number-roles.ts';
import { outerCallsOf } from '../../js/outer-calls.ts';
import { rebuiltText } from '../../js/rebuild.ts';
import { analyze, type Analysis, type Region } from '../../js/regions.ts';
import { encloses, loopsIn, parseText } from '../../js/syntax.ts';
import { webAssembly } from '../../loops/machine.ts';
import type { Engine, Runnable } from '../engine.ts';
import { settingsOf, type KernelOptions } from '../options.ts';
import { tunedSetup } from '../tuning/kernels.ts';
import { versionText } from './printing.ts';
import { sampleCaptures, versionsOf, type Subject, type Typing } from './versions.ts';

export interface KernelRequest {
  readonly link: Omit<Link, 'variables'>;
  /** The variables that have accessors, and those among them that the kernel's own text cannot name where it is built. */
  readonly names: readonly string[];
  readonly hidden: ReadonlySet<string>;
  readonly isStrict: boolean;
  readonly options: KernelOptions;
  /** One for each way to choose among the alternatives of the types that `use` asks for. */
  typings(use: (typing: Typing) => void): Typing[];
  /** Of a capture that holds a function of `Math`, for one. */
  exactValueOf(name: string): unknown;
  glue(file: string, name: string): string;
}

export interface KernelBuild {
  /** The fields of a `BuiltKernel`, apart from `at` and `captures`. Undefined if no region was built. */
  readonly print: (() => string) | undefined;
  readonly problems: readonly Remark[];
}

/** The machine that builds has no say, so that a build is the same everywhere. */
export const builtThreads = 4;

/** It makes the code, and cannot run it. */
export const buildingEngine: Engine = {
  machine: (threads) => webAssembly(Math.min(threads, builtThreads)),
  load(region, keep) {
    keep?.({ ...region.layout, ...compileModule({ ...region, sharedMemory: true }) });
    return {} as Runnable;
  },
};

/** The JavaScript around the regions is not compiled at run time either, and nor is what it calls. */
function loopsLeftOut({ job: { analysis, settings }, link }: Subject, regions: readonly Region[]): Remark[] {
  return outerCallsOf(analysis, settings.captures, undefined, []).flatMap(({ node }) => {
    const helper = node.type === 'Identifier' && Object.hasOwn(link.helpers, node.name) && link.helpers[node.name];
    if (!helper || regions.some((it) => encloses(it, node)) || loopsIn(parseText(helper[2]).node.body).length === 0)
      return [];
    const message = `the loops of \`${node.name}\` stay JavaScript, since it is not called from a loop`;
    return remark('declined', analysis.source.locate(node), message, `wrap \`${node.name}\` in a kernel of its own`);
  });
}

function rebuildText(analysis: Analysis, regions: readonly Region[], hidden: ReadonlySet<string>): string {
  const captured = new Set([...analysis.captured].filter((it) => hidden.has(it)));
  const { prefix, plain, resumable } = rebuiltText({ ...analysis, regions, captured });
  const parameters = [
    analysis.scopes.self?.name ?? `${prefix}original`,
    `${prefix}captures`,
    ...regions.map((_, at) => prefix + at),
  ];
  const constants = `const ${prefix}same = (value) => value, ${prefix}self = ${plain};`;
  return `(${parameters.join(', ')}) => { ${constants} return [${prefix}self, ${resumable}]; }`;
}

/** Throws `Declined` if the function cannot be compiled whatever its types. */
export function buildKernel(request: KernelRequest): KernelBuild {
  const { link, names } = request;
  // The mode of an arrow counts as unknown.
  const fn = request.isStrict ? function () {} : () => {};
  const captures = sampleCaptures({ fn, link, names }, (name) => request.exactValueOf(name));
  const analysis = analyze(fn, captures);
  const { settings, engine } = tunedSetup(fn, settingsOf({ ...request.options, captures }), buildingEngine);
  const helpers = Object.entries(link.helpers).map(([name, text]) => [name, parseText(placed(text)).node] as const);
  const roles = rolesIn(new Map([['', analysis.source.node], ...helpers]));
  const subject: Subject = { job: { analysis, settings, engine }, fn, link, names, roles };

  const problems: Remark[] = [];
  const built = new Map<Region, (() => string | undefined)[]>();
  function build(given: Region, inner = given.inner): void {
    const region = { ...given, inner: [], resumption: undefined };
    const typings = request.typings((typing) => {
      for (const root of region.roots) if (root !== 'captures') typing.ofRoot(root);
      for (const name of names) typing.ofCapture(name);
    });
    const results = typings.map((typing) => versionsOf(subject, region, typing));
    const codes = results.flatMap((it) => (it instanceof Declined ? [] : it));
    const printable = codes.filter((it) => versionText(it, region, String) !== undefined);
    if (printable.length === 0 && inner.length > 0) return inner.forEach((it) => build(it));
    problems.push(...results.flatMap((it) => (it instanceof Declined ? it.remark : [])));
    if (printable.length < codes.length)
      problems.push(remark('declined', analysis.source.locate(region), 'it depends on a value that only a run has'));
    if (printable.length > 0)
      built.set(
        region,
        printable.map((it) => () => versionText(it, region, (...it) => request.glue(...it))),
      );
  }
  if (analysis.whole) build(analysis.whole, []);
  const isWhole = built.size > 0;
  if (!isWhole && analysis.regions.length > 0) {
    problems.length = 0;
    for (const region of analysis.regions) build(region);
  }
  const regions = [...built.keys()];
  problems.push(...loopsLeftOut(subject, regions));
  if (regions.length === 0 && problems.length === 0) {
    const at = analysis.source.locate(analysis.source.node);
    problems.push(analysis.remarks[0] ?? remark('declined', at, 'the function has no loop of its own'));
  }

  function print(): string {
    const lists = Array.from(built.values(), (versions) => `[${[...new Set(versions.map((it) => it()))].join(', ')}]`);
    const rest = isWhole
      ? `parameters: ${analysis.source.node.params.length}`
      : `rebuild: ${rebuildText(analysis, regions, request.hidden)}`;
    return `regions: [${lists.join(', ')}], ${rest}`;
  }
  return { print: regions.length > 0 ? print : undefined, problems };
}
