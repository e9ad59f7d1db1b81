/** Says what each name means while a region is lowered, in the kernel itself and in the functions inlined into it. */

import type { AnyNode, ForStatement, Function as FunctionNode, Identifier } from 'acorn';
import { Declined, type Location } from '../core/diagnostics.ts';
import { Fields, type Field } from './fields.ts';
import { FlowState, type Edge, type Slot } from './flow-state.ts';
import type { Code } from './helpers.ts';
import type { InputTable } from './input-table.ts';
import type { Lessons } from './lessons.ts';
import { bindingsIn, definitionOf, isArguments, isWrittenIn } from './local-functions.ts';
import type { Recursion } from './recursion.ts';
import { isGlobal, type Analysis, type Region, type Root } from './regions.ts';
import type { Binding, Span } from './scopes.ts';
import { excerpt } from './supported.ts';
import { encloses } from './syntax.ts';
import { tags, type JsValue, type Numbers, type Primitive } from './values.ts';
import type { Variants } from './variants.ts';

export interface Exposed {
  readonly position: number;
  readonly names: readonly string[];
}

/** The kernel's own code, or one inlined call. */
export interface Activation {
  readonly code: Code;
  readonly node: FunctionNode & AnyNode;
  readonly caller: Activation | undefined;
  /** The activation whose `this` an arrow sees. */
  readonly home: Activation | undefined;
  readonly receiver: JsValue | undefined;
  readonly args: readonly JsValue[];
  /** The input that the code is, or was made by, if some of its free variables can be read through it. */
  readonly exposed: Exposed | undefined;
  /** For code outside the kernel's text: what it was called as, and the kernel's call that led there. */
  readonly foreign: { readonly name: string; readonly at: Location } | undefined;
  /** Added to an offset in the code, it gives a number that no other activation has. */
  readonly base: number;
  readonly result: Slot;
  readonly returns: Edge[];
  recursion?: Recursion;
}

/** Something that can be assigned to, with its subexpressions already evaluated. */
export interface Place {
  get(): JsValue;
  set(value: JsValue, from: AnyNode): void;
}

export class Environment {
  readonly state: FlowState;
  readonly fields: Fields;
  readonly analysis: Analysis;
  readonly kernel: Activation;
  readonly table: InputTable;
  readonly lessons: Lessons;
  /** The variables that no code names, which any loop may assign. */
  readonly cells: Slot[] = [];
  current: Activation;
  /** The innermost arm around the code at hand at which JavaScript could take over, by its index. */
  resumableArm = -1;
  readonly region: Region;
  private readonly span: Span;
  private readonly numbers: Numbers;

  constructor(numbers: Numbers, analysis: Analysis, region: Region, table: InputTable, variants: () => Variants) {
    this.lessons = table.lessons;
    this.numbers = numbers;
    this.analysis = analysis;
    this.region = region;
    this.table = table;
    this.span = { start: region.withoutInit?.init?.end ?? region.start, end: region.end };
    this.state = new FlowState(
      numbers.builder,
      (slot) => ('references' in slot ? this.initialValue(slot as Binding) : undefined),
      variants,
    );
    this.fields = new Fields(table, this.state, numbers);
    this.current = this.kernel = {
      code: analysis,
      node: analysis.source.node,
      caller: undefined,
      home: undefined,
      receiver: undefined,
      args: [],
      exposed: undefined,
      foreign: undefined,
      base: 0,
      result: { name: 'result' },
      returns: [],
    };
  }

  /** The current one first. */
  get activations(): Activation[] {
    const all: Activation[] = [];
    for (let it: Activation | undefined = this.current; it; it = it.caller) all.push(it);
    return all;
  }

  locate(node: AnyNode): Location {
    return this.current.foreign?.at ?? this.analysis.source.locate(node);
  }

  /** A number for a place in the code, which tells the inlined calls of one function apart. */
  siteOf(offset: number): number {
    return this.current.base + offset;
  }

  quote(node: AnyNode): string {
    return `\`${excerpt(this.current.code.source, node)}\``;
  }

  decline(node: AnyNode, message: string, help: string, wrongType = false): Declined {
    const { foreign } = this.current;
    return new Declined(this.locate(node), foreign ? `in ${foreign.name}, ${message}` : message, help, wrongType);
  }

  /** Finding regions lets pass what may never run, and does not look into helpers. */
  check(node: AnyNode): void {
    const obstacle = this.current.code.obstacles.find(node, this.current !== this.kernel);
    if (obstacle) throw this.decline(obstacle.node, `${obstacle.what} cannot be compiled`, obstacle.help);
  }

  global(path: string, value: unknown): JsValue {
    this.table.globals.set(path, value);
    return this.known(value);
  }

  known(value: unknown): JsValue {
    const isPrimitive =
      value === undefined || value === null || typeof value === 'number' || typeof value === 'boolean';
    return isPrimitive ? this.numbers.constant(value) : { kind: 'exact', value };
  }

  receiver(node: AnyNode): JsValue {
    let owner = this.current;
    while (owner.node.type === 'ArrowFunctionExpression' && owner.home) owner = owner.home;
    if (owner === this.kernel) return this.root('this');
    if (owner.receiver && ['object', 'array', 'record', 'literal', 'rows'].includes(owner.receiver.kind))
      return owner.receiver;
    throw this.decline(node, '`this` is no object, and so depends on strictness', 'call it as a method');
  }

  variable(node: Identifier): Place {
    const { state, current } = this;
    const binding = current.code.scopes.bindingOf(node);
    if (isArguments(node, current.code.scopes)) return this.argumentsAt(node);
    if (binding.kind === 'free' && current.foreign) return this.freeInHelper(node);
    if (binding.kind === 'self' && current.foreign && binding === current.code.scopes.self) return this.itself(node);
    const field = binding.kind === 'free' && this.capturedField(node.name);
    if (field) return this.field(field);
    const missing = (): JsValue => {
      if (current === this.kernel) return { kind: 'opaque', description: 'a function or a variable with no value yet' };
      if (binding.kind === 'self') throw this.decline(node, `${this.quote(node)} refers to itself`, recursionHelp);
      throw this.decline(node, `${this.quote(node)} has no value yet`, 'declare it earlier');
    };
    return { get: () => state.get(binding) ?? missing(), set: (value) => void state.variables.set(binding, value) };
  }

  field(field: Field): Place {
    const { state } = this;
    const set = (value: JsValue, from: AnyNode) => {
      if (value.kind === 'closure')
        throw this.decline(from, `\`${field.name}\` is given a function`, 'assign it after the loop');
      this.fields.set(field, value);
    };
    return { get: () => state.get(field) as JsValue, set };
  }

  /** Each iteration has its own copy of a `let`, and a function from an earlier one would see that, where lowering has only one. */
  checkCounters({ init, test, update }: ForStatement): void {
    if (init?.type !== 'VariableDeclaration' || init.kind !== 'let') return;
    const { scopes, obstacles } = this.current.code;
    const uses = init.declarations
      .flatMap(({ id }) => bindingsIn(id, scopes))
      .flatMap(({ references }) => references.filter(({ deferred }) => deferred));
    const mayCallLate = [test, update].some((part) => part && obstacles.holdsCall(part));
    const use = uses.find(({ node }) => mayCallLate || encloses(init, node));
    if (use)
      throw this.decline(
        use.node,
        `a function may see ${this.quote(use.node)} of an earlier iteration`,
        'pass it as an argument',
      );
  }

  /** Starts again if a variable went into a loop as a primitive and came out as something else, and was not followed. */
  followInvalidPhis(): void {
    this.lessons.learnAll(
      'varies',
      Array.from(this.state.invalidPhis.values(), ({ name }) => name),
    );
  }

  /** The variables that a loop may change, itself or through the local functions that it calls. */
  assignedIn(loop: AnyNode): Set<Slot> {
    const span = { start: loop.type === 'ForStatement' ? (loop.init?.end ?? loop.start) : loop.start, end: loop.end };
    const { scopes } = this.current.code;
    const direct = bindingsIn(loop, scopes)
      .filter(({ declaration }) => !declaration || !encloses(span, declaration))
      .filter(isWrittenIn([span]));
    const mayRun = isWrittenIn([this.span, ...this.region.functions]);
    const indirect = this.activations.flatMap(({ code }) =>
      [...code.scopes.writtenByClosures].filter((binding) => code !== this.analysis || mayRun(binding)),
    );

    const mayCall = indirect.length > 0 && this.current.code.obstacles.holdsCall(loop);
    return new Set([...direct, ...(mayCall ? indirect : []), ...this.fields.all, ...this.cells]);
  }

  private root(root: Root): JsValue {
    return this.table.root(this.region.roots.indexOf(root), typeof root === 'string' ? root : root.name);
  }

  isRead(binding: Binding): boolean {
    return this.region.shared.has(binding) || this.analysis.scopes.isReadBy(binding, this.span);
  }

  private initialValue(binding: Binding): JsValue | undefined {
    const { region, analysis, numbers, span } = this;
    if (!analysis.scopes.isOutermost(binding)) return undefined;
    const untouched: Primitive = { kind: 'primitive', number: numbers.float(0), tag: numbers.integer(tags.untouched) };
    if (!this.isRead(binding)) return region.outputs.includes(binding) ? untouched : undefined;
    if (binding.kind === 'free') return this.free(binding.name);
    if (!region.roots.includes(binding)) return binding.kind === 'var' ? numbers.constant(undefined) : undefined;
    const node = definitionOf(binding, analysis.scopes);
    const isDefined = binding.kind !== 'var' || binding.assigned.some((it) => encloses(it, span));
    return node && isDefined ? { kind: 'closure', node, home: this.kernel } : this.root(binding);
  }

  private free(name: string): JsValue {
    if (!this.analysis.isCaptured(name)) return this.global(`globalThis.${name}`, Reflect.get(globalThis, name));
    return this.table.property(this.captures, name, true);
  }

  /** Their position among the inputs. */
  private get captures(): number {
    return (this.root('captures') as JsValue & { kind: 'object' }).position;
  }

  private capturedField(name: string): Field | undefined {
    return this.fields.all.length > 0 && this.analysis.isCaptured(name)
      ? this.fields.find(this.captures, name)
      : undefined;
  }

  /** The name of a declared function is a variable outside it, which the captures have to vouch for, unless it is the kernel. */
  private itself(node: Identifier): Place {
    const { original: text } = this.current.code.source;
    const fail = (): never => {
      throw this.decline(
        node,
        `${this.quote(node)} may no longer be the function of that name`,
        'call it by another name',
      );
    };
    const get = (): JsValue => {
      if (text === this.analysis.source.original) return { kind: 'helper', position: -1, text };
      const value = this.freeInHelper(node).get();
      return value.kind === 'helper' && value.text === text ? value : fail();
    };
    return { get, set: fail };
  }

  /** Transpilers read defaults from it. It cannot be written or kept, since only its members may be named. */
  private argumentsAt(node: Identifier): Place {
    const { args, recursion, code, node: owner } = this.current;
    const fail = (): never => {
      throw this.decline(node, '`arguments` cannot be compiled here', 'name the parameters');
    };
    const members = new Map<string, JsValue>(args.map((value, at) => [String(at), value]));
    members.set('length', this.numbers.constant(args.length));
    const isOwn = owner === code.source.node && code !== this.analysis && !recursion;
    return {
      get: () => (isOwn ? { kind: 'literal', isArray: false, members, cells: new Map(), sites: [] } : fail()),
      set: fail,
    };
  }

  /** It is read once, at the entry, so nothing in the region may assign it. */
  private ofClosure({ position }: Exposed, node: Identifier): Place {
    const { scopes, source } = this.analysis;
    const fail = (): never => {
      const message = `\`${node.name}\` is a variable of the function that made it, and is assigned`;
      throw this.decline(node, message, 'declare the function with `const`, and call it by that name');
    };
    const mayRun = isWrittenIn([this.span, ...this.region.functions]);
    const isAssigned = [...scopes.localsOf(source.node)].some((it) => it.name === node.name && mayRun(it));
    return { get: () => (isAssigned ? fail() : this.table.aspect(position, node.name, 'variable')), set: fail };
  }

  private freeInHelper(node: Identifier): Place {
    const { name } = node;
    const { analysis } = this;
    const { exposed, code } = this.current;
    if (exposed?.names.includes(name)) return this.ofClosure(exposed, node);
    const isKnownFree = exposed && name !== code.scopes.self?.name;
    if (!isKnownFree && analysis.mayBeLocal(name, code.source.original)) {
      const message = `\`${name}\` may be a variable of the function that made it`;
      throw this.decline(node, message, 'declare the function with `const`, and call it by that name');
    }
    if (!analysis.isCaptured(name) && !isGlobal(name))
      throw this.decline(node, `\`${name}\` is not in \`captures\``, `add \`${name}\` to the option \`captures\``);
    const own = analysis.scopes.free.get(name);
    const output = own && this.region.outputs.includes(own) ? own : undefined;
    const get = () => {
      const field = this.capturedField(name);
      if (!output) return field ? this.field(field).get() : this.free(name);
      const value = this.isRead(output) && this.state.get(output);
      if (value) return value;
      throw this.decline(node, `\`${name}\` is read, which the loop assigns`, 'pass it as an argument');
    };
    const set = (value: JsValue, from: AnyNode) => {
      const field = !output && analysis.isCaptured(name) && this.fields.forAssignment(this.captures, name, true);
      if (field) return this.field(field).set(value, from);
      const help = `give \`captures\` a getter and a setter for \`${name}\`, and let only helpers assign it`;
      throw this.decline(node, `an assignment to \`${name}\` cannot be compiled`, help);
    };
    return { get, set };
  }
}

export const recursionHelp = 'write the recursion as a loop';
