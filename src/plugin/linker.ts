/**
 * Finds the free variables of a kernel and of its helpers. Each gets one name in all their texts, however it is imported,
 * and two variables never share one.
 */

import type { AnyNode, Identifier } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import { isGlobal } from '../js/regions.ts';
import type { Binding } from '../js/scopes.ts';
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
  readonly uses: readonly Use[];
  readonly isAssigned: boolean;
  readonly helper: FunctionText | undefined;
}

/** Those that are further from the kernel are read at run time, from what the minifier left of them. */
const helperLimit = 256;

export function useAt(module: Module, node: Identifier): Use {
  const binding = module.scopes.bindingOf(node);
  const parent = module.parents.get(node);
  const isSpace = module.imports.get(binding)?.name === '*' || fieldOf(binding.references[0]?.node, 'enumeration');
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

/** A global is the same in all files, but CommonJS gives each a few names of its own. */
export const isShared = ({ kind, name }: Binding): boolean =>
  kind === 'free' && !/^(require|module|exports|__filename|__dirname)$/.test(name);

const spellingOf = ({ binding, member }: Use) => (binding ? [binding.name, member ?? []].flat().join('$') : 'this$');

/** The uses of one variable, each with the function that it stands in. */
type Places = (readonly [FunctionText, Use])[];

export class Linker {
  readonly kernel: FunctionText;
  readonly variables: Variable[] = [];
  private readonly modules: Modules;
  private readonly texts = new Map<FunctionSyntax, FunctionText | undefined>();

  constructor(modules: Modules, module: Module, node: FunctionSyntax) {
    this.modules = modules;
    this.kernel = new FunctionText(module, node);
    this.texts.set(node, this.kernel);
    const byIdentity = new Map<unknown, Places>();
    for (const text of this.texts.values())
      for (const use of text ? this.usesIn(text) : []) {
        const identity = this.identityOf(use);
        byIdentity.set(identity, [...(byIdentity.get(identity) ?? []), [text as FunctionText, use]]);
      }
    for (const places of byIdentity.values()) this.variables.push(this.variableAt(places));
  }

  /** The helpers that it meets are added to `texts`. */
  private usesIn(text: FunctionText): Use[] {
    const { module, scopes } = text;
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

  private identityOf(use: Use): unknown {
    const { module, binding, member } = use;
    const origin = originOfUse(this.modules, use);
    if (origin) return origin.binding;
    if (member) return `${module.file} ${binding?.references[0].node.start} ${member}`;
    return binding && !isShared(binding) ? binding : spellingOf(use);
  }

  /** Names the variable, and edits the texts that spell it otherwise. */
  private variableAt(places: Places): Variable {
    const uses = places.map(([, use]) => use);
    const origin = originOfUse(this.modules, uses[0]);
    const definition = origin?.module.functionOf(origin.binding);
    const name = this.nameFor(places);
    let isAssigned = false;
    for (const [text, use] of places) {
      const { node } = use;
      const reference = use.binding?.references.find((it) => it.node === node);
      isAssigned ||= reference?.writes ?? false;
      if (node.type === 'Identifier' && node.name === name) continue;
      const key = reference?.shorthand ? `${spellingOf(use)}: ` : '';
      text.edits.push({ start: node.start, end: node.end, text: key + name });
    }
    return { name, origin, uses, isAssigned, helper: definition && this.texts.get(definition) };
  }

  /** Its first spelling, unless another variable has that, or a function in which it would be new. */
  private nameFor(places: Places): string {
    const [[, first]] = places;
    const spelling = spellingOf(first);
    // If it could not be passed, the global would be taken for it.
    const hidesGlobal = isGlobal(spelling) && first.binding?.kind !== 'free';
    for (let count = hidesGlobal ? 2 : 1; ; count++) {
      const name = count === 1 ? spelling : `${spelling}$${count}`;
      const fits = ([text, { node }]: Places[number]) =>
        (node.type === 'Identifier' && node.name === name) || !text.names.has(name);
      if (places.every(fits) && !this.variables.some((it) => it.name === name)) return name;
    }
  }
}

/** Compiled code knows these by their names. */
export const needsNoAccessor = ({ name, uses: [{ binding }], isAssigned }: Variable): boolean =>
  binding?.kind === 'free' && binding.name === name && isGlobal(name) && !isAssigned;
