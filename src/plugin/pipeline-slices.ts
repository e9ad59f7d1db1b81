/**
 * Finds, among the top-level statements of a module and of those that it imports, the ones that define pipelines and the
 * ones that these depend on.
 */

import type { AnyNode, CallExpression, Identifier } from 'acorn';
import { type Binding } from '../js/scopes.ts';
import { childrenOf, encloses, isFunction } from '../js/syntax.ts';
import { inRuntime } from './filter.ts';
import { declaredBy, type Imported, type Module } from './module.ts';
import type { Modules } from './modules.ts';

export const pipelineEntry = 'polyloom/pipeline';

/** A top-level statement without the calls of `compile` in it, or one such call. */
export interface Unit {
  readonly module: Module;
  /** With its `export`. */
  readonly node: AnyNode;
  readonly declares: readonly Binding[];
  /** Imports are followed to the variables that they stand for. */
  readonly uses: Set<Binding>;
  /** It only declares functions, so that running it does nothing. */
  readonly isInert: boolean;
  readonly calls: readonly Unit[];
  /** Where it first reads or assigns a variable. */
  firstUse: number;
}

/** Stands for all that only the compiler has. */
export const compiler = { name: pipelineEntry, kind: 'free', references: [], assigned: [] } as Binding;

/** What runs its parts exactly once. */
const unconditional =
  /^(Variable|Property$|ExpressionStatement|(Object|Array|Call|New|Member|Await|Sequence)Expression)/;

export function isTopLevel(module: Module, node: AnyNode): boolean {
  if (module.statements.includes(node)) return true;
  const parent = module.parents.get(node);
  const isAssigned = parent?.type === 'AssignmentExpression' && parent.operator === '=';
  return !!parent && (isAssigned || unconditional.test(parent.type)) && isTopLevel(module, parent);
}

function hoistedFrom(node: AnyNode): Identifier[] {
  if (node.type === 'VariableDeclaration') return node.kind === 'var' ? declaredBy(node) : [];
  return /Statement$|^(SwitchCase|CatchClause)$/.test(node.type) ? childrenOf(node).flatMap(hoistedFrom) : [];
}

export class Slices {
  /** The statements of each module. The first is the one that is being built. */
  readonly statements = new Map<Module, readonly Unit[]>();
  readonly declarers = new Map<Binding, Unit>();
  private readonly modules: Modules;
  private readonly reaches = new Map<Unit, ReadonlySet<Binding>>();

  constructor(home: Module, modules: Modules) {
    this.modules = modules;
    for (const module of this.importedFrom(home)) this.statements.set(module, this.unitsOf(module));
  }

  /** The module itself, and all of the project's that it loads. */
  importedFrom(first: Module): Set<Module> {
    const found = new Set([first]);
    for (const module of found) {
      for (const node of module.parsed.program.body) {
        const specifier = 'source' in node && node.source ? String(node.source.value) : 'polyloom';
        const other = this.moduleFor(specifier, module);
        if (other) found.add(other);
      }
    }
    return found;
  }

  moduleFor(specifier: string, importer: Module): Module | undefined {
    return /^polyloom($|\/)/.test(specifier) ? undefined : this.modules.moduleFor(specifier, importer);
  }

  unitsIn(module: Module): Unit[] {
    return (this.statements.get(module) ?? []).flatMap((it) => [it, ...it.calls]);
  }

  /** The variables whose values running it could read or change. */
  reachOf(unit: Unit): ReadonlySet<Binding> {
    if (!this.reaches.has(unit)) {
      const found = new Set(unit.uses);
      for (const it of found)
        if (!this.isPrimitive(it)) for (const next of this.declarers.get(it)?.uses ?? []) found.add(next);
      this.reaches.set(unit, found);
    }
    return this.reaches.get(unit) as Set<Binding>;
  }

  /** Whether it declares or needs one of the variables, however indirectly. */
  dependsOn(unit: Unit, bindings: readonly Binding[]): boolean {
    const found = new Set([...unit.uses, ...unit.declares]);
    for (const it of found) for (const next of this.declarers.get(it)?.uses ?? []) found.add(next);
    return bindings.some((it) => found.has(it));
  }

  isMutable(binding: Binding): boolean {
    return (
      binding !== compiler && !this.isPrimitive(binding) && !this.declarers.get(binding)?.module.functionOf(binding)
    );
  }

  /** `wanted`, with the declarations that they need and each statement before `end` that might change what they read. */
  sliceOf(home: Module, wanted: readonly Unit[], end: number): Set<Unit> {
    const slice = new Set(wanted);
    const seen = new Set<Binding>();
    const effects = [...this.statements.keys()]
      .flatMap((it) => this.unitsIn(it))
      .filter((it) => !it.isInert && (it.module !== home || it.node.start < end));
    // Of the statement that holds the last call, only what comes before that can matter.
    const isEarly = (it: Unit) => it.module !== home || it.firstUse < end;
    for (const unit of slice) {
      for (const binding of unit.uses) {
        if (seen.has(binding)) continue;
        seen.add(binding);
        const declarer = this.declarers.get(binding);
        if (declarer && (declarer.isInert || effects.includes(declarer))) slice.add(declarer);
        if (this.isMutable(binding))
          for (const it of effects) if (isEarly(it) && this.reachOf(it).has(binding)) slice.add(it);
      }
    }
    return slice;
  }

  /** The variables that a module's own name for something stands for. */
  originsOf(module: Module, found: Binding | Imported, seen = new Set<unknown>()): Binding[] {
    const imported = 'specifier' in found ? found : module.imports.get(found);
    if (!imported) return [found as Binding];
    const { specifier, name } = imported;
    if (specifier === pipelineEntry) return inRuntime[specifier]?.includes(name) ? [] : [compiler];
    const other = this.moduleFor(specifier, module);
    if (!other || seen.has(`${other.file}\n${name}`)) return [];
    seen.add(`${other.file}\n${name}`);
    const own = [...other.exports].flatMap(([key, it]) => (name === '*' || key === name ? it : []));
    const passed = own.length > 0 && name !== '*' ? [] : other.passedOn.map((it) => ({ specifier: it, name }));
    return [...own, ...passed].flatMap((it) => this.originsOf(other, it, seen));
  }

  private isPrimitive(binding: Binding, depth = 0): boolean {
    const module = this.declarers.get(binding)?.module;
    const value = depth < 16 && module?.fixedValueOf(binding);
    if (!module || !value) return false;
    if (value.type === 'Identifier')
      return this.originsOf(module, module.scopes.bindingOf(value)).every((it) => this.isPrimitive(it, depth + 1));
    if (value.type === 'CallExpression') return /^Math\.\w+$/.test(module.textOf(value.callee));
    return value.type === 'Literal' ? !('regex' in value) : /^(Binary|Unary|TemplateLiteral)/.test(value.type);
  }

  private unitsOf(module: Module): Unit[] {
    const all: CallExpression[] = module.callsOf(pipelineEntry, 'compile').filter((it) => isTopLevel(module, it));
    const outermost = all.filter((it) => !all.some((other) => other !== it && encloses(other, it)));
    const units = module.statements.flatMap((statement): Unit | [] => {
      const node = module.parsed.program.body.find((it) => encloses(it, statement)) as AnyNode;
      if (node.type === 'ImportDeclaration') return [];
      const names = new Set([...declaredBy(statement), ...hoistedFrom(statement)].map(({ name }) => name));
      const declares = [...names].flatMap((name) => module.scopes.outermost.get(name) ?? []);
      const isInert =
        /^(FunctionDeclaration|EmptyStatement)$/.test(statement.type) ||
        (statement.type === 'VariableDeclaration' &&
          statement.declarations.every(({ init }) => init && isFunction(init)));
      const calls = outermost
        .filter((it) => encloses(node, it))
        .map((it) => ({
          module,
          node: it,
          declares: [],
          uses: new Set<Binding>(),
          isInert: false,
          calls: [],
          firstUse: it.start,
        }));
      return { module, node, declares, uses: new Set(), isInert, calls, firstUse: Infinity };
    });
    for (const unit of units) for (const it of unit.declares) if (!this.declarers.has(it)) this.declarers.set(it, unit);
    for (const binding of module.scopes.outermost.values()) {
      for (const { node, reads, writes } of binding.references) {
        const statement = units.find((it) => encloses(it.node, node));
        const unit = statement?.calls.find((it) => encloses(it.node, node)) ?? statement;
        if (unit && (reads || writes)) unit.firstUse = Math.min(unit.firstUse, node.start);
        const parent = module.parents.get(node);
        const member = parent?.type === 'MemberExpression' && parent.object === node && module.importOf(parent);
        for (const origin of unit ? this.originsOf(module, member || binding) : []) unit?.uses.add(origin);
      }
    }
    return units;
  }
}

/** What takes the place of a statement: a declaration for each of its variables that `valueOf` has a text for. */
export function standInFor({ node, declares }: Unit, valueOf: (binding: Binding) => string | undefined): string {
  const lines = declares.map((binding) => {
    const [{ name }, value] = [binding, valueOf(binding)];
    if (value === undefined) return '';
    if (name === '*default*') return `export default ${value};`;
    if (node.type === 'ExportDefaultDeclaration') return `var ${name} = ${value}; export { ${name} as default };`;
    return `${node.type === 'ExportNamedDeclaration' ? 'export ' : ''}var ${name} = ${value};`;
  });
  return lines.join('');
}
