/** Optimizes SPIR-V assembly. An instruction that survives is linked to its line by its id, or by its text. */
import { assemble, optimize } from '../../src/entries/spirv.ts';
import { disassemble } from '../../src/spirv/format/disassemble.ts';
import type { Listing, Note, Send } from '../protocol.ts';

const instruction = /^\s*(?:(%\S+)\s*=\s*)?(Op[A-Z]\w*)/;

/** For each row of the disassembly that is an instruction: its id, or else its function, text and occurrence. */
function keysOf(words: Uint32Array): (string | undefined)[] {
  const occurrences = new Map<string, number>();
  let fn = '';
  return Array.from(disassemble(words, { rawIds: true }).trimEnd().split('\n'), (text) => {
    const [, id, opcode] = instruction.exec(text) ?? [];
    if (opcode === 'OpFunction') fn = id;
    if (id || !opcode) return id;
    const occurrence = occurrences.get(fn + text) ?? 0;
    occurrences.set(fn + text, occurrence + 1);
    return `${fn}${text} ${occurrence}`;
  });
}

/** The source's instructions by their keys. */
function originsOf(source: string, words: Uint32Array) {
  const written = source.split('\n').flatMap((text, at) => {
    const match = instruction.exec(text);
    return match ? { name: match[1], opcode: match[2], line: at + 1 } : [];
  });
  const keys = keysOf(words).filter((key) => key !== undefined);
  // They pair off unless the text breaks or joins its instructions unusually.
  return new Map(keys.length === written.length ? keys.map((key, at) => [key, written[at]]) : []);
}

export function runShader(source: string, send: Send): void {
  const flags = /^;\s*flags:(.*)$/m.exec(source)?.[1].match(/\S+/g) ?? ['-O'];
  const before = assemble(source);
  const start = performance.now();
  const after = optimize(before, flags);
  const milliseconds = performance.now() - start;

  const origins = originsOf(source, before);
  const keepsIds = !flags.some((flag) => flag.endsWith('-ids'));
  function listingOf(name: string, words: Uint32Array, isLinked: boolean): Listing {
    const keys = isLinked ? keysOf(words) : [];
    const lines = disassemble(words).trimEnd().split('\n');
    return { name, lines: lines.map((text, at) => ({ text, line: origins.get(keys[at] ?? '')?.line })) };
  }
  const optimized = listingOf('optimized', after, keepsIds);
  const kept = new Set(optimized.lines.map(({ line }) => line));
  const removed = keepsIds ? [...origins.values()].filter(({ line }) => !kept.has(line)) : [];
  const notes = removed.flatMap(({ name, opcode, line }): Note | [] => {
    const what = opcode === 'OpFunction' ? 'function' : opcode === 'OpVariable' && 'variable';
    return what ? { line, kind: 'removed', message: `the ${what} ${name} is not in the optimized module` } : [];
  });
  const counts = [before, after].map((words) => keysOf(words).filter(Boolean).length);
  const change = Math.round(100 * (1 - after.length / before.length));

  send({ kind: 'notes', notes, removedLines: removed.map(({ line }) => line) });
  send({ kind: 'listings', listings: [optimized, listingOf('assembled', before, true)] });
  send({
    kind: 'summary',
    summary: {
      headline: change === 0 ? 'The same size' : `${Math.abs(change)}% ${change > 0 ? 'smaller' : 'larger'}`,
      caption: `${flags.join(' ')} took ${milliseconds.toFixed(1)} ms. Instructions that were removed or replaced are struck through.`,
      bars: [before, after].map(({ byteLength }, at) => ({
        label: at === 0 ? 'As written' : 'Optimized',
        value: byteLength,
        text: `${byteLength} bytes`,
      })),
      facts: [['Instructions', `${counts[0]} → ${counts[1]}`]],
    },
  });
}
