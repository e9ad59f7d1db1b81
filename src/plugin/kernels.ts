/** Rewrites the calls of `kernel`: each is built ahead of time, or is given its text and its variables. */

import type { AnyNode, CallExpression, Identifier } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { isFunction } from '../js/syntax.ts';
import { accessorOf, valueName, type Accessor } from './accessors.ts';
import { Linker, needsNoAccessor, originOfUse, useAt, type Variable } from './linker.ts';
import type { Transformation } from './transformation.ts';

export interface KernelCall {
  readonly call: CallExpression;
  readonly linker: Linker;
  readonly accessors: ReadonlyMap<Variable, Accessor>;
}

const siteOf = ({ callee }: CallExpression) =>
  (callee.type === 'MemberExpression' ? callee.object : callee) as Identifier;

function linkerFor({ module, modules }: Transformation, call: CallExpression): Linker {
  const given: AnyNode | undefined = call.arguments[0];
  if (given && isFunction(given)) return new Linker(modules, module, given);
  const name = given?.type === 'MemberExpression' ? given.object : given;
  const use = name?.type === 'Identifier' ? useAt(module, name) : undefined;
  const origin = use?.node === given && use ? originOfUse(modules, use) : undefined;
  const node = origin?.module.functionOf(origin.binding);
  if (origin && node) return new Linker(modules, origin.module, node);
  const help = 'pass the function itself, or a name that is declared as one and never assigned';
  throw new Declined(module.locate(given ?? call), 'only a run can tell which function this is', help);
}

/** The source of a `Link`. */
function linkText(changes: Transformation, { linker, accessors }: KernelCall): string {
  const variables = Array.from(
    accessors,
    ([{ name }, { read, write }]) => `${name}: [() => ${read}${write ? `, (${valueName}) => { ${write}; }` : ''}]`,
  );
  const helpers = Object.fromEntries(
    [...accessors.keys()].flatMap(({ name, helper }) => (helper ? [[name, helper.linked]] : [])),
  );
  const [file, source, texts] = [changes.pathOf(linker.kernel.module), linker.kernel.linked, helpers].map((it) =>
    JSON.stringify(it),
  );
  return `{ file: ${file}, source: ${source}, variables: { ${variables.join(', ')} }, helpers: ${texts} }`;
}

function replaceCallee(changes: Transformation, call: CallExpression, text: string): void {
  changes.output.overwrite(call.callee.start, call.callee.end, text);
  changes.removed.add(siteOf(call));
}

function rewrite(changes: Transformation, call: CallExpression, linker: Linker | Declined): void {
  const { module, options, output } = changes;
  if (linker instanceof Declined) {
    if (!options.builder || !options.isCompilerBarred) return;
    changes.report(module, linker.remark, `this kernel is not built: ${linker.message}`, linker.remark.help);
    return replaceCallee(changes, call, options.builder.plainKernel(changes));
  }
  const accessors = new Map<Variable, Accessor>();
  for (const variable of linker.variables.filter((it) => !needsNoAccessor(it))) {
    const accessor = accessorOf(changes, siteOf(call), variable);
    if (accessor) accessors.set(variable, accessor);
  }
  const found = { call, linker, accessors };
  const { builder, isCompilerBarred } = options;
  const built = builder?.kernel(changes, found) ?? (isCompilerBarred ? builder?.plainKernel(changes) : undefined);
  if (built !== undefined) return replaceCallee(changes, call, built);
  const linking = changes.declare(
    'link',
    (name) => `function ${name}(kernel, link) { return (fn, options) => kernel(fn, options, link); }`,
  );
  output.prependRight(call.callee.start, `${linking}(`);
  output.appendLeft(call.callee.end, `, ${changes.unchecked(linkText(changes, found))})`);
}

function attempt(changes: Transformation, call: CallExpression): Linker | Declined {
  try {
    return linkerFor(changes, call);
  } catch (error) {
    if (error instanceof Declined) return error;
    throw error;
  }
}

/** One step for each call. */
export const kernelRewrites = (changes: Transformation): (() => void)[] =>
  changes.module.callsOf('polyloom', 'kernel').map((call) => () => rewrite(changes, call, attempt(changes, call)));
