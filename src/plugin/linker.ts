/**
 * Finds the free variables of a kernel and of its helpers. Each gets one name in all their texts, however it is imported,
 * and two variables never share one.
 */

import type { AnyNode, Identifier } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { isGlobal } from '../js/regions.ts';
import type { Binding } from '../js/scopes.ts';
import { walk } from '../js/syntax.ts';
import type { FunctionSyntax, Module } from './module.ts';
import type { Modules, Origin } from './modules.ts';
import { fieldOf } from './parse.ts';
import { FunctionText } from './texts.ts';

/** One place where a function names a variable from outside it. */
export interface Use {
  readonly module: Module;
  /** An identifier, `this`, or a member of a namespace or an enum. */
  readonly node: AnyNode;
  readonly binding: Binding | undefined;
  readonly member: string | undefined;
}

export interface Variable {
  readonly name: string;
  /** Undefined for a global, `this`, and a member that could not be followed. */
  readonly origin: Origin | undefined;
  readonly uses: Use[];
  isAssigned: boolean;
  helper?: FunctionText;
}

/** Those that are further from the kernel are read at run time, from what the minifier left of them. */
const helperLimit = 256;

export function useAt(module: Module, node: Identifier): Use {
  const binding = module.scopes.bindingOf(node);
  const parent = module.parents.get(node);
  const isSpace = module.imports.get(binding)?.name === '*' || fieldOf(binding.references[0].node, 'enumeration');
  return isSpace && parent?.type === 'MemberExpression' && !parent.computed && !parent.optional
    ? { module, node: parent, binding, member: (parent.property as Identifier).name }
    : { module, node, binding, member: undefined };
}

export function originOfUse(modules: Modules, { module, node, binding, member }: Use): Origin | undefined {
  if (!binding || binding.kind === 'free') return undefined;
  if (member === undefined) return modules.originOf(module, binding);
  const imported = module.importOf(node);
  return imported && modules.follow(module, imported);
}

export class Linker {
  readonly kernel: FunctionText;
  private readonly modules: Modules;
  private readonly byIdentity = new Map<unknown, Variable>();
  private readonly texts = new Map<FunctionSyntax, FunctionText | undefined>();
  /** Every name that a new one must differ from, lest a function's own variable hide it. */
  private readonly written = new Set<string>();

  constructor(modules: Modules, module: Module, node: FunctionSyntax) {
    this.modules = modules;
    this.kernel = new FunctionText(module, node);
    this.texts.set(node, this.kernel);
    const found = new Map<FunctionText, Use[]>();
    for (const text of this.texts.values()) if (text) found.set(text, this.usesIn(text));
    for (const [text, uses] of found) for (const use of uses) this.name(text, use);
  }

  get variables(): Variable[] {
    return [...this.byIdentity.values()];
  }

  get helpers(): FunctionText[] {
    return this.variables.flatMap(({ helper }) => helper ?? []);
  }

  private usesIn(text: FunctionText): Use[] {
    const { module, scopes } = text;
    walk(text.node, (node) => {
      if (node.type === 'Identifier') this.written.add(node.name);
    });
    const references = [...scopes.free.values()].flatMap((it) => it.references);
    const uses = references.map(({ node }) => useAt(module, node));
    for (const use of uses) {
      const origin = originOfUse(this.modules, use);
      const node = origin?.module.functionOf(origin.binding);
      if (!origin || !node || this.texts.has(node) || this.texts.size > helperLimit) continue;
      try {
        this.texts.set(node, new FunctionText(origin.module, node));
      } catch (error) {
        if (!(error instanceof Declined)) throw error;
        this.texts.set(node, undefined);
      }
    }
    const receivers = text === this.kernel ? scopes.ties.filter(({ node }) => node.type === 'ThisExpression') : [];
    return [...uses, ...receivers.map(({ node }) => ({ module, node, binding: undefined, member: undefined }))];
  }

  private name(text: FunctionText, use: Use): void {
    const { module, node, binding, member } = use;
    const origin = originOfUse(this.modules, use);
    const spelling = binding ? [binding.name, member ?? []].flat().join('$') : 'this$';
    const identity =
      origin?.binding ?? (member ? `${module.file} ${binding?.references[0].node.start} ${member}` : spelling);
    let variable = this.byIdentity.get(identity);
    if (!variable) {
      const definition = origin?.module.functionOf(origin.binding);
      const helper = definition && this.texts.get(definition);
      variable = { name: this.nameFor(spelling, node, identity), origin, uses: [], isAssigned: false, helper };
      this.byIdentity.set(identity, variable);
    }
    const reference = binding?.references.find((it) => it.node === node);
    variable.uses.push(use);
    variable.isAssigned ||= reference?.writes ?? false;
    if (node.type === 'Identifier' && node.name === variable.name) return;
    const key = reference?.shorthand ? `${spelling}: ` : '';
    text.edits.push({ start: node.start, end: node.end, text: key + variable.name });
  }

  /** A variable keeps its name if that is free, and no function in which it has another declares it. */
  private nameFor(spelling: string, node: AnyNode, identity: unknown): string {
    const taken = new Set(this.variables.map(({ name }) => name));
    const isHidden = [...this.texts.values()].some(
      (text) =>
        text?.scopes.declares(spelling) &&
        [...text.scopes.free.values()].some(({ name, references }) =>
          references.some((it) => {
            const use = useAt(text.module, it.node);
            return (name !== spelling || use.member) && originOfUse(this.modules, use)?.binding === identity;
          }),
        ),
    );
    const isFree = node.type === 'Identifier' ? !isHidden : !this.written.has(spelling);
    if (isFree && !taken.has(spelling)) return spelling;
    let count = 2;
    while (taken.has(`${spelling}$${count}`) || this.written.has(`${spelling}$${count}`)) count++;
    return `${spelling}$${count}`;
  }
}

/** Compiled code knows these by their names. */
export const needsNoAccessor = ({ name, uses: [{ binding }], isAssigned }: Variable): boolean =>
  binding?.kind === 'free' && binding.name === name && isGlobal(name) && !isAssigned;
