/** Follows the functions that a function declares for itself, whose code is known without looking at any value. */

import type { AnyNode, CallExpression, Function as FunctionNode } from 'acorn';
import { isIteration } from './array-methods.ts';
import type { Binding, Scopes, Span } from './scopes.ts';
import { encloses, isFunction, isLoop, walk } from './syntax.ts';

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

export const isArguments = (node: AnyNode, scopes: Scopes): boolean =>
  node.type === 'Identifier' &&
  node.name === 'arguments' &&
  scopes.bindingOf(node).kind === 'function' &&
  !scopes.bindingOf(node).initializer;

/** The variables that some code names. */
export function bindingsIn(root: AnyNode, scopes: Scopes): Binding[] {
  const found = new Set<Binding>();
  walk(root, (node) => {
    const binding = node.type === 'Identifier' ? scopes.declaredAs(node) : undefined;
    if (binding) found.add(binding);
  });
  return [...found];
}

export const isWrittenIn = (spans: readonly Span[]) => (binding: Binding) =>
  binding.references.some(({ node, writes }) => writes && spans.some((it) => encloses(it, node)));

const withLoops = new WeakMap<Binding, boolean>();

/** Whether it is a call of a local function that has loops, or leads to one that has. */
export function callsLocalLoops(node: AnyNode, scopes: Scopes): boolean {
  const binding = node.type === 'CallExpression' && node.callee.type === 'Identifier' && scopes.declaredAs(node.callee);
  if (!binding) return false;
  if (!withLoops.has(binding)) {
    let found = false;
    for (const fn of reachOf([binding], scopes).functions) walk(fn, (it) => !(found ||= isLoop(it) || isIteration(it)));
    withLoops.set(binding, found);
  }
  return withLoops.get(binding) === true;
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
