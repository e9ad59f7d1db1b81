/** The entry `polyloom/plugin`, for Vite, Rollup, webpack and esbuild. */

import { dirname, isAbsolute, resolve } from 'node:path';
import { createUnplugin, type NativeBuildContext, type UnpluginInstance, type UnpluginOptions } from 'unplugin';
import { show } from '../driver/show.ts';
import { builder } from './builder.ts';
import { mayHaveWork, scriptPattern } from './filter.ts';
import type { Resolver } from './modules.ts';
import { transform } from './transform.ts';
import { workersForEsbuild, workersForRollup } from './workers.ts';

export interface PluginOptions {
  /**
   * By default, what has types is compiled at build time and the rest at run time. False compiles everything at run time.
   * Under 'only', what cannot be built runs as JavaScript, so that the compiler is never shipped.
   */
  readonly aheadOfTime?: boolean | 'only';
  /** Whether something that cannot be built fails the build. */
  readonly unbuilt?: 'warn' | 'error';
  /** The path of a file that `polyloom tune` wrote. */
  readonly tuning?: string;
  /** Has Vite's servers send the headers that threads need. */
  readonly isolate?: boolean;
}

const choices: Readonly<Record<string, readonly unknown[] | 'string'>> = {
  aheadOfTime: [true, false, 'only'],
  unbuilt: ['warn', 'error'],
  tuning: 'string',
  isolate: [true, false],
};

const headers = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

function check(options: PluginOptions): void {
  for (const [name, value] of Object.entries(options) as [string, unknown][]) {
    if (!Object.hasOwn(choices, name))
      throw new TypeError(
        `polyloom/plugin: there is no option ${show(name)}; the options are ${Object.keys(choices).join(', ')}`,
      );
    const allowed = choices[name];
    if (value === undefined || (allowed === 'string' ? typeof value === allowed : allowed.includes(value))) continue;
    const wanted = allowed === 'string' ? 'a path' : allowed.map(show).join(', ');
    throw new TypeError(`polyloom/plugin: ${name} cannot be ${show(value)}; it can be ${wanted}`);
  }
}

interface Context {
  resolve?(specifier: string, importer: string): Promise<{ id: string; external?: unknown } | null>;
  getNativeBuildContext?(): NativeBuildContext;
}

interface WebpackLoader {
  getResolve(options: object): (folder: string, specifier: string) => Promise<string>;
}

/** The bundler's own, so that a helper's text is that of the file which is bundled. */
const resolverIn =
  (context: Context): Resolver =>
  async (specifier, importer) => {
    const native = context.getNativeBuildContext?.();
    let path: string | undefined;
    if (native?.framework === 'esbuild') {
      const found = await native.build.resolve(specifier, {
        importer,
        resolveDir: dirname(importer),
        kind: 'import-statement',
      });
      path = found.external || found.namespace !== 'file' ? undefined : found.path;
    } else if (native && 'loaderContext' in native) {
      path = await (native.loaderContext as unknown as WebpackLoader).getResolve({ dependencyType: 'esm' })(
        dirname(importer),
        specifier,
      );
    } else {
      const found = await context.resolve?.(specifier, importer);
      path = found && !found.external ? found.id : undefined;
    }
    return path && isAbsolute(path) ? path : undefined;
  };

const fileOf = (id: string) => id.replace(/\?.*/, '');

const plugin: UnpluginInstance<PluginOptions | undefined, true> = createUnplugin((options = {}, { framework }) => {
  check(options);
  const { aheadOfTime = true, unbuilt, tuning, isolate } = options;
  let root = process.cwd();
  const main: UnpluginOptions = {
    name: 'polyloom',
    enforce: 'pre',
    transform: {
      filter: {
        id: { include: new RegExp(scriptPattern.source.replace('$', '($|\\?)')), exclude: /[?&](raw|url)\b/ },
        code: 'polyloom',
      },
      async handler(code, id) {
        if (!mayHaveWork(code)) return undefined;
        const result = await transform(code, fileOf(id), {
          root,
          resolve: resolverIn(this as Context),
          builder: aheadOfTime ? builder : undefined,
          isCompilerBarred: aheadOfTime === 'only',
          tuning: tuning && resolve(root, tuning),
        });
        if (!result) return undefined;
        for (const file of result.files) this.addWatchFile(file);
        const texts = result.problems.map(({ text }) => text);
        if (unbuilt === 'error' && texts.length > 0) this.error(texts.join('\n\n'));
        else for (const text of texts) this.warn(text);
        return { code: result.code, map: Object.assign({}, result.map) };
      },
    },
    vite: {
      // A copy among the optimized dependencies would look for the workers' script in the wrong place.
      config: () => ({
        optimizeDeps: { exclude: ['polyloom'] },
        ...(isolate && { server: { headers }, preview: { headers } }),
      }),
      configResolved: (config: { root: string }) => void (root = config.root),
    },
    webpack: (compiler: { context: string }) => void (root = compiler.context),
    esbuild: { config: ({ absWorkingDir }) => void (root = absWorkingDir ?? root) },
  };
  const workers = { name: 'polyloom-workers', rollup: workersForRollup, esbuild: { setup: workersForEsbuild } };
  return framework === 'rollup' || framework === 'esbuild' ? [workers, main] : [main];
});

export default plugin;
export const vite: typeof plugin.vite = plugin.vite;
export const rollup: typeof plugin.rollup = plugin.rollup;
export const webpack: typeof plugin.webpack = plugin.webpack;
export const esbuild: typeof plugin.esbuild = plugin.esbuild;
