/**
 * Compares `optimize` with spirv-opt: whether spirv-val accepts each output, instruction counts, and time.
 * Usage: npm run bench:spirv -- [--passes] [--flags='-O,--ccp --merge-blocks'] [--only=REGEX] [--worst=N] [--no-time]
 */
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';
import { lacksTools, runTool, spirvVal, wordsOf } from '../../tests/spirv/tools.js';
import { cacheFolder, corpusModules, countInstructions, digestOf, everyPass, ownModules } from './inputs.js';
import { attempt, faultOf } from './judge.js';
import { largeModule, shapes } from './large-modules.js';

const { values: options } = parseArgs({
  options: {
    passes: { type: 'boolean' },
    flags: { type: 'string' },
    only: { type: 'string', default: '' },
    worst: { type: 'string', default: '10' },
    'no-time': { type: 'boolean' },
  },
});
if (lacksTools) {
  console.error('Set SPIRV_TOOLS to a folder whose bin/ has SPIRV-Tools and glslang, or put them on the PATH.');
  process.exit(1);
}
mkdirSync(cacheFolder, { recursive: true });

/** The sources as they are now, bundled as the package bundles them, and not yet warm. */
async function loadOptimizer() {
  const outfile = join(cacheFolder, `optimizer-${process.pid}.mjs`);
  const entryPoints = [fileURLToPath(new URL('../../src/spirv/optimize.ts', import.meta.url))];
  const tsconfigRaw = { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true } };
  buildSync({ entryPoints, outfile, tsconfigRaw, bundle: true, format: 'esm' });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}
const { optimize } = await loadOptimizer();

// Most passes leave most modules as an earlier run did, so spirv-val sees each distinct output once.
const acceptedFile = join(cacheFolder, 'accepted.txt');
const accepted = new Set(readFileSync(acceptedFile, { encoding: 'utf8', flag: 'a+' }).split('\n'));
const validatorVersion = runTool('spirv-val', ['--version']).stdout;

function validateOnce(output, env) {
  const digest = digestOf(validatorVersion, env, output);
  if (accepted.has(digest)) return '';
  const complaint = spirvVal(output, env);
  if (complaint) return complaint;
  accepted.add(digest);
  writeFileSync(acceptedFile, `${digest}\n`, { flag: 'a' });
  return '';
}

const runSpirvOpt = ({ words, env }, flag) =>
  runTool('spirv-opt', [`--target-env=${env}`, flag, '-', '-o', '-'], words);

function theirCount(module, flag) {
  if (module.counts) return module.counts[flag];
  const { status, stdout } = runSpirvOpt(module, flag);
  return status === 0 ? countInstructions(wordsOf(stdout)) : NaN;
}

function reportSizes(modules, flag, results) {
  const sizes = modules
    .flatMap((module, at) => (results[at].output ? [{ module, ours: countInstructions(results[at].output) }] : []))
    .map(({ module, ours }) => ({ name: module.name, ours, theirs: theirCount(module, flag) }))
    .filter(({ ours, theirs }) => ours > 0 && theirs > 0)
    .sort((a, b) => b.ours / b.theirs - a.ours / a.theirs);
  const mean = Math.exp(sizes.reduce((sum, { ours, theirs }) => sum + Math.log(ours / theirs), 0) / sizes.length);
  const larger = sizes.filter(({ ours, theirs }) => ours > theirs);
  const smaller = sizes.filter(({ ours, theirs }) => ours < theirs);
  console.log(
    `  instructions: ${mean.toFixed(4)}x spirv-opt's in the geometric mean of ${sizes.length}; ` +
      `${smaller.length} smaller, ${larger.length} larger`,
  );
  for (const { name, ours, theirs } of larger.slice(0, Number(options.worst)))
    console.log(`    ${(ours / theirs).toFixed(2)}x  ${ours} against ${theirs}  ${name}`);
}

function timed(action) {
  const start = performance.now();
  const result = action();
  return [result, Math.round(performance.now() - start)];
}

function reportFault(name, fault) {
  console.log(`    ${name}: ${fault.split('\n', 2).join(' ').replace(/\s+/g, ' ').slice(0, 300)}`);
  process.exitCode = 1;
}

function measureSuite(suite, modules, run) {
  const flags = run.split(' ');
  const [results, ourTime] = timed(() => modules.map((module) => attempt(optimize, module, flags)));
  const faults = modules
    .map((module, at) => ({ name: module.name, fault: faultOf(module, flags, results[at], validateOnce) }))
    .filter(({ fault }) => fault);
  console.log(`${run}, ${suite}: ${faults.length} of ${modules.length} invalid or failed; ${ourTime} ms`);
  for (const { name, fault } of faults) reportFault(name, fault);
  if (run !== '-O' && run !== '-Os') return;
  reportSizes(modules, run, results);
  if (options['no-time']) return;
  const [, theirTime] = timed(() => modules.map((module) => runSpirvOpt(module, run)));
  const [, startTime] = timed(() => modules.map(() => runTool('spirv-opt', ['--version'])));
  console.log(
    `  time: ${ourTime} ms in one process; spirv-opt ${theirTime} ms, of which ${startTime} ms start processes`,
  );
}

function measureLarge(shape) {
  const [small, large] = [50_000, 500_000].map((size) => ({ words: largeModule(shape, size), env: 'vulkan1.1' }));
  const [ours, ourTime] = timed(() => attempt(optimize, small, ['-O']));
  const fault = faultOf(small, ['-O'], ours, validateOnce);
  if (fault) return reportFault(shape, fault);
  const [theirs, theirTime] = timed(() => runSpirvOpt(small, '-O'));
  const [before, after, theirAfter] = [small.words, ours.output, wordsOf(theirs.stdout)].map(countInstructions);
  console.log(
    `-O, ${shape}, ${before} instructions: ${after} in ${ourTime} ms; spirv-opt ${theirAfter} in ${theirTime} ms`,
  );
  const [{ error }, largeTime] = timed(() => attempt(optimize, large, ['-O']));
  if (error) return reportFault(shape, faultOf(large, ['-O'], { error }));
  const growth = (largeTime / ourTime).toFixed(1);
  console.log(`  ${countInstructions(large.words)} instructions: ${largeTime} ms, ${growth} times as long`);
}

const isWanted = ({ name }) => new RegExp(options.only).test(name);
const suites = Object.entries({ corpus: corpusModules().filter(isWanted), 'own shaders': ownModules(isWanted) });
for (const run of options.flags?.split(',') ?? (options.passes ? everyPass : ['-O', '-Os']))
  for (const [suite, modules] of suites) if (modules.length > 0) measureSuite(suite, modules, run);
if (!options.flags && !options.passes && !options['no-time'])
  for (const shape of Object.keys(shapes)) if (isWanted({ name: `large/${shape}` })) measureLarge(shape);
