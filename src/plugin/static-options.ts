/** Reads the options of a call from the source, as far as they decide what is built. */

import { dirname, resolve } from 'node:path';
import type { AnyNode, CallExpression, Identifier, Property } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import type { Module } from './module.ts';

/** What a name that is never assigned stands for, or the node itself. */
export function followed(module: Module, node: AnyNode): AnyNode {
  const value = node.type === 'Identifier' && module.fixedValueOf(module.scopes.bindingOf(node));
  return value && value.type !== 'Identifier' ? value : node;
}

export const mentionsSignatures = (module: Module, { arguments: [, options] }: CallExpression): boolean =>
  !!options && /\bsignatures\b/.test(module.textOf(followed(module, options)));

export const notStatic = (module: Module, node: AnyNode, what: string): Declined =>
  new Declined(module.locate(node), `only a run can tell ${what}`, 'write it as a literal in the call');

/** The values of an object literal's properties. */
export function propertiesOf(module: Module, given: AnyNode | undefined): Map<string, AnyNode> {
  const node = given && followed(module, given);
  if (!node) return new Map();
  const isPlain = (it: AnyNode): it is Property => it.type === 'Property' && !it.computed;
  if (node.type !== 'ObjectExpression' || !node.properties.every(isPlain))
    throw notStatic(module, node, 'what this object holds');
  return new Map(
    node.properties.map(({ key, value }) => [
      key.type === 'Literal' ? String(key.value) : (key as Identifier).name,
      value,
    ]),
  );
}

export function literalOf(module: Module, node: AnyNode, name: string): unknown {
  const value = followed(module, node);
  if (value.type !== 'Literal') throw notStatic(module, node, `the option \`${name}\``);
  return value.value;
}

/** A path, `new URL(path, import.meta.url)`, or an imported JSON file. */
export function tuningPathOf(module: Module, given: AnyNode): string {
  const node = followed(module, given);
  const imported = module.importOf(node);
  if (imported) return resolve(dirname(module.file), imported.specifier);
  if (node.type !== 'NewExpression') return String(literalOf(module, node, 'tuning'));
  return resolve(dirname(module.file), String(literalOf(module, node.arguments[0] ?? node, 'tuning')));
}
