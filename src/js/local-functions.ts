/** Follows the functions that a function declares for itself, whose code is known without looking at any value. */

import type { AnyNode, CallExpression, Function as FunctionNode } from 'acorn';
import type { Binding, Scopes } from './scopes.ts';
import { isFunction, walk } from './syntax.ts';

/** esbuild, and so tsx, wraps nested functions in a call of this helper to keep their names. */
export const nameHelper = '__name';

export const isNaming = ({ callee, arguments: args }: CallExpression, scopes: Scopes): boolean =>
  callee.type === 'Identifier' &&
  callee.name === nameHelper &&
  scopes.bindingOf(callee).kind === 'free' &&
  args.length === 2;

/** The function that an expression makes. */
export function functionIn(node: AnyNode, scopes: Scopes): (FunctionNode & AnyNode) | undefined {
  const made = node.type === 'CallExpression' && isNaming(node, scopes) ? node.arguments[0] : node;
  return isFunction(made) ? made : undefined;
}

/** The one function that a variable is ever given. */
export function definitionOf(binding: Binding, scopes: Scopes): (FunctionNode & AnyNode) | undefined {
  const { initializer, references, kind } = binding;
  const found = initializer && functionIn(initializer, scopes);
  return found && references.filter(({ writes }) => writes).length === Number(kind === 'var') ? found : undefined;
}

/** The variables that some code names. */
export function bindingsIn(root: AnyNode, scopes: Scopes): Binding[] {
  const found = new Set<Binding>();
  walk(root, (node) => {
    const binding = node.type === 'Identifier' ? scopes.declaredAs(node) : undefined;
    if (binding) found.add(binding);
  });
  return [...found];
}

/** The local functions that can be called through `bindings`, and the outermost function's variables that they name. */
export function reachOf(bindings: Iterable<Binding>, scopes: Scopes): { functions: AnyNode[]; shared: Set<Binding> } {
  const functions: AnyNode[] = [];
  const shared = new Set<Binding>();
  const pending = new Set(bindings);
  for (const binding of pending) {
    const definition = scopes.isOutermost(binding) && definitionOf(binding, scopes);
    if (!definition) continue;
    functions.push(definition);
    for (const used of bindingsIn(definition, scopes).filter((it) => scopes.isOutermost(it))) {
      shared.add(used);
      pending.add(used);
    }
  }
  return { functions, shared };
}
