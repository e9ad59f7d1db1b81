/** Works out the shape of a variable from its annotation, or else from what it is given. Nothing is run. */

import type { AnyNode, CallExpression, Identifier, NewExpression } from 'acorn';
import { anyNumber, elementOf, fieldIn, unknown, widened, type Shape } from '../driver/built/shapes.ts';
import type { Binding } from '../js/scopes.ts';
import { isFunction, walk } from '../js/syntax.ts';
import { Annotations, imageData, literalShape, type Chooser } from './annotations.ts';
import type { FunctionSyntax, Module } from './module.ts';
import type { Modules } from './modules.ts';
import { annotationOf, fieldOf, listOf, type TypeNode } from './parse.ts';

const folds: Readonly<Partial<Record<string, (a: number, b: number) => number>>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
  '**': (a, b) => (Number.isInteger(a ** b) ? a ** b : NaN),
};

const globalShapes: Readonly<Partial<Record<string, Shape>>> = {
  Math: { kind: 'exact', value: Math },
  undefined: { kind: 'exact', value: undefined },
  Infinity: { kind: 'number', value: Infinity },
  NaN: anyNumber,
};

const isKnown = (shape: Shape) =>
  shape.kind !== 'unknown' && !(shape.kind === 'exact' && (shape.value ?? null) === null);
const firstKnown = <Item>(items: readonly Item[], shapeOf: (item: Item) => Shape) =>
  items.reduce((found: Shape, it) => (isKnown(found) ? found : shapeOf(it)), unknown);

const constantOf = (shape: Shape) => (shape.kind === 'number' ? shape.value : undefined);
const numberWith = (value: number | undefined): Shape => ({
  kind: 'number',
  value: Number.isNaN(value) ? undefined : value,
});

/** The expressions that a function returns. */
export function resultsOf({ body }: FunctionSyntax): AnyNode[] {
  const results: AnyNode[] = body.type === 'BlockStatement' ? [] : [body];
  walk(body, (it) => {
    if (it.type === 'ReturnStatement' && it.argument) results.push(it.argument);
    return !isFunction(it);
  });
  return results;
}

export class Inference {
  private readonly modules: Modules;
  private readonly annotations: Annotations;
  /** Types that stand in for the annotations of parameters. */
  private readonly given: ReadonlyMap<AnyNode, TypeNode>;
  private readonly known = new Map<unknown, Shape>();

  constructor(modules: Modules, choose: Chooser = () => 0, given: ReadonlyMap<AnyNode, TypeNode> = new Map()) {
    this.modules = modules;
    this.annotations = new Annotations(modules, choose);
    this.given = given;
  }

  ofBinding(from: Module, imported: Binding): Shape {
    const { module, binding } = this.modules.originOf(from, imported);
    return this.once(binding, () => {
      if (binding.kind === 'free')
        return Object.hasOwn(globalShapes, binding.name) ? (globalShapes[binding.name] as Shape) : unknown;
      const definition = module.functionOf(binding);
      if (definition) return this.of(module, definition);
      const targets = binding.references.filter(({ reads }) => !reads);
      const shape = firstKnown(targets, ({ node }) => this.ofTarget(module, node));
      const isFixed = binding.references.filter(({ writes }) => writes).length <= Number(binding.kind === 'var');
      return isFixed || annotationOf(targets[0]?.node) ? shape : widened(shape);
    });
  }

  ofType(module: Module, name: string): Shape {
    return this.annotations.named(module, name);
  }

  /** The `this` of a function, or at a place in one. */
  ofReceiver(module: Module, owner: AnyNode | undefined): Shape {
    const annotated = annotationOf(owner, 'thisType');
    if (annotated) return this.annotations.shapeOf(module, annotated);
    let holder = owner && isFunction(owner) ? module.parents.get(owner) : owner;
    for (const type of ['Definition', 'ClassBody'])
      holder = holder?.type.endsWith(type) ? module.parents.get(holder) : undefined;
    return holder?.type === 'ClassDeclaration' && holder.id ? this.annotations.named(module, holder.id.name) : unknown;
  }

  of(module: Module, node: AnyNode | null | undefined): Shape {
    if (!node) return unknown;
    const asserted = this.annotations.shapeOf(module, annotationOf(node, 'asserted'));
    if (asserted.kind !== 'unknown') return asserted;
    const of = (it: AnyNode | null) => this.of(module, it);
    switch (node.type) {
      case 'Literal':
        return literalShape(node.value);
      case 'TemplateLiteral':
        return { kind: 'string' };
      case 'Identifier':
        return this.ofBinding(module, module.scopes.bindingOf(node));
      case 'ThisExpression':
        return this.ofReceiver(module, module.receiverAt(node));
      case 'MemberExpression':
        return node.computed
          ? elementOf(of(node.object))
          : this.ofMember(module, node, node.object, (node.property as Identifier).name);
      case 'ChainExpression':
        return of(node.expression);
      case 'UnaryExpression':
        if (node.operator === '-') return numberWith(-(constantOf(of(node.argument)) ?? NaN));
        return node.operator === '!' ? { kind: 'boolean' } : /[+~]/.test(node.operator) ? anyNumber : unknown;
      case 'UpdateExpression':
        return anyNumber;
      case 'BinaryExpression': {
        if (/^([<>]=?|[=!]==?|in.*)$/.test(node.operator)) return { kind: 'boolean' };
        const [a, b] = [node.left, node.right].map((it) => constantOf(of(it)));
        return numberWith(a === undefined || b === undefined ? undefined : folds[node.operator]?.(a, b));
      }
      case 'LogicalExpression':
        return widened(firstKnown([node.left, node.right], of));
      case 'ConditionalExpression':
        return widened(firstKnown([node.consequent, node.alternate], of));
      case 'AssignmentExpression':
        return widened(of(node.right));
      case 'SequenceExpression':
        return of(node.expressions.at(-1) ?? null);
      case 'ArrayExpression': {
        const items = node.elements.map(of);
        const values = items.map(constantOf).filter((it) => it !== undefined);
        const isFull = items.length > 0 && node.elements.every((it) => it?.type !== 'SpreadElement');
        const item = items.length > 0 ? widened(firstKnown(items, (it) => it)) : anyNumber;
        return isFull
          ? { kind: 'list', item, length: items.length, values: values.length === items.length ? values : undefined }
          : { kind: 'list', item };
      }
      case 'ObjectExpression': {
        const fields = node.properties.flatMap((it) =>
          it.type === 'Property' && it.key.type === 'Identifier' && !it.computed
            ? [[it.key.name, widened(of(it.value))] as const]
            : [],
        );
        return { kind: 'object', fields: new Map(fields.map(([key, shape]) => [key, () => shape])) };
      }
      case 'NewExpression':
      case 'CallExpression':
        return this.ofCall(module, node);
      default:
        return isFunction(node) ? { kind: 'function', returns: () => this.ofResult(module, node) } : unknown;
    }
  }

  private once(key: unknown, compute: () => Shape): Shape {
    if (!this.known.has(key)) this.known.set(key, unknown).set(key, compute());
    return this.known.get(key) as Shape;
  }

  /** What a name or a pattern is given where it stands. */
  private ofTarget(module: Module, node: AnyNode): Shape {
    const parent = module.parents.get(node);
    const outer = parent && module.parents.get(parent);
    const type = this.given.get(node) ?? annotationOf(node);
    const annotated = this.annotations.shapeOf(module, type);
    const isConstant =
      outer?.type === 'VariableDeclaration' && outer.kind === 'const' && /^(number|typed|list)$/.test(annotated.kind);
    if (type && !isConstant) return annotated;
    switch (parent?.type) {
      case 'VariableDeclarator': {
        const loop = outer && module.parents.get(outer);
        if (loop?.type === 'ForOfStatement' && loop.left === outer) return elementOf(this.of(module, loop.right));
        if (!parent.init && loop?.type === 'ForInStatement') return unknown;
        const shape = this.of(module, parent.init);
        return type && shape.kind !== annotated.kind
          ? annotated
          : type && shape.kind === 'list' && !shape.values
            ? annotated
            : shape;
      }
      case 'AssignmentExpression':
        return this.of(module, parent.right);
      case 'AssignmentPattern':
        return firstKnown([() => this.ofTarget(module, parent), () => widened(this.of(module, parent.right))], (it) =>
          it(),
        );
      case 'Property':
        return outer && !parent.computed
          ? fieldIn(this.ofTarget(module, outer), (parent.key as Identifier).name)
          : unknown;
      case 'ArrayPattern':
        return elementOf(this.ofTarget(module, parent));
      default:
        return unknown;
    }
  }

  private ofMember(module: Module, node: AnyNode, object: AnyNode, key: string): Shape {
    const imported = module.importOf(node);
    const origin = imported && this.modules.follow(module, imported);
    if (origin) return this.ofBinding(origin.module, origin.binding);
    const owner = object.type === 'Identifier' && this.modules.originOf(module, module.scopes.bindingOf(object));
    const members = listOf(owner ? fieldOf(owner.binding.references[0]?.node, 'enumeration') : undefined, 'members');
    if (members.length === 0) return fieldIn(this.of(module, object), key);
    let next: Shape = { kind: 'number', value: -1 };
    for (const member of members) {
      const value = fieldOf(member, 'initializer');
      next = value ? literalShape(value.value) : numberWith((constantOf(next) ?? NaN) + 1);
      if (fieldOf(member, 'id')?.name === key) return next.kind === 'unknown' ? anyNumber : next;
    }
    return unknown;
  }

  private ofResult(module: Module, node: FunctionSyntax): Shape {
    return this.once(node, () => {
      const annotated = annotationOf(node, 'returnType');
      if (annotated) return this.annotations.shapeOf(module, annotated);
      const results = resultsOf(node);
      const shape = node.async || node.generator ? unknown : firstKnown(results, (it) => this.of(module, it));
      return results.length > 1 ? widened(shape) : shape;
    });
  }

  private ofCall(module: Module, { callee, arguments: args, type }: CallExpression | NewExpression): Shape {
    const isAlloc = module.importOf(callee)?.name === 'alloc';
    const method =
      callee.type === 'MemberExpression' && !callee.computed ? (callee.property as Identifier).name : undefined;
    const maker = isAlloc ? args[0] : callee.type === 'MemberExpression' ? callee.object : callee;
    const name = maker?.type === 'Identifier' ? maker.name : '';
    if (isAlloc || type === 'NewExpression' || /^(from|of|alloc)$/.test(method ?? '')) {
      const made =
        name === 'Array' ? ({ kind: 'list', item: anyNumber } as const) : this.annotations.named(module, name);
      const [source, ...rest] = args.slice(Number(isAlloc));
      if (made.kind !== 'typed' && made.kind !== 'list') return made;
      const mapper = method === 'from' ? this.of(module, rest[0]) : unknown;
      if (made.kind === 'list' && mapper.kind === 'function') return { kind: 'list', item: widened(mapper.returns()) };
      const from = method === 'of' || rest.length > 0 ? unknown : this.of(module, source);
      if (from.kind === 'list' && made.kind === 'typed') return { ...made, length: from.length, values: from.values };
      const length = constantOf(from);
      return {
        ...made,
        length:
          Number.isInteger(length) && (length as number) >= 0 && (length as number) <= 2 ** 24 ? length : undefined,
      };
    }
    if (/^(Math|Number|parseInt|parseFloat)$/.test(name))
      return method?.startsWith('is') ? { kind: 'boolean' } : anyNumber;
    if (/^(get|create)ImageData$/.test(method ?? '')) return imageData;
    const called = this.of(module, callee);
    if (called.kind === 'function') return called.returns();
    const receiver = method === undefined ? unknown : this.of(module, maker);
    if (receiver.kind === 'typed' && /^(fill|map|reverse|sort)$/.test(method ?? ''))
      return { ...receiver, values: undefined };
    return /^(subarray|slice|fill|map|reverse|sort|concat|filter)$/.test(method ?? '') ? widened(receiver) : unknown;
  }
}
