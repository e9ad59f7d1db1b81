// `npm run fuzz`: compares many generated programs with plain JavaScript, and shrinks those that differ.

import { Command, InvalidArgumentError, Option } from 'commander';
import '../../bench/no-disk-cache.js';
import { restartSanitized } from '../native/sanitizers.js';
import { compare, engines, families, generate, nativeEngines } from './compare.js';
import { describeFailure, showProgram } from './report.js';

function integer(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const options = new Command('npm run fuzz --')
  .option('--count <n>', 'programs of each family', integer, 2000)
  .option('--seed <n>', 'the first seed; the others follow it', integer, Date.now() % 1e9)
  .addOption(new Option('--family <name>', 'only this family').choices(Object.keys(families)))
  .addOption(new Option('--engine <name>', 'only this engine').choices([...Object.keys(engines), 'native']))
  .addOption(
    new Option('--sanitize <compiler>', 'run natively, under the sanitizers of this C compiler').implies({
      engine: 'native',
    }),
  )
  .option('--failures <n>', 'stop after this many', integer, 1)
  .option('--print', 'print each program before it runs, to find one that hangs')
  .parse()
  .opts();

if (options.sanitize) restartSanitized(options.sanitize);

const chosenFamilies = options.family ? [options.family] : Object.keys(families);
const chosenEngines =
  options.engine === 'native'
    ? nativeEngines
    : options.engine
      ? { [options.engine]: engines[options.engine] }
      : engines;
const totals = { programs: 0, compiled: 0, failures: 0 };
const refusals = new Map();

async function check(family, seed) {
  const program = generate(family, seed);
  if (options.print) console.log(`// ${family} seed ${seed}\n${await showProgram({ ...program, calls: [] })}`);
  const report = compare(program, chosenEngines);
  totals.programs++;
  totals.compiled += report.compiled;
  for (const message of report.refusals) {
    const entry = refusals.get(message) ?? { count: 0, first: `${family} seed ${seed}` };
    refusals.set(message, { ...entry, count: entry.count + 1 });
  }
  if (report.failure) {
    totals.failures++;
    console.log(`${await describeFailure(family, seed, program, report.failure, chosenEngines)}\n`);
  }
}

console.log(`Seeds ${options.seed} to ${options.seed + options.count - 1}`);
for (let i = 0; i < options.count && totals.failures < options.failures; i++) {
  for (const family of chosenFamilies) await check(family, options.seed + i);
  // The heap takes back dropped arrays only when this thread yields.
  await new Promise((resolve) => setImmediate(resolve));
  if (i % 500 === 499) console.log(`${totals.programs} programs so far`);
}

const commonest = [...refusals].toSorted(([, a], [, b]) => b.count - a.count);
const refused = commonest.reduce((sum, [, { count }]) => sum + count, 0);
console.log(
  `${totals.programs} programs, ${totals.failures} failed; ${totals.compiled} calls agreed, ${refused} were refused`,
);
for (const [message, { count, first }] of commonest.slice(0, 15)) console.log(`  ${count} x ${message} (${first})`);
process.exitCode = totals.failures > 0 ? 1 : 0;
