/** Builds the playground: its page with Vite, and its two workers as the compiler is built for any browser. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build as buildScript } from 'esbuild';
import { build as buildPage } from 'vite';

const licenses = 'licenses.txt';

/** `common` holds esbuild's options for the compiler. The result lists the files, as esbuild's does. */
export async function buildPlayground(common, outdir) {
  const [workers, page] = await Promise.all([
    // Each is one file: a pipeline tells its own stack frames from the user's by that.
    buildScript({
      ...common,
      entryPoints: { runner: 'playground/runner/main.ts', worker: 'src/entries/worker.ts' },
      platform: 'browser',
      minify: true,
      outdir,
      define: { POLYLOOM_BUILD: 'undefined' },
    }),
    buildPage({
      root: join(common.absWorkingDir, 'playground'),
      configFile: false,
      base: './',
      logLevel: 'warn',
      build: {
        write: false,
        target: common.target,
        assetsInlineLimit: 0,
        license: { fileName: licenses },
        modulePreload: false,
        reportCompressedSize: false,
        chunkSizeWarningLimit: 1000,
        rolldownOptions: { output: { entryFileNames: 'page.js', assetFileNames: '[name][extname]' } },
      },
    }),
  ]);
  // Vite lists the packages in the page, and the runner holds one more.
  const acorn = `\n## acorn\n\n${readFileSync(new URL('LICENSE', import.meta.resolve('acorn/package.json')), 'utf8')}`;
  const pageFiles = page.output.map(({ fileName, code, source }) => {
    const contents = Buffer.from(fileName === licenses ? source + acorn : (code ?? source));
    return { path: join(outdir, fileName), contents, text: contents.toString() };
  });
  return { outputFiles: [...workers.outputFiles, ...pageFiles] };
}
