// Runs opt-22 beside Polyloom on modules of LLVM IR, and tallies where the two reports agree.

import { spawnSync } from 'node:child_process';
import { printScalarEvolution } from '../../src/entries/llvm.ts';

export function reportOfOpt(text) {
  const args = ['-disable-output', '-passes=print<scalar-evolution>'];
  const { status, stderr, error } = spawnSync('opt-22', args, { input: text, encoding: 'utf8', maxBuffer: 2 ** 30 });
  if (status !== 0) throw error ?? new Error(`opt-22 refuses it: ${stderr}`);
  return stderr.slice(Math.max(0, stderr.indexOf('Printing analysis')));
}

export const withoutFlags = (text) => text?.replaceAll(/<(?:nuw|nsw|nw)>/g, '');

/** Each function's expressions by value, and exact counts by loop, under keys such as `@f %i`. */
function parseReport(report) {
  const [values, counts] = [new Map(), new Map()];
  let [fn, value] = ['', ''];
  for (const line of report.split('\n')) {
    fn = /^Classifying expressions for: (.*)/.exec(line)?.[1] ?? fn;
    value = /^ {2}(%(?:"[^"]*"|\S+)) = /.exec(line)?.[1] ?? value;
    const expression = /^ {2}--> {2}(.*?) U: /.exec(line);
    if (expression) values.set(`${fn} ${value}`, expression[1]);
    const count = /^Loop (.*?): (?:<multiple exits> )?backedge-taken count is (.*)/.exec(line);
    if (count) counts.set(`${fn} loop ${count[1]}`, count[2]);
  }
  return { values, counts };
}

/** Shares are pairs of a part and a whole. `lines` holds everything: flags, ranges, exit values and the other counts. */
export function compareWithOpt(modules) {
  const shares = { read: [0, 0], counted: [0, 0], counts: [0, 0], values: [0, 0], lines: [0, 0] };
  const mismatches = [];
  const otherLines = [];
  const tally = (share, holds) => {
    shares[share] = [shares[share][0] + Number(holds), shares[share][1] + 1];
    return holds;
  };
  for (const { name: file, text } of modules) {
    const reference = reportOfOpt(text);
    let report = '';
    try {
      report = printScalarEvolution(text);
      tally('read', true);
    } catch (error) {
      tally('read', false);
      mismatches.push({
        file,
        key: 'is not read',
        ours: error instanceof SyntaxError ? error.message : error.stack,
        theirs: 'read',
      });
    }
    const [ours, theirs] = [report, reference].map(parseReport);
    for (const share of ['values', 'counts']) {
      for (const [key, expected] of theirs[share]) {
        const found = ours[share].get(key);
        const isCompared = share === 'values' || tally('counted', found !== undefined);
        const isSame = isCompared && tally(share, withoutFlags(found) === withoutFlags(expected));
        if (!isSame && report) mismatches.push({ file, key, ours: found ?? 'unpredictable', theirs: expected });
      }
    }
    const ourLines = keyedLines(report);
    for (const [key, line] of keyedLines(reference)) {
      if (!tally('lines', ourLines.get(key) === line) && report)
        otherLines.push({ file, key, ours: ourLines.get(key) ?? 'no such line', theirs: line });
    }
  }
  return { shares, mismatches, otherLines };
}

/** Keys each line by its function, its value or loop and what it states, so that a missing line shifts no others. */
function keyedLines(report) {
  const lines = new Map();
  let [fn, subject] = ['', ''];
  for (const line of report.split('\n').filter(Boolean)) {
    fn = /^Printing analysis .* for function '(.*)':/.exec(line)?.[1] ?? fn;
    subject = /^(?: {2}(?=%)|Loop )(%(?:"[^"]*"|[^\s:]+))/.exec(line)?.[1] ?? subject;
    const topic = line.startsWith('  %')
      ? 'instruction'
      : (/-->|(?:[Pp]redicated )?(?:\w+ max )?(?:backedge|exit count for [^:]*)|Trip/.exec(line)?.[0] ?? line.trim());
    lines.set(`@${fn} ${subject} ${topic}`, line);
  }
  return lines;
}
