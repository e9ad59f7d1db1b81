/** Finds whose `buffer` a function reads. Many a `this.buffer` is a field of the user's own, and no typed array's. */

import type { AnyNode, Property } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { Scopes } from './scopes.ts';
import { encloses, isFunction, parseFunction, walk, type Callable, type Source } from './syntax.ts';

/** A chain of properties from `this`, the captures or the argument at a position. */
export type Owner = { readonly root: number | 'this' | 'captures'; readonly keys: readonly string[] } | 'unknown';

function keyOf(node: AnyNode): string | undefined {
  const key = node.type === 'MemberExpression' ? node.property : (node as Property).key;
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !(node as Property).computed ? key.name : undefined;
}

export function bufferOwnersIn(fn: Callable | Source): Owner[] {
  try {
    return ownersIn(typeof fn === 'function' ? parseFunction(fn) : fn);
  } catch (error) {
    if (error instanceof Declined) return ['unknown'];
    throw error;
  }
}

function ownersIn(source: Source): Owner[] {
  const scopes = new Scopes(source);
  const { params, type } = source.node;
  /** Each object whose `buffer` is read, or the pattern that reads it. */
  const readers: AnyNode[] = [];
  const initializers = new Map<AnyNode, AnyNode>();
  const assignedKeys = new Set<string | undefined>();
  const harmless = new Set<AnyNode>();
  const otherReceivers: AnyNode[] = [];
  walk(source.node, (node) => {
    if (node.type === 'ClassBody' || (isFunction(node) && node.type !== 'ArrowFunctionExpression')) {
      if (node !== source.node) otherReceivers.push(node);
    } else if (node.type === 'VariableDeclarator' && node.init) initializers.set(node.id, node.init);
    else if (node.type === 'AssignmentExpression' && node.left.type === 'MemberExpression') {
      assignedKeys.add(keyOf(node.left));
      harmless.add(node.left);
    } else if (node.type === 'MemberExpression') {
      // An `ArrayBuffer` has neither elements nor a `length`.
      if (keyOf(node) === undefined || keyOf(node) === 'length') harmless.add(node.object);
      if (keyOf(node) === 'buffer' && !harmless.has(node)) readers.push(node.object);
    } else if (node.type === 'ObjectPattern') {
      if (node.properties.some((it) => it.type === 'Property' && keyOf(it) === 'buffer')) readers.push(node);
    }
  });

  function ownerOf(node: AnyNode | undefined): Owner {
    if (!node) return 'unknown';
    const position = params.findIndex((parameter) => parameter === node);
    if (position >= 0) return { root: position, keys: [] };
    if (node.type === 'ThisExpression') {
      const isOwn = type !== 'ArrowFunctionExpression' && !otherReceivers.some((other) => encloses(other, node));
      return isOwn ? { root: 'this', keys: [] } : 'unknown';
    }
    if (node.type === 'MemberExpression') {
      const [object, key] = [ownerOf(node.object), keyOf(node)];
      if (object === 'unknown' || key === undefined || assignedKeys.has(key)) return 'unknown';
      return { root: object.root, keys: [...object.keys, key] };
    }
    if (node.type !== 'Identifier') return ownerOf(initializers.get(node));
    const { kind, name, references, declaration } = scopes.bindingOf(node);
    if (references.some(({ writes }) => writes)) return 'unknown';
    if (kind === 'free') return { root: 'captures', keys: [name] };
    if (kind === 'parameter') return ownerOf(params.find((it) => references.some((use) => use.node === it)));
    const isPlain = declaration?.type === 'VariableDeclarator' && declaration.id.type === 'Identifier';
    return isPlain && declaration.end <= node.start ? ownerOf(initializers.get(declaration.id)) : 'unknown';
  }

  return readers.map(ownerOf);
}
