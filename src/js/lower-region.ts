/** Lowers the statements of a region to an SSA function, specialised on the inputs of one call. */

import type { AnyNode, DoWhileStatement, ForOfStatement, ForStatement, SwitchStatement, WhileStatement } from 'acorn';
import { Declined, type Remark } from '../core/diagnostics.ts';
import { simplifier } from '../core/rules.ts';
import { bool, f64, type Buffer } from '../core/types.ts';
import { Builder } from '../ssa/builder.ts';
import { SsaFunction, type Value } from '../ssa/ir.ts';
import { removeDeadCode } from '../ssa/passes/remove-dead-code.ts';
import { Environment } from './environment.ts';
import type { Chain, Field } from './fields.ts';
import type { Edge, Slot } from './flow-state.ts';
import { Inliner } from './inline-calls.ts';
import { InputTable, StartAgain, type Specimen } from './input-table.ts';
import { ElementLowering, type Site } from './lower-elements.ts';
import { ExpressionLowering } from './lower-expressions.ts';
import type { Analysis, Region } from './regions.ts';
import { isLoop, loopsIn } from './syntax.ts';
import { Numbers, resultSlots, tags, type JsValue } from './values.ts';

/** A way out of a region other than its end. A return gives a primitive, an input or a string. */
export type Exit =
  | { readonly kind: 'break' | 'continue'; readonly label: string }
  /** A cold path. What the region did is undone, and its original statements run. A `throw` needs no reason. */
  | { readonly kind: 'bail'; readonly reason: Remark | undefined }
  | { readonly kind: 'return'; readonly from: 'results' }
  | { readonly kind: 'return'; readonly from: 'input'; readonly position: number }
  | { readonly kind: 'return'; readonly from: 'constant'; readonly value: unknown };

/** What earlier attempts at the same version found out. */
export interface Lessons {
  /** The sites of the accesses that may be out of range. */
  readonly guarded: Set<number>;
  /** The paths of the arrays that are written. */
  readonly written: Set<string>;
  /** The paths of the strings whose characters are read. */
  readonly texts: Set<string>;
  /** The properties that are assigned. */
  readonly fields: Chain[];
  /** The arms of conditions that cannot be compiled, and why. */
  readonly cold: Map<number, Remark>;
  readonly bases: Map<string, number>;
  /** Whether fast math may compute in f32. */
  singlePrecision: boolean;
}

export interface LoweredRegion {
  readonly fn: SsaFunction;
  readonly table: InputTable;
  readonly results: Buffer;
  readonly resultCount: number;
  readonly exits: readonly Exit[];
  /** Their values follow those of the outputs. */
  readonly fields: readonly Field[];
  readonly written: ReadonlySet<Buffer>;
  readonly sites: ReadonlyMap<number, Site>;
}

/** A statement that `break` or `continue` can name. */
interface Target {
  readonly labels: readonly string[];
  readonly kind: 'loop' | 'switch' | 'block';
  readonly breaks: Edge[];
  readonly continues: Edge[];
}

const coldArmLimit = 64;

export class RegionLowering {
  /** Filled in as far as lowering got, also when it declines. */
  readonly table: InputTable;
  private readonly fn = new SsaFunction(simplifier);
  private readonly region: Region;
  private readonly expressions: ExpressionLowering;
  private readonly environment: Environment;
  private readonly cold: Lessons['cold'];
  private readonly targets: Target[] = [];
  private readonly exits: Exit[] = [];
  private readonly results: Buffer = { name: 'results', element: f64 };

  constructor(analysis: Analysis, region: Region, specimen: Specimen, lessons: Lessons) {
    const location = analysis.source.locate(region);
    const entry = this.fn.addBlock(location);
    const builder = new Builder(this.fn, entry);
    builder.location = location;
    this.region = region;
    this.table = new InputTable(this.fn, specimen, lessons);
    this.cold = lessons.cold;
    const numbers = new Numbers(builder);
    numbers.singlePrecision = lessons.singlePrecision;
    this.environment = new Environment(numbers, analysis, region, this.table, lessons.fields);
    const elements = new ElementLowering(numbers, this.environment, lessons.guarded, (reason) =>
      this.leave({ kind: 'bail', reason }),
    );
    this.expressions = new ExpressionLowering(numbers, this.environment, this.table, elements, (call) =>
      inliner.inline(call),
    );
    const inliner: Inliner = new Inliner(this.expressions, (node) => this.statement(node, []), lessons.bases);
  }

  lower(): LoweredRegion {
    const { state, elements } = this.expressions;
    const { written, sites } = elements;
    const { analysis } = this.environment;
    for (const statement of this.region.statements) this.statement(statement, []);
    if (state.reachable) this.leave(undefined);
    removeDeadCode(this.fn);
    for (const phi of this.fn.blocks.flatMap((block) => block.phis)) {
      const slot = state.invalidPhis.get(phi);
      if (!slot) continue;
      const message = `\`${slot.name}\` holds an array or object in some iterations and something else in others`;
      throw new Declined(analysis.source.locate(this.region), message, 'declare it inside the loop');
    }
    const fields = this.environment.fields.all;
    const resultCount = resultSlots.outputs + 2 * (this.region.outputs.length + fields.length);
    return {
      fn: this.fn,
      table: this.table,
      results: this.results,
      resultCount,
      exits: this.exits,
      fields,
      written,
      sites,
    };
  }

  private storeResult(slot: number, value: Value): void {
    const { builder, numbers } = this.expressions;
    builder.append({ kind: 'store', buffer: this.results, site: -1 }, bool, [numbers.integer(slot), value]);
  }

  private storePrimitive(slot: number, value: JsValue | undefined, name: string): void {
    const { numbers, builder } = this.expressions;
    if (value?.kind !== 'primitive') {
      const message = `\`${name}\` is given an array, object or string here and is used afterwards`;
      throw new Declined(builder.location, message, 'declare it inside the loop, or assign it before');
    }
    this.storeResult(slot, value.number);
    this.storeResult(slot + 1, numbers.fromInteger(value.tag).number);
  }

  private leave(exit: Exit | undefined): void {
    const { state, numbers } = this.expressions;
    this.storeResult(resultSlots.exit, numbers.float(exit ? this.exits.push(exit) : 0));
    (exit?.kind === 'bail' ? [] : [...this.region.outputs, ...this.environment.fields.all]).forEach((binding, at) => {
      const [slot, value] = [resultSlots.outputs + 2 * at, state.get(binding)];
      if (value?.kind === 'primitive' || state.variables.has(binding)) this.storePrimitive(slot, value, binding.name);
      else this.storeResult(slot + 1, numbers.float(tags.untouched));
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
    if (value.kind === 'exact') return this.leave({ kind: 'return', from: 'constant', value: value.value });
    if (value.kind === 'primitive') {
      this.storePrimitive(resultSlots.returned, value, 'the result');
      return this.leave({ kind: 'return', from: 'results' });
    }
    if (!('position' in value) || (value.kind === 'array' && value.offset) || value.position === undefined)
      throw this.expressions.decline(argument, value, 'a number');
    this.leave({ kind: 'return', from: 'input', position: value.position });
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

  /** Lowers one arm of a condition. If the inputs leave a choice, an arm whose calls cannot be compiled becomes a way out. */
  private arm(nodes: readonly AnyNode[], isChoice: boolean, lower: () => void): void {
    const { current, kernel, state } = this.environment;
    if (!state.reachable || nodes.length === 0) return;
    const key = current.base + nodes[0].start;
    const known = this.cold.get(key);
    const last = nodes[nodes.length - 1];
    const end = (last.type === 'BlockStatement' ? last.body.at(-1) : last)?.type;
    if (known) return this.leave({ kind: 'bail', reason: end === 'ThrowStatement' ? undefined : known });
    try {
      lower();
    } catch (error) {
      if (!(error instanceof Declined) || !isChoice || this.cold.size >= coldArmLimit) throw error;
      const { obstacles } = current.code;
      const isExpected = current !== kernel || obstacles.isOnTrial({ start: nodes[0].start, end: last.end });
      if (!isExpected && (error.wrongType || !this.environment.analysis.scopes.isInLoop(last))) throw error;
      if (!nodes.some((node) => obstacles.holdsCall(node)) || nodes.flatMap(loopsIn).length > 0) throw error;
      this.cold.set(key, error.remark);
      throw new StartAgain();
    }
  }

  private lowerIf(test: AnyNode, arms: readonly (AnyNode | null | undefined)[], lower: (arm: AnyNode) => void): void {
    const { state } = this.expressions;
    const sides = this.expressions.condition(test);
    const isChoice = sides.every((edges) => edges.length > 0);
    const ends = arms.flatMap((arm, side) => {
      if (state.join(sides[side]) && arm) this.arm([arm], isChoice, () => lower(arm));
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
    const close = state.enterLoop(this.environment.assignedIn(node), location);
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
    const { expressions } = this;
    const { state, numbers } = expressions;
    const { elements } = expressions;
    const list = expressions.evaluate(node.right);
    const array = list.kind === 'rows' ? list : expressions.asArray(list, node.right);
    const counter: Slot = { name: 'position' };
    state.variables.set(counter, numbers.constant(0));
    const close = state.enterLoop([counter, ...this.environment.assignedIn(node)], this.environment.locate(node));
    const current = state.get(counter);
    const position = current?.kind === 'primitive' ? numbers.number(current.number) : numbers.constant(0);
    const [yes, no] = state.branch(
      expressions.builder.apply('flt', position.number, array.kind === 'rows' ? array.count : array.length),
    );
    target.breaks.push(...no);
    if (state.join(yes)) {
      const variable = node.left.type === 'VariableDeclaration' ? node.left.declarations[0].id : node.left;
      expressions.bind(
        variable,
        array.kind === 'rows' ? elements.row(array, position, node) : elements.load(array, position, node),
        node.right,
      );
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
      const [yes, no] = state.branch(expressions.equals(value, expressions.evaluate(test), true, node.discriminant));
      state.join(no);
      return yes;
    });
    (entries[node.cases.findIndex(({ test }) => !test)] ?? target.breaks).push(...state.leave());
    const isChoice = [...entries, target.breaks].filter((edges) => edges.length > 0).length > 1;
    node.cases.forEach(({ consequent }, at) => {
      state.join([...state.leave(), ...entries[at]]);
      this.arm(consequent, isChoice, () => consequent.forEach((statement) => this.statement(statement, [])));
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
        return this.leave({ kind: 'bail', reason: undefined });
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
        return this.breakable('loop', labels, (target) => this.loop(node, target));
      case 'ForOfStatement':
        return this.breakable('loop', labels, (target) => this.forOf(node, target));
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
