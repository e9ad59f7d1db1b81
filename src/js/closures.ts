/**
 * No closure can be looked into, except one that rebuilt code makes: that code hands over a function that reads its variables.
 * This file says which closures get one, and keeps them.
 */

import type { AnyNode } from 'acorn';
import { isLinkedText } from './links.ts';
import { bindingsIn, definitionOf } from './local-functions.ts';
import type { Binding, Scopes } from './scopes.ts';
import { childrenOf, isFunction, noteText, walk, type Source } from './syntax.ts';

/** A function that may reach a region as a value. */
export interface Closure {
  readonly node: AnyNode;
  /** The variables of the functions around it that it names. */
  readonly names: readonly string[];
  /** The name that it gets from where it stands. */
  readonly givenName: string | undefined;
  readonly isReturned: boolean;
}

type Reader = (name: string) => unknown;

const readers = new WeakMap<object, { readonly names: string; readonly read: Reader }>();

/** What rebuilt code calls for each of these closures. */
export const exposerFor = (source: Source, closures: readonly Closure[]) => {
  const mark = isLinkedText(source.original) ? '\n' : '';
  const all = closures.map(({ node, names }) => [source.text.slice(node.start, node.end) + mark, names.join()]);
  return (fn: object, which: number, read: Reader): object => {
    noteText(fn, all[which][0]);
    readers.set(fn, { names: all[which][1], read });
    return fn;
  };
};

export const variableNamesOf = (fn: unknown): string | undefined => readers.get(fn as object)?.names;

/** Gives `otherwise` while the variable is still before its declaration. */
export function readVariable(fn: unknown, name: string, otherwise: unknown): unknown {
  try {
    return readers.get(fn as object)?.read(name);
  } catch {
    return otherwise;
  }
}

function namesAround(fn: AnyNode, scopes: Scopes): string[] {
  const named = new Set(bindingsIn(fn, scopes));
  walk(fn, (node) => scopes.localsOf(node).forEach((own) => named.delete(own)));
  const names = [...named].filter(({ kind }) => kind !== 'free').map(({ name }) => name);
  return [...new Set(names)].filter((name) => name !== 'arguments');
}

/** A line may end after an arrow's body without a semicolon, where it would not end after a call around the arrow. */
function wouldRunOn(text: string, end: number): boolean {
  const gap = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
  gap.lastIndex = end;
  gap.test(text);
  return /[([`+\-/]/.test(text.charAt(gap.lastIndex));
}

/** Those that are made in a loop, or only given to an array's method or called by their name, are not worth the cost. */
export function closuresIn({ node: root, text }: Source, scopes: Scopes): Closure[] {
  const found: (Closure & { readonly binding?: Binding })[] = [];
  const declared = new Map<AnyNode, Binding>();
  for (const binding of bindingsIn(root, scopes)) {
    const definition = definitionOf(binding, scopes);
    if (definition) declared.set(definition, binding);
  }
  const add = (node: AnyNode, parent: AnyNode) => {
    const binding = declared.get(node);
    const isReturned = parent.type === 'ReturnStatement' || (isFunction(parent) && parent.body === node);
    const target =
      parent.type === 'VariableDeclarator'
        ? parent.id
        : parent.type === 'AssignmentExpression'
          ? parent.left
          : undefined;
    const method =
      parent.type === 'CallExpression' && parent.callee.type === 'MemberExpression' && parent.callee.property;
    const isPassed =
      parent.type === 'CallExpression' &&
      parent.callee !== node &&
      !(method && method.type === 'Identifier' && method.name in Array.prototype);
    const isDeclared = node.type === 'FunctionDeclaration' && binding && parent.type === 'BlockStatement';
    const givenName = isDeclared ? binding.name : target?.type === 'Identifier' ? target.name : undefined;
    if (!isDeclared && wouldRunOn(text, node.end)) return;
    if (isDeclared || isReturned || isPassed || target || parent.type === 'ConditionalExpression')
      found.push({ node, names: namesAround(node, scopes), givenName, isReturned, binding });
  };
  walk(root, (parent) => {
    for (const node of childrenOf(parent)) if (isFunction(node) && !scopes.isInLoop(node)) add(node, parent);
    return parent.type !== 'ClassBody';
  });
  const escapes = ({ binding }: (typeof found)[number]) =>
    binding?.references.some(({ reads, callee }) => reads && !callee) ?? true;
  // What an escaping closure calls by name is reached through it.
  const exposed = new Set(found.filter(escapes));
  for (const { names } of exposed)
    for (const it of found) if (it.binding && names.includes(it.binding.name)) exposed.add(it);
  return [...exposed].filter(({ names, givenName }) => names.length > 0 && givenName !== '__proto__');
}
