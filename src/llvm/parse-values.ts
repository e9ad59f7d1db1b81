/** Parses operands, metadata, and the computations that can be constant expressions as well as instructions. */

import { IrError } from './errors.ts';
import { Lexer, type Token } from './lexer.ts';
import { integer, numberLiteral, zeroOf } from './literals.ts';
import { parseType } from './parse-types.ts';
import { binaryOpcodes, castOpcodes, intType, opcodes, typed, vectorType, words } from './syntax.ts';
import type { Computation, IrType, MetadataNode, Module, Operand } from './syntax.ts';

/** A lexer with the module that it is filling. */
export class Parser extends Lexer {
  readonly module: Module = { types: new Map(), globals: new Map(), groups: new Map(), metadata: new Map() };
  /** The first use of each global and numbered node, which have to be defined by the end. */
  readonly uses = new Map<string, Token>();

  use(token: Token): string {
    if (!this.uses.has(token.text)) this.uses.set(token.text, token);
    return token.text;
  }
}

export const metadataType: IrType = { kind: 'other', text: 'metadata' };
const fastMath = words('reassoc nnan ninf nsz arcp contract afn');
/** In the order in which they are printed. */
const flagWords = [
  ...words('inalloca swifterror atomic weak volatile inbounds nusw nuw nsw exact disjoint nneg samesign fast'),
  ...fastMath,
];
const predicates = {
  icmp: words('eq ne ugt uge ult ule sgt sge slt sle'),
  fcmp: words('false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true'),
};

export const spaced = (...parts: readonly string[]): string => parts.filter((part) => part !== '').join(' ');

export function parseFlags(parser: Parser): string[] {
  const given = new Set<string>();
  while (flagWords.includes(parser.token.text)) given.add(parser.take().text);
  if (given.size <= 1) return [...given];
  if (given.has('fast') || fastMath.every((flag) => given.has(flag))) return ['fast'];
  if (given.has('inbounds')) given.delete('nusw');
  return flagWords.filter((flag) => given.has(flag));
}

export function parseNode(parser: Parser): MetadataNode {
  if (parser.sees('metadata')) {
    const isUnnumbered = parser.take().text === '!DIExpression';
    if (!parser.is('(')) throw parser.expected("'('");
    const references: string[] = [];
    parser.skip((token) => {
      if (/^!\d+$/.test(token.text)) references.push(parser.use(token));
    });
    return { elements: [], references, isUnnumbered };
  }
  parser.expect('!');
  return parseTuple(parser);
}

function parseTuple(parser: Parser): MetadataNode {
  parser.expect('{');
  const elements = parser.nested(() => parser.list('}', () => parseMetadata(parser)));
  return { elements, references: elements.flatMap((it) => (it.kind === 'metadata' && it.node ? it.node : [])) };
}

export function parseMetadata(parser: Parser): Operand {
  const at = parser.token;
  const made = (text: string, node?: string): Operand => ({ kind: 'metadata', type: metadataType, text, node, at });
  const inline = (node: MetadataNode) => {
    const key = `!<${parser.module.metadata.size}>`;
    parser.module.metadata.set(key, node);
    return made(key, key);
  };
  if (parser.accept('null')) return made('null');
  if (parser.accept('distinct')) return inline(parseNode(parser));
  if (parser.accept('!')) return parser.sees('string') ? made(`!${parser.take().text}`) : inline(parseTuple(parser));
  if (!parser.sees('metadata')) return parseTyped(parser);
  if (/^!\d+$/.test(at.text)) return made(parser.use(parser.take()), at.text);
  return at.text === '!DIExpression' || at.text === '!DIArgList'
    ? made(parser.take().text + parser.skipped())
    : inline(parseNode(parser));
}

export const parseTyped = (parser: Parser): Operand => parseValue(parser, parseType(parser));

function parseAggregate(parser: Parser, type: IrType): Operand {
  const at = parser.take();
  const isPacked = at.text === '<' && parser.accept('{');
  const elements = parser.list(isPacked || at.text === '{' ? '}' : at.text === '[' ? ']' : '>', () =>
    parseTyped(parser),
  );
  if (isPacked) parser.expect('>');
  const [first] = elements;
  if (elements.every((it) => it.text === zeroOf(it.type, at).text)) return zeroOf(type, at);
  const list = elements.map(typed).join(', ');
  let text = isPacked ? `<{ ${list} }>` : at.text === '{' ? `{ ${list} }` : at.text === '[' ? `[${list}]` : `<${list}>`;
  if (
    type.kind === 'vector' &&
    (first.kind === 'int' || first.kind === 'float') &&
    elements.every((it) => it.text === first.text)
  )
    text = `splat (${typed(first)})`;
  return { kind: 'other', type, text, at };
}

/** LLVM folds away the casts and zero indexes that typed pointers needed. */
function parseConstantExpression(parser: Parser, type: IrType): Operand {
  const at = parser.take();
  const expression = parseComputation(parser, at.text, true);
  if (!expression) throw new IrError(at, `'${at.text}' cannot be a constant expression`);
  if (expression.type.text !== type.text)
    throw new IrError(at, `this has type ${expression.type.text}, but ${type.text} is expected`);
  const local = expression.operands.find((it) => it.kind === 'local');
  if (local) throw new IrError(local.at, `a constant expression cannot use ${local.text}`);
  const [first, ...rest] = expression.operands;
  const isIdentity = at.text === 'bitcast' || (at.text === 'getelementptr' && rest.every((it) => it.text === '0'));
  return isIdentity && first.type.text === type.text
    ? first
    : { kind: 'expression', type, expression, text: expression.text, at };
}

export function parseValue(parser: Parser, type: IrType): Operand {
  const at = parser.token;
  const { kind, text } = at;
  const other = (spelled: string): Operand => ({ kind: 'other', type, text: spelled, at });
  const demand = (holds: boolean) => {
    if (!holds) throw new IrError(at, `${text} is not a constant of type ${type.text}`);
  };
  if (type.text === 'metadata') {
    const inner = parser.nested(() => parseMetadata(parser));
    return inner.kind === 'metadata' ? inner : { kind: 'metadata', type, text: typed(inner), node: undefined, at };
  }
  if (kind === 'local') return { kind, type, text: parser.take().text, at };
  if (kind === 'number') return numberLiteral(type, parser.take().text, at);
  if (kind === 'global' || text === 'null') demand(type.kind === 'pointer');
  if (kind === 'global') return { kind, type, text: parser.use(parser.take()), at };
  if (kind === 'string' || ['null', 'undef', 'poison', 'none'].includes(text)) return other(parser.take().text);
  if (parser.accept('zeroinitializer')) return zeroOf(type, at);
  if (parser.accept('true') || parser.accept('false')) {
    demand(type.text === 'i1');
    return integer({ kind: 'int', bits: 1, text: 'i1' }, BigInt(text === 'true'), at);
  }
  if (text === '[' || text === '{' || text === '<') return parser.nested(() => parseAggregate(parser, type));
  if (parser.accept('blockaddress')) return other(text + parser.skipped());
  if (['splat', 'ptrauth', 'dso_local_equivalent', 'no_cfi'].includes(text))
    return other(`${parser.take().text} ${parser.skipped()}`);
  if (opcodes.has(text) && !at.startsLine) return parser.nested(() => parseConstantExpression(parser, type));
  throw parser.expected('a value');
}

const scalarOf = (type: IrType) => (type.kind === 'vector' ? type.element : type);
const shapedLike = (shape: IrType, element: IrType) =>
  shape.kind === 'vector' ? vectorType(shape.count, element, shape.scalable) : element;

function demandKind({ type, at }: Operand, opcode: string, ...kinds: IrType['kind'][]): void {
  if (!kinds.includes(scalarOf(type).kind))
    throw new IrError(at, `${opcode} cannot take an operand of type ${type.text} here`);
}

export function demandType({ type, at }: Operand, wanted: string): void {
  if (type.text !== wanted) throw new IrError(at, `this has type ${type.text}, but ${wanted} is expected`);
}

function checkCast(opcode: string, operand: Operand, type: IrType): void {
  const [from, to] = [scalarOf(operand.type), scalarOf(type)];
  let isValid = true;
  if (opcode === 'trunc' || opcode === 'zext' || opcode === 'sext')
    isValid =
      from.kind === 'int' && to.kind === 'int' && (opcode === 'trunc' ? to.bits < from.bits : to.bits > from.bits);
  else if (opcode === 'ptrtoint') isValid = from.kind === 'pointer' && to.kind === 'int';
  else if (opcode === 'inttoptr') isValid = from.kind === 'int' && to.kind === 'pointer';
  if (opcode !== 'bitcast' && (from === operand.type) !== (to === type)) isValid = false;
  if (!isValid) throw new IrError(operand.at, `${opcode} cannot turn ${operand.type.text} into ${type.text}`);
}

const arities = new Map(
  Object.entries({ fneg: 1, freeze: 1, extractelement: 2, select: 3, insertelement: 3, shufflevector: 3 }),
);

function resultOfFixed(opcode: string, [first, second, third]: readonly Operand[]): IrType {
  if (opcode === 'extractelement') return scalarOf(first.type);
  if (opcode === 'shufflevector') return shapedLike(third.type, scalarOf(first.type));
  if (opcode !== 'select') return first.type;
  demandType(first, shapedLike(first.type, intType(1)).text);
  demandType(third, second.type.text);
  return second.type;
}

/** Takes a comma, unless it is the one before an attachment or an alignment. */
export function continues(parser: Parser): boolean {
  if (!parser.is(',') || parser.isFollowedBy(/\s*(?:![A-Za-z]|align\b|addrspace\b)/y)) return false;
  return parser.accept(',');
}

/** What follows the opcode, or undefined if the opcode is of no such computation. */
export function parseComputation(parser: Parser, opcode: string, isConstant: boolean): Computation | undefined {
  const isCompare = opcode === 'icmp' || opcode === 'fcmp';
  const isBinary = isCompare || binaryOpcodes.includes(opcode);
  const arity = arities.get(opcode);
  if (!isBinary && !arity && opcode !== 'getelementptr' && !castOpcodes.includes(opcode)) return undefined;
  const flags = parseFlags(parser);
  if (parser.accept('inrange')) flags.push(`inrange${parser.skipped()}`);
  if (isCompare && !predicates[opcode].includes(parser.token.text))
    throw parser.expected(`a predicate such as '${predicates[opcode][1]}'`);
  if (isCompare) flags.push(parser.take().text);
  if (isConstant) parser.expect('(');
  const made = (type: IrType, operands: Operand[], text: string, element?: IrType): Computation => {
    if (isConstant) parser.expect(')');
    return { opcode, flags, type, operands, element, text: spaced(opcode, ...flags, isConstant ? `(${text})` : text) };
  };
  if (opcode === 'getelementptr') {
    const element = parseType(parser);
    if (!parser.accept(',')) throw parser.expected("',' after the type of the elements");
    const operands = [parseTyped(parser)];
    while (continues(parser)) {
      parser.accept('inrange');
      operands.push(parseTyped(parser));
    }
    operands.forEach((operand, at) => demandKind(operand, opcode, at === 0 ? 'pointer' : 'int'));
    const shape = operands.find(({ type }) => type.kind === 'vector') ?? operands[0];
    return made(
      shapedLike(shape.type, scalarOf(operands[0].type)),
      operands,
      [element.text, ...operands.map(typed)].join(', '),
      element,
    );
  }
  const first = parseTyped(parser);
  if (arity) {
    const operands = [first];
    while (operands.length < arity) {
      parser.expect(',');
      operands.push(parseTyped(parser));
    }
    return made(resultOfFixed(opcode, operands), operands, operands.map(typed).join(', '));
  }
  if (isBinary) {
    parser.expect(',');
    const second = isConstant ? parseTyped(parser) : parseValue(parser, first.type);
    demandType(second, first.type.text);
    demandKind(
      first,
      opcode,
      opcode[0] === 'f' ? 'float' : 'int',
      ...(opcode === 'icmp' ? (['pointer'] as const) : []),
    );
    return made(
      isCompare ? shapedLike(first.type, intType(1)) : first.type,
      [first, second],
      `${typed(first)}, ${isConstant ? typed(second) : second.text}`,
    );
  }
  parser.expect('to');
  const type = parseType(parser);
  checkCast(opcode, first, type);
  return made(type, [first], `${typed(first)} to ${type.text}`);
}
