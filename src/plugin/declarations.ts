/** Writes the declarations of a built module from its annotations. What has none gets the type of its shape. */

import type { AnyNode } from 'acorn';
import type { Shape } from '../driver/built/shapes.ts';
import { isFunction, walk } from '../js/syntax.ts';
import { Inference, resultsOf } from './inference.ts';
import type { FunctionSyntax, Module } from './module.ts';
import type { Modules, Origin } from './modules.ts';
import { annotationOf, fieldOf, listOf, type TypeNode } from './parse.ts';
import { followed, propertiesOf } from './static-options.ts';

function shapeText(shape: Shape): string {
  switch (shape.kind) {
    case 'number':
    case 'boolean':
    case 'string':
      return shape.kind;
    case 'exact':
      return typeof shape.value === 'string' ? 'string' : 'unknown';
    case 'typed':
      return shape.tag;
    case 'list':
      return `Array<${shapeText(shape.item)}>`;
    case 'object':
      return `{ ${Array.from(shape.fields, ([key, it]) => `${key}: ${shapeText(it())}`).join('; ')} }`;
    default:
      return shape.kind === 'view' ? 'DataView' : 'unknown';
  }
}

class Declarer {
  /** The named types that the declarations use. */
  readonly types = new Map<string, string>();
  private readonly modules: Modules;
  private readonly inference: Inference;

  constructor(modules: Modules) {
    this.modules = modules;
    this.inference = new Inference(modules);
  }

  typeOf({ module, binding }: Origin): string {
    const annotated = annotationOf(binding.references[0]?.node);
    if (annotated) return this.text(module, annotated);
    const value = module.fixedValueOf(binding);
    if (value && isFunction(value)) return this.signature(module, value);
    if (value?.type === 'CallExpression' && module.importOf(value.callee)?.name === 'kernel')
      return `import('polyloom/runtime').Kernel<${this.kernel(module, value.arguments)}>`;
    return shapeText(this.inference.ofBinding(module, binding));
  }

  need(module: Module, name: string): void {
    if (this.types.has(name)) return;
    const binding = module.scopes.outermost.get(name);
    const imported = binding && module.imports.get(binding);
    const owner = imported ? this.modules.moduleFor(imported.specifier, module) : module;
    const declaration = owner?.parsed.types.get(imported?.name ?? name);
    if (owner && declaration && /Alias|Interface/.test(declaration.type)) {
      this.types.set(name, '');
      this.types.set(name, this.text(owner, declaration).replace(imported?.name ?? name, name));
    } else if (imported && !imported.specifier.startsWith('.'))
      this.types.set(name, `import type { ${imported.name} as ${name} } from ${JSON.stringify(imported.specifier)};`);
    else if (binding) this.types.set(name, `type ${name} = ${shapeText(this.inference.ofType(module, name))};`);
  }

  private text(module: Module, node: TypeNode): string {
    walk(node as unknown as AnyNode, (it) => {
      const name = fieldOf(it, 'typeName') ?? fieldOf(it, 'expression');
      if (typeof name?.name === 'string') this.need(module, name.name);
    });
    return module.code.slice(node.start, node.end);
  }

  private kernel(home: Module, [given, options]: readonly AnyNode[]): string {
    const origin = given?.type === 'Identifier' ? this.modules.originOf(home, home.scopes.bindingOf(given)) : undefined;
    const node = origin ? origin.module.functionOf(origin.binding) : given;
    if (!node || !isFunction(node)) return '(...args: never[]) => unknown';
    const itemsOf = (list: AnyNode | undefined) =>
      listOf(list && followed(home, list), 'elements') as unknown as AnyNode[];
    let listed: AnyNode[] = [];
    try {
      listed = itemsOf(propertiesOf(home, options).get('signatures'));
    } catch {}
    const lists = listed.some((it) => itemsOf(it).length > 0) ? listed.map(itemsOf) : [listed];
    const spelled = (it: AnyNode | undefined) =>
      it?.type === 'Identifier'
        ? it.name.replace(/^Number$/, 'number')
        : it?.type === 'Literal'
          ? String(it.value)
          : [];
    return this.signature(origin?.module ?? home, node, (at) =>
      [...new Set(lists.flatMap((list) => spelled(list[at])))].join(' | '),
    );
  }

  private signature(module: Module, node: FunctionSyntax, listed: (at: number) => string = () => ''): string {
    const textOr = (type: TypeNode | undefined, other: () => string) => (type ? this.text(module, type) : other());
    const parameters = node.params.map((it, at) => {
      const target = it.type === 'AssignmentPattern' ? it.left : it.type === 'RestElement' ? it.argument : it;
      const name = target.type === 'Identifier' ? target.name : `argument${at}`;
      const inferred = () =>
        it.type === 'AssignmentPattern' ? shapeText(this.inference.of(module, it.right)) : 'unknown';
      if (it.type === 'RestElement')
        return `...${name}: ${textOr(annotationOf(it) ?? annotationOf(target), () => 'unknown[]')}`;
      const isOptional = node.params
        .slice(at)
        .every((other) => /^(Assignment|Rest)/.test(other.type) || fieldOf(other, 'optional'));
      return `${name}${isOptional ? '?' : ''}: ${textOr(annotationOf(target), () => listed(at) || inferred())}`;
    });
    const receiver = annotationOf(node, 'thisType');
    if (receiver) parameters.unshift(`this: ${this.text(module, receiver)}`);
    const generics = textOr(fieldOf(node, 'typeParameters'), () => '');
    return `${generics}(${parameters.join(', ')}) => ${textOr(annotationOf(node, 'returnType'), () => this.result(module, node))}`;
  }

  private result(module: Module, node: FunctionSyntax): string {
    const returnsValue = resultsOf(node).length > 0;
    const shape = this.inference.of(module, node);
    const text = !returnsValue ? 'void' : shape.kind === 'function' ? shapeText(shape.returns()) : 'unknown';
    return node.generator ? 'unknown' : node.async ? `Promise<${text}>` : text;
  }
}

/** `names` are the values that the built module exports, and `known` has types by file and variable. */
export function declarationsOf(
  module: Module,
  modules: Modules,
  names: readonly string[],
  known: ReadonlyMap<string, ReadonlyMap<string, string>>,
): string {
  const declarer = new Declarer(modules);
  const lines = names.flatMap((name, at) => {
    const origin = modules.exportOf(module, name);
    const exported = /^[\w$]+$/.test(name) ? name : JSON.stringify(name);
    return [
      `declare const value${at}: ${origin ? (known.get(origin.module.file)?.get(origin.binding.name) ?? declarer.typeOf(origin)) : 'unknown'};`,
      `export { value${at} as ${exported} };`,
    ];
  });
  const exportedTypes = [...module.parsed.types].flatMap(([name, { type, start }]) =>
    /Alias|Interface/.test(type) && /\bexport\s+$/.test(module.code.slice(Math.max(0, start - 20), start)) ? name : [],
  );
  for (const name of exportedTypes) declarer.need(module, name);
  return `${[...declarer.types.values(), ...lines, ...exportedTypes.map((it) => `export type { ${it} };`)].join('\n')}\n`;
}
