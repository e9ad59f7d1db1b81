/** What the Khronos grammar says of opcodes, enumerants and extended instructions. A row is parsed on first use. */
import { enumerantRows, extendedRows, instructionRows, maskKinds, type Rows } from './generated/rows.ts';

export { enums, glsl, op } from './generated/numbers.ts';

export interface OperandGrammar {
  /** As Khronos names it: `IdRef`, `LiteralString`, `StorageClass`, `PairIdRefIdRef` … */
  readonly kind: string;
  readonly quantifier: '' | '?' | '*';
  readonly isId: boolean;
}

export interface GrammarEntry {
  /** An opcode's name starts with `Op`. */
  readonly name: string;
  /** Of an opcode: `Arithmetic`, `Type-Declaration`, `Control-Flow` … */
  readonly class: string;
  readonly hasType: boolean;
  readonly hasResult: boolean;
  /** Those after the type and the result, or an enumerant's parameters. */
  readonly operands: readonly OperandGrammar[];
  /** Any one of them enables it. Of a capability: those that it implies. */
  readonly capabilities: readonly string[];
  readonly extensions: readonly string[];
  /** The first version that has it without an extension, as a header spells it, or `Infinity`. */
  readonly version: number;
}

export function parseOperand(text: string): OperandGrammar {
  const quantifier = text.endsWith('?') ? '?' : text.endsWith('*') ? '*' : '';
  return { kind: quantifier ? text.slice(0, -1) : text, quantifier, isId: text.startsWith('Id') };
}

function parseRow(row: string): GrammarEntry {
  const [name, group = '', operands, capabilities, extensions, version] = row.split(';');
  const list = (field: string | undefined) => (field ? field.split(' ') : []);
  const kinds = list(operands);
  return {
    name,
    class: group,
    hasType: kinds.includes('IdResultType'),
    hasResult: kinds.includes('IdResult'),
    operands: kinds.filter((kind) => !kind.startsWith('IdResult')).map(parseOperand),
    capabilities: list(capabilities),
    extensions: list(extensions),
    version: version === 'None' ? Infinity : 0x10000 | (Number(version?.slice(2) ?? 0) << 8),
  };
}

/** The opcodes, the enumerants of one kind, or the instructions of one extended set. */
export class GrammarTable {
  private readonly entries = new Map<number, GrammarEntry>();
  private numbers: Map<string, number> | undefined;

  constructor(private readonly rows: Rows) {}

  get(number: number): GrammarEntry | undefined {
    let entry = this.entries.get(number);
    if (entry) return entry;
    const row = this.rows[number];
    if (row !== undefined) this.entries.set(number, (entry = parseRow(row)));
    return entry;
  }

  /** Aliases are not found here, but in `op` and `enums`. */
  numberOf(name: string): number | undefined {
    this.numbers ??= new Map(Object.entries(this.rows).map(([number, row]) => [row!.split(';')[0], Number(number)]));
    return this.numbers.get(name);
  }
}

const tablesOf = (all: Record<string, Rows>) =>
  new Map(Object.entries(all).map(([name, rows]) => [name, new GrammarTable(rows)]));
const opcodes = new GrammarTable(instructionRows);
const enumerations = tablesOf(enumerantRows);
const extendedSets = tablesOf(extendedRows);
const masks = new Set(maskKinds);

export const grammarOfOpcode = (opcode: number) => opcodes.get(opcode);

/** `OpIAdd` for 128. */
export const nameOfOpcode = (opcode: number) => opcodes.get(opcode)?.name ?? `opcode ${opcode}`;

/** For a mask, `value` is one bit, or 0. */
export const grammarOfEnumerant = (kind: string, value: number) => enumerations.get(kind)?.get(value);

export const isMaskKind = (kind: string) => masks.has(kind);

/** The instructions of the set that `OpExtInstImport` names. */
export const grammarOfExtendedSet = (name: string) =>
  extendedSets.get(name) ?? extendedSets.get(name.slice(0, name.lastIndexOf('.') + 1));

/** The bits of a mask from the lowest up, which is the order of their parameters. */
export function bitsOf(mask: number): number[] {
  const bits: number[] = [];
  for (let rest = mask; rest !== 0; rest &= rest - 1) bits.push((rest & -rest) >>> 0);
  return bits;
}
