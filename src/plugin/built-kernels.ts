/** Builds one call of `kernel` ahead of time, from its annotations or its `signatures`. */

import type { AnyNode } from 'acorn';
import { transformSync } from 'esbuild';
import { Declined, remark, type Remark } from '../core/diagnostics.ts';
import { buildKernel } from '../driver/built/kernel.ts';
import { settingsOf, type KernelOptions } from '../driver/options.ts';
import { bufferOwnersIn } from '../js/buffer-owners.ts';
import { encloses, parseText } from '../js/syntax.ts';
import { builtFormat } from '../runtime/built.ts';
import { valueName } from './accessors.ts';
import { Inference } from './inference.ts';
import { isRewritten, type KernelCall } from './kernels.ts';
import { needsNoAccessor } from './linker.ts';
import type { Module } from './module.ts';
import { Unresolved } from './modules.ts';
import { annotationOf, fieldOf } from './parse.ts';
import { literalOf, mentionsSignatures, propertiesOf, tuningPathOf } from './static-options.ts';
import type { Transformation } from './transformation.ts';
import { shapeOfCapture, signaturesIn, typingsOf, type Signature } from './typings.ts';

/** A built kernel reads the variables, so the user's own captures have to hold the same at all times. */
function checkCaptures(module: Module, node: AnyNode): void {
  const decline = (at: AnyNode, message: string) =>
    new Declined(module.locate(at), message, 'leave `captures` to the plugin');
  if (node.type !== 'ObjectExpression') throw decline(node, 'the captures may be changed from elsewhere');
  for (const [key, value] of propertiesOf(module, node)) {
    if (value.type !== 'Identifier' || value.name !== key)
      throw decline(value, `the capture \`${key}\` is not the variable itself`);
    const { kind, references } = module.scopes.bindingOf(value);
    if (references.filter(({ writes }) => writes).length > Number(kind === 'var'))
      throw decline(value, `the capture \`${key}\` is a copy of a variable that is assigned`);
  }
}

/** Throws `Declined` for what no types would help. */
function checkBuildable({ linker: { kernel, variables }, accessors }: KernelCall): void {
  const decline = (node: AnyNode, message: string, help: string) =>
    new Declined(kernel.module.locate(node), message, help);
  if (bufferOwnersIn(parseText(kernel.linked[2])).length > 0)
    throw decline(kernel.node, 'it reads `.buffer`', 'make the view outside, and pass that');
  for (const variable of variables.filter((it) => !accessors.has(it) && !needsNoAccessor(it))) {
    const use = variable.uses.find(({ module, node }) => module === kernel.module && encloses(kernel.node, node));
    if (!use) continue;
    if (isRewritten(variable))
      throw decline(use.node, 'it makes a kernel or a pipeline itself', 'make that one outside');
    const help = 'pass it as an argument, or call `kernel` where it is in scope';
    throw decline(use.node, `\`${use.module.textOf(use.node)}\` cannot be reached from the call of \`kernel\``, help);
  }
}

function optionsIn({ module, options }: Transformation, properties: ReadonlyMap<string, AnyNode>): KernelOptions {
  const values: Record<string, unknown> = { tuning: options.tuning };
  for (const [name, node] of properties) {
    if (name === 'tuning') values.tuning = tuningPathOf(module, node);
    else if (name === 'captures') checkCaptures(module, node);
    else if (!/^(signatures|fallback|threads)$/.test(name) || (name === 'threads' && node.type === 'Literal'))
      values[name] = literalOf(module, node, name);
  }
  return values;
}

/** The bundler's own tools then see one line, in which nothing has a type. */
const oneLine = (expression: string) =>
  transformSync(`x=${expression}`, { minifyWhitespace: true, legalComments: 'none' })
    .code.slice(2)
    .replace(/;\s*$/, '');

const builtCall = (changes: Transformation, fields: string) =>
  `${changes.imported('polyloom/runtime', 'built')}(${builtFormat}, ${changes.unchecked(oneLine(`{ ${fields} }`))})`;

export const plainKernel = (changes: Transformation): string =>
  builtCall(changes, "at: '', regions: [], rebuild: (fn) => [fn, fn]");

export function builtKernel(changes: Transformation, found: KernelCall): string | undefined {
  const { call, linker, accessors } = found;
  const { kernel } = linker;
  const isForced = changes.options.isCompilerBarred;
  const isAnnotated = kernel.node.params.some((it) => annotationOf(it) ?? annotationOf(fieldOf(it, 'left')));
  const needsNone = kernel.module.parsed.isTyped && kernel.node.params.length === 0;
  if (!isForced && !mentionsSignatures(changes.module, call) && !isAnnotated && !needsNone) return undefined;

  const outcome = isForced ? 'it runs as JavaScript' : 'it is compiled at run time';
  const report = (module = kernel.module, { message, help, ...at }: Remark) =>
    changes.report(module, at, `this cannot be built ahead of time, so ${outcome}: ${message}`, help);
  let [properties, options, signatures] = [new Map<string, AnyNode>(), {} as KernelOptions, [new Map()] as Signature[]];
  try {
    properties = propertiesOf(changes.module, call.arguments[1]);
    options = optionsIn(changes, properties);
    if (properties.has('signatures'))
      signatures = signaturesIn(changes, found, properties.get('signatures') as AnyNode);
    // Other targets need the compiler at run time, and the user knows that.
    if (settingsOf(options).target !== 'wasm' && !isForced) return undefined;
    if (options.profile) throw new TypeError('a profile needs the compiler');
    if ((options.target ?? 'wasm') !== 'wasm')
      throw new TypeError(`only WebAssembly can be built, not ${options.target}`);
  } catch (error) {
    if (!(error instanceof Declined || error instanceof TypeError)) throw error;
    const declined =
      error instanceof Declined ? error : new Declined(changes.module.locate(call.arguments[1]), error.message, '');
    report(changes.module, declined.remark);
    return undefined;
  }

  const file = changes.pathOf(kernel.module);
  const reached = [...accessors];
  try {
    checkBuildable(found);
    const { print, problems } = buildKernel({
      link: {
        file,
        source: kernel.linked,
        helpers: Object.fromEntries(reached.flatMap(([{ name, helper }]) => (helper ? [[name, helper.linked]] : []))),
      },
      names: reached.map(([{ name }]) => name),
      hidden: new Set(reached.flatMap(([{ name }, { read }]) => (read === name ? [] : name))),
      isStrict: kernel.module.isStrict,
      options,
      typings: typingsOf(changes, found, signatures),
      exactValueOf(name) {
        const shape = shapeOfCapture(new Inference(changes.modules), linker, name);
        return shape.kind === 'exact' ? shape.value : undefined;
      },
      glue: (part, name) => changes.imported(`polyloom/glue/${part}`, name),
    });
    for (const problem of problems) report(kernel.module, problem);
    if (!print || (problems.length > 0 && !isForced)) return undefined;
    const captures = reached.flatMap(([{ name }, { read, write }]) => [
      `${name}: { get: () => ${read}${write ? `, set: (${valueName}) => { ${write}; }` : ''} }`,
    ]);
    const at = JSON.stringify(`${file}:${kernel.linked[0]}`);
    const held = captures.length > 0 ? `globalThis.Object.defineProperties({}, { ${captures.join(', ')} })` : '{}';
    const text = builtCall(changes, `at: ${at}, captures: ${held}, ${print()}`);
    const tuning = properties.get('tuning');
    // A bundler would ship the file.
    if (tuning?.type === 'NewExpression') changes.output.overwrite(tuning.start, tuning.end, 'undefined');
    return text;
  } catch (error) {
    if (error instanceof Unresolved) throw error;
    // The program is still right without this kernel built.
    const fault = () =>
      remark('declined', kernel.module.locate(kernel.node), `internal error: ${String(error)}`, 'please report it');
    report(kernel.module, error instanceof Declined ? error.remark : fault());
    return undefined;
  }
}
