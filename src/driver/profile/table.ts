/** Prints a profile. */

import type { ProfileRow } from './profiler.ts';

function sized(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return bytes < 1 ? '' : `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

export function tableOf(rows: readonly ProfileRow[]): string {
  const total = rows[0].milliseconds || 1;
  const cellsOf = (it: ProfileRow) => [
    '  '.repeat(it.depth) + it.name.replaceAll(/\p{Cc}/gu, ' '),
    it.milliseconds.toFixed(2),
    `${Math.round((100 * it.milliseconds) / total)}%`,
    it.kind === 'rest' ? '' : String(it.calls),
    it.kind === 'rest' || it.kind === 'compiling' ? '' : it.threads.toFixed(1),
    sized(it.peakBytes),
    sized(it.copiedBytes),
    it.fallbacks > 0 ? String(it.fallbacks) : '',
  ];
  const lines = [['', 'ms', 'share', 'calls', 'threads', 'peak memory', 'copied', 'fell back'], ...rows.map(cellsOf)];
  const widths = lines[0].map((_, at) => Math.max(...lines.map((cells) => cells[at].length)));
  const padded = (cell: string, at: number) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at]));
  return lines.map((cells) => cells.map(padded).join('  ').trimEnd()).join('\n');
}
