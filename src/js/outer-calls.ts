/** Finds the calls in a function's JavaScript that may lead to a helper with loops of its own. */

import type { AnyNode, Identifier } from 'acorn';
import { readProperty } from './properties.ts';
import type { Analysis } from './regions.ts';
import { isFunction, textOf, walk, type Callable } from './syntax.ts';

export interface OuterCall {
  /** The callee, or for a method its receiver. */
  readonly node: AnyNode;
  readonly key: string | undefined;
  /** What it calls, and on what, for the arguments at hand. */
  readonly callee: Callable;
  readonly receiver: unknown;
  readonly isNew: boolean;
}

export function outerCallsOf(
  analysis: Analysis,
  captures: object,
  self: unknown,
  args: readonly unknown[],
): OuterCall[] {
  const { source, scopes, captured } = analysis;
  const followed = new Set<AnyNode>();
  /** A guess. An object that is still to be made has only what it inherits. */
  const valueOf = (node: AnyNode): unknown => {
    if (node.type === 'ThisExpression') return self;
    if (node.type === 'NewExpression') return instanceOf(valueOf(node.callee));
    if (node.type === 'MemberExpression' && !node.computed && !node.optional)
      return propertyOf(valueOf(node.object), (node.property as Identifier).name);
    if (node.type !== 'Identifier') return undefined;
    const binding = scopes.bindingOf(node);
    if (binding.kind === 'free') return captured.has(node.name) ? Reflect.get(captures, node.name) : undefined;
    const { initializer } = binding;
    if (initializer && !followed.has(initializer)) {
      followed.add(initializer);
      const value = valueOf(initializer);
      followed.delete(initializer);
      return value;
    }
    return args[source.node.params.findIndex((it) => it.type === 'Identifier' && scopes.bindingOf(it) === binding)];
  };
  const calls: OuterCall[] = [];
  walk(source.node.body, (call) => {
    if (call.type !== 'CallExpression' && call.type !== 'NewExpression')
      return !isFunction(call) && call.type !== 'ClassBody';
    const callee = valueOf(call.callee) as Callable;
    if (textOf(callee) === undefined) return true;
    if (call.type === 'NewExpression')
      return !!calls.push({ node: call.callee, key: undefined, callee, receiver: instanceOf(callee), isNew: true });
    const method = call.callee.type === 'MemberExpression' ? call.callee : undefined;
    const key = (method?.property as Identifier | undefined)?.name;
    calls.push({
      node: method?.object ?? call.callee,
      key,
      callee,
      receiver: method && valueOf(method.object),
      isNew: false,
    });
    return true;
  });
  return calls;
}

function instanceOf(type: unknown): unknown {
  const prototype = textOf(type) === undefined ? undefined : propertyOf(type, 'prototype');
  return typeof prototype === 'object' ? Object.create(prototype) : undefined;
}

export const propertyOf = (object: unknown, key: string): unknown =>
  (typeof object === 'object' && object !== null) || typeof object === 'function'
    ? readProperty(object, key)
    : undefined;

/** Whether the function could behave differently in strict mode, which is what code of unknown mode is rebuilt in. */
export function dependsOnMode({ source }: Analysis): boolean {
  let found = false;
  walk(source.node, (node) => {
    const target =
      node.type === 'AssignmentExpression' ? node.left : node.type === 'UpdateExpression' ? node.argument : undefined;
    found ||= target?.type === 'MemberExpression' && !target.computed;
    found ||= node.type === 'UnaryExpression' && node.operator === 'delete';
    found ||= node !== source.node && isFunction(node) && node.type !== 'ArrowFunctionExpression';
  });
  return found;
}
