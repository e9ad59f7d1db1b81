/** Parses one instruction, with the debug records before it and the attachments after it. */

import { IrError } from './errors.ts';
import { integer } from './literals.ts';
import { parseAddressSpace, parseAttributes, parseType, printAttributes } from './parse-types.ts';
import {
  continues,
  demandType,
  parseComputation,
  parseFlags,
  parseMetadata,
  parseTyped,
  parseValue,
  spaced,
  type Parser,
} from './parse-values.ts';
import {
  intType,
  labelType,
  noAttributes,
  opcodes,
  pointerType,
  structType,
  typed,
  voidType,
  words,
} from './syntax.ts';
import type { Attributes, Computation, IrType, Operand, Statement } from './syntax.ts';

/** A computation whose `text` is only what follows its opcode and flags. */
type Parts = Partial<Omit<Computation, 'opcode' | 'flags'>>;

const orderings = words('unordered monotonic acquire release acq_rel seq_cst');
const tokenType: IrType = { kind: 'other', text: 'token' };

function parseBlockName(parser: Parser): Operand {
  const at = parser.takeKind('local', "a block's name");
  return { kind: 'local', type: labelType, text: at.text, at };
}

function parseLabel(parser: Parser): Operand {
  parser.expect('label');
  return parseBlockName(parser);
}

function parseLabels(parser: Parser): Operand[] {
  parser.expect('[');
  return parser.list(']', () => parseLabel(parser));
}

function after<Result>(parser: Parser, text: string, parse: (parser: Parser) => Result): Result {
  parser.expect(text);
  return parse(parser);
}

function parseOrdering(parser: Parser): string {
  let text = parser.accept('syncscope') ? `syncscope${parser.skipped()}` : '';
  while (orderings.includes(parser.token.text)) text = spaced(text, parser.take().text);
  return text;
}

function parseAddress(parser: Parser): Operand {
  const address = parseTyped(parser);
  if (address.type.kind !== 'pointer') demandType(address, 'ptr');
  return address;
}

function parseUnwind(parser: Parser): Operand[] {
  parser.expect('unwind');
  if (!parser.accept('to')) return [parseLabel(parser)];
  parser.expect('caller');
  return [];
}

function parseCallee(parser: Parser): Operand {
  const at = parser.token;
  if (!parser.accept('asm')) return parseValue(parser, pointerType());
  let text = 'asm';
  while (parser.sees('word')) text += ` ${parser.take().text}`;
  text += ` ${parser.takeKind('string', 'assembly text').text}`;
  parser.expect(',');
  return { kind: 'other', type: pointerType(), text: `${text}, ${parser.takeKind('string', 'constraints').text}`, at };
}

/** The names of intrinsics used to spell out what their pointers point to. */
export const modernName = (name: string): string =>
  name.startsWith('@llvm.') ? name.replaceAll(/(\.p\d+)(?:[pva]\d+)*[if]\d+(?=\.|$)/g, '$1') : name;

function parseCall(parser: Parser, opcode: string): Parts {
  const result = parseAttributes(parser);
  const signature = parseType(parser);
  const callee = parseCallee(parser);
  const [operands, parameters]: [Operand[], Attributes[]] = [[], []];
  parser.expect('(');
  const shown = parser.list(')', () => {
    if (parser.accept('...')) return '...';
    const type = parseType(parser);
    const attributes = type.text === 'metadata' ? noAttributes : parseAttributes(parser);
    const operand = parseValue(parser, type);
    operands.push(operand);
    parameters.push(attributes);
    return spaced(type.text, ...printAttributes(attributes), operand.text);
  });
  const attributes = parseAttributes(parser, true);
  const bundle = () => {
    const { text } = parser.takeKind('string', "a bundle's tag");
    parser.expect('(');
    const inputs = parser.list(')', () => parseTyped(parser));
    for (const input of inputs) operands.push(input);
    return `${text}(${inputs.map(typed).join(', ')})`;
  };
  let tail = parser.accept('[') ? ` [ ${parser.list(']', bundle).join(', ')} ]` : '';
  let labels: Operand[] | undefined;
  if (opcode !== 'call') {
    const normal = after(parser, 'to', parseLabel);
    const others = opcode === 'invoke' ? [after(parser, 'unwind', parseLabel)] : parseLabels(parser);
    const list = others.map(typed).join(', ');
    tail += `\n          to ${typed(normal)} ${opcode === 'invoke' ? `unwind ${list}` : `[${list}]`}`;
    labels = [normal, ...others];
  }
  const type = signature.kind === 'function' ? signature.result : signature;
  const shownType = signature.kind === 'function' && signature.variadic ? signature : type;
  const text = spaced(...printAttributes(result), shownType.text, `${modernName(callee.text)}(${shown.join(', ')})`);
  return { type, operands, labels, text, call: { callee, result, parameters, attributes, tail } };
}

function parsePhi(parser: Parser): Parts {
  const type = parseType(parser);
  const [operands, labels]: Operand[][] = [[], []];
  for (let more = parser.is('['); more; more = continues(parser)) {
    parser.expect('[');
    operands.push(parseValue(parser, type));
    labels.push(after(parser, ',', parseBlockName));
    parser.expect(']');
  }
  return {
    type,
    operands,
    labels,
    text: `${type.text} ${operands.map(({ text }, at) => `[ ${text}, ${labels[at].text} ]`).join(', ')}`,
  };
}

function parseSwitch(parser: Parser): Parts {
  const tested = parseTyped(parser);
  if (tested.type.kind !== 'int') throw new IrError(tested.at, 'a switch needs an integer');
  const [operands, labels] = [[tested], [after(parser, ',', parseLabel)]];
  const seen = new Set<string>();
  for (parser.expect('['); !parser.accept(']'); labels.push(after(parser, ',', parseLabel))) {
    const value = parseTyped(parser);
    demandType(value, tested.type.text);
    if (value.kind !== 'int' || seen.has(value.text))
      throw new IrError(value.at, 'each case needs a constant of its own');
    seen.add(value.text);
    operands.push(value);
  }
  return { operands, labels };
}

function parseBranch(parser: Parser): Parts {
  if (parser.is('label')) return { labels: [parseLabel(parser)] };
  const condition = parseTyped(parser);
  demandType(condition, 'i1');
  return { operands: [condition], labels: [after(parser, ',', parseLabel), after(parser, ',', parseLabel)] };
}

function parseAggregateAccess(parser: Parser, opcode: string): Parts {
  const operands = [parseTyped(parser)];
  if (opcode === 'insertvalue') operands.push(after(parser, ',', parseTyped));
  const indices = [after(parser, ',', () => parser.count())];
  while (continues(parser)) indices.push(parser.count());
  return { type: operands[0].type, operands, indices, text: [...operands.map(typed), ...indices].join(', ') };
}

function parseParts(parser: Parser, opcode: string): Parts {
  const next = () => after(parser, ',', parseTyped);
  const token = (keyword: string) => after(parser, keyword, () => parseValue(parser, tokenType));
  switch (opcode) {
    case 'call':
    case 'invoke':
    case 'callbr':
      return parseCall(parser, opcode);
    case 'phi':
      return parsePhi(parser);
    case 'switch':
      return parseSwitch(parser);
    case 'br':
      return parseBranch(parser);
    case 'extractvalue':
    case 'insertvalue':
      return parseAggregateAccess(parser, opcode);
    case 'ret':
    case 'resume': {
      const type = parseType(parser);
      return { operands: type.text === 'void' ? [] : [parseValue(parser, type)] };
    }
    case 'indirectbr':
      return { operands: [parseTyped(parser)], labels: after(parser, ',', parseLabels) };
    case 'alloca': {
      const [element, at] = [parseType(parser), parser.token];
      const count = continues(parser) ? parseTyped(parser) : integer({ kind: 'int', bits: 32, text: 'i32' }, 1n, at);
      return {
        type: pointerType(),
        element,
        operands: [count],
        text: typed(count) === 'i32 1' ? element.text : `${element.text}, ${typed(count)}`,
      };
    }
    case 'load': {
      const type = parseType(parser);
      if (!parser.accept(',')) throw parser.expected("',' after the type that is loaded");
      const address = parseAddress(parser);
      return { type, operands: [address], text: spaced(`${type.text}, ${typed(address)}`, parseOrdering(parser)) };
    }
    case 'store':
      return { operands: [parseTyped(parser), after(parser, ',', parseAddress)], text: parseOrdering(parser) };
    case 'fence':
      return { text: parseOrdering(parser) };
    case 'cmpxchg': {
      const operands = [parseAddress(parser), next(), next()];
      return { type: structType([operands[1].type, intType(1)]), operands, text: parseOrdering(parser) };
    }
    case 'atomicrmw': {
      const { text } = parser.takeKind('word', "an operation such as 'add'");
      const operands = [parseAddress(parser), next()];
      return {
        type: operands[1].type,
        operands,
        text: spaced(text, operands.map(typed).join(', '), parseOrdering(parser)),
      };
    }
    case 'va_arg': {
      const [list, type] = [parseTyped(parser), after(parser, ',', parseType)];
      return { type, operands: [list], text: `${typed(list)}, ${type.text}` };
    }
    case 'landingpad': {
      const type = parseType(parser);
      let text = type.text + (parser.accept('cleanup') ? '\n          cleanup' : '');
      while (parser.is('catch') || parser.is('filter'))
        text += `\n          ${parser.take().text} ${typed(parseTyped(parser))}`;
      return { type, text };
    }
    case 'catchpad':
    case 'cleanuppad':
      return {
        type: tokenType,
        operands: [token('within'), ...after(parser, '[', () => parser.list(']', () => parseTyped(parser)))],
      };
    case 'catchswitch':
      return { type: tokenType, operands: [token('within')], labels: [...parseLabels(parser), ...parseUnwind(parser)] };
    case 'catchret':
      return { operands: [token('from')], labels: [after(parser, 'to', parseLabel)] };
    case 'cleanupret':
      return { operands: [token('from')], labels: parseUnwind(parser) };
    default:
      return {};
  }
}

export function parseAttachment(parser: Parser, attachments: Map<string, string>): void {
  const kind = parser.takeKind('metadata', "an attachment such as '!dbg'");
  const value = parseMetadata(parser);
  if (value.kind !== 'metadata') throw new IrError(value.at, `${kind.text} needs a metadata node`);
  if (value.node) attachments.set(kind.text, value.node);
}

function parseRecords(parser: Parser): string[] {
  const records: string[] = [];
  while (parser.token.text.startsWith('#dbg_')) {
    parser.take();
    parser.expect('(');
    for (const it of parser.list(')', () => parseMetadata(parser)))
      if (it.kind === 'metadata' && it.node) records.push(it.node);
  }
  return records;
}

function parseAlignment(parser: Parser): number {
  const [at, align] = [parser.token, parser.count()];
  if (!Number.isInteger(Math.log2(align)) || align > 2 ** 32)
    throw new IrError(at, 'an alignment must be a power of two, up to 2^32');
  return align;
}

export function parseStatement(parser: Parser): Statement {
  const records = parseRecords(parser);
  const at = parser.token;
  const name = parser.sees('local') ? parser.take().text : undefined;
  if (name) parser.expect('=');
  const marker = ['tail', 'musttail', 'notail'].includes(parser.token.text) ? parser.take().text : '';
  if (!opcodes.has(parser.token.text)) throw parser.expected('an instruction');
  const opcode = parser.take().text;
  let computation = parseComputation(parser, opcode, false);
  if (!computation) {
    const flags = parseFlags(parser);
    const parts = parseParts(parser, opcode);
    computation = {
      opcode,
      flags,
      type: voidType,
      operands: [],
      ...parts,
      text: spaced(marker, opcode, ...flags, parts.text ?? ''),
    };
  }
  let { type } = computation;
  let align: number | undefined;
  const attachments = new Map<string, string>();
  while (parser.accept(',')) {
    if (parser.accept('align')) align = parseAlignment(parser);
    else if (opcode === 'alloca' && parser.is('addrspace')) type = pointerType(parseAddressSpace(parser));
    else parseAttachment(parser, attachments);
  }
  if (name && type.text === 'void') throw new IrError(at, `${name} names an instruction that has no value`);
  const { flags, operands, text, labels, element, indices, call } = computation;
  return {
    opcode,
    flags,
    type,
    operands,
    text,
    labels,
    element,
    indices,
    call,
    name,
    at,
    align,
    records,
    attachments: attachments.size > 0 ? attachments : noAttributes,
  };
}
