/** One parsed module: its variables, and what it imports and exports. */

import type { AnyNode, ArrowFunctionExpression, Function as FunctionNode, Identifier, Literal } from 'acorn';
import type { Location } from '../core/diagnostics.ts';
import { namesIn, Scopes, type Binding } from '../js/scopes.ts';
import { isFunction, locator, walk } from '../js/syntax.ts';
import { fieldOf, parseModule, type Parsed } from './parse.ts';

export type FunctionSyntax = FunctionNode & AnyNode;

/** An export of another module. The name '*' stands for its namespace. */
export interface Imported {
  readonly specifier: string;
  readonly name: string;
}

const defaultName = '*default*';

const nameOf = (node: Identifier | Literal) => (node.type === 'Identifier' ? node.name : String(node.value));

/** Tools that write CommonJS call an import as `(0, module.name)(…)`. */
export const withoutComma = (node: AnyNode): AnyNode =>
  node.type === 'SequenceExpression' && node.expressions.length === 2 && node.expressions[0].type === 'Literal'
    ? node.expressions[1]
    : node;

function declaration({ start, end }: AnyNode, ids: readonly Identifier[], init: AnyNode | null = null): AnyNode {
  const declarations = ids.map((id) => ({ type: 'VariableDeclarator', start, end, id, init }));
  return { type: 'VariableDeclaration', kind: 'const', start, end, declarations } as AnyNode;
}

export class Module {
  readonly file: string;
  readonly code: string;
  readonly parsed: Parsed;
  readonly locate: (node: { readonly start: number }) => Location;
  /** The statements, with imports as declarations, and without `export`. */
  readonly statements: readonly AnyNode[];
  readonly scopes: Scopes;
  readonly imports = new Map<Binding, Imported>();
  readonly exports = new Map<string, Binding | Imported>();
  /** The specifiers after `export * from`. */
  readonly passedOn: string[] = [];
  readonly parents = new Map<AnyNode, AnyNode>();
  private readonly hasWith: boolean;

  constructor(file: string, code: string) {
    this.file = file;
    this.code = code;
    this.parsed = parseModule(code, file);
    this.locate = locator(code, 0);
    const imported = new Map<Identifier, Imported>();
    const exported = new Map<string, string>();
    this.statements = this.parsed.program.body.flatMap((it) => this.plain(it, imported, exported) ?? []);
    const span = { start: 0, end: code.length };
    const body = { type: 'BlockStatement', body: this.statements, ...span };
    const root = { type: 'ArrowFunctionExpression', params: [], body, ...span } as unknown as ArrowFunctionExpression;
    this.scopes = new Scopes({ node: root });
    this.hasWith = this.scopes.ties.some(({ node }) => node.type === 'WithStatement');
    walk(root, (node) => {
      for (const field of Object.values(node).flat() as AnyNode[]) if (field?.type) this.parents.set(field, node);
    });
    for (const [id, it] of imported) this.imports.set(this.scopes.bindingOf(id), it);
    for (const [name, local] of exported) {
      const binding = this.scopes.outermost.get(local);
      if (binding) this.exports.set(name, this.functionBehind(binding) ?? binding);
    }
    this.findRequires();
  }

  isOutermost(binding: Binding): boolean {
    return this.scopes.outermost.get(binding.name) === binding;
  }

  get isStrict(): boolean {
    const { body } = this.parsed.program;
    return body.some((it) => /^(Import|Export)/.test(it.type) || ('directive' in it && it.directive === 'use strict'));
  }

  textOf({ start, end }: AnyNode): string {
    return this.code.slice(start, end);
  }

  /** The function or the member of a class that gives a node its `this`. */
  receiverAt(node: AnyNode): AnyNode | undefined {
    const parent = this.parents.get(node);
    const isOwner = parent && /^(Function(Declaration|Expression)|PropertyDefinition|StaticBlock)$/.test(parent.type);
    return !parent || isOwner ? parent : this.receiverAt(parent);
  }

  /** The name under which it is exported. */
  exportOf(binding: Binding): string | undefined {
    return [...this.exports].find(([, it]) => it === binding)?.[0];
  }

  /** What a variable was declared with, if that is evaluated once for it and nothing else can assign it. */
  fixedValueOf({ name, kind, references, initializer }: Binding): AnyNode | undefined {
    const writes = references.filter((it) => it.writes).length;
    if (!initializer || kind === 'parameter' || writes > Number(kind === 'var')) return undefined;
    if (this.hasWith || (kind !== 'const' && this.scopes.free.has('eval'))) return undefined;
    // In sloppy code, a function in a block also assigns the variable of its name outside.
    const isRival = (it: AnyNode) => it !== initializer && fieldOf(it, 'id')?.name === name;
    if (this.scopes.functionsInBlocks.some(isRival) && !this.isStrict) return undefined;
    if (kind === 'function') return initializer;
    const holder = this.ancestorOf(initializer, 3);
    // Each iteration gets a copy of what the head of its loop declares, and a `var` in a statement may be set often or never.
    if (kind !== 'var') return holder?.type === 'ForStatement' ? undefined : initializer;
    const owner = holder?.type === 'BlockStatement' && this.parents.get(holder);
    return owner && isFunction(owner) ? initializer : undefined;
  }

  ancestorOf(node: AnyNode | undefined, distance: number): AnyNode | undefined {
    return node && distance > 0 ? this.ancestorOf(this.parents.get(node), distance - 1) : node;
  }

  functionOf(binding: Binding): FunctionSyntax | undefined {
    const value = this.fixedValueOf(binding);
    return value && isFunction(value) ? value : undefined;
  }

  /** What an identifier, or a member of an imported namespace, stands for. */
  importOf(node: AnyNode): Imported | undefined {
    const called = withoutComma(node);
    if (called !== node) return this.importOf(called);
    if (node.type === 'Identifier') return this.imports.get(this.scopes.bindingOf(node));
    if (node.type !== 'MemberExpression' || node.computed) return undefined;
    const space = this.importOf(node.object);
    return space?.name === '*' ? { ...space, name: (node.property as Identifier).name } : undefined;
  }

  /** The calls of one export of a package, in the order of the source. */
  callsOf(specifier: string, name: string): (AnyNode & { type: 'CallExpression' })[] {
    const calls = [...this.parents.keys()].filter((it) => it.type === 'CallExpression');
    return calls
      .filter(({ callee }) => {
        const found = this.importOf(callee);
        return found?.specifier === specifier && found.name === name;
      })
      .toSorted((a, b) => a.start - b.start);
  }

  /** For `export default name`. */
  private functionBehind({ name, initializer }: Binding): Binding | undefined {
    const binding = name === defaultName && initializer?.type === 'Identifier' && this.scopes.bindingOf(initializer);
    return binding && binding.kind !== 'var' && this.functionOf(binding) ? binding : undefined;
  }

  private plain(
    node: AnyNode,
    imported: Map<Identifier, Imported>,
    exported: Map<string, string>,
  ): AnyNode | undefined {
    switch (node.type) {
      case 'ImportDeclaration': {
        for (const it of node.specifiers) {
          const whole = it.type === 'ImportDefaultSpecifier' ? 'default' : '*';
          const name = it.type === 'ImportSpecifier' ? nameOf(it.imported) : whole;
          imported.set(it.local, { specifier: String(node.source.value), name });
        }
        return declaration(
          node,
          node.specifiers.map(({ local }) => local),
        );
      }
      case 'ExportAllDeclaration':
        if (node.exported) this.exports.set(nameOf(node.exported), { specifier: String(node.source.value), name: '*' });
        else this.passedOn.push(String(node.source.value));
        return undefined;
      case 'ExportNamedDeclaration':
        for (const { local, exported: name } of node.specifiers) {
          if (node.source)
            this.exports.set(nameOf(name), { specifier: String(node.source.value), name: nameOf(local) });
          else exported.set(nameOf(name), nameOf(local));
        }
        for (const { name } of declaredBy(node.declaration)) exported.set(name, name);
        return node.declaration ?? undefined;
      case 'ExportDefaultDeclaration': {
        const value = node.declaration as AnyNode;
        const [own] = declaredBy(value);
        const id: Identifier = own ?? { type: 'Identifier', name: defaultName, start: node.start, end: node.start };
        exported.set('default', id.name);
        return own ? value : declaration(node, [id], value);
      }
      default:
        return node;
    }
  }

  /** Only the package's own, since `require` copies values where `import` shares variables. */
  private findRequires(): void {
    for (const { node } of this.scopes.free.get('require')?.references ?? []) {
      const call = this.parents.get(node);
      const declarator = call && this.parents.get(call);
      if (call?.type !== 'CallExpression' || declarator?.type !== 'VariableDeclarator') continue;
      const specifier = String(fieldOf(call.arguments[0], 'value') as unknown);
      if (!/^polyloom($|\/)/.test(specifier)) continue;
      const { id } = declarator;
      if (id.type === 'Identifier') this.imports.set(this.scopes.bindingOf(id), { specifier, name: '*' });
      for (const it of id.type === 'ObjectPattern' ? id.properties : [])
        if (it.type === 'Property' && it.key.type === 'Identifier' && it.value.type === 'Identifier')
          this.imports.set(this.scopes.bindingOf(it.value), { specifier, name: it.key.name });
    }
  }
}

export function declaredBy(node: AnyNode | null | undefined): Identifier[] {
  if (node?.type === 'VariableDeclaration') return node.declarations.flatMap(({ id }) => namesIn(id));
  return (node?.type === 'FunctionDeclaration' || node?.type === 'ClassDeclaration') && node.id ? [node.id] : [];
}
