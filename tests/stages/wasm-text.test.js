// The text of a module means the same to wabt's assembler as the bytes that it was printed from.

import wabtModule from 'wabt';
import { expect, test } from 'vitest';
import { miscellaneousMnemonics, plainMnemonics, vectorMnemonics } from '../../src/backends/wasm/mnemonics.ts';
import { listModule } from '../../src/backends/wasm/text.ts';
import { textOf } from '../../src/core/rows.ts';

const wabt = await wabtModule();
const assemble = (text) => wabt.parseWat('text.wat', text, { threads: true }).toBinary({}).buffer;

function withImmediates(name) {
  if (/\.(load|store)/.test(name)) return `${name} offset=300 align=1${name.endsWith('_lane') ? ' 1' : ''}`;
  if (/_lane|^(local|global)\.|^br/.test(name)) return `${name} ${name.startsWith('br') ? 0 : 1}`;
  if (name === 'v128.const') return `${name} i32x4 0x00000001 0xfffffffe 0x00000300 0x80000000`;
  if (name === 'i8x16.shuffle') return `${name} ${Array.from({ length: 16 }, (_, at) => 31 - at).join(' ')}`;
  if (name.endsWith('.const')) return `${name} ${name[0] === 'f' ? '-0.1' : '-70000'}`;
  return name === 'call' ? 'call $f0' : name;
}

/** The instructions of a function that wabt has assembled, and not validated. */
const printedBack = (instructions) =>
  textOf(listModule(assemble(`(module (memory 1) (func $f0 ${instructions.join('\n')}))`)))
    .split('\n')
    .slice(2, -2)
    .map((line) => line.trim());

test('every instruction has the name and the immediates that wabt gave it', () => {
  const names = [plainMnemonics, miscellaneousMnemonics, vectorMnemonics].flatMap((table) => [...table().values()]);
  const straight = names.filter((name) => !['block', 'loop', 'if', 'else', 'end'].includes(name)).map(withImmediates);
  // An alignment is left out where it is the natural one.
  const expected = straight.map((it) => (/(load|store)8(?!x)/.test(it) ? it.replace(' align=1', '') : it));
  expect(names.length).toBeGreaterThan(400);
  expect(printedBack(straight)).toEqual(expected);
});

test('blocks and unusual numbers keep their text', () => {
  const instructions = [
    'block',
    'loop',
    'if (result f64)',
    'f64.const -0',
    'else',
    'f64.const -inf',
    'end',
    'end',
    'end',
  ];
  const numbers = ['f32.const nan', 'f64.const 1e+300', 'i64.const -9223372036854775808'];
  expect(printedBack([...instructions, ...numbers])).toEqual([...instructions, ...numbers]);
});
