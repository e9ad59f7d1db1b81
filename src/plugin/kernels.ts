/** Rewrites the calls of `kernel`: each is built ahead of time, or is given its text and its variables. */

import type { AnyNode, CallExpression, Identifier } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { isFunction } from '../js/syntax.ts';
import { accessorOf, valueName, type Accessor } from './accessors.ts';
import { Linker, needsNoAccessor, originOfUse, useAt, type Variable } from './linker.ts';
import { withoutComma } from './module.ts';
import { annotationOf } from './parse.ts';
import { mentionsSignatures } from './static-options.ts';
import type { Transformation } from './transformation.ts';

export interface KernelCall {
  readonly call: CallExpression;
  readonly linker: Linker;
  readonly accessors: ReadonlyMap<Variable, Accessor>;
}

function siteOf(call: CallExpression): Identifier {
  const callee = withoutComma(call.callee);
  return (callee.type === 'MemberExpression' ? callee.object : callee) as Identifier;
}

/** A function that is rebuilt from its text would lose what the plugin did to the calls in it. */
export const isRewritten = ({ uses: [{ module, node }] }: Variable): boolean => {
  const imported = module.importOf(node);
  return /^polyloom(\/pipeline)?$/.test(imported?.specifier ?? '') && /^(kernel|compile)$/.test(imported?.name ?? '');
};

/** Other tools replace such names wherever they find them, also in a string. */
const quoted = (value: unknown) => JSON.stringify(value).replaceAll(/\b(process|import)\./g, '$1\\u002e');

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
  const [file, source, texts] = [changes.pathOf(linker.kernel.module), linker.kernel.linked, helpers].map(quoted);
  return `{ file: ${file}, source: ${source}, variables: { ${variables.join(', ')} }, helpers: ${texts} }`;
}

function replaceCallee(changes: Transformation, call: CallExpression, text: string): void {
  const { start, end } = withoutComma(call.callee);
  changes.output.overwrite(start, end, text);
  changes.removed.add(siteOf(call));
}

function rewrite(changes: Transformation, call: CallExpression, linker: Linker | Declined): void {
  const { module, options, output } = changes;
  if (linker instanceof Declined) {
    const [given] = call.arguments;
    const hasTypes =
      mentionsSignatures(module, call) || (given && isFunction(given) && given.params.some((it) => annotationOf(it)));
    if (options.builder && (options.isCompilerBarred || hasTypes))
      changes.report(module, linker.remark, `this kernel is not built: ${linker.message}`, linker.remark.help);
    if (options.builder && options.isCompilerBarred) replaceCallee(changes, call, options.builder.plainKernel(changes));
    return;
  }
  const site = siteOf(call);
  const accessors = new Map<Variable, Accessor>();
  for (const variable of linker.variables) {
    // A built function's text stands at the call, where a variable may hide a global.
    if (isRewritten(variable) || (needsNoAccessor(variable) && !module.scopes.bindingAt(variable.name, site))) continue;
    const accessor = accessorOf(changes, site, variable);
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
  const callee = withoutComma(call.callee);
  output.prependRight(callee.start, `${linking}(`);
  output.appendLeft(callee.end, `, ${changes.unchecked(linkText(changes, found))})`);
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
