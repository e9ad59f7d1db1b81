/**
 * Rebuilds a function with its regions handed to the compiler. All else keeps its text, except that a captured name
 * becomes a property of the captures, so that it is read and assigned where compiled code reads and assigns it.
 */

import type { AnyNode, NewExpression } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { exposerFor } from './closures.ts';
import { nameHelper } from './local-functions.ts';
import type { Analysis, Region } from './regions.ts';
import { continuationText } from './resumption.ts';
import { scratchArraysIn, type ScratchSource } from './scratch-arrays.ts';
import type { Span } from './scopes.ts';
import { jumpsOutOf, type Callable, type Source } from './syntax.ts';
import { tracingEdits, type Edit, type Reporter } from './tracing.ts';

/** What a region did. `values` are its roots, with the outputs replaced. */
export interface Outcome {
  readonly values: unknown[];
  /** '' at the region's end, or the statement that left it: 'return', 'break', 'continue outer' and so on. With 'rest', the original loop is to go on. */
  readonly exit: string;
  readonly returned: unknown;
}

/** The rest of an iteration. See `continuationText`. */
export type Continuation = (this: unknown, roots: unknown[], saved: unknown[], outcome: { exit: string }) => unknown;

/** A region as rebuilt code sees it. It is skipped unless `active`, and no outcome means that the original is to run. */
export interface RegionHandle {
  readonly active: boolean;
  readonly resumer: { continuationAt: ((arm: number) => Continuation) | undefined };
  run(roots: unknown[]): Outcome | undefined;
  runAsync(roots: unknown[]): Promise<Outcome | undefined>;
  /** The original statements have reached their end. */
  ranPlain(): void;
}

/** A callee or a receiver, whose value goes through `redirect` before the call. */
export interface Detour {
  readonly node: AnyNode;
  readonly redirect: (value: unknown) => unknown;
  readonly isNew: boolean;
  /** It leads to no loops, but to closures that a loop may call. */
  readonly onlyMakes: boolean;
}

export const allRegions = (regions: readonly Region[]): Region[] =>
  regions.flatMap((region) => [region, ...allRegions(region.inner)]);

/** The function's calls of itself. They go to the rebuilt function, which has the regions and the captures. */
const recursionsIn = ({ scopes }: Analysis) => scopes.self?.references.filter(({ callee }) => callee) ?? [];

function editsOf(
  analysis: Analysis,
  detours: readonly Detour[],
  made: readonly NewExpression[],
  prefix: string,
  outermost: readonly Edit[] = [],
): Edit[] {
  const { scopes, captured, closures } = analysis;
  const edit = ({ start, end }: Span, apply: Edit['apply']): Edit => ({ start, end, apply });
  const uses = [...captured].flatMap((name) => scopes.free.get(name)?.references ?? []);
  return [
    ...outermost,
    ...detours.map(({ node, isNew }, which) =>
      edit(node, (inner) => `${isNew ? '(' : ''}${prefix}detour${which}(${inner})${isNew ? ')' : ''}`),
    ),
    ...closures.map(({ node, names, givenName }, which) =>
      edit(node, (inner) => {
        const reader = `(${prefix}name) => ${names.map((name) => `${prefix}name === '${name}' ? ${name} : `).join('')}0`;
        const exposed = (fn: string) => `${prefix}expose(${fn}, ${which}, ${reader})`;
        if (node.type === 'FunctionDeclaration') return `${inner} ${exposed(givenName ?? '')};`;
        return exposed(givenName ? `{ ${givenName}: ${inner} }.${givenName}` : inner);
      }),
    ),
    ...made.map((node, which) =>
      edit(node, (inner) => inner.replace(/^new\s+(\w+)\s*\(/, (_, type) => `${prefix}scratch(${which}, ${type}, `)),
    ),
    ...recursionsIn(analysis).map(({ node }) => edit(node, () => `${prefix}self`)),
    ...uses.map(({ node, shorthand, callee }) => {
      const property = `${prefix}captures.${node.name}`;
      // A call through a property would pass the captures as `this`.
      const value = callee ? `${prefix}same(${property})` : property;
      return edit(node, () => (shorthand ? `${node.name}: ${value}` : value));
    }),
  ].toSorted((a, b) => a.start - b.start || b.end - a.end);
}

/** Gives any part of the text with the edits in it. */
function editor({ text }: Source, edits: readonly Edit[]): (start: number, end: number) => string {
  const edited = (start: number, end: number, first: number): string => {
    let result = '';
    let at = start;
    for (let which = first; which < edits.length && edits[which].start < end; which++) {
      const edit = edits[which];
      if (edit.start < at || edit.end > end) continue;
      result += text.slice(at, edit.start) + edit.apply(edited(edit.start, edit.end, which + 1));
      at = edit.end;
    }
    return result + text.slice(at, end);
  };
  return (start, end) => edited(start, end, 0);
}

function rebuiltSource(
  analysis: Analysis,
  text: ReturnType<typeof editor>,
  prefix: string,
  resumable: boolean,
): string {
  const { source } = analysis;
  const ordered = allRegions(analysis.regions);
  const held = `${prefix}held`;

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
    const assignments = (from: string) =>
      [...new Set([...region.outputs, ...(region.resumption?.variables ?? [])])]
        .filter((binding) => region.roots.includes(binding))
        .map((binding) => `${binding.name} = ${from}.values[${region.roots.indexOf(binding)}]`);
    if (region.isExpression) {
      const value = [...assignments(held), `${held}.returned`].join(', ');
      const plain = `${prefix}same(${text(region.start, region.end)}, ${handle}.ranPlain())`;
      return `${prefix}same((${held} = ${handle}.active && ${call}) ? (${value}) : ${plain})`;
    }
    const after = [
      ...assignments(outcome).map((assignment) => `${assignment};`),
      `if (${outcome}.exit === 'return') return ${outcome}.returned;`,
      ...jumpsOutOf(region.statements).map((jump) => `if (${outcome}.exit === ${JSON.stringify(jump)}) ${jump};`),
    ];
    const init = region.withoutInit?.init;
    const original = init
      ? `${text(region.start, init.start)}0` + withRegions(init.end, region.end, region.inner)
      : source.node.expression
        ? `return (${text(region.start, region.end)});`
        : withRegions(region.start, region.end, region.inner);
    const before = init ? (init.type === 'VariableDeclaration' ? '' : '0, ') + `${text(init.start, init.end)};` : '';
    const otherwise = region.resumption ? `if (!${outcome} || ${outcome}.exit === 'rest')` : 'else';
    return `{ ${before} const ${outcome} = ${handle}.active && ${call}; if (${outcome}) { ${after.join(' ')} } ${otherwise} { ${original}\n;${handle}.ranPlain(); } }`;
  };

  const { params, body, async, type } = source.node;
  const parameters = params.map((parameter) => text(parameter.start, parameter.end)).join(', ');
  const head = type === 'ArrowFunctionExpression' ? `(${parameters}) =>` : `function (${parameters})`;
  const inner = withRegions(body.start, body.end, analysis.regions);
  const isBlock = body.type === 'BlockStatement' || analysis.regions.some(({ isExpression }) => !isExpression);
  const block = isBlock ? inner : `{ return (${inner}); }`;
  const declaration = ordered.some(({ isExpression }) => isExpression) ? `\n;var ${held}; ` : '';
  return `${async || resumable ? 'async ' : ''}${head} ${block.slice(0, -1)}${declaration}}`;
}

function prefixFor({ source }: Analysis): string {
  let prefix = '$polyloom$';
  while (source.text.includes(prefix)) prefix += '$';
  return prefix;
}

/** For a built module, which has to bind `captures`, `same`, `self` and the number of each region, after the prefix. */
export function rebuiltText(analysis: Analysis): Record<'prefix' | 'plain' | 'resumable', string> {
  const prefix = prefixFor(analysis);
  const text = editor(analysis.source, editsOf({ ...analysis, closures: [] }, [], [], prefix));
  const [plain, resumable] = [false, true].map((it) => rebuiltSource(analysis, text, prefix, it));
  return { prefix, plain, resumable };
}

/** `handles` are in the order of `allRegions`. The resumable form is an async function that awaits each region. */
export function rebuild(
  analysis: Analysis,
  original: Callable,
  captures: object,
  handles: readonly RegionHandle[],
  detours: readonly Detour[],
  resumable: boolean,
  { scratch, reporter }: { readonly scratch?: ScratchSource; readonly reporter?: Reporter } = {},
): Callable {
  const { source, scopes } = analysis;
  const endsInOne = !resumable && !source.node.async && recursionsIn(analysis).length === 0;
  const made = scratch && endsInOne ? scratchArraysIn(analysis) : [];
  const prefix = prefixFor(analysis);
  const traced = reporter && tracingEdits(analysis, `${prefix}trace`);
  const scope = new Map<string, unknown>([
    [
      `${prefix}trace`,
      traced &&
        ((site: number, counters: unknown[], object: unknown) => reporter(traced.sites[site], counters, object)),
    ],
    [`${prefix}captures`, captures],
    [`${prefix}expose`, exposerFor(source, analysis.closures)],
    [`${prefix}scratch`, scratch?.make],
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
  const text = editor(source, editsOf(analysis, detours, made, prefix, traced?.edits));
  const evaluate = (code: string): unknown => {
    const constants = [...scope.keys()].map((name, at) => `const ${name} = arguments[${at}];`).join(' ');
    // oxlint-disable-next-line no-implied-eval -- the text is the user's own function
    return Reflect.apply(new Function(`${mode} ${constants} ${code}`), undefined, [...scope.values()]);
  };
  allRegions(analysis.regions).forEach(({ resumption, roots: all }, at) => {
    if (!resumption) return;
    const roots = all.map((root) => (typeof root === 'string' ? undefined : root.name));
    const textAt = (arm: number) =>
      continuationText(resumption, arm, { roots, scopes, prefix }, ({ start, end }) => text(start, end));
    handles[at].resumer.continuationAt = (arm) => evaluate(`return ${textAt(arm)};`) as Continuation;
  });
  try {
    const self = `${prefix}self`;
    // Profilers show the name that a function has in its text.
    const key = JSON.stringify(original.name === '__proto__' ? '' : String(original.name));
    const named = (isResumable: boolean) => `{ ${key}: ${rebuiltSource(analysis, text, prefix, isResumable)} }[${key}]`;
    if (!resumable || recursionsIn(analysis).length > 0)
      scope.set(self, evaluate(`const ${self} = ${named(false)}; return ${self};`));
    if (resumable) return evaluate(`return ${named(true)};`) as Callable;
    const plain = scope.get(self) as Callable;
    if (!scratch || made.length === 0) return plain;
    return function (this: unknown, ...args: unknown[]) {
      return scratch.around((): unknown => Reflect.apply(plain, this, args));
    };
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
