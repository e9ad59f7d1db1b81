/** `polyloom build`: bundles a module with its kernels and pipelines compiled, so that it needs only `polyloom/runtime`. */

import { readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build as bundle, formatMessagesSync, type BuildFailure, type Loader, type Plugin } from 'esbuild';
import { builder } from '../plugin/builder.ts';
import { declarationsOf } from '../plugin/declarations.ts';
import { mayHaveWork, scriptPattern } from '../plugin/filter.ts';
import { Module } from '../plugin/module.ts';
import { Modules, resolveRelative, type Resolver } from '../plugin/modules.ts';
import { transform } from '../plugin/transform.ts';
import type { Problem } from '../plugin/transformation.ts';
import { InputError, UsageError } from './failures.ts';
import { readInput, writeOutputs } from './files.ts';

export interface BuildOptions {
  readonly output: string;
  readonly tuning?: string;
  readonly strict?: boolean;
}

const inRuntime = /^(alloc|built|support)$/;

function polyloomPlugin(root: string, { tuning }: BuildOptions, problems: Problem[]): Plugin {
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
      build.onResolve({ filter: /^polyloom(\/runtime)?$/ }, () => ({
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
        const options = { root, resolve: resolver, builder, isCompilerBarred: true, tuning: tuning && resolve(tuning) };
        const result = mayHaveWork(code) ? await transform(code, path, options) : undefined;
        if (!result) return undefined;
        problems.push(...result.problems);
        const map = Object.assign(result.map, { sources: [basename(path)] });
        const loader = /[jt]sx?$/.exec(path)?.[0] as Loader;
        return { contents: `${result.code}\n//# sourceMappingURL=${map.toUrl()}`, loader };
      });
    },
  };
}

/** A use of the package that was not rewritten would fail only when the module is loaded. */
function checkImports(file: string, text: string): void {
  const { imports } = new Module('built.js', text);
  const left = [...imports.values()].find(
    ({ specifier, name }) =>
      /^polyloom($|\/)/.test(specifier) && name !== '*' && (specifier !== 'polyloom/runtime' || !inRuntime.test(name)),
  );
  if (left)
    throw new InputError(
      `${file} needs \`${left.name}\` at run time, and a built module has only polyloom/runtime\n  help: call it directly, where the build can see it`,
    );
}

export async function build(file: string, options: BuildOptions): Promise<void> {
  const output = resolve(options.output);
  if (file === '-' || !/\.m?js$/.test(output))
    throw new UsageError('build takes a file, and the name of its output ends in .js or .mjs');
  const code = String(await readInput(file));
  const entry = realpathSync(file);
  if (!scriptPattern.test(entry)) throw new InputError(`${file} is not named as JavaScript or TypeScript is`);
  const root = dirname(entry);
  const problems: Problem[] = [];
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
    plugins: [polyloomPlugin(root, options, problems)],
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
  const texts = problems.map(({ text }) => text).toSorted();
  if (options.strict && texts.length > 0) throw new InputError(texts.join('\n\n'));
  for (const text of texts) console.warn(`warning: ${text}`);

  const files = new Map(outputFiles.map(({ path, text }) => [path, text]));
  checkImports(file, files.get(output) as string);
  const module = new Module(entry, code);
  const names = Object.values(metafile.outputs).flatMap((it) => it.exports);
  files.set(
    output.replace(/\.(m?)js$/, '.d.$1ts'),
    declarationsOf(module, new Modules(module, resolveRelative), names),
  );
  writeOutputs(files);
}
