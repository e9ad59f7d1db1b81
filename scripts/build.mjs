/** Builds dist/: the entries and the command line for Node, the entries for browsers, both workers, and declarations. */
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

const entries = Object.fromEntries(
  readdirSync(join(root, 'src/entries'))
    .filter((file) => file.endsWith('.ts') && file !== 'worker.ts')
    .map((file) => [file.slice(0, -'.ts'.length), `src/entries/${file}`]),
);
const cli = existsSync(join(root, 'src/cli/main.ts')) ? { cli: 'src/cli/main.ts' } : {};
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
const node = { ...common, platform: 'node', packages: 'external', outdir: dist };
const browser = { ...common, platform: 'browser', outdir: join(dist, 'browser') };

// Entries share chunks, so that a program has one heap and one pool. Chunks lie beside the worker, which they look for.
const results = await Promise.all([
  build({ ...node, entryPoints: { ...entries, ...cli }, splitting: true }),
  build({ ...node, entryPoints: worker }),
  build({ ...browser, entryPoints: entries, splitting: true }),
  build({ ...browser, entryPoints: worker }),
]).catch(() => process.exit(1));

// Files are replaced one by one, so that a program that is running from dist/ can still start its workers.
const outputs = results.flatMap((result) => result.outputFiles);
for (const { path, text } of outputs) {
  const isCli = path === join(dist, 'cli.js');
  const temporary = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(temporary, isCli && !text.startsWith('#!') ? `#!/usr/bin/env node\n${text}` : text);
  if (isCli) chmodSync(temporary, 0o755);
  renameSync(temporary, path);
}
for (const folder of [node.outdir, browser.outdir]) {
  for (const file of readdirSync(folder)) {
    const path = join(folder, file);
    if (file.endsWith('.js') && !outputs.some((output) => output.path === path)) rmSync(path, { force: true });
  }
}

if (!process.argv.includes('--no-types')) {
  rmSync(join(dist, 'types'), { recursive: true, force: true });
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
  process.exitCode = spawnSync(process.execPath, [tsc, '-p', root], { stdio: 'inherit' }).status ?? 1;
}
