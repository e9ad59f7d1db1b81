/** Reads TypeScript's types as shapes. Where a type has alternatives, the caller chooses one. */

import { anyNumber, unknown, widened, type Shape } from '../driver/built/shapes.ts';
import { arrayClasses } from '../js/arrays.ts';
import { encloses } from '../js/syntax.ts';
import type { Module } from './module.ts';
import type { Modules } from './modules.ts';
import { annotationOf, fieldOf, listOf, parameterNameOf, type TypeNode } from './parse.ts';

export type Chooser = (union: TypeNode, count: number) => number;

const typedTags = new Set([...arrayClasses.values()].flatMap((tag) => tag ?? []));

export const imageData: Shape = {
  kind: 'object',
  fields: new Map<string, () => Shape>([
    ['data', () => ({ kind: 'typed', tag: 'Uint8ClampedArray' })],
    ['width', () => anyNumber],
    ['height', () => anyNumber],
  ]),
};

/** The instances of a global class. */
export function instanceOf(name: string): Shape {
  if (typedTags.has(name) || name === 'Buffer') return { kind: 'typed', tag: name.replace('Buffer', 'Uint8Array') };
  if (name === 'ImageData') return imageData;
  return name === 'DataView' ? { kind: 'view' } : name === 'Number' ? anyNumber : unknown;
}

export function literalShape(value: unknown): Shape {
  if (typeof value === 'number' || typeof value === 'boolean')
    return { kind: typeof value as 'number', value: Number(value) };
  return typeof value === 'string' || value === null ? { kind: 'exact', value } : unknown;
}

const keyOf = (member: TypeNode) =>
  member.computed ? undefined : (fieldOf(member, 'key')?.name as string | undefined);

/** A constructor's `readonly size: number` declares a field. */
function withParameterProperties(member: TypeNode): TypeNode[] {
  if (member.kind !== 'constructor') return [member];
  const parameters = listOf(fieldOf(member, 'value'), 'params').filter((it) => it.property);
  return parameters.map((it) => {
    const key = fieldOf(it, 'left') ?? it;
    return { ...it, type: 'PropertyDefinition', key, value: it.right, typeAnnotation: key.typeAnnotation };
  });
}

export class Annotations {
  private readonly modules: Modules;
  private readonly choose: Chooser;
  /** The declarations that are being read, so that one that refers to itself ends. */
  private readonly open = new Set<TypeNode>();
  /** The type arguments of the innermost one. */
  private given = new Map<string, Shape>();

  constructor(modules: Modules, choose: Chooser) {
    this.modules = modules;
    this.choose = choose;
  }

  shapeOf(module: Module, node: TypeNode | undefined): Shape {
    const inner = (key: string) => this.shapeOf(module, fieldOf(node, key));
    switch (node?.type) {
      case 'TSNumberKeyword':
        return anyNumber;
      case 'TSBooleanKeyword':
        return { kind: 'boolean' };
      case 'TSStringKeyword':
        return { kind: 'string' };
      case 'TSLiteralType': {
        const literal = fieldOf(node, 'literal');
        const negated = literal?.operator === '-' ? fieldOf(literal, 'argument') : undefined;
        return literalShape(negated ? -Number(negated.value) : literal?.value);
      }
      case 'TSArrayType':
        return { kind: 'list', item: inner('elementType') };
      case 'TSTupleType': {
        const items = listOf(node, 'elementTypes').map((it) => fieldOf(it, 'elementType') ?? it);
        return { kind: 'list', item: widened(this.shapeOf(module, items[0])), length: items.length };
      }
      case 'TSParenthesizedType':
      case 'TSTypeAliasDeclaration':
        return inner('typeAnnotation');
      case 'TSTypeOperator':
        return node.operator === 'readonly' ? inner('typeAnnotation') : unknown;
      case 'TSTypeParameter':
        return inner('constraint');
      case 'TSUnionType': {
        const present = listOf(node, 'types').filter(({ type }) => !/^TS(Undefined|Null)Keyword$/.test(type));
        return this.shapeOf(module, present[this.choose(node, present.length)]);
      }
      case 'TSIntersectionType':
        return merged(listOf(node, 'types').map((it) => this.shapeOf(module, it)));
      case 'TSTypeLiteral':
        return this.members(module, listOf(node, 'members'));
      case 'TSInterfaceDeclaration':
      case 'ClassDeclaration': {
        const bases = [...listOf(node, 'extends').map((it) => fieldOf(it, 'expression')), fieldOf(node, 'superClass')];
        const inherited = bases.flatMap((it) => (it ? this.named(module, it.name as string) : []));
        return merged([...inherited, this.members(module, listOf(fieldOf(node, 'body'), 'body'))]);
      }
      case 'TSTypeReference':
        return this.referredTo(module, node);
      default:
        return unknown;
    }
  }

  /** `given` are the arguments of a generic type. */
  named(module: Module, name: string, given: () => Shape[] = () => []): Shape {
    const found = this.modules.typeNamed(module, name);
    if (found) return this.declared(...found, given());
    return module.scopes.outermost.has(name) && name !== 'Buffer' ? unknown : instanceOf(name);
  }

  private referredTo(module: Module, node: TypeNode): Shape {
    const name = fieldOf(node, 'typeName')?.name as string;
    const list = listOf(fieldOf(node, 'typeArguments') ?? fieldOf(node, 'typeParameters'), 'params');
    const given = () => list.map((it) => this.shapeOf(module, it));
    if (/^(Readonly)?Array$/.test(name)) return { kind: 'list', item: this.shapeOf(module, list[0]) };
    if (/^(Readonly|Required|NonNullable)$/.test(name)) return this.shapeOf(module, list[0]);
    const parameter = module.parsed.typeParameters.findLast(([owner, own]) => own === name && encloses(owner, node));
    return (
      this.given.get(name) ?? (parameter ? this.declared(module, parameter[2], []) : this.named(module, name, given))
    );
  }

  private declared(owner: Module, declaration: TypeNode, given: readonly Shape[]): Shape {
    if (this.open.has(declaration)) return unknown;
    const parameters = listOf(fieldOf(declaration, 'typeParameters'), 'params');
    const outer = this.given;
    this.open.add(declaration);
    try {
      const otherwise = (it: TypeNode) => this.shapeOf(owner, fieldOf(it, 'default') ?? it);
      this.given = new Map(parameters.map((it, at) => [parameterNameOf(it), given.at(at) ?? otherwise(it)]));
      return this.shapeOf(owner, declaration);
    } finally {
      this.open.delete(declaration);
      this.given = outer;
    }
  }

  private members(module: Module, members: readonly TypeNode[]): Shape {
    const fields = new Map<string, () => Shape>();
    for (const member of members.flatMap(withParameterProperties)) {
      const [key, type] = [keyOf(member), annotationOf(member)];
      if (key === undefined || member.static || !member.type.includes('Property')) continue;
      // The choice among alternatives is made now, while the caller is looking for them.
      const value = fieldOf(member, 'value');
      const shape = type ? this.shapeOf(module, type) : widened(literalShape(value?.value));
      fields.set(key, () =>
        shape.kind === 'unknown' && value?.type === 'NewExpression'
          ? instanceOf(fieldOf(value, 'callee')?.name as string)
          : shape,
      );
    }
    return { kind: 'object', fields };
  }
}

function merged(shapes: readonly Shape[]): Shape {
  const other = shapes.find(({ kind }) => kind !== 'object' && kind !== 'unknown');
  return (
    other ?? { kind: 'object', fields: new Map(shapes.flatMap((it) => (it.kind === 'object' ? [...it.fields] : []))) }
  );
}
