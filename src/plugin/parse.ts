/**
 * Parses a module of JavaScript, TypeScript or JSX into a plain ESTree with the original positions. Types hang from the
 * nodes where a walk does not meet them, and the text that they take is listed, so that a function can be had without it.
 */

import { tsPlugin } from '@sveltejs/acorn-typescript';
import { Parser, type AnyNode, type Program } from 'acorn';
import type { Span } from '../js/scopes.ts';

/** A node of TypeScript's own, or one with such fields. */
export interface TypeNode extends Span {
  readonly type: string;
  readonly [field: string]: unknown;
}

export interface Parsed {
  readonly program: Program;
  readonly isTyped: boolean;
  /** What only TypeScript reads. */
  readonly blanks: readonly Span[];
  /** Aliases, interfaces and classes, by name, wherever they stand. */
  readonly types: ReadonlyMap<string, TypeNode>;
  /** Each with the function or class that it belongs to, outer ones first. */
  readonly typeParameters: readonly (readonly [owner: Span, name: string, node: TypeNode])[];
  /** The result types of arrows. No line may end between the parameters and `=>`. */
  readonly arrowResults: readonly Span[];
}

export const fieldOf = (node: object | undefined, key: string): TypeNode | undefined =>
  (node as Partial<Record<string, TypeNode>> | undefined)?.[key] ?? undefined;

export const listOf = (node: object | undefined, key: string): readonly TypeNode[] =>
  (node as Partial<Record<string, TypeNode[]>> | undefined)?.[key] ?? [];

/** The type after a name's colon, after a function's, in its `this` parameter, or after `as`. */
export const annotationOf = (
  node: object | undefined,
  key: 'typeAnnotation' | 'returnType' | 'thisType' | 'asserted' = 'typeAnnotation',
): TypeNode | undefined => {
  const found = fieldOf(node, key);
  return found?.type === 'TSTypeAnnotation' ? fieldOf(found, 'typeAnnotation') : found;
};

export const parameterNameOf = (node: TypeNode): string => (fieldOf(node, 'name')?.name ?? node.name) as string;

const typeFields = /^(typeAnnotation|returnType|(superT|t)ype(Parameters|Arguments)|implements|decorators)$/;

const hide = (node: object, key: string, value: unknown) =>
  Object.defineProperty(node, key, { value, enumerable: false, configurable: true });

const isNode = (value: unknown): value is TypeNode => typeof (value as TypeNode | null)?.type === 'string';

const constant = ({ start, end }: Span, id: unknown, init: unknown): TypeNode => ({
  type: 'VariableDeclaration',
  kind: 'const',
  start,
  end,
  declarations: [{ type: 'VariableDeclarator', start, end, id, init }],
});

/** `namespace A.B {}` is one namespace in another. */
function statementsIn(namespace: TypeNode): readonly TypeNode[] {
  const body = fieldOf(namespace, 'body');
  return body?.type === 'TSModuleDeclaration' ? [body] : listOf(body, 'body');
}

class Stripper {
  readonly blanks: Span[] = [];
  readonly types = new Map<string, TypeNode>();
  readonly typeParameters: [Span, string, TypeNode][] = [];
  readonly arrowResults: Span[] = [];
  private readonly code: string;

  constructor(code: string) {
    this.code = code;
  }

  strip(given: TypeNode): TypeNode {
    const node = this.replacement(given);
    if (node !== given) return node;
    const fields = node as Record<string, unknown>;
    const [first, second] = listOf(node, 'params');
    if (first?.name === 'this') {
      this.blanks.push({ start: first.start, end: second?.start ?? first.end });
      hide(node, 'thisType', annotationOf(first));
      fields.params = listOf(node, 'params').slice(1);
    }
    for (const it of listOf(fieldOf(node, 'typeParameters'), 'params'))
      this.typeParameters.push([node, parameterNameOf(it), it]);
    if (node.type === 'ArrowFunctionExpression' && isNode(node.returnType)) this.arrowResults.push(node.returnType);
    for (const [key, value] of Object.entries(node)) {
      if (typeFields.test(key)) {
        if (isNode(value)) this.blanks.push(value);
        hide(node, key, value);
      } else if (isNode(value)) fields[key] = this.strip(value);
      else if (Array.isArray(value)) fields[key] = value.map((it: unknown) => (isNode(it) ? this.strip(it) : it));
    }
    if (node.type === 'Identifier' && (node.optional || annotationOf(node))) {
      const end = node.start + (node.name as string).length;
      this.blanks.push({ start: end, end: node.end });
      fields.end = end;
    }
    if (node.type === 'ClassDeclaration' && node.id) this.types.set(fieldOf(node, 'id')?.name as string, node);
    return node;
  }

  private replacement(node: TypeNode): TypeNode {
    const { type, start, end } = node;
    if (!type.startsWith('TS') && !node.declare) return node;
    if (type === 'TSParameterProperty')
      return hide(this.strip(fieldOf(node, 'parameter') as TypeNode), 'property', node) as TypeNode;
    if (/^TS(As|Satisfies|NonNull|Instantiation)Expression$|^TSTypeAssertion$/.test(type)) return this.unwrapped(node);
    const id = fieldOf(node, 'id');
    if (type === 'TSTypeAliasDeclaration' || type === 'TSInterfaceDeclaration')
      this.types.set(id?.name as string, node);
    else if (!node.declare && id?.type === 'Identifier' && /^TS(Enum|Module|ImportEquals)Declaration$/.test(type)) {
      // These make code, so their text stays, and a function that holds one does not pass for JavaScript.
      const statements = statementsIn(node).map((it) => fieldOf(it, 'declaration') ?? it);
      const body = this.strip({ type: 'BlockStatement', start, end, body: statements });
      hide(id, 'enumeration', type === 'TSEnumDeclaration' ? node : undefined);
      const callee = { type: 'ArrowFunctionExpression', start, end, params: [], body };
      return constant(node, id, { type: 'CallExpression', start, end, callee, arguments: [] });
    }
    this.blanks.push({ start, end });
    return { type: 'EmptyStatement', start, end };
  }

  private unwrapped(node: TypeNode): TypeNode {
    const { type, start, end } = node;
    const asserted = annotationOf(node);
    const inner = fieldOf(node, 'expression') as TypeNode;
    const keyword = type === 'TSAsExpression' ? 'as' : 'satisfies';
    // The operand may stand in parentheses, which are not part of its node.
    if (type === 'TSTypeAssertion') this.blanks.push({ start, end: this.code.indexOf('>', asserted?.end) + 1 });
    else if (asserted) this.blanks.push({ start: this.code.lastIndexOf(keyword, asserted.start - 1), end });
    else this.blanks.push({ start: type === 'TSNonNullExpression' ? end - 1 : inner.end, end });
    const result = this.strip(inner);
    const isConst = fieldOf(asserted, 'typeName')?.name === 'const';
    return asserted && !isConst && type !== 'TSSatisfiesExpression'
      ? (hide(result, 'asserted', asserted) as TypeNode)
      : result;
  }
}

/** Throws the `SyntaxError` of the likeliest dialect if the code is in none. */
export function parseModule(code: string, file: string): Parsed {
  const isTyped = /\.[cm]?tsx?$/.test(file);
  const withTypes = (jsx: boolean) => Parser.extend(tsPlugin({ jsx }));
  const dialects = isTyped ? [withTypes(file.endsWith('x'))] : [Parser, withTypes(true)];
  const attempts = dialects.flatMap((it) => [[it, 'module'] as const, [it, 'script'] as const]);
  let failure: unknown;
  for (const [parser, sourceType] of attempts) {
    try {
      const options = { ecmaVersion: 'latest', sourceType, locations: parser !== Parser } as const;
      const tree: AnyNode = parser.parse(code, { ...options, allowReturnOutsideFunction: true });
      const stripper = new Stripper(code);
      const program = (parser === Parser ? tree : stripper.strip(tree as unknown as TypeNode)) as Program;
      const { blanks, types, typeParameters, arrowResults } = stripper;
      return { program, isTyped, blanks, types, typeParameters, arrowResults };
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}
