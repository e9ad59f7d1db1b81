/**
 * The current block and the value of each variable while structured code is lowered. JavaScript has no `goto`, so SSA
 * form comes from copying the variables along each edge and making phis where edges meet.
 */

import type { Location } from '../core/diagnostics.ts';
import { f64, index } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import { addEdge, type Block, type Phi, type Value } from '../ssa/ir.ts';
import type { JsValue, Primitive } from './values.ts';

/** A variable, or a stand-in for the value of an expression that branches. */
export interface Slot {
  readonly name: string;
}

/** An open end of control flow. */
export interface Edge {
  readonly block: Block;
  readonly variables: Map<Slot, JsValue>;
}

const mixed: JsValue = {
  kind: 'opaque',
  description: 'a variable that holds different arrays or types at different times',
};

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
  /** The value that a variable has before it is first assigned. */
  private readonly initial: (slot: Slot) => JsValue | undefined;

  constructor(builder: Builder, initial: (slot: Slot) => JsValue | undefined) {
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
    for (const slot of new Set(edges.flatMap((edge) => [...edge.variables.keys()]))) {
      const values = edges.flatMap((edge) => this.get(slot, edge.variables) ?? []);
      if (values.length === edges.length) this.variables.set(slot, this.merge(block, slot, values));
    }
    return true;
  }

  private merge(block: Block, slot: Slot, values: readonly JsValue[]): JsValue {
    if (values.every((value) => isSame(value, values[0]))) return values[0];
    if (values.every((value) => value.kind === 'literal')) {
      const shapes = new Set(values.map(({ isArray, members }) => [isArray, ...members.keys()].join()));
      const member = (key: string) =>
        this.merge(
          block,
          slot,
          values.flatMap(({ members }) => members.get(key) ?? []),
        );
      if (shapes.size > 1) return mixed;
      return { ...values[0], members: new Map(Array.from(values[0].members.keys(), (key) => [key, member(key)])) };
    }
    if (!values.every((value) => value.kind === 'primitive')) return mixed;
    const phi = (operands: Value[]) =>
      operands.every((operand) => operand === operands[0])
        ? operands[0]
        : this.builder.fn.addPhi(block, slot.name, operands[0].type, operands);
    const [number, tag] = [phi(values.map((value) => value.number)), phi(values.map((value) => value.tag))];
    return { kind: 'primitive', number, tag, single: values.some((value) => value.single) };
  }

  /** Starts a loop that assigns `assigned`. The function that it returns closes the loop with the current block. */
  enterLoop(assigned: Iterable<Slot>, location: Location): () => void {
    const { builder } = this;
    const header = builder.fn.addBlock(location);
    header.loopLocation = location;
    const phis = new Map<Slot, [Phi, Phi]>();
    for (const slot of assigned) {
      const before = this.get(slot);
      if (before?.kind !== 'primitive') {
        if (before) this.variables.set(slot, mixed);
        continue;
      }
      const number = builder.fn.addPhi(header, slot.name, f64, [before.number]);
      const tag = builder.fn.addPhi(header, `${slot.name}Tag`, index, [before.tag]);
      phis.set(slot, [number, tag]);
      this.variables.set(slot, { kind: 'primitive', number, tag, single: before.single } satisfies Primitive);
    }
    addEdge(builder.block, header);
    builder.block = header;
    this.loopDepth++;
    return () => {
      this.loopDepth--;
      for (const { block, variables } of this.leave()) {
        addEdge(block, header);
        for (const [slot, [number, tag]] of phis) {
          const after = this.get(slot, variables);
          if (after?.kind !== 'primitive') this.invalidPhis.set(number, slot).set(tag, slot);
          number.operands.push(after?.kind === 'primitive' ? after.number : number);
          tag.operands.push(after?.kind === 'primitive' ? after.tag : tag);
        }
      }
    };
  }
}
