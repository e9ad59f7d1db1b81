// Holds scalar evolution against opt-22's, and prints how much of it agrees.
// Usage: npm run bench:scev -- [.ll files, .c files or folders] [--diff] [--lines]

import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { compareWithOpt } from './scev/compare.js';
import { compiledModules, corpusFolder, hasTool, modulesAt, shortCircuitModules } from './scev/inputs.js';

const options = { diff: { type: 'boolean' }, lines: { type: 'boolean' } };
const { values: flags, positionals: paths } = parseArgs({ options, allowPositionals: true });

const missing = [
  ...['opt-22', 'clang-22'].filter((tool) => !hasTool(tool)),
  ...paths.filter((path) => !existsSync(path)),
];
if (missing.length > 0) {
  console.error(`cannot find ${missing.join(', ')}`);
  process.exit(1);
}

const suites =
  paths.length > 0
    ? { 'given files': () => paths.flatMap(modulesAt) }
    : {
        'LLVM tests': () => modulesAt(corpusFolder),
        'compiled C': compiledModules,
        'short-circuit exits': shortCircuitModules,
      };
if (paths.length === 0 && !existsSync(corpusFolder)) {
  console.error(`LLVM's tests are left out: there is no ${corpusFolder}`);
  delete suites['LLVM tests'];
}

const percent = ([part, whole]) =>
  `${part}/${whole}${whole > 0 ? ` (${(Math.floor((1000 * part) / whole) / 10).toFixed(1)}%)` : ''}`;
const rows = [['', 'files read', 'loops counted', 'same count', 'same value', 'identical lines']];
for (const [name, modules] of Object.entries(suites)) {
  const { shares, mismatches, otherLines } = compareWithOpt(modules());
  for (const { file, key, ours, theirs } of [...(flags.diff ? mismatches : []), ...(flags.lines ? otherLines : [])]) {
    console.log(`${file} ${key}\n  ours:   ${ours}\n  theirs: ${theirs}`);
  }
  rows.push([name, ...Object.values(shares).map(percent)]);
}
for (const row of rows)
  console.log(
    row
      .map((cell) => cell.padEnd(22))
      .join('')
      .trimEnd(),
  );
