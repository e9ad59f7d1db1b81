/** Reports scalar evolution for LLVM IR, and links the report to the text by the names of values and blocks. */
import { printScalarEvolution } from '../../src/entries/llvm.ts';
import type { Note, Send } from '../protocol.ts';

const name = String.raw`(?:"[^"]*"|[\w.$-]+)`;
const header = new RegExp(String.raw`^\s*define\b.*?(@${name})\s*\(`);
const value = new RegExp(String.raw`^\s*(%${name})\s*=`);
const label = new RegExp(String.raw`^\s*(${name}):`);
const loopRow = new RegExp(String.raw`^Loop (%${name}): (?:<multiple exits> )?(.*)`);

/** The line of each function by `@f`, and of each of its values and blocks by `@f%name`. */
function linesByName(source: string): Map<string, number> {
  const lines = new Map<string, number>();
  let fn = '';
  source.split('\n').forEach((text, at) => {
    const [defined, local, block] = [header, value, label].map((pattern) => pattern.exec(text)?.[1]);
    fn = defined ?? fn;
    if (defined || local || block) lines.set(defined ?? fn + (local ?? `%${block}`), at + 1);
  });
  return lines;
}

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function runLlvm(source: string, send: Send): void {
  const rows = printScalarEvolution(source).trimEnd().split('\n');
  const known = linesByName(source);
  const notes: Note[] = [];
  const facts: [string, string][] = [];
  let fn = '';
  let line: number | undefined;

  const lines = rows.map((text) => {
    if (text.startsWith('Printing analysis')) return { text };
    const heading = /^(?:Classifying expressions|Determining loop execution counts) for: (.*)/.exec(text);
    const [local, loop] = [value.exec(text), loopRow.exec(text)];
    if (heading) fn = heading[1];
    if (heading || local || loop) line = known.get(fn + ((local ?? loop)?.[1] ?? ''));

    const recurrence = /^ {2}--> {2}(\{.*?) U: /.exec(text)?.[1];
    if (recurrence && line) notes.push({ line, kind: 'recurrence', message: recurrence });
    if (loop && /^(Unpredictable )?backedge-taken/.test(loop[2])) {
      const count = /^backedge-taken count is (.*)/.exec(loop[2])?.[1];
      facts.push([`${fn} ${loop[1]}`, count ?? 'unpredictable']);
      if (line) notes.push({ line, kind: count ? 'counted' : 'uncounted', message: loop[2] });
    }
    return { text, line };
  });

  const recurrences = notes.filter(({ kind }) => kind === 'recurrence').length;
  send({ kind: 'notes', notes });
  send({ kind: 'listings', listings: [{ name: 'evolution', lines }] });
  send({
    kind: 'summary',
    summary: {
      headline: `${counted(recurrences, 'recurrence')} in ${counted(facts.length, 'loop')}`,
      caption: '{a,+,b} starts at a and grows by b in each iteration. Each loop jumps back this many times:',
      facts,
    },
  });
}
