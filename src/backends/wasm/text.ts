/** Prints a module that `encoder.ts` wrote in WebAssembly's text format, an instruction on each line. */

import { defined } from '../../core/diagnostics.ts';
import { Namer } from '../../core/namer.ts';
import { row, type Row } from '../../core/rows.ts';
import { valueTypes } from './encoder.ts';
import { miscellaneousMnemonics, plainMnemonics, vectorMnemonics } from './mnemonics.ts';

const sections = { custom: 0, type: 1, import: 2, function: 3, global: 6, export: 7, code: 10 };
const functionNames = 1;
const typeNames = new Map<number, string>(Object.entries(valueTypes).map(([name, code]) => [code, name]));

class Reader {
  at = 0;
  private readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    return defined(this.bytes.at(this.at++), 'end of the module');
  }

  take(count: number): Uint8Array {
    return this.bytes.slice(this.at, (this.at += count));
  }

  view(count: number): DataView {
    return new DataView(this.take(count).buffer);
  }

  /** LEB128. */
  integer(isSigned: boolean): bigint {
    let [value, bits, byte] = [0n, 0, 0x80];
    for (; byte & 0x80; bits += 7) value |= BigInt((byte = this.byte()) & 0x7f) << BigInt(bits);
    return isSigned ? BigInt.asIntN(bits, value) : value;
  }

  count(): number {
    return Number(this.integer(false));
  }

  list<Item>(read: () => Item): Item[] {
    return Array.from({ length: this.count() }, read);
  }

  name(): string {
    return new TextDecoder().decode(this.take(this.count()));
  }

  type(): string {
    return defined(typeNames.get(this.byte()), 'value type');
  }

  /** Parts that each have a number and a size. */
  *parts(): Generator<readonly [number, Reader]> {
    while (!this.isDone) yield [this.byte(), new Reader(this.take(this.count()))];
  }
}

function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  return Object.is(value, -0) ? '-0' : String(value).replace('Infinity', 'inf');
}

/** With as few digits as give the same number back. */
function singleText(value: number): string {
  const shortest = Array.from({ length: 9 }, (_, at) => Number(value.toPrecision(at + 1))).find((it) =>
    Object.is(Math.fround(it), value),
  );
  return floatText(shortest ?? value);
}

const bytesAccessed = (name: string) =>
  /load\d+x\d/.test(name) ? 8 : Number((/(?:load|store)(\d+)/.exec(name) ?? /(\d+)/.exec(name))?.[1]) / 8;

function immediatesOf(name: string, reader: Reader, callee: (index: number) => string): (string | number | bigint)[] {
  if (/\.(load|store)/.test(name)) {
    const [alignment, offset] = [2 ** reader.count(), reader.count()];
    return [
      ...(offset > 0 ? [`offset=${offset}`] : []),
      ...(alignment === bytesAccessed(name) ? [] : [`align=${alignment}`]),
      ...(name.endsWith('_lane') ? [reader.byte()] : []),
    ];
  }
  if (name.includes('_lane')) return [reader.byte()];
  if (/^(local\.|global\.|br)/.test(name)) return [reader.count()];
  switch (name) {
    case 'block':
    case 'loop':
    case 'if': {
      const result = typeNames.get(reader.byte());
      return result ? [`(result ${result})`] : [];
    }
    case 'call':
      return [callee(reader.count())];
    case 'i32.const':
    case 'i64.const':
      return [reader.integer(true)];
    case 'f32.const':
      return [singleText(reader.view(4).getFloat32(0, true))];
    case 'f64.const':
      return [floatText(reader.view(8).getFloat64(0, true))];
    case 'v128.const':
      return [
        'i32x4',
        ...Array.from({ length: 4 }, () => `0x${reader.view(4).getUint32(0, true).toString(16).padStart(8, '0')}`),
      ];
    case 'i8x16.shuffle':
      return [...reader.take(16)];
    default:
      // These name their memories, of which there is one.
      if (name.startsWith('memory.')) reader.take(name === 'memory.copy' ? 2 : 1);
      return [];
  }
}

/** `lineAt` is given a function's place among those that the module defines, and an offset in its instructions. */
export function listModule(bytes: Uint8Array, lineAt?: (fn: number, offset: number) => number | undefined): Row[] {
  const prefixed = new Map([
    [0xfc, miscellaneousMnemonics()],
    [0xfd, vectorMnemonics()],
  ]);
  const plain = plainMnemonics();
  const parts = [...new Reader(bytes.subarray(8)).parts()];
  const itemsOf = <Item>(id: number, read: (reader: Reader) => Item): Item[] =>
    parts.flatMap(([it, reader]) => (it === id ? reader.list(() => read(reader)) : []));

  const exported = new Map(
    itemsOf(sections.export, (reader) => {
      const [name] = [reader.name(), reader.byte()];
      return [reader.count(), name] as const;
    }),
  );
  const names = new Map(exported);
  for (const [id, section] of parts) {
    if (id !== sections.custom || section.name() !== 'name') continue;
    for (const [kind, reader] of section.parts())
      if (kind === functionNames) reader.list(() => names.set(reader.count(), reader.name()));
  }
  const namer = new Namer([]);
  const spelled = new Map<number, string>();
  const nameOf = (index: number) => {
    if (!spelled.has(index)) spelled.set(index, `$${namer.nameOf({ name: names.get(index) ?? `f${index}` })}`);
    return spelled.get(index) as string;
  };

  function instruction(reader: Reader): string {
    const opcode = reader.byte();
    const table = prefixed.get(opcode);
    const name = defined(table ? table.get(reader.count()) : plain.get(opcode), `name of opcode ${opcode}`);
    return [name, ...immediatesOf(name, reader, nameOf)].join(' ');
  }

  const signatures = itemsOf(sections.type, (reader) => {
    reader.byte();
    const lists = ['param', 'result'].map((word) => [word, ...reader.list(() => reader.type())]);
    return lists.map((words) => (words.length > 1 ? ` (${words.join(' ')})` : '')).join('');
  });
  let imported = 0;
  const imports = itemsOf(sections.import, (reader) => {
    const [from, name] = [reader.name(), reader.name()];
    const head = `(import "${from}" "${name}"`;
    if (reader.byte() === 0) {
      if (!names.has(imported)) names.set(imported, name);
      return `${head} (func ${nameOf(imported++)}${signatures[reader.count()]}))`;
    }
    const isShared = reader.byte() & 2;
    return `${head} (memory ${reader.count()} ${reader.count()}${isShared ? ' shared' : ''}))`;
  });
  const globals = itemsOf(sections.global, (reader) => {
    const [type, , initial] = [reader.type(), reader.byte(), instruction(reader), reader.byte()];
    return `(global (mut ${type}) (${initial}))`;
  });
  const types = itemsOf(sections.function, (reader) => reader.count());

  function functionRows(code: Reader, place: number): Row[] {
    const index = imported + place;
    const exporting = exported.has(index) ? ` (export "${exported.get(index)}")` : '';
    const rows = [row(`  (func ${nameOf(index)}${exporting}${signatures[types[place]]}`)];
    const locals = code.list(() => Array<string>(code.count()).fill(code.type())).flat();
    for (let at = 0; at < locals.length; at += 16) rows.push(row(`    (local ${locals.slice(at, at + 16).join(' ')})`));
    for (let depth = 0, start = code.at; ;) {
      const line = lineAt?.(place, code.at - start) ?? 0;
      const text = instruction(code);
      if (code.isDone) return [...rows, row('  )')];
      if (text === 'end' || text === 'else') depth--;
      rows.push(row('  '.repeat(depth + 2) + text, { line }));
      if (/^(block|loop|if|else)\b/.test(text)) depth++;
    }
  }

  const functions = itemsOf(sections.code, (reader) => new Reader(reader.take(reader.count()))).flatMap(functionRows);
  return [row('(module'), ...[...imports, ...globals].map((text) => row(`  ${text}`)), ...functions, row(')')];
}
