/**
 * Rebuilds a function with its regions handed to the compiler. All else keeps its text, except that a captured name
 * becomes a property of the captures, so that it is read and assigned where compiled code reads and assigns it.
 */

import type { AnyNode } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { nameHelper } from './local-functions.ts';
import type { Analysis, Region } from './regions.ts';
import { encloses, isLoop, walk, type Callable } from './syntax.ts';

/** What a region did. `values` are its roots, with the outputs replaced. */
export interface Outcome {
  readonly values: unknown[];
  /** '' at the region's end, or the statement that left it: 'return', 'break', 'continue outer' and so on. */
  readonly exit: string;
  readonly returned: unknown;
}

/** A region as rebuilt code sees it. It is skipped unless `active`, and no outcome means that the original is to run. */
export interface RegionHandle {
  readonly active: boolean;
  run(roots: unknown[]): Outcome | undefined;
  runAsync(roots: unknown[]): Promise<Outcome | undefined>;
  /** The original statements have reached their end. */
  ranPlain(): void;
}

/** A callee or a receiver, whose value goes through `redirect` before the call. */
export interface Detour {
  readonly node: AnyNode;
  readonly redirect: (value: unknown) => unknown;
}

export const allRegions = (regions: readonly Region[]): Region[] =>
  regions.flatMap((region) => [region, ...allRegions(region.inner)]);

/** The `break` and `continue` statements that leave a region, as text. */
function jumpsOutOf(region: Region): string[] {
  const targets: AnyNode[] = [];
  const jumps = new Set<string>();
  const visit = (node: AnyNode) => {
    if (isLoop(node) || node.type === 'SwitchStatement' || node.type === 'LabeledStatement') targets.push(node);
    if (node.type !== 'BreakStatement' && node.type !== 'ContinueStatement') return;
    const isBreak = node.type === 'BreakStatement';
    const catches = (target: AnyNode) =>
      node.label
        ? target.type === 'LabeledStatement' && target.label.name === node.label.name
        : isLoop(target) || (isBreak && target.type === 'SwitchStatement');
    if (targets.some((target) => encloses(target, node) && catches(target))) return;
    jumps.add(`${isBreak ? 'break' : 'continue'} ${node.label?.name ?? ''}`.trim());
  };
  for (const statement of region.statements) walk(statement, visit);
  return [...jumps];
}

/** The function's calls of itself. They go to the rebuilt function, which has the regions and the captures. */
const recursionsIn = ({ scopes }: Analysis) => scopes.self?.references.filter(({ callee }) => callee) ?? [];

function rebuiltSource(analysis: Analysis, detours: readonly Detour[], prefix: string, resumable: boolean): string {
  const { source, scopes, captured } = analysis;
  const ordered = allRegions(analysis.regions);
  const recursions = new Set(recursionsIn(analysis));
  const uses = [...captured]
    .flatMap((name) => scopes.free.get(name)?.references ?? [])
    .concat([...recursions])
    .toSorted((a, b) => a.node.start - b.node.start);

  const withCaptures = (start: number, end: number): string => {
    let result = '';
    let at = start;
    for (const use of uses) {
      const { node, shorthand, callee } = use;
      if (node.start < start || node.end > end) continue;
      const property = `${prefix}captures.${node.name}`;
      // A call through a property would pass the captures as `this`.
      const value = recursions.has(use) ? `${prefix}self` : callee ? `${prefix}same(${property})` : property;
      result += source.text.slice(at, node.start) + (shorthand ? `${node.name}: ${value}` : value);
      at = node.end;
    }
    return result + source.text.slice(at, end);
  };

  const text = (start: number, end: number): string => {
    let result = '';
    let at = start;
    for (const [which, { node }] of [...detours.entries()].toSorted(([, a], [, b]) => a.node.start - b.node.start)) {
      if (node.start < at || node.end > end) continue;
      result += `${withCaptures(at, node.start)}${prefix}detour${which}(${withCaptures(node.start, node.end)})`;
      at = node.end;
    }
    return result + withCaptures(at, end);
  };

  const withRegions = (start: number, end: number, regions: readonly Region[]): string => {
    let result = '';
    let at = start;
    for (const region of regions) {
      result += text(at, region.start) + replacement(region);
      at = region.end;
    }
    return result + text(at, end);
  };

  const replacement = (region: Region): string => {
    const [handle, outcome] = [`${prefix}${ordered.indexOf(region)}`, `${prefix}outcome`];
    const hasThis = source.node.type !== 'ArrowFunctionExpression';
    const roots = region.roots.map((root) =>
      root === 'captures' ? `${prefix}captures` : root === 'this' ? (hasThis ? 'this' : 'void 0') : root.name,
    );
    const call = `${resumable ? `await ${handle}.runAsync` : `${handle}.run`}([${roots.join(', ')}])`;
    const after = [
      ...region.outputs
        .filter(({ kind }) => kind !== 'free')
        .map((binding) => `${binding.name} = ${outcome}.values[${region.roots.indexOf(binding)}];`),
      `if (${outcome}.exit === 'return') return ${outcome}.returned;`,
      ...jumpsOutOf(region).map((jump) => `if (${outcome}.exit === ${JSON.stringify(jump)}) ${jump};`),
    ];
    const init = region.withoutInit?.init;
    const original = init
      ? `${text(region.start, init.start)}0` + withRegions(init.end, region.end, region.inner)
      : source.node.expression
        ? `return (${text(region.start, region.end)});`
        : withRegions(region.start, region.end, region.inner);
    const before = init ? (init.type === 'VariableDeclaration' ? '' : '0, ') + `${text(init.start, init.end)};` : '';
    return `{ ${before} const ${outcome} = ${handle}.active && ${call}; if (${outcome}) { ${after.join(' ')} } else { ${original}\n;${handle}.ranPlain(); } }`;
  };

  const { params, body, async, type } = source.node;
  const parameters = params.map((parameter) => text(parameter.start, parameter.end)).join(', ');
  const head = type === 'ArrowFunctionExpression' ? `(${parameters}) =>` : `function (${parameters})`;
  const block = withRegions(body.start, body.end, analysis.regions);
  return `${async || resumable ? 'async ' : ''}${head} ${body.type === 'BlockStatement' || ordered.length > 0 ? block : `(${block})`}`;
}

/** `handles` are in the order of `allRegions`. The resumable form is an async function that awaits each region. */
export function rebuild(
  analysis: Analysis,
  original: Callable,
  captures: object,
  handles: readonly RegionHandle[],
  detours: readonly Detour[],
  resumable: boolean,
): Callable {
  const { source, scopes } = analysis;
  let prefix = '$polyloom$';
  while (source.text.includes(prefix)) prefix += '$';
  const scope = new Map<string, unknown>([
    [`${prefix}captures`, captures],
    [`${prefix}same`, (value: unknown) => value],
    [
      nameHelper,
      (target: object, value: string) => Object.defineProperty(target, 'name', { value, configurable: true }),
    ],
    ...handles.map((handle, at): [string, unknown] => [`${prefix}${at}`, handle]),
    ...detours.map(({ redirect }, at): [string, unknown] => [`${prefix}detour${at}`, redirect]),
  ]);
  if (scopes.self) scope.set(scopes.self.name, original);
  const mode = source.mode === 'sloppy' ? '' : "'use strict';";
  const constants = [...scope.keys()].map((name, at) => `const ${name} = arguments[${at}];`).join(' ');
  const needsPlainForm = !resumable || recursionsIn(analysis).length > 0;
  const self = needsPlainForm ? `const ${prefix}self = ${rebuiltSource(analysis, detours, prefix, false)};` : '';
  const result = resumable ? rebuiltSource(analysis, detours, prefix, true) : `${prefix}self`;
  try {
    // oxlint-disable-next-line no-implied-eval -- the text is the user's own function
    const factory = new Function(`${mode} ${constants} ${self} return ${result};`);
    return (factory as (...values: unknown[]) => Callable)(...scope.values());
  } catch (error) {
    const at = source.locate(source.node);
    if (!(error instanceof EvalError))
      throw new Declined(at, `the function cannot be rebuilt: ${String(error)}`, 'wrap only its loops');
    const message = 'the code around the loops has to be rebuilt, and `new Function` is not allowed here';
    throw new Declined(
      at,
      message,
      'wrap a function that has only loops and arithmetic, and prepare its arguments outside',
    );
  }
}
