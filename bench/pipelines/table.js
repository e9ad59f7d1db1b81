// What the tables of pipelines have in common.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Halide fuses and reorders float operations. A larger relative error than this is another computation. */
const roundingLimit = 1e-4;

/** Runs a script of this folder for one row, in a process of its own. */
export function measure(script, name, ...flags) {
  const command = [fileURLToPath(new URL(script, import.meta.url)), name, ...flags];
  const { status, stdout } = spawnSync(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  return { name, ...(status === 0 ? JSON.parse(stdout) : { crashed: true }) };
}

export function faultsOf({ crashed, wrong, error = 0 }) {
  const differs = !(Number(error) <= roundingLimit);
  return [crashed && 'FAILED', wrong && 'WRONG RESULT', differs && `TWIN DIFFERS by ${error}`].filter(Boolean);
}

export const shown = (value, digits, unit = '') => (Number.isFinite(value) ? `${value.toFixed(digits)}${unit}` : '');

export function printLine(name, cells, notes = []) {
  console.log(`${name.padEnd(23)}${cells.map((cell) => cell.padStart(12)).join('')}  ${notes.join('; ')}`.trimEnd());
}

export const meanOf = (rows, of) => rows.reduce((product, row) => product * of(row), 1) ** (1 / rows.length);
