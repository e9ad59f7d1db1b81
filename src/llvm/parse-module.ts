/** Parses a module: its target, types, globals, functions, attribute groups and metadata. */

import { IrError } from './errors.ts';
import { isNumbered, type Token } from './lexer.ts';
import { parseAttachment, parseStatement } from './parse-instructions.ts';
import { numberIn, parseAttributes, parseType } from './parse-types.ts';
import { parseNode, Parser, parseTyped } from './parse-values.ts';
import { terminators, words, type Argument, type BasicBlock, type Module, type Statement } from './syntax.ts';

/** In characters. The whole module is held as syntax, at some tens of times its size. */
export const sizeLimit = 64 * 2 ** 20;

/** These, and the strings after them, stand among a function's attributes without being any. */
const placementWords = words('unnamed_addr local_unnamed_addr addrspace section partition comdat align gc');

function define<Thing>(table: Map<string, Thing>, name: Token, thing: Thing): void {
  if (table.has(name.text)) throw new IrError(name, `${name.text} is defined twice`);
  table.set(name.text, thing);
}

function skipLine(parser: Parser): void {
  do parser.skip();
  while (!parser.token.startsLine);
}

/** Gives each value without a name the next number. */
function numberer(): (given: string | undefined) => string {
  let next = 0;
  return (given) => {
    if (given && isNumbered(given)) next = Number(given.slice(1)) + 1;
    return given ?? `%${next++}`;
  };
}

function parseBody(parser: Parser, nameOf: ReturnType<typeof numberer>): BasicBlock[] {
  const blocks: BasicBlock[] = [];
  parser.expect('{');
  do {
    if (parser.sees('end') || parser.is('define')) throw parser.expected("'}'");
    const at = parser.token;
    const name = nameOf(parser.sees('label') ? parser.take().text : undefined);
    const statements: Statement[] = [];
    do {
      if (parser.sees('label') || parser.is('}'))
        throw new IrError(parser.token, `block ${name} ends without a terminator, such as br or ret`);
      const statement = parseStatement(parser);
      if (statement.type.text !== 'void') statement.name = nameOf(statement.name);
      statements.push(statement);
    } while (!terminators.includes(statements[statements.length - 1].opcode));
    blocks.push({ name, at, statements });
    while (parser.is('uselistorder')) skipLine(parser);
  } while (!parser.accept('}'));
  return blocks;
}

function parseFunction(parser: Parser, hasBody: boolean): void {
  const attachments = new Map<string, string>();
  while (parser.sees('metadata')) parseAttachment(parser, attachments);
  const prefix = parseAttributes(parser);
  parseType(parser);
  const name = parser.takeKind('global', "the function's name");
  const nameOf = numberer();
  parser.expect('(');
  const parameters = parser.list(')', (): Argument[] => {
    if (parser.accept('...')) return [];
    const [type, attributes, at] = [parseType(parser), parseAttributes(parser), parser.token];
    return [
      {
        type,
        attributes,
        at,
        name: nameOf(parser.sees('local') && !parser.isFollowedBy(/\s*=/y) ? parser.take().text : undefined),
      },
    ];
  });
  const attributes = new Map(parseAttributes(parser, !hasBody));
  const align = numberIn(attributes, 'align');
  for (const [key, argument] of attributes)
    if (placementWords.includes(key) || (key[0] === '"' && !argument)) attributes.delete(key);
  while (parser.accept('prefix') || parser.accept('prologue') || parser.accept('personality')) parseTyped(parser);
  while (hasBody && parser.sees('metadata')) parseAttachment(parser, attachments);
  const blocks = hasBody ? parseBody(parser, nameOf) : [];
  define(parser.module.globals, name, {
    kind: 'function',
    name: name.text,
    prefix,
    parameters: parameters.flat(),
    attributes,
    attachments,
    align,
    blocks,
  });
}

/** The analysis never looks at an initializer, so that is only checked for its brackets. */
function parseVariable(parser: Parser): void {
  const name = parser.take();
  parser.expect('=');
  const prefix = parseAttributes(parser);
  const isAlias = parser.accept('alias') || parser.accept('ifunc');
  if (!isAlias && !parser.accept('global') && !parser.accept('constant'))
    throw parser.expected("'global', 'constant' or 'alias'");
  const type = parseType(parser);
  const attachments = new Map<string, string>();
  let align: number | undefined;
  while (!parser.token.startsLine || ['[', '{', '<', ','].includes(parser.token.text) || parser.sees('string')) {
    if (parser.accept('align')) align = parser.count();
    else if (parser.sees('metadata')) parseAttachment(parser, attachments);
    else parser.skip();
  }
  define(parser.module.globals, name, {
    kind: isAlias ? 'alias' : 'variable',
    name: name.text,
    prefix,
    type,
    attachments,
    align,
  });
}

function parseTarget(parser: Parser): void {
  const isTriple = parser.accept('triple');
  if (!isTriple) parser.expect('datalayout');
  parser.expect('=');
  const at = parser.takeKind('string', 'a string');
  if (isTriple) parser.module.triple = at.text.slice(1, -1);
  else parser.module.dataLayout = { text: at.text.slice(1, -1), at };
}

function parseEntity(parser: Parser): void {
  const { module, token } = parser;
  if (parser.accept('define') || parser.accept('declare')) parseFunction(parser, token.text === 'define');
  else if (parser.accept('target')) parseTarget(parser);
  else if (parser.sees('global')) parseVariable(parser);
  else if (parser.sees('local')) {
    parser.take();
    parser.expect('=');
    parser.expect('type');
    define(module.types, token, parseType(parser));
  } else if (parser.sees('metadata')) {
    parser.take();
    parser.expect('=');
    parser.accept('distinct');
    const node = parseNode(parser);
    if (isNumbered(token.text)) define(module.metadata, token, node);
    else module.metadata.set(token.text, node);
  } else if (parser.accept('attributes')) {
    const { text } = parser.takeKind('hash', "a group such as '#0'");
    parser.expect('=');
    parser.expect('{');
    module.groups.set(text, parseAttributes(parser));
    parser.expect('}');
  } else if (/^(?:[$^].*|source_filename|module|deplibs|uselistorder(?:_bb)?)$/.test(token.text)) skipLine(parser);
  else throw parser.expected("a top-level entity such as 'define'");
}

/** Also with the wrapper of Apple's targets, and however the bytes that are not ASCII were decoded. */
export const isBitcode = (text: string): boolean => /^(?:BC\P{ASCII}|\P{ASCII}{1,2}\p{Cc}\v)/u.test(text.slice(0, 8));

export function parseModule(text: string): Module {
  const start = { line: 1, column: 1 };
  if (isBitcode(text))
    throw new IrError(start, 'this is LLVM bitcode, not text', 'turn it into text with: llvm-dis FILE.bc -o FILE.ll');
  if (text.length > sizeLimit)
    throw new IrError(
      start,
      `the module is larger than ${sizeLimit / 2 ** 20} MB`,
      'take out the functions of interest with llvm-extract',
    );
  const parser = new Parser(text);
  while (!parser.sees('end')) parseEntity(parser);
  const { module } = parser;
  for (const [name, at] of parser.uses) {
    // LLVM declares an intrinsic on its first use.
    if (!module.globals.has(name) && !module.metadata.has(name) && !name.startsWith('@llvm.'))
      throw new IrError(at, `${name} is never defined`);
  }
  return module;
}
