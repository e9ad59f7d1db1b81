/** Lowers the statements of a region to an SSA function, specialised on the inputs of one call. */

import type { AnyNode, DoWhileStatement, ForOfStatement, ForStatement, SwitchStatement, WhileStatement } from 'acorn';
import { Declined, remark, type Remark } from '../core/diagnostics.ts';
import { simplifier } from '../core/rules.ts';
import { bool, f64, type Buffer } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import { SsaFunction, type Value } from '../ssa/ir.ts';
import { removeDeadCode } from '../ssa/passes/remove-dead-code.ts';
import { lowerArm } from './cold-arms.ts';
import { Environment } from './environment.ts';
import type { Field } from './fields.ts';
import type { Edge, Slot } from './flow-state.ts';
import { Inliner } from './inline-calls.ts';
import { InputTable, type Specimen } from './input-table.ts';
import { huge, lesson, type Lessons } from './lessons.ts';
import { equals } from './lower-comparisons.ts';
import { iterationOf } from './lower-iteration.ts';
import type { GiveUp } from './bound-counters.ts';
import type { Site } from './lower-elements.ts';
import { ExpressionLowering } from './lower-expressions.ts';
import { Storage, type Bail, type Handover } from './lower-storage.ts';
import { sealed } from './lower-strings.ts';
import type { Analysis, Region } from './regions.ts';
import type { Binding } from './scopes.ts';
import { isLoop } from './syntax.ts';
import { Unswitcher } from './unswitch.ts';
import { Numbers, resultSlots, tags, type JsValue, type Primitive } from './values.ts';

/** A way out of a region other than its end. A returned value is among the results, unless it is a constant. */
export type Exit =
  | { readonly kind: 'break' | 'continue'; readonly label: string }
  | Bail
  | Handover
  | { readonly kind: 'return'; readonly from: 'results' }
  | { readonly kind: 'return'; readonly from: 'constant'; readonly value: unknown };

const outgrown: Bail = { kind: 'bail', reason: undefined, lesson: huge };

export interface LoweredRegion {
  readonly fn: SsaFunction;
  readonly table: InputTable;
  readonly results: Buffer;
  readonly resultCount: number;
  readonly exits: readonly Exit[];
  /** Adds a cold path to the function, which a version that knows of `huge` would not have. */
  readonly giveUp: GiveUp;
  /** Their values follow those of the outputs. */
  readonly fields: readonly Field[];
  readonly written: ReadonlySet<Buffer>;
  readonly loaded: ReadonlySet<Buffer>;
  readonly sites: ReadonlyMap<number, Site>;
}

/** A statement that `break` or `continue` can name. */
interface Target {
  readonly labels: readonly string[];
  readonly kind: 'loop' | 'switch' | 'block';
  readonly breaks: Edge[];
  readonly continues: Edge[];
}

const bailCode: Slot = { name: 'exit' };
/** Each way out nests the loop IR one deeper, so further cold paths all meet. The loop passes take theirs for any other exit. */
const wayOutLimit = 24;
/** A variable that never has a value. */
const unneeded: Slot = { name: 'unneeded' };

export class RegionLowering {
  /** Filled in as far as lowering got, also when it declines. */
  readonly table: InputTable;
  private readonly fn = new SsaFunction(simplifier);
  private readonly region: Region;
  private readonly expressions: ExpressionLowering;
  private readonly environment: Environment;
  private readonly unswitcher: Unswitcher;
  private readonly targets: Target[] = [];
  private readonly exits: Exit[] = [];
  /** Cold paths with one remedy share a way out and a code. */
  private readonly bails = new Map<string | number, { code: Value; edges: Edge[] }>();
  private readonly results: Buffer = { name: 'results', element: f64 };

  constructor(analysis: Analysis, region: Region, specimen: Specimen, lessons: Lessons) {
    const location = analysis.source.locate(region);
    const entry = this.fn.addBlock(location);
    const builder = new Builder(this.fn, entry);
    builder.location = location;
    this.region = region;
    this.table = new InputTable(this.fn, specimen, lessons);
    const numbers = new Numbers(builder);
    numbers.singlePrecision = lessons.singlePrecision;
    this.environment = new Environment(numbers, analysis, region, this.table, () => this.expressions.variants);
    const storage = new Storage(numbers, this.environment, (exit) => this.leave(exit));
    this.expressions = new ExpressionLowering(numbers, this.environment, storage, (call) => inliner.inline(call));
    this.unswitcher = new Unswitcher(this.environment, this.expressions.variants);
    const inliner: Inliner = new Inliner(this.expressions, (node) => this.statement(node, []), lessons.bases);
  }

  lower(): LoweredRegion {
    const { state, elements, storage } = this.expressions;
    const [{ sites }, { written, loaded }] = [elements, storage];
    const { analysis, lessons } = this.environment;
    try {
      if (this.region.isRecursive) this.callItself();
      else for (const statement of this.region.statements) this.statement(statement, []);
      if (state.reachable) this.leave(undefined);
    } catch (error) {
      if (error instanceof Declined) this.environment.followInvalidPhis();
      throw error;
    }
    for (const { edges } of this.bails.values()) {
      if (state.join(edges)) this.storeResult(resultSlots.exit, (state.get(bailCode) as Primitive).number);
      state.leave();
    }
    removeDeadCode(this.fn);
    const invalid = this.fn.blocks.flatMap(({ phis }) => phis.flatMap((phi) => state.invalidPhis.get(phi) ?? []));
    lessons.learnAll(
      'varies',
      invalid.map(({ name }) => name),
    );
    for (const slot of invalid) {
      const message = `\`${slot.name}\` holds an array or object in some iterations and something else in others`;
      throw new Declined(analysis.source.locate(this.region), message, 'declare it inside the loop');
    }
    elements.checkWholeStores();
    const fields = this.environment.fields.all;
    const resultCount = resultSlots.outputs + 2 * (this.region.outputs.length + fields.length + this.handedOver.length);
    return {
      fn: this.fn,
      table: this.table,
      results: this.results,
      resultCount,
      exits: this.exits,
      giveUp: (block) => {
        this.expressions.builder.block = block;
        this.storeResult(resultSlots.exit, this.expressions.numbers.float(this.exits.push(outgrown)));
      },
      fields,
      written,
      loaded,
      sites,
    };
  }

  /** The whole of a recursive function is one call of it. */
  private callItself(): void {
    const { environment, table } = this;
    const { node, original: text } = environment.analysis.source;
    const args = node.params.map((it, at) => table.root(at, it.type === 'Identifier' ? it.name : 'argument'));
    const receiver = text.includes('this') ? table.root(args.length, 'this') : undefined;
    const callee = { kind: 'helper', position: -1, text } as const;
    this.leaveWith(this.expressions.calls.inline({ callee, receiver, args, node: node.id ?? node }), node);
  }

  private storeResult(slot: number, value: Value): void {
    const { builder, numbers } = this.expressions;
    builder.append({ kind: 'store', buffer: this.results, site: -1 }, bool, [numbers.integer(slot), value]);
  }

  /** Tells whether the value can leave the region. */
  private storeValue(slot: number, value: JsValue): boolean {
    const parts = this.expressions.variants.asResult(sealed(this.expressions, value, this.environment.current.node));
    parts?.forEach((part, at) => this.storeResult(slot + at, part));
    return parts !== undefined;
  }

  /** The variables whose values follow those of the fields. */
  private get handedOver(): readonly Binding[] {
    return this.exits.some(({ kind }) => kind === 'arm') ? (this.region.resumption?.variables ?? []) : [];
  }

  /** Whether the rest of the iteration, or anything after it, may read the variable. */
  private isNeededAt(arm: number, binding: Binding): boolean {
    const { start } = this.region.resumption?.arms[arm] ?? this.region;
    const isReadLater = binding.references.some(
      ({ node, reads }) => reads && node.start >= start && node.end <= this.region.end,
    );
    return isReadLater || (this.region.roots.includes(binding) && this.environment.isRead(binding));
  }

  private leave(given: Exit | undefined): void {
    const { state, numbers } = this.expressions;
    const { resumableArm } = this.environment;
    const mayResume =
      given?.kind === 'bail' && given.reason && !given.lesson && given.enlarges === undefined && resumableArm >= 0;
    const exit = mayResume ? { ...given, lesson: lesson('resumed', resumableArm) } : given;
    const code = numbers.float(exit ? this.exits.push(exit) : 0);
    if (exit?.kind === 'bail') {
      const remedy = exit.lesson ?? exit.enlarges ?? -this.exits.length;
      const key = this.bails.has(remedy) || this.bails.size < wayOutLimit ? remedy : 'others';
      const way = this.bails.get(key) ?? { code, edges: [] };
      this.bails.set(key, way);
      const variables = new Map([[bailCode, numbers.number(key === remedy ? way.code : code)]]);
      for (const { block } of state.leave()) way.edges.push({ block, variables });
      return;
    }
    this.storeResult(resultSlots.exit, code);
    const handed =
      exit?.kind === 'arm' ? this.handedOver.map((it) => (this.isNeededAt(exit.arm, it) ? it : unneeded)) : [];
    [...this.region.outputs, ...this.environment.fields.all, ...handed].forEach((binding, at) => {
      const [slot, value] = [resultSlots.outputs + 2 * at, state.get(binding)];
      if (!value || (value.kind !== 'primitive' && !state.variables.has(binding)))
        return this.storeResult(slot + 1, numbers.float(tags.untouched));
      if (this.storeValue(slot, value)) return;
      if (exit?.kind === 'arm') this.environment.lessons.learn('unresumable', exit.arm);
      const message = `\`${binding.name}\` is given a view or a function here and is used afterwards`;
      throw new Declined(numbers.builder.location, message, 'declare it inside the loop, or assign it before');
    });
    state.leave();
  }

  private lowerReturn(argument: AnyNode | null | undefined): void {
    const value = argument ? this.expressions.evaluate(argument) : undefined;
    const { current, kernel, state } = this.environment;
    if (current !== kernel) {
      state.variables.set(current.result, value ?? this.expressions.numbers.constant(undefined));
      return void current.returns.push(...state.leave());
    }
    if (!argument || !value) return this.leave({ kind: 'return', from: 'constant', value: undefined });
    this.leaveWith(value, argument);
  }

  private leaveWith(value: JsValue, argument: AnyNode): void {
    if (value.kind === 'exact') return this.leave({ kind: 'return', from: 'constant', value: value.value });
    if (!this.storeValue(resultSlots.returned, value)) throw this.expressions.decline(argument, value, 'a number');
    this.leave({ kind: 'return', from: 'results' });
  }

  /** The built-ins that are written in JavaScript throw 0 for what they leave to the real one, which may not be rare. */
  private reasonFor(thrown: AnyNode): Remark | undefined {
    const { foreign } = this.environment.current;
    if (!foreign || thrown.type !== 'Literal' || thrown.value !== 0) return undefined;
    return remark(
      'declined',
      foreign.at,
      `${foreign.name} is given values that compiled code leaves to JavaScript`,
      '',
    );
  }

  private jump(kind: 'break' | 'continue', label: string): void {
    const target = this.targets.findLast((it) =>
      label ? it.labels.includes(label) : it.kind === 'loop' || (it.kind === 'switch' && kind === 'break'),
    );
    if (!target) return this.leave({ kind, label });
    (kind === 'break' ? target.breaks : target.continues).push(...this.expressions.state.leave());
  }

  /** Lowers `body` as something that can be left by `break`, and goes on after it. */
  private breakable(kind: Target['kind'], labels: readonly string[], body: (target: Target) => void): void {
    const { state } = this.expressions;
    const target: Target = { kind, labels, breaks: [], continues: [] };
    this.targets.push(target);
    body(target);
    this.targets.pop();
    state.join([...state.leave(), ...target.breaks]);
  }

  private lowerIf(test: AnyNode, arms: readonly (AnyNode | null | undefined)[], lower: (arm: AnyNode) => void): void {
    const { state } = this.expressions;
    const sides = this.expressions.condition(test);
    const isChoice = sides.every((edges) => edges.length > 0);
    const ends = arms.flatMap((arm, side) => {
      if (state.join(sides[side]) && arm) lowerArm(this.expressions, [arm], isChoice, () => lower(arm));
      return state.leave();
    });
    state.join(ends);
  }

  /** Minifiers write an `if` as an expression whose value is dropped. */
  private effect(node: AnyNode): void {
    const lower = (arm: AnyNode) => this.effect(arm);
    if (!this.expressions.state.reachable) return;
    if (node.type === 'SequenceExpression') return node.expressions.forEach(lower);
    if (node.type === 'ConditionalExpression') return this.lowerIf(node.test, [node.consequent, node.alternate], lower);
    if (node.type !== 'LogicalExpression' || node.operator === '??') return void this.expressions.evaluate(node);
    this.lowerIf(node.left, node.operator === '&&' ? [node.right, null] : [null, node.right], lower);
  }

  private loop(node: ForStatement | WhileStatement | DoWhileStatement, target: Target): void {
    const { expressions } = this;
    const { state } = expressions;
    if (node.type === 'ForStatement' && node.init && node !== this.region.withoutInit) {
      this.environment.checkCounters(node);
      if (node.init.type === 'VariableDeclaration') this.statement(node.init, []);
      else expressions.evaluate(node.init);
    }
    const location = this.environment.locate(node);
    const close = state.enterLoop(this.environment.assignedIn(node), location, this.environment.siteOf(node.start));
    const test = () => {
      if (!node.test || !state.reachable) return;
      const [yes, no] = expressions.condition(node.test);
      target.breaks.push(...no);
      state.join(yes);
    };
    if (node.type !== 'DoWhileStatement') test();
    this.statement(node.body, []);
    state.join([...state.leave(), ...target.continues]);
    expressions.builder.location = location;
    if (node.type === 'DoWhileStatement') test();
    if (node.type === 'ForStatement' && node.update && state.reachable) expressions.evaluate(node.update);
    close();
  }

  private forOf(node: ForOfStatement, target: Target): void {
    const { expressions, environment } = this;
    const { state, numbers, properties } = expressions;
    const { list, itemAt } = iterationOf(expressions, node);
    const counter: Slot = { name: 'position' };
    state.variables.set(counter, numbers.constant(0));
    const close = state.enterLoop(
      [counter, ...environment.assignedIn(node)],
      environment.locate(node),
      environment.siteOf(node.start),
    );
    const position = numbers.number((state.get(counter) as Primitive).number);
    const length = expressions.asPrimitive(properties.read(list, 'length', node.right), node.right);
    const [yes, no] = state.branch(expressions.builder.apply('flt', position.number, length.number));
    target.breaks.push(...no);
    if (state.join(yes)) {
      const variable = node.left.type === 'VariableDeclaration' ? node.left.declarations[0].id : node.left;
      expressions.bind(variable, itemAt(position), node.right);
      this.statement(node.body, []);
    }
    if (state.join([...state.leave(), ...target.continues])) {
      state.variables.set(counter, numbers.binary('+', position, numbers.constant(1)));
    }
    close();
  }

  private lowerSwitch(node: SwitchStatement, target: Target): void {
    const { expressions } = this;
    const { state } = expressions;
    const value = expressions.evaluate(node.discriminant);
    const entries = node.cases.map(({ test }) => {
      if (!test || !state.reachable) return [];
      const [yes, no] = state.branch(equals(expressions, value, expressions.evaluate(test), true, node.discriminant));
      state.join(no);
      return yes;
    });
    (entries[node.cases.findIndex(({ test }) => !test)] ?? target.breaks).push(...state.leave());
    const isChoice = [...entries, target.breaks].filter((edges) => edges.length > 0).length > 1;
    node.cases.forEach(({ consequent }, at) => {
      state.join([...state.leave(), ...entries[at]]);
      lowerArm(expressions, consequent, isChoice, () =>
        consequent.forEach((statement) => this.statement(statement, [])),
      );
    });
  }

  private statement(node: AnyNode, labels: readonly string[]): void {
    const { expressions } = this;
    const { state } = expressions;
    if (!state.reachable) return;
    expressions.builder.location = this.environment.locate(node);
    // The parts of these are checked as they are reached.
    if (!/^(Block|Labeled|For|While|DoWhile|If|Switch|Throw)Statement$/.test(node.type)) this.environment.check(node);
    switch (node.type) {
      case 'ThrowStatement':
        return this.leave({ kind: 'bail', reason: this.reasonFor(node.argument) });
      case 'BlockStatement':
        for (const statement of node.body) this.statement(statement, []);
        return;
      case 'ExpressionStatement':
        return this.effect(node.expression);
      case 'VariableDeclaration':
        for (const { id, init } of node.declarations) {
          if (init) expressions.initialize(id, init);
          else if (node.kind !== 'var') expressions.bind(id, expressions.numbers.constant(undefined), id);
        }
        return;
      case 'IfStatement':
        return this.lowerIf(node.test, [node.consequent, node.alternate], (arm) => this.statement(arm, []));
      case 'LabeledStatement': {
        const all = [...labels, node.label.name];
        if (isLoop(node.body) || node.body.type === 'LabeledStatement') return this.statement(node.body, all);
        return this.breakable('block', all, () => this.statement(node.body, []));
      }
      case 'ForStatement':
      case 'WhileStatement':
      case 'DoWhileStatement':
        return this.unswitcher.lower(node, () => this.breakable('loop', labels, (target) => this.loop(node, target)));
      case 'ForOfStatement':
        return this.unswitcher.lower(node, () => this.breakable('loop', labels, (target) => this.forOf(node, target)));
      case 'SwitchStatement':
        return this.breakable('switch', [], (target) => this.lowerSwitch(node, target));
      case 'BreakStatement':
      case 'ContinueStatement':
        return this.jump(node.type === 'BreakStatement' ? 'break' : 'continue', node.label?.name ?? '');
      case 'ReturnStatement':
        return this.lowerReturn(node.argument);
      default:
    }
  }
}
