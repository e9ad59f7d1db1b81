/** The text of a function as plain JavaScript, with everything in the place that it has in its file. */

import type { AnyNode } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import type { LinkedText } from '../js/links.ts';
import { Scopes, type Span } from '../js/scopes.ts';
import { encloses, parseText, walk } from '../js/syntax.ts';
import type { FunctionSyntax, Module } from './module.ts';

export interface Edit extends Span {
  readonly text: string;
}

function typesOfNodes(root: AnyNode): string {
  const types: string[] = [];
  walk(root, ({ type }) => {
    if (type !== 'EmptyStatement') types.push(type.replace('Declaration', 'Expression'));
  });
  return types.join();
}

/** What replaces a piece of code keeps these, so that later lines stay where they are. */
export const lineBreaksIn = (code: string, start: number, end: number): string =>
  code.slice(start, end).replaceAll(/./g, '');

/** `edits` do not overlap. Types turn into spaces. */
export function textWith({ code, parsed }: Module, span: Span, edits: readonly Edit[]): string {
  const characters = code.slice(span.start, span.end).split('');
  for (const { start, end } of parsed.blanks.filter((it) => encloses(span, it)))
    for (let at = start - span.start; at < end - span.start; at++) characters[at] = characters[at].replace(/./, ' ');
  for (const { start, end } of parsed.arrowResults.filter((it) => encloses(span, it))) {
    characters[code.lastIndexOf(')', start) - span.start] = ' ';
    characters[end - 1 - span.start] = ')';
  }
  for (const { start, end, text } of edits) {
    const breaks = lineBreaksIn(code, start, end);
    characters.fill('', start - span.start, end - span.start)[start - span.start] = text + breaks;
  }
  return characters.join('');
}

export class FunctionText {
  readonly module: Module;
  readonly node: FunctionSyntax;
  /** Of the function alone, so that the module's variables are free. */
  readonly scopes: Scopes;
  /** Every identifier in it, whatever it stands for. */
  readonly names = new Set<string>();
  readonly edits: Edit[] = [];

  /** Throws `Declined` unless the text without its types parses to the same tree. */
  constructor(module: Module, node: FunctionSyntax) {
    this.module = module;
    this.node = node;
    const at = module.locate(node);
    let types: string | undefined;
    try {
      types = typesOfNodes(parseText(textWith(module, node, [])).node);
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
      if (!error.message.includes('not a function')) throw new Declined(at, error.message, error.remark.help);
    }
    if (types !== typesOfNodes(node))
      throw new Declined(
        at,
        'the function is not JavaScript once its types are taken out',
        'move JSX and enums out of it',
      );
    this.scopes = new Scopes({ node });
    walk(node, (it) => {
      if (it.type === 'Identifier') this.names.add(it.name);
    });
  }

  get linked(): LinkedText {
    const { line, column } = this.module.locate(this.node);
    return [line, column, textWith(this.module, this.node, this.edits)];
  }

  /** Where in the module a position of the edited text lies. */
  originOf(offset: number): number {
    const inOrder = this.edits.toSorted((a, b) => a.start - b.start);
    return inOrder.reduce((at, { start, end, text }) => {
      const length = text.length + lineBreaksIn(this.module.code, start, end).length;
      return at > start ? at - length + (end - start) : at;
    }, this.node.start + offset);
  }
}
