/** Builds dist/: the entries and the command line for Node, the entries for browsers, both workers, the playground and types. */
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildPlayground } from './build-playground.mjs';
import { shortNames } from './short-names.mjs';
import { buildInTwoParts } from './split-script.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

const entries = Object.fromEntries(
  readdirSync(join(root, 'src/entries'))
    .filter((file) => file.endsWith('.ts') && file !== 'worker.ts')
    .map((file) => [file.slice(0, -'.ts'.length), `src/entries/${file}`]),
);
// As an entry, the SPIR-V writer gets a chunk of its own, which a bundler drops with the optimizer unless `emit` is used.
// So does `kernel`, which an importer of `alloc` alone does not need.
const forBundlers = { ...entries, 'spirv-writer': 'src/backends/gpu/spirv.ts', kernel: 'src/driver/kernel.ts' };
// Users' modules get a pipeline entry that shares its classes with the command line.
const cli = { cli: 'src/cli/main.ts', 'cli-pipeline': entries.pipeline };
const plugin = {
  plugin: 'src/plugin/index.ts',
  register: 'src/plugin/register.ts',
  hooks: 'src/plugin/hooks.ts',
  loader: 'src/plugin/loader.ts',
};
const glue = {
  checks: 'src/driver/built/checks.ts',
  kernel: 'src/driver/built/glue.ts',
  pipeline: 'src/driver/built/pipeline/glue.ts',
};
const worker = { worker: 'src/entries/worker.ts' };

const common = {
  absWorkingDir: root,
  bundle: true,
  format: 'esm',
  target: 'es2023',
  // A field that starts as undefined is never stored unboxed by V8, which slows every call through the runtime.
  tsconfigRaw: { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true } },
  write: false,
  logLevel: 'warning',
};
// The disk cache is keyed on a digest of all that is built, which takes this text's place once it is known.
const digestToCome = 'digest of this build of Polyloom';
const node = {
  ...common,
  platform: 'node',
  packages: 'external',
  outdir: dist,
  define: { POLYLOOM_BUILD: `'${digestToCome}'` },
};
const browser = {
  ...common,
  ...shortNames,
  platform: 'browser',
  outdir: join(dist, 'browser'),
  define: { POLYLOOM_BUILD: 'undefined' },
};

// Node loads each compiler as a script, which can have a code cache. All take the runtime from one more script.
const scripts = { compiler: entries.index, pipeline: entries.pipeline };
// Calls that are small, or find their code in the disk cache, need none of the passes.
const passes = {
  'src/driver/compile-region.ts': ['compileRegion'],
  'src/backends/wasm/module.ts': ['compileModule'],
  'src/backends/c/library.ts': ['compileLibrary'],
};
// Nor does a pipeline that stays on the CPU need anything of the GPU.
const onGpu = {
  'src/driver/pipeline/gpu/runner.ts': ['gpuRunner'],
  'src/driver/pipeline/gpu/emit.ts': ['emit', 'dispatchPlan'],
  'src/driver/pipeline/gpu/kept.ts': ['keptOutputs', 'toGpu'],
};
// The SPIR-V optimizer is such a script too. It needs no runtime, and serves both its entry and the command line.
const spirvFiles = ['flags', 'module', 'optimize', 'format/assemble', 'format/binary', 'format/disassemble'];
const spirv = {
  contents: spirvFiles.map((file) => `export * from './src/spirv/${file}.ts';`).join(''),
  resolveDir: root,
};
async function exportsOf(input) {
  const { metafile } = await build({ ...node, ...input, metafile: true }).catch(() => process.exit(1));
  return Object.values(metafile.outputs)[0].exports.join(', ');
}
async function loaderOf(name) {
  const exports = await exportsOf({ entryPoints: [scripts[name]] });
  return `import { imports, loadScript } from 'generated:compiler-imports';
    export const { ${exports} } = loadScript(new URL('${name}.cjs', import.meta.url), imports).exports;`;
}
const runtimeFiles = readdirSync(join(root, 'src/runtime'))
  .filter((file) => file.endsWith('.ts'))
  .map((file) => `./src/runtime/${file}`);
const runtime = {
  contents: `${['#host', ...runtimeFiles].map((file, at) => `import * as m${at} from '${file}';`).join('\n')}
    export const imports = Object.assign({}, ${['#host', ...runtimeFiles].map((_, at) => `m${at}`).join(', ')});`,
  resolveDir: root,
};
const fromRuntime = (names) =>
  `import { imports } from 'generated:compiler-imports'; export const { ${names} } = imports;`;
const scriptLoader = {
  contents: `import { createRequire } from 'node:module';
    import { loadScript } from './src/host/cached-script.ts';
    export { loadScript };
    export const runtime = loadScript(new URL('runtime.cjs', import.meta.url), { createRequire });
    export const imports = { ...runtime.exports.imports, createRequire };`,
  resolveDir: root,
};
const generated = {
  node: await loaderOf('compiler'),
  'pipeline-node': await loaderOf('pipeline'),
  'spirv-script': `import { loadScript } from 'generated:compiler-imports';
    export const { ${await exportsOf({ stdin: spirv })} } = loadScript(new URL('spirv.cjs', import.meta.url), {}).exports;`,
  'spirv-node': `export { ${await exportsOf({ entryPoints: [entries.spirv] })} } from 'generated:spirv-script';`,
};
const generatedEntries = Object.fromEntries(Object.keys(generated).map((name) => [name, `generated:${name}`]));
const generate = {
  name: 'generated entries',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^generated:compiler-imports$/ }, () => ({ path: './compiler-imports.js', external: true }));
    onResolve({ filter: /^generated:/ }, ({ path }) => ({ path: path.split(':')[1], namespace: 'generated' }));
    onResolve({ filter: /^\.\.\/spirv\// }, ({ importer }) =>
      dirname(importer) === join(root, 'src/cli') ? { path: 'spirv-script', namespace: 'generated' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'generated' }, ({ path }) => ({ contents: generated[path], resolveDir: root }));
  },
};
const isRuntime = (path) => dirname(path) === join(root, 'src/runtime') || path === join(root, 'src/host/node.ts');
const sharedRuntime = {
  name: 'runtime from its script',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, async ({ path }) =>
      isRuntime(path) ? { contents: fromRuntime(await exportsOf({ entryPoints: [path] })) } : undefined,
    ),
};
const withoutRuntime = {
  name: 'runtime left out',
  // The native runtime's state is in its addon, so each script may have its own copy of the rest.
  setup: ({ onResolve }) =>
    onResolve({ filter: /^#host$|^\.\.\// }, ({ path, resolveDir }) =>
      path === '#host' || dirname(join(resolveDir, path)) === join(root, 'src/runtime')
        ? { path: 'runtime', external: true }
        : undefined,
    ),
};
// Glue becomes part of a built module. What has state or depends on the host, it takes from the runtime that is there.
const glueRuntime = {
  name: 'runtime from the package',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^acorn$/ }, ({ path }) => ({ path, external: true, sideEffects: false }));
    onResolve({ filter: /^polyloom\/runtime$/ }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: /\/(runtime\/(built-programs|pool)|pipeline\/errors)\.ts$|^\.\.?\/errors\.ts$/ }, () => ({
      path: 'pipelines',
      namespace: 'glue',
      sideEffects: false,
    }));
    // A stack cannot tell the user's frames from the glue's, so errors name no line.
    onLoad({ filter: /^pipelines$/, namespace: 'glue' }, () => ({
      contents: `export { availableThreads, builtProgram, PipelineError } from 'polyloom/runtime';
        export class CallSite { toString() { return ''; } }`,
    }));
    onResolve({ filter: /^#host$|\/runtime\/(alloc|built|executable|heap|pool)\.ts$/ }, () => ({
      path: 'support',
      namespace: 'glue',
    }));
    onLoad({ filter: /./, namespace: 'glue' }, async () => {
      const names = /support = \{(.*?)\}/s.exec(readFileSync(join(root, 'src/runtime/support.ts'), 'utf8'))[1];
      return { contents: `import { support } from 'polyloom/runtime'; export const {${names}} = support;` };
    });
  },
};
const script = {
  ...node,
  packages: 'bundle',
  format: 'cjs',
  minifyWhitespace: true,
  lineLimit: 200,
  outExtension: { '.js': '.cjs' },
  plugins: [withoutRuntime],
  define: { ...node.define, 'import.meta.url': 'scriptUrl' },
};

// A program has one heap and one pool: those of the runtime's script, or under a bundler, of the chunk that the entries
// share. Both lie beside the worker, which they look for.
const results = await Promise.all([
  build({ ...node, entryPoints: forBundlers, splitting: true }),
  build({ ...node, entryPoints: cli, splitting: true, plugins: [generate, sharedRuntime] }),
  build({ ...node, entryPoints: { 'runtime-node': entries.runtime }, plugins: [generate, sharedRuntime] }),
  build({ ...node, entryPoints: generatedEntries, plugins: [generate] }),
  build({ ...node, stdin: scriptLoader, outdir: undefined, outfile: join(dist, 'compiler-imports.js') }),
  build({
    ...script,
    stdin: runtime,
    outdir: undefined,
    outfile: join(dist, 'runtime.cjs'),
    plugins: [],
  }),
  buildInTwoParts(script, ['compiler', scripts.compiler], ['passes', passes]),
  buildInTwoParts(script, ['pipeline', scripts.pipeline], ['pipeline-gpu', onGpu]),
  build({ ...script, stdin: spirv, outdir: undefined, outfile: join(dist, 'spirv.cjs') }),
  build({ ...node, entryPoints: worker }),
  build({ ...browser, entryPoints: forBundlers, splitting: true }),
  // Rollup and esbuild ship it as it is.
  build({ ...browser, entryPoints: worker, minify: true }),
  build({ ...node, entryPoints: plugin, splitting: true, chunkNames: 'plugin-[hash]' }),
  build({ ...browser, entryPoints: glue, outdir: join(dist, 'glue'), plugins: [glueRuntime] }),
  // Unlike esbuild, Vite does not print what it throws.
  buildPlayground(common, join(dist, 'playground')).catch((error) => {
    console.error(error.message);
    throw error;
  }),
]).catch(() => process.exit(1));

// Files are replaced one by one, so that a program that is running from dist/ can still start its workers.
for (const name of [...Object.keys(scripts), 'passes', 'runtime', 'spirv'])
  rmSync(join(dist, `${name}.cjs.cache`), { force: true });
const addon = join(root, 'src/runtime/native/addon');
const addonFiles = readdirSync(addon).map((name) => {
  const contents = readFileSync(join(addon, name));
  return { path: join(dist, 'addon', name), contents, text: contents.toString() };
});
const outputs = [...results.flatMap((result) => result.outputFiles), ...addonFiles];
const digest = outputs.reduce((hash, { contents }) => hash.update(contents), createHash('sha256')).digest('hex');
// The limit on the length of lines may break a string anywhere.
const placeholder = new RegExp(digestToCome.split('').join(String.raw`(?:\\\n)?`), 'g');
for (const { path, text: built } of outputs) {
  const text = built.replaceAll(placeholder, digest.slice(0, digestToCome.length));
  const isCli = path === join(dist, 'cli.js');
  const temporary = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(temporary, isCli && !text.startsWith('#!') ? `#!/usr/bin/env node\n${text}` : text);
  if (isCli) chmodSync(temporary, 0o755);
  renameSync(temporary, path);
}
for (const folder of [node.outdir, browser.outdir, join(dist, 'addon'), join(dist, 'playground')]) {
  for (const file of readdirSync(folder)) {
    const path = join(folder, file);
    if (/\.(?:js|c|h)$/.test(file) && !outputs.some((output) => output.path === path)) rmSync(path, { force: true });
  }
}

// A disk cache of their own lets the warm-ups run the code that fills and reads one.
const env = { ...process.env, POLYLOOM_CACHE: mkdtempSync(join(tmpdir(), 'polyloom-')) };
process.on('exit', () => rmSync(env.POLYLOOM_CACHE, { recursive: true, force: true }));
for (const warmUp of ['scripts/warm-up.mjs', 'scripts/warm-up-pipelines.mjs', 'scripts/warm-up-spirv.mjs']) {
  if (spawnSync(process.execPath, [join(root, warmUp)], { stdio: 'inherit', env }).status !== 0) process.exit(1);
}

if (!process.argv.includes('--no-types')) {
  rmSync(join(dist, 'types'), { recursive: true, force: true });
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  process.exitCode = spawnSync(process.execPath, [tsc, '-p', root], { stdio: 'inherit' }).status ?? 1;
}
