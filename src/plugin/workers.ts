/** Has Rollup and esbuild ship the script of the pool's workers. Vite and webpack find it by themselves. */

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PluginBuild } from 'esbuild';
import { MagicString } from 'magic-string';
import type { Plugin } from 'rollup';

const chunkPattern = /[\\/]dist[\\/](browser[\\/])?chunk-\w+\.js$/;
const urlText = 'new URL("./worker.js", import.meta.url)';

/** The path of the script, if this is the chunk of the runtime that starts it. */
const workerFor = (file: string, code: string) =>
  chunkPattern.test(file) && code.includes(urlText) && code.includes('polyloom: ')
    ? join(dirname(file), 'worker.js')
    : undefined;

export const workersForRollup: Partial<Plugin> = {
  transform(code, id) {
    const worker = workerFor(id, code);
    if (!worker) return undefined;
    const reference = this.emitFile({ type: 'asset', name: 'polyloom-worker.js', source: readFileSync(worker) });
    const output = new MagicString(code).replace(urlText, `new URL(import.meta.ROLLUP_FILE_URL_${reference})`);
    return { code: output.toString(), map: output.generateMap({ hires: 'boundary' }).toString() };
  },
};

export function workersForEsbuild(build: PluginBuild): void {
  const { outdir, outfile, format, platform } = build.initialOptions;
  if (outdir === undefined && outfile === undefined) return;
  const own =
    format === 'esm'
      ? 'import.meta.url'
      : platform === 'node'
        ? "require('node:url').pathToFileURL(__filename)"
        : 'globalThis.document?.currentScript?.src || location.href';
  build.onResolve({ filter: /^polyloom-worker$/ }, ({ pluginData }) => ({
    path: 'polyloom-worker.js',
    namespace: 'polyloom-worker',
    pluginData: pluginData as string,
  }));
  build.onLoad({ filter: /./, namespace: 'polyloom-worker' }, ({ pluginData }) => ({
    contents: readFileSync(pluginData as string),
    loader: 'file',
  }));
  build.onLoad({ filter: chunkPattern, namespace: 'file' }, ({ path }) => {
    const code = readFileSync(path, 'utf8');
    const worker = workerFor(path, code);
    const head = `import workerPath from 'polyloom-worker'; const bundleUrl = ${own};`;
    return worker
      ? { contents: head + code.replace(urlText, 'new URL(workerPath, bundleUrl)'), pluginData: worker }
      : undefined;
  });
}
