/** Finds the typed arrays that a function makes for itself and that nothing else can come to see, so that they may lie anywhere. */

import type { AnyNode, NewExpression } from 'acorn';
import { isGlobal, type Analysis } from './regions.ts';
import type { Binding } from './scopes.ts';
import { childrenOf, encloses, walk } from './syntax.ts';

/** Makes such arrays, which are in use until the call that `around` wraps ends. */
export interface ScratchSource {
  readonly make: (site: number, Type: new (length: unknown) => unknown, length: unknown) => unknown;
  around<T>(call: () => T): T;
}

const inPlaceMethods = ['fill', 'set', 'copyWithin', 'sort', 'reverse'];

export function scratchArraysIn({ source, scopes, regions, captured }: Analysis): NewExpression[] {
  const parents = new Map<AnyNode, AnyNode>();
  walk(source.node, (parent) => childrenOf(parent).forEach((child) => parents.set(child, parent)));

  /** Whether it can never be the name of a property such as `buffer`. Nor can a string with a number in it. */
  function isIndex(node: AnyNode | null | undefined, assumed: readonly Binding[]): boolean {
    if (node?.type === 'Literal') return typeof node.value === 'number';
    if (node?.type === 'UpdateExpression' || node?.type === 'UnaryExpression') return true;
    if (node?.type === 'BinaryExpression')
      return node.operator !== '+' || isIndex(node.left, assumed) || isIndex(node.right, assumed);
    if (node?.type !== 'Identifier') return false;
    const binding = scopes.bindingOf(node);
    if (assumed.includes(binding)) return true;
    if (!['var', 'let', 'const'].includes(binding.kind) || assumed.length > 3) return false;
    return binding.references.every(
      (use) => (use.reads && !use.writes) || isGivenIndex(use.node, [...assumed, binding]),
    );
  }

  function isGivenIndex(target: AnyNode, assumed: readonly Binding[]): boolean {
    const parent = parents.get(target);
    if (parent?.type === 'UpdateExpression') return true;
    if (parent?.type === 'AssignmentExpression')
      return /^(\+|-|\*|>>|<<)=$/.test(parent.operator) || isIndex(parent.right, assumed);
    if (parent?.type !== 'VariableDeclarator') return false;
    const holder = parents.get(parents.get(parent) as AnyNode)?.type;
    return parent.init ? isIndex(parent.init, assumed) : holder !== 'ForInStatement' && holder !== 'ForOfStatement';
  }

  function isHarmless(use: AnyNode): boolean {
    const member = parents.get(use);
    if (member?.type === 'ForOfStatement') return member.right === use;
    if (member?.type !== 'MemberExpression' || member.object !== use) return false;
    const call = parents.get(member);
    if (member.computed) return isIndex(member.property, []);
    const name = member.property.type === 'Identifier' ? member.property.name : '';
    if (name === 'length') return true;
    const isCalled = call?.type === 'CallExpression' && call.callee === member;
    return isCalled && inPlaceMethods.includes(name) && parents.get(call)?.type === 'ExpressionStatement';
  }

  return [...scopes.localsOf(source.node)].flatMap(({ initializer: made, references }) => {
    if (made?.type !== 'NewExpression' || made.callee.type !== 'Identifier' || made.arguments.length !== 1) return [];
    const { name } = made.callee;
    const isTyped =
      /\dArray$|ClampedArray$/.test(name) &&
      isGlobal(name) &&
      !captured.has(name) &&
      made.arguments[0].type !== 'SpreadElement';
    const declarator = parents.get(made);
    const uses = references.filter(({ node }) => parents.get(node) !== declarator);
    const isInRegion = uses.some(({ node }) => regions.some((region) => encloses(region, node)));
    const isPrivate = () => uses.every(({ node, deferred, writes }) => !deferred && !writes && isHarmless(node));
    return isTyped && isInRegion && !scopes.isInLoop(made) && isPrivate() ? [made] : [];
  });
}
