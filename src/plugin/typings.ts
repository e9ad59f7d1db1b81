/** The types that a kernel is built for: one typing for each signature, and each choice among the alternatives in it. */

import type { AnyNode } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import type { KernelRequest } from '../driver/built/kernel.ts';
import { unknown, type Shape } from '../driver/built/shapes.ts';
import type { Typing } from '../driver/built/versions.ts';
import { walk } from '../js/syntax.ts';
import { Inference } from './inference.ts';
import type { KernelCall } from './kernels.ts';
import type { Linker } from './linker.ts';
import { annotationOf, fieldOf, listOf, parseModule, type TypeNode } from './parse.ts';
import { followed, literalOf, notStatic } from './static-options.ts';
import type { Transformation } from './transformation.ts';

/** Of the alternatives in one signature's types, taken together. */
const combinationLimit = 8;

export type Signature = ReadonlyMap<AnyNode, TypeNode>;

export function signaturesIn({ module }: Transformation, { linker }: KernelCall, given: AnyNode): Signature[] {
  const itemsOf = (node: AnyNode) => {
    const list = followed(module, node);
    if (list.type !== 'ArrayExpression') throw notStatic(module, node, 'these signatures');
    return list.elements.map((it) => it ?? list);
  };
  const typeIn = (node: AnyNode): TypeNode => {
    const text =
      node.type === 'Identifier' && followed(module, node) === node
        ? node.name
        : String(literalOf(module, node, 'signatures'));
    try {
      const [statement, extra] = parseModule(`let a: ${text}`, 'signature.ts').program.body;
      if (!extra) return annotationOf(fieldOf(listOf(statement, 'declarations')[0], 'id')) as TypeNode;
    } catch {}
    throw new Declined(
      module.locate(node),
      'this is not a type',
      "write it as TypeScript does, as in 'Float32Array' or 'number'",
    );
  };
  const { params } = linker.kernel.node;
  const listed = itemsOf(given);
  if (listed.length === 0 && params.length > 0)
    throw new Declined(module.locate(given), 'the list of signatures is empty', 'give one type for each parameter');
  // One signature may stand without the list around it.
  const lists = listed.every((it) => followed(module, it).type === 'ArrayExpression') ? listed : [given];
  return lists.map((list) => {
    const types = itemsOf(list).map(typeIn);
    if (types.length > params.length)
      throw new Declined(
        module.locate(list),
        `the function has only ${params.length} parameters`,
        'give one type for each',
      );
    return new Map(types.map((type, at) => [params[at], type]));
  });
}

export function shapeOfCapture(inference: Inference, { variables }: Linker, name: string): Shape {
  const use = variables.find((it) => it.name === name)?.uses[0];
  return use ? inference.of(use.module, use.node) : unknown;
}

export function typingsOf(
  changes: Transformation,
  { linker }: KernelCall,
  signatures: readonly Signature[],
): KernelRequest['typings'] {
  const { kernel } = linker;
  const { module } = kernel;
  const [line, column] = kernel.linked;
  // What `placed` and the parser put before the text.
  const margin = line + column - 1;
  const identifiers = new Map<number, AnyNode>();
  walk(kernel.node, (node) => {
    if (node.type === 'Identifier') identifiers.set(node.start, node);
  });

  const typingWith = (inference: Inference): Typing => ({
    ofRoot(root) {
      if (root === 'this')
        return kernel.node.type === 'ArrowFunctionExpression'
          ? { kind: 'exact', value: undefined }
          : inference.ofReceiver(module, kernel.node);
      const [first] = root.references;
      const node = first && identifiers.get(kernel.originOf(first.node.start - margin));
      return node?.type === 'Identifier' ? inference.ofBinding(module, module.scopes.bindingOf(node)) : unknown;
    },
    ofCapture: (name) => shapeOfCapture(inference, linker, name),
  });

  return (use) =>
    signatures.flatMap((signature) => {
      const typings: Typing[] = [];
      // Each list says which alternative to take of the unions, in the order in which they are met.
      for (const waiting: number[][] = [[]]; waiting.length > 0;) {
        const choices = waiting.shift() as number[];
        const met = new Map<TypeNode, number>();
        const choose = (union: TypeNode, count: number) => {
          if (met.has(union)) return met.get(union) as number;
          if (met.size >= choices.length)
            for (let other = 1; other < count; other++) waiting.push([...met.values(), other]);
          return met.set(union, choices[met.size] ?? 0).get(union) as number;
        };
        const typing = typingWith(new Inference(changes.modules, choose, signature));
        use(typing);
        if (typings.push(typing) <= combinationLimit) continue;
        const message = `its types have more than ${combinationLimit} combinations`;
        throw new Declined(module.locate(kernel.node), message, 'list the ones that matter in `signatures`');
      }
      return typings;
    });
}
