/** `polyloom build`: bundles a module with its kernels and pipelines compiled, so that it needs only `polyloom/runtime`. */

import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build as bundle, formatMessagesSync, type BuildFailure, type Loader, type Plugin } from 'esbuild';
import { builder } from '../plugin/builder.ts';
import { declarationsOf } from '../plugin/declarations.ts';
import { inRuntime, scriptPattern } from '../plugin/filter.ts';
import { Module } from '../plugin/module.ts';
import { exportsOf } from '../plugin/exports.ts';
import { Modules, resolveRelative, type Origin, type Resolver } from '../plugin/modules.ts';
import { compiler, Slices } from '../plugin/pipeline-slices.ts';
import { transform, type Transformed } from '../plugin/transform.ts';
import type { TransformOptions } from '../plugin/transformation.ts';
import { buildC } from './build-c.ts';
import { InputError, UsageError } from './failures.ts';
import { readInput, writeOutputs } from './files.ts';

export interface BuildOptions {
  readonly output: string;
  readonly tuning?: string;
  readonly strict?: boolean;
  readonly target?: 'wasm' | 'c';
}

const runtimeNames = new Set([
  'built',
  'builtProgram',
  'availableThreads',
  'support',
  ...Object.values(inRuntime).flat(),
]);

/** An exported func is built where it is declared, so no module that is loaded later may change it. */
function checkSettled(slices: Slices, name: string, { module, binding }: Origin): void {
  const declarer = slices.declarers.get(binding);
  if (!declarer || declarer.isInert || !slices.dependsOn(declarer, [compiler])) return;
  const earlier = slices.importedFrom(module);
  const later = [...slices.statements].flatMap(([it, units]) => (earlier.has(it) ? [] : units));
  const user = later.find((it) => !it.isInert && slices.reachOf(it).has(binding));
  if (!user) return;
  const place = `${basename(user.module.file)}:${user.module.locate(user.node).line}`;
  throw new InputError(
    `${place} may change \`${name}\`, which is exported from ${basename(module.file)}\n  help: export a variable of your own that holds it`,
  );
}

/**
 * The files that have a part in a pipeline or in the exports, each with the variables that the entry exports. Undefined if
 * that cannot be parsed, which the bundler will say.
 */
function exportedBy(entry: string, code: string): Map<string, Set<string>> | undefined {
  let module: Module;
  try {
    module = new Module(entry, code);
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
  const modules = new Modules(module, resolveRelative);
  const slices = new Slices(module, modules);
  const exported = new Map<string, Set<string>>();
  for (const [{ file }, units] of slices.statements)
    if (units.some((it) => slices.dependsOn(it, [compiler]))) exported.set(file, new Set());
  for (const [name, origin] of exportsOf(module, modules)) {
    checkSettled(slices, name, origin);
    exported.get(origin.module.file)?.add(origin.binding.name);
  }
  return exported;
}

function polyloomPlugin(given: Omit<TransformOptions, 'resolve'>, results: Map<string, Transformed>): Plugin {
  return {
    name: 'polyloom',
    setup(build) {
      const resolver: Resolver = async (specifier, importer) => {
        const found = await build.resolve(specifier, {
          importer,
          resolveDir: dirname(importer),
          kind: 'import-statement',
        });
        return (!found.external && found.path) || undefined;
      };
      build.onResolve({ filter: /^polyloom(\/runtime|\/pipeline)?$/ }, () => ({
        path: 'polyloom/runtime',
        external: true,
        sideEffects: false,
      }));
      // In a namespace of its own, its name in the output does not say where the package lies.
      build.onResolve({ filter: /^polyloom\/glue\// }, ({ path }) => ({ path: basename(path), namespace: 'polyloom' }));
      build.onLoad({ filter: /./, namespace: 'polyloom' }, ({ path }) => ({
        contents: readFileSync(fileURLToPath(import.meta.resolve(`polyloom/glue/${path}`))),
      }));
      build.onLoad({ filter: scriptPattern, namespace: 'file' }, async ({ path }) => {
        const code = readFileSync(path, 'utf8');
        const result = await transform(code, path, { ...given, resolve: resolver });
        if (!result) return undefined;
        results.set(path, result);
        const map = Object.assign(result.map, { sources: [basename(path)] });
        const loader = /[jt]sx?$/.exec(path)?.[0] as Loader;
        return { contents: `${result.code}\n//# sourceMappingURL=${map.toUrl()}`, loader };
      });
    },
  };
}

/** A use of the package that was not rewritten would fail only when the module is loaded. */
function checkImports(file: string, text: string): void {
  const module = new Module('built.js', text);
  const used = [...module.imports].flatMap(([{ references }, it]) =>
    it.name === '*' ? references.flatMap(({ node }) => module.importOf(module.parents.get(node) ?? node) ?? []) : it,
  );
  const left = used.find(
    ({ specifier, name }) =>
      /^polyloom($|\/)/.test(specifier) && (specifier !== 'polyloom/runtime' || !runtimeNames.has(name)),
  );
  if (left)
    throw new InputError(
      `${file} needs \`${left.name}\` at run time, and a built module has only polyloom/runtime\n  help: call it directly, where the build can see it`,
    );
}

export async function build(file: string, options: BuildOptions): Promise<void> {
  const output = resolve(options.output);
  const isC = options.target === 'c';
  if (file === '-' || !(isC ? /\.c$/ : /\.m?js$/).test(output))
    throw new UsageError(
      'build takes a file, and the name of its output ends in .js or .mjs, or with --target c in .c',
    );
  const code = String(await readInput(file));
  const entry = realpathSync(file);
  if (!scriptPattern.test(entry)) throw new InputError(`${file} is not named as JavaScript or TypeScript is`);
  const root = dirname(entry);
  const tuning = options.tuning && resolve(options.tuning);
  const settings = { root, builder, isCompilerBarred: true, tuning, exported: exportedBy(entry, code) };
  if (isC) return buildC(entry, code, output, { ...settings, resolve: resolveRelative });
  const results = new Map<string, Transformed>();
  const { outputFiles, metafile } = await bundle({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: output,
    bundle: true,
    format: 'esm',
    platform: 'neutral',
    packages: 'external',
    sourcemap: 'linked',
    charset: 'utf8',
    write: false,
    metafile: true,
    logLevel: 'silent',
    allowOverwrite: true,
    plugins: [polyloomPlugin(settings, results)],
  }).catch(({ errors }: BuildFailure) => {
    const [text] = formatMessagesSync(
      errors.map((it) => ({ ...it, notes: [] })),
      { kind: 'error' },
    );
    throw new InputError(text.replace(/^\S+ \[ERROR\] /, '').trimEnd());
  });

  const existing = statSync(output, { throwIfNoEntry: false }) && realpathSync(output);
  if (Object.keys(metafile.inputs).some((it) => resolve(root, it) === existing))
    throw new UsageError(`${options.output} is one of the sources, so choose another output`);
  const texts = [...new Set([...results.values()].flatMap((it) => it.problems.map(({ text }) => text)))].toSorted();
  if (options.strict && texts.length > 0) throw new InputError(texts.join('\n\n'));
  for (const text of texts) console.warn(`warning: ${text}`);

  const files = new Map(outputFiles.map(({ path, text }) => [path, text]));
  checkImports(file, files.get(output) as string);
  const module = new Module(entry, code);
  const names = Object.values(metafile.outputs).flatMap((it) => it.exports);
  files.set(
    output.replace(/\.(m?)js$/, '.d.$1ts'),
    declarationsOf(
      module,
      new Modules(module, resolveRelative),
      names,
      new Map(Array.from(results, ([path, it]) => [path, it.types])),
    ),
  );
  writeOutputs(files);
}
