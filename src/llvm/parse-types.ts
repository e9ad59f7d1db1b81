/** Parses types and attributes. A typed pointer is read as `ptr`, as LLVM reads it. */

import { IrError } from './errors.ts';
import { Lexer } from './lexer.ts';
import {
  intType,
  noAttributes,
  opcodes,
  pointerType,
  structType,
  vectorType,
  words,
  type Attributes,
  type IrType,
} from './syntax.ts';

/** The widest integer type. Ranges are big integers of the type's width, so every step of the analysis grows with it. */
export const widthLimit = 65_536;

const floatBits = new Map(
  Object.entries({ half: 16, bfloat: 16, float: 32, double: 64, x86_fp80: 80, fp128: 128, ppc_fp128: 128 }),
);
const otherTypes = new Set(words('void label metadata token x86_mmx x86_amx opaque target'));
const isTypeWord = (word: string) =>
  word === 'ptr' || /^i\d+$/.test(word) || floatBits.has(word) || otherTypes.has(word);

export function parseAddressSpace(lexer: Lexer): number {
  if (!lexer.accept('addrspace')) return 0;
  lexer.expect('(');
  const space = lexer.accept('"A"') || lexer.accept('"G"') || lexer.accept('"P"') ? 0 : lexer.count();
  lexer.expect(')');
  return space;
}

function parseSequence(lexer: Lexer, closer: string): IrType {
  const scalable = closer === '>' && lexer.accept('vscale');
  if (scalable) lexer.expect('x');
  const { text } = lexer.token;
  lexer.count();
  lexer.expect('x');
  const [count, element] = [BigInt(text), parseType(lexer)];
  lexer.expect(closer);
  return closer === '>'
    ? vectorType(count, element, scalable)
    : { kind: 'array', count, element, scalable, text: `[${count} x ${element.text}]` };
}

function parseBaseType(lexer: Lexer): IrType {
  const { token } = lexer;
  const fields = () => lexer.list('}', () => parseType(lexer));
  if (lexer.sees('local')) return { kind: 'named', text: lexer.take().text, at: token };
  if (lexer.accept('[')) return parseSequence(lexer, ']');
  if (lexer.accept('{')) return structType(fields());
  if (lexer.accept('<')) {
    if (!lexer.accept('{')) return parseSequence(lexer, '>');
    const packed = structType(fields(), true);
    lexer.expect('>');
    return packed;
  }
  if (!isTypeWord(token.text)) throw lexer.expected('a type');
  const { text } = lexer.take();
  if (text === 'ptr') return pointerType(parseAddressSpace(lexer));
  if (otherTypes.has(text)) return { kind: 'other', text: text === 'target' ? text + lexer.skipped() : text };
  const bits = floatBits.get(text);
  if (bits) return { kind: 'float', bits, text };
  const width = Number(text.slice(1));
  if (width < 1 || width > widthLimit)
    throw new IrError(token, `an integer type must have from 1 to ${widthLimit} bits`);
  return intType(width);
}

export function parseType(lexer: Lexer): IrType {
  return lexer.nested(() => {
    for (let type = parseBaseType(lexer); ;) {
      if (lexer.is('*') || lexer.is('addrspace')) {
        type = pointerType(parseAddressSpace(lexer));
        lexer.expect('*');
      } else if (lexer.accept('(')) {
        const parameters = lexer.list(')', () => (lexer.accept('...') ? '...' : parseType(lexer).text));
        type = {
          kind: 'function',
          result: type,
          variadic: parameters.includes('...'),
          text: `${type.text} (${parameters.join(', ')})`,
        };
      } else return type;
    }
  });
}

const typeAttributes = new Set(words('byref byval elementtype inalloca preallocated sret'));
const notAttributes = new Set(
  words(`true false null undef poison zeroinitializer none blockaddress dso_local_equivalent no_cfi splat ptrauth asm
    to tail musttail notail global constant alias ifunc personality prefix prologue
    define declare attributes source_filename module uselistorder uselistorder_bb`),
);

function startsAttribute({ token: { kind, text, startsLine } }: Lexer): boolean {
  if (kind === 'hash') return /^#\d/.test(text);
  if (kind === 'string') return text[0] === '"';
  return (
    kind === 'word' &&
    !(startsLine && /^[$^]/.test(text)) &&
    !isTypeWord(text) &&
    !notAttributes.has(text) &&
    !opcodes.has(text)
  );
}

function parseAttributeArgument(lexer: Lexer, name: string): string {
  if (lexer.accept('=')) return `=${lexer.take().text}`;
  if ((name === 'align' || name === 'cc') && !lexer.is('(')) return ` ${lexer.count()}`;
  if (!lexer.is('(')) return '';
  if (!typeAttributes.has(name)) return lexer.skipped();
  lexer.take();
  const { text } = parseType(lexer);
  lexer.expect(')');
  return `(${text})`;
}

/**
 * Any word that can be nothing else is an attribute, so that those of later versions of LLVM pass. Where nothing has to
 * follow them they stop at the end of the line, so that a misspelt instruction is not taken for one.
 */
export function parseAttributes(lexer: Lexer, withinLine = false): Attributes {
  if (!startsAttribute(lexer)) return noAttributes;
  const attributes = new Map<string, string>();
  while (startsAttribute(lexer) && !(withinLine && lexer.token.startsLine && lexer.sees('word'))) {
    const { text } = lexer.take();
    if (text === 'nocapture') attributes.set('captures', '(none)');
    else attributes.set(text, parseAttributeArgument(lexer, text));
  }
  return attributes;
}

/** In LLVM's order: the calling convention, plain attributes, those with a type, with a number and with ranges. */
export function printAttributes(attributes: Attributes): string[] {
  const key = ([name, argument]: [string, string]) => {
    if (/cc$|^(?:ptx|spir|amdgpu)_/.test(name)) return '0';
    if (name[0] === '"' || name === 'range' || name === 'initializes')
      return name[0] === '"' ? `6${name}` : name === 'range' ? '4' : '5';
    return argument === '' ? `1${name.replace('nonnull', 'no~')}` : `${typeAttributes.has(name) ? 2 : 3}${name}`;
  };
  const sorted = [...attributes].filter(([name]) => name !== 'ccc').toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
  return sorted.map(([name, argument]) => name + argument);
}

/** The number in `align 8` or `dereferenceable(8)`. */
export function numberIn(attributes: Attributes, name: string): number | undefined {
  const digits = /\d+/.exec(attributes.get(name) ?? '');
  return digits ? Number(digits[0]) : undefined;
}

/** The type in an attribute such as `sret(i32)`, by which an argument points to an object of its own. */
export function pointeeIn(attributes: Attributes): IrType | undefined {
  const text = attributes.get('sret') ?? attributes.get('byval') ?? attributes.get('byref');
  return text ? parseType(new Lexer(text.slice(1, -1))) : undefined;
}
