/** Resolves every name in a function to its declaration, and answers where a variable's value can still be needed. */

import type { AnyNode, Function as FunctionNode, Identifier } from 'acorn';
import { childrenOf, encloses, isFunction, isLoop, type Source } from './syntax.ts';

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Reference {
  readonly node: Identifier;
  readonly reads: boolean;
  readonly writes: boolean;
  /** It stands in a function other than the one that declares it, so it may run at any time. */
  readonly deferred: boolean;
  /** It is the value of a shorthand property. */
  readonly shorthand: boolean;
  /** It is called. */
  readonly callee: boolean;
}

export interface Binding {
  readonly name: string;
  readonly kind: 'parameter' | 'var' | 'let' | 'const' | 'function' | 'self' | 'free';
  /** The declarator, for a `let` or `const`. */
  readonly declaration?: AnyNode;
  readonly references: Reference[];
  /** The spans throughout which an assignment at their start is certain to have run. */
  readonly assigned: Span[];
  /** The case of a `switch` that declares it. */
  readonly onlyIn?: Span;
  /** The function that it is declared as, or what a declarator gives it. */
  initializer?: AnyNode;
}

interface Read extends Pick<Reference, 'node' | 'deferred'> {
  /** The span of the last assignment that is certain to have run before it. */
  readonly after: Span | undefined;
}

interface Scope {
  readonly parent: Scope | undefined;
  readonly owner: AnyNode;
  readonly names: Map<string, Binding>;
}

const newBinding = (name: string, kind: Binding['kind'], declaration?: AnyNode, onlyIn?: Span): Binding => ({
  name,
  kind,
  declaration,
  references: [],
  assigned: [],
  onlyIn,
});

export function namesIn(pattern: AnyNode | null): Identifier[] {
  if (pattern?.type === 'Identifier') return [pattern];
  if (pattern?.type === 'AssignmentPattern') return namesIn(pattern.left);
  if (pattern?.type === 'Property') return namesIn(pattern.value);
  return pattern && pattern.type !== 'MemberExpression' ? childrenOf(pattern).flatMap(namesIn) : [];
}

const holderOf = (name: string, scope: Scope | undefined): Scope | undefined =>
  !scope || scope.names.has(name) ? scope : holderOf(name, scope.parent);

export class Scopes {
  readonly free = new Map<string, Binding>();
  /** The name under which a function expression knows itself. */
  self: Binding | undefined;
  /** Whether the outermost function can see its parameters through `arguments`. */
  usesArguments = false;
  /** What ties the function to the place where it was written, so that it cannot be rebuilt elsewhere. */
  readonly ties: { node: AnyNode; what: string }[] = [];
  readonly functionsInBlocks: AnyNode[] = [];
  /** The variables that a function other than their own assigns. */
  readonly writtenByClosures = new Set<Binding>();
  private readonly locals = new Map<AnyNode, Set<Binding>>();
  private readonly places = new Map<AnyNode, Scope>();
  private readonly bindings = new Map<AnyNode, Binding>();
  private readonly reads = new Map<Binding, readonly Read[]>();
  private readonly loops: Span[] = [];
  private readonly root: AnyNode;
  private top: Scope | undefined;
  /** The innermost enclosing functions that have a `this` of their own. */
  private readonly receivers: AnyNode[] = [];

  constructor(source: Pick<Source, 'node'>) {
    this.root = source.node;
    this.visitFunction(source.node, undefined);
  }

  bindingOf(node: Identifier): Binding {
    return this.bindings.get(node) ?? this.freeBinding(node.name);
  }

  /** Undefined for a name that is no variable, such as a property or a label. */
  declaredAs(node: Identifier): Binding | undefined {
    return this.bindings.get(node);
  }

  localsOf(fn: AnyNode): ReadonlySet<Binding> {
    return this.locals.get(fn) ?? new Set();
  }

  declares(name: string): boolean {
    return [...this.bindings.values()].some((binding) => binding.name === name && binding.kind !== 'free');
  }

  /** Whether it is free, or a variable of the outermost function. */
  isOutermost(binding: Binding): boolean {
    return this.localsOf(this.root).has(binding);
  }

  /** What the body of the outermost function declares. */
  get outermost(): ReadonlyMap<string, Binding> {
    return (this.top as Scope).names;
  }

  /** What a name means where `node` stands. Undefined if it is free there. */
  bindingAt(name: string, node: Identifier): Binding | undefined {
    return holderOf(name, this.places.get(node))?.names.get(name);
  }

  isVisibleAt(binding: Binding, node: Identifier): boolean {
    return this.bindingAt(binding.name, node) === binding;
  }

  /** Whether the statements in `span` can read the value that the variable had before them. */
  isReadBy(binding: Binding, span: Span): boolean {
    return this.readsOf(binding).some(
      ({ node, after }) => encloses(span, node) && !(after && after.start > span.start),
    );
  }

  /** Whether anything can read the value that the variable has after the statements in `span`. */
  isReadAfter(binding: Binding, span: Span): boolean {
    if (binding.kind === 'free' || (binding.kind === 'parameter' && this.usesArguments)) return true;
    const around = this.loops.filter((loop) => encloses(loop, span) && loop.start < span.start);
    return this.readsOf(binding).some(({ node, deferred, after }) => {
      if (deferred) return true;
      // An assignment on the way from the statements to the read hides their value.
      if (after && (after.start > span.end || after.end <= span.start)) return false;
      if (after && after.start > span.start && node.end <= span.end) return false;
      return node.start >= span.end || around.some((loop) => encloses(loop, node) && (after?.start ?? 0) <= loop.start);
    });
  }

  /** Assigned spans nest, so one sweep finds the innermost around each read. */
  private readsOf(binding: Binding): readonly Read[] {
    const known = this.reads.get(binding);
    if (known) return known;
    const ahead = binding.assigned.toSorted((a, b) => b.start - a.start || a.end - b.end);
    const open: Span[] = [];
    const reads = binding.references
      .filter((reference) => reference.reads)
      .toSorted((a, b) => a.node.start - b.node.start)
      .map(({ node, deferred }) => {
        while (ahead.length > 0 && ahead[ahead.length - 1].start <= node.start) open.push(...ahead.splice(-1));
        while (open.length > 0 && open[open.length - 1].end < node.end) open.pop();
        return { node, deferred, after: open.at(-1) };
      });
    this.reads.set(binding, reads);
    return reads;
  }

  isInLoop(span: Span): boolean {
    return this.loops.some((loop) => encloses(loop, span) && loop.start < span.start);
  }

  private freeBinding(name: string): Binding {
    const binding = this.free.get(name) ?? newBinding(name, 'free');
    this.free.set(name, binding);
    return binding;
  }

  private visitFunction(node: FunctionNode & AnyNode, outer: Scope | undefined): void {
    const named: Scope = { parent: outer, owner: node, names: new Map() };
    if (node.id && (node.type === 'FunctionExpression' || !outer)) {
      const self = newBinding(node.id.name, 'self');
      named.names.set(self.name, self);
      if (!outer) this.self = self;
    }
    const scope: Scope = { parent: named, owner: node, names: new Map() };
    for (const { name } of node.params.flatMap(namesIn)) scope.names.set(name, newBinding(name, 'parameter'));
    const isArrow = node.type === 'ArrowFunctionExpression';
    if (!isArrow) this.receivers.push(node);
    // Defaults see the parameters, but not what the body declares.
    for (const parameter of node.params) this.visitTarget(parameter, scope, false, true);
    const body: Scope = { parent: scope, owner: node, names: new Map() };
    if (!outer) this.top = body;
    this.hoist(node.body, body, scope);
    if (node.body.type === 'BlockStatement') this.visitStatements(node.body.body, body, node.body, scope);
    else this.visit(node.body, body);
    if (!isArrow) this.receivers.pop();
  }

  private hoist(node: AnyNode, scope: Scope, parameters: Scope): void {
    if (isFunction(node) || node.type.endsWith('Expression')) return;
    if (node.type === 'VariableDeclaration' && node.kind === 'var') {
      for (const { name } of node.declarations.flatMap((declarator) => namesIn(declarator.id))) {
        if (!scope.names.has(name) && !parameters.names.has(name)) scope.names.set(name, newBinding(name, 'var'));
      }
    }
    for (const child of childrenOf(node)) this.hoist(child, scope, parameters);
  }

  private declare(statement: AnyNode, scope: Scope, onlyIn?: Span): void {
    if (statement.type === 'VariableDeclaration' && statement.kind !== 'var') {
      for (const declarator of statement.declarations) {
        const kind = statement.kind === 'let' ? 'let' : 'const';
        for (const { name } of namesIn(declarator.id))
          scope.names.set(name, newBinding(name, kind, declarator, onlyIn));
      }
    } else if (statement.type === 'ClassDeclaration' && statement.id) {
      scope.names.set(statement.id.name, newBinding(statement.id.name, 'let', statement, onlyIn));
    } else if (statement.type === 'FunctionDeclaration' && statement.id) {
      scope.names.set(statement.id.name, { ...newBinding(statement.id.name, 'function'), initializer: statement });
    }
  }

  /** `parameters` is given for a function's own body, where a function declaration is like a `var`. */
  private visitStatements(statements: readonly AnyNode[], scope: Scope, extent: Span, parameters?: Scope): void {
    if (!('consequent' in extent)) for (const statement of statements) this.declare(statement, scope);
    for (const statement of statements) {
      if (statement.type === 'FunctionDeclaration' && !parameters) this.functionsInBlocks.push(statement);
      this.visit(statement, scope);
      this.noteAssignments(statement, extent.end);
    }
  }

  /** Records the variables that a statement or a loop's initializer always assigns. */
  private noteAssignments(node: AnyNode, end: number): void {
    const note = (target: AnyNode) => {
      for (const name of namesIn(target)) this.bindingOf(name).assigned.push({ start: node.end, end });
    };
    if (node.type === 'VariableDeclarator') {
      if (node.init) note(node.id);
    } else if (node.type === 'AssignmentExpression') {
      if (node.operator !== '=') return;
      note(node.left);
      this.noteAssignments(node.right, end);
    } else if (['ExpressionStatement', 'SequenceExpression', 'VariableDeclaration'].includes(node.type)) {
      for (const child of childrenOf(node)) this.noteAssignments(child, end);
    }
  }

  private refer(node: Identifier, scope: Scope, use: Partial<Reference>): void {
    const holder = holderOf(node.name, scope);
    if (!holder && node.name === 'arguments') {
      if (this.receivers.length === 0) this.ties.push({ node, what: '`arguments` of an enclosing function' });
      this.usesArguments ||= this.receivers.at(-1) === this.root;
      this.bindings.set(node, newBinding(node.name, 'function'));
      return;
    }
    if (!holder && node.name === 'eval') this.ties.push({ node, what: '`eval`' });
    const binding = holder?.names.get(node.name) ?? this.freeBinding(node.name);
    const owner = holder?.owner ?? this.root;
    const deferred = scope.owner !== owner;
    this.locals.set(owner, (this.locals.get(owner) ?? new Set<Binding>()).add(binding));
    this.places.set(node, scope);
    if (deferred && use.writes) this.writtenByClosures.add(binding);
    binding.references.push({ node, reads: true, writes: false, deferred, shorthand: false, callee: false, ...use });
    this.bindings.set(node, binding);
  }

  private visitTarget(node: AnyNode, scope: Scope, reads: boolean, declares = false, shorthand = false): void {
    if (node.type === 'Identifier') this.refer(node, scope, { reads, writes: !declares, shorthand });
    else if (node.type === 'AssignmentPattern') {
      this.visitTarget(node.left, scope, reads, declares, shorthand);
      this.visit(node.right, scope);
    } else if (node.type === 'Property') {
      if (node.computed) this.visit(node.key, scope);
      this.visitTarget(node.value, scope, reads, declares, node.shorthand);
    } else if (node.type.endsWith('Pattern') || node.type === 'RestElement') {
      for (const child of childrenOf(node)) this.visitTarget(child, scope, reads, declares);
    } else this.visit(node, scope);
  }

  private visit(node: AnyNode, scope: Scope): void {
    const inner = (owner = scope.owner): Scope => ({ parent: scope, owner, names: new Map() });
    if (isFunction(node)) return this.visitFunction(node, scope);
    if (isLoop(node)) this.loops.push(node);
    switch (node.type) {
      case 'Identifier':
        return this.refer(node, scope, {});
      case 'BlockStatement':
        return this.visitStatements(node.body, inner(), node);
      case 'SwitchStatement': {
        this.visit(node.discriminant, scope);
        const cases = inner();
        for (const clause of node.cases)
          for (const statement of clause.consequent) this.declare(statement, cases, clause);
        for (const clause of node.cases) {
          if (clause.test) this.visit(clause.test, cases);
          this.visitStatements(clause.consequent, cases, clause);
        }
        return;
      }
      case 'ForStatement': {
        const head = inner();
        if (node.init) this.declare(node.init, head);
        for (const child of childrenOf(node)) this.visit(child, head);
        if (node.init) this.noteAssignments(node.init, node.end);
        // What follows the initializer repeats, and the initializer does not.
        if (node.init) this.loops[this.loops.lastIndexOf(node)] = { start: node.init.end, end: node.end };
        return;
      }
      case 'ForInStatement':
      case 'ForOfStatement': {
        const head = inner();
        this.declare(node.left, head);
        const target = node.left.type === 'VariableDeclaration' ? node.left.declarations[0].id : node.left;
        this.visitTarget(target, head, false, node.left.type === 'VariableDeclaration' && node.left.kind !== 'var');
        for (const name of namesIn(target)) this.bindingOf(name).assigned.push(node.body);
        this.visit(node.right, head);
        return this.visit(node.body, head);
      }
      case 'CatchClause': {
        const caught = inner();
        for (const { name } of namesIn(node.param ?? null))
          caught.names.set(name, newBinding(name, 'let', node.param ?? node));
        if (node.param) this.visitTarget(node.param, caught, false, true);
        return this.visit(node.body, caught);
      }
      case 'VariableDeclaration':
        for (const { id, init } of node.declarations) {
          this.visitTarget(id, scope, false, node.kind !== 'var' || !init);
          if (init) this.visit(init, scope);
          if (init && id.type === 'Identifier') this.bindingOf(id).initializer ??= init;
        }
        return;
      case 'AssignmentExpression':
        this.visitTarget(node.left, scope, node.operator !== '=');
        return this.visit(node.right, scope);
      case 'UpdateExpression':
        return this.visitTarget(node.argument, scope, true);
      case 'CallExpression':
      case 'TaggedTemplateExpression':
        for (const child of childrenOf(node)) {
          const isCallee = child === (node.type === 'CallExpression' ? node.callee : node.tag);
          if (isCallee && child.type === 'Identifier') this.refer(child, scope, { callee: true });
          else this.visit(child, scope);
        }
        return;
      case 'MemberExpression':
        this.visit(node.object, scope);
        if (node.computed || node.property.type === 'PrivateIdentifier') this.visit(node.property, scope);
        return;
      case 'Property':
      case 'MethodDefinition':
      case 'PropertyDefinition':
        if (node.computed) this.visit(node.key, scope);
        if (node.value?.type === 'Identifier')
          this.refer(node.value, scope, { shorthand: 'shorthand' in node && node.shorthand });
        else if (node.value) this.visit(node.value, scope);
        return;
      case 'ClassDeclaration':
      case 'ClassExpression': {
        const body = inner(node);
        if (node.id) body.names.set(node.id.name, newBinding(node.id.name, 'self'));
        if (node.superClass) this.visit(node.superClass, scope);
        this.receivers.push(node);
        this.visit(node.body, body);
        this.receivers.pop();
        return;
      }
      case 'StaticBlock':
        return this.visitStatements(node.body, inner(), node);
      case 'LabeledStatement':
        return this.visit(node.body, scope);
      case 'BreakStatement':
      case 'ContinueStatement':
        return;
      case 'ThisExpression':
        if (this.receivers.length === 0) this.ties.push({ node, what: 'the `this` of an arrow function' });
        return;
      case 'Super':
      case 'PrivateIdentifier':
        if (this.receivers.every((receiver) => isFunction(receiver))) {
          this.ties.push({ node, what: node.type === 'Super' ? '`super`' : 'a private name' });
        }
        return;
      case 'MetaProperty':
        this.ties.push({ node, what: `\`${node.meta.name}.${node.property.name}\`` });
        return;
      case 'ImportExpression':
      case 'WithStatement':
        this.ties.push({ node, what: node.type === 'WithStatement' ? '`with`' : '`import()`' });
        return;
      default:
        for (const child of childrenOf(node)) this.visit(child, scope);
    }
  }
}
