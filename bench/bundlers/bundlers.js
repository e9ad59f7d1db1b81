// Builds an application, minified and for browsers, with each bundler and no more configuration than TypeScript needs.
// Each takes the application's folder, its entry, the output folder and the plugin's module. The result is `main.js`.

import { join } from 'node:path';
import { promisify } from 'node:util';

export const bundlers = {
  async vite(root, entry, outDir, plugin) {
    const { build } = await import('vite');
    const rollupOptions = { input: join(root, entry), output: { entryFileNames: 'main.js' } };
    await build({
      root,
      configFile: false,
      logLevel: 'silent',
      plugins: [plugin.vite()],
      build: { outDir, rollupOptions },
    });
  },

  async rollup(root, entry, dir, plugin) {
    const [{ rollup }, { nodeResolve }, { transform }, { minify }] = await Promise.all([
      import('rollup'),
      import('@rollup/plugin-node-resolve'),
      import('esbuild'),
      import('terser'),
    ]);
    const others = {
      name: 'typescript and terser',
      transform: (code, id) => (id.endsWith('.ts') ? transform(code, { loader: 'ts' }).then((it) => it.code) : null),
      renderChunk: (code) => minify(code, { module: true }).then((it) => it.code),
    };
    const bundle = await rollup({
      input: join(root, entry),
      plugins: [plugin.rollup(), nodeResolve({ browser: true }), others],
    });
    await bundle.write({ dir, entryFileNames: 'main.js' });
  },

  async webpack(context, entry, path, plugin) {
    const { default: webpack } = await import('webpack');
    const rules = [{ test: /\.ts$/, loader: join(import.meta.dirname, 'strip-types.cjs') }];
    const stats = await promisify(webpack)({
      mode: 'production',
      context,
      entry: `./${entry}`,
      output: { path, publicPath: '/' },
      module: { rules },
      performance: false,
      plugins: [plugin.webpack()],
    });
    if (stats.hasErrors() || stats.hasWarnings()) throw new Error(stats.toString('errors-warnings'));
  },

  async esbuild(absWorkingDir, entry, outdir, plugin) {
    const { build } = await import('esbuild');
    const entryPoints = { main: entry };
    await build({
      absWorkingDir,
      entryPoints,
      outdir,
      bundle: true,
      minify: true,
      format: 'esm',
      logLevel: 'silent',
      plugins: [plugin.esbuild()],
    });
  },
};
