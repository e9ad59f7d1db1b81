/**
 * The current block and the value of each variable while structured code is lowered. JavaScript has no `goto`, so SSA
 * form comes from copying the variables along each edge and making phis where edges meet.
 */

import type { Location } from '../core/diagnostics.ts';
import { f64, index } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import { addEdge, type Block, type Phi, type Value } from '../ssa/ir.ts';
import type { JsValue, Literal, Primitive } from './values.ts';
import type { State, Variants } from './variants.ts';

/** A variable, or a stand-in for the value of an expression that branches. */
export interface Slot {
  readonly name: string;
}

/** An open end of control flow. */
export interface Edge {
  readonly block: Block;
  readonly variables: Map<Slot, JsValue>;
}

/** What a variable holds where its values have not been told apart. If one of them was such already, that is the cause. */
function mixed({ name }: Slot, values: readonly JsValue[]): JsValue {
  const cause = values.find((value) => value.kind === 'opaque' && value.varies !== undefined);
  const description = 'a variable that holds different arrays or types at different times';
  return cause ?? { kind: 'opaque', description, varies: name };
}

const isLike = (a: Literal, b: Literal) =>
  a.cells.size === 0 && a.isArray === b.isArray && [...a.members.keys()].join() === [...b.members.keys()].join();

function isSame(a: JsValue, b: JsValue): boolean {
  if (a.kind === 'closure' && b.kind === 'closure') return a.node === b.node && a.home === b.home;
  return a === b || (a.kind === 'exact' && b.kind === 'exact' && a.value === b.value);
}

export class FlowState {
  variables = new Map<Slot, JsValue>();
  /** False after a jump, until edges are joined. Nothing is lowered meanwhile. */
  reachable = true;
  loopDepth = 0;
  /** Phis of loop variables that turned out not to stay primitive. The region is declined if one of them is needed. */
  readonly invalidPhis = new Map<Value, Slot>();
  private readonly builder: Builder;
  private readonly variants: () => Variants;
  /** The value that a variable has before it is first assigned. */
  private readonly initial: (slot: Slot) => JsValue | undefined;

  constructor(builder: Builder, initial: (slot: Slot) => JsValue | undefined, variants: () => Variants) {
    this.variants = variants;
    this.builder = builder;
    this.initial = initial;
  }

  get(slot: Slot, variables = this.variables): JsValue | undefined {
    return variables.get(slot) ?? this.initial(slot);
  }

  /** Ends the current block, and returns the edge that leaves it, if it can be reached. */
  leave(): Edge[] {
    const edges = this.reachable ? [{ block: this.builder.block, variables: this.variables }] : [];
    this.reachable = false;
    return edges;
  }

  /** Ends the current block with a branch, and returns its true and its false edges. */
  branch(condition: Value): [Edge[], Edge[]] {
    if (condition.kind === 'constant') return condition.value ? [this.leave(), []] : [[], this.leave()];
    const { block, fn, location } = this.builder;
    block.operands = [condition];
    block.location = location;
    const side = (): Edge[] => {
      const next = fn.addBlock(location);
      addEdge(block, next);
      return [{ block: next, variables: new Map(this.variables) }];
    };
    this.reachable = false;
    return [side(), side()];
  }

  /** Goes on where the edges meet, and tells whether there are any. */
  join(edges: readonly Edge[]): boolean {
    const { builder } = this;
    this.reachable = edges.length > 0;
    if (edges.length === 1) ({ block: builder.block, variables: this.variables } = edges[0]);
    if (edges.length <= 1) return this.reachable;
    const block = (builder.block = builder.fn.addBlock(builder.location));
    for (const edge of edges) addEdge(edge.block, block);
    this.variables = new Map();
    const varying = new Map<Slot, JsValue[]>();
    for (const slot of new Set(edges.flatMap((edge) => [...edge.variables.keys()]))) {
      const values = edges.flatMap((edge) => this.get(slot, edge.variables) ?? []);
      if (values.length < edges.length) continue;
      const merged = this.merge(block, slot, values);
      if (!merged && this.variants().follows(slot, values)) varying.set(slot, values);
      else this.variables.set(slot, merged ?? mixed(slot, values));
    }
    if (varying.size > 0) this.mergeVarying(block, varying);
    return true;
  }

  /** The value of whichever arm runs. An arm may end in a cold path. */
  choose(arms: readonly (readonly [Edge[], () => JsValue | undefined])[]): JsValue | undefined {
    const result: Slot = { name: 'choice' };
    const ends = arms.flatMap(([edges, evaluate]) => {
      const value = this.join(edges) && evaluate();
      if (value) this.variables.set(result, value);
      return this.leave();
    });
    const value = this.join(ends) ? this.get(result) : undefined;
    this.variables.delete(result);
    return value;
  }

  private phi(block: Block, name: string, operands: Value[]): Value {
    return operands.every((operand) => operand === operands[0])
      ? operands[0]
      : this.builder.fn.addPhi(block, name, operands[0].type, operands);
  }

  private mergePrimitives(block: Block, { name }: Slot, values: readonly Primitive[]): Primitive {
    const [number, tag] = (['number', 'tag'] as const).map((part) =>
      this.phi(
        block,
        name,
        values.map((value) => value[part]),
      ),
    );
    return { kind: 'primitive', number, tag, single: values.some((value) => value.single) };
  }

  /** Undefined if the values differ in more than numbers. */
  private merge(block: Block, slot: Slot, values: readonly JsValue[]): JsValue | undefined {
    if (values.every((value) => isSame(value, values[0]))) return values[0];
    if (values.every((value) => value.kind === 'primitive')) return this.mergePrimitives(block, slot, values);
    if (!values.every((value) => value.kind === 'literal') || !values.every((it) => isLike(it, values[0])))
      return undefined;
    const members = new Map<string, JsValue>();
    for (const key of values[0].members.keys()) {
      const member = this.merge(
        block,
        slot,
        values.flatMap((it) => it.members.get(key) ?? []),
      );
      if (!member) return undefined;
      members.set(key, member);
    }
    return { ...values[0], members, sites: [...new Set(values.flatMap(({ sites }) => sites))] };
  }

  private mergeVarying(block: Block, varying: ReadonlyMap<Slot, readonly JsValue[]>): void {
    const [{ builder }, variants] = [this, this.variants()];
    const states: State[] = [];
    const encoded = block.predecessors.map((from, at) => {
      builder.block = from;
      return variants.encode(
        Array.from(varying.values(), (values) => values[at]),
        states,
      );
    });
    builder.block = block;
    const selector = this.phi(
      block,
      'which',
      encoded.map((it) => it.selector),
    );
    [...varying.keys()].forEach((slot, column) => {
      const all = encoded.map(({ parts }) => variants.padded(parts[column], states, column));
      const parts = all[0].map((_, part) =>
        this.mergePrimitives(
          block,
          slot,
          all.map((it) => it[part]),
        ),
      );
      this.variables.set(slot, variants.decode(states, column, selector, parts));
    });
  }

  /**
   * Starts a loop that assigns `assigned`, and that `site` tells from others. The function that it returns closes the loop with
   * the current block.
   */
  enterLoop(assigned: Iterable<Slot>, location: Location, site = -1): () => void {
    const [{ builder }, variants] = [this, this.variants()];
    const header = builder.fn.addBlock(location);
    header.loopLocation = location;
    const start = ({ name }: Slot, { number, tag, single }: Primitive): Primitive => ({
      kind: 'primitive',
      number: builder.fn.addPhi(header, name, f64, [number]),
      tag: builder.fn.addPhi(header, `${name}Tag`, index, [tag]),
      single,
    });
    const finish = (phis: Primitive, { number, tag }: Primitive) => {
      (phis.number as Phi).operands.push(number);
      (phis.tag as Phi).operands.push(tag);
    };
    const phis = new Map<Slot, Primitive>();
    const varying: Slot[] = [];
    for (const slot of assigned) {
      const before = this.get(slot);
      if (!before) continue;
      if (variants.follows(slot, [before])) varying.push(slot);
      else if (before.kind !== 'primitive') this.variables.set(slot, mixed(slot, [before]));
      else this.variables.set(slot, phis.set(slot, start(slot, before)).get(slot) as Primitive);
    }
    const loop = variants.enterLoop(site, varying);
    const entry = variants.encode(
      varying.map((slot) => this.get(slot) as JsValue),
      loop.states,
    );
    const selector = varying.length > 0 ? builder.fn.addPhi(header, 'which', f64, [entry.selector]) : undefined;
    const parts = varying.map((slot, column) =>
      variants.padded(entry.parts[column], loop.states, column).map((part) => start(slot, part)),
    );
    addEdge(builder.block, header);
    builder.block = header;
    varying.forEach((slot, column) =>
      this.variables.set(slot, variants.decode(loop.states, column, selector as Phi, parts[column])),
    );
    const stateCount = loop.states.length;
    this.loopDepth++;
    return () => {
      this.loopDepth--;
      for (const { block, variables } of this.leave()) {
        builder.block = block;
        const back = variants.repeat(
          loop,
          stateCount,
          varying.map((slot) => this.get(slot, variables)),
        );
        selector?.operands.push(back.selector);
        parts.forEach((own, column) =>
          variants.padded(back.parts[column], loop.states, column).forEach((part, at) => finish(own[at], part)),
        );
        addEdge(block, header);
        for (const [slot, own] of phis) {
          const after = this.get(slot, variables);
          if (after?.kind !== 'primitive') this.invalidPhis.set(own.number, slot).set(own.tag, slot);
          finish(own, after?.kind === 'primitive' ? after : own);
        }
      }
    };
  }
}
