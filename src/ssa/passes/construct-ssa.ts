/**
 * Turns variables that are only read and written whole into values (Cytron et al., "Efficiently Computing Static Single
 * Assignment Form and the Control Dependence Graph").
 */

import type { Variable } from '../aliases.ts';
import { ControlFlow } from '../control-flow.ts';
import { mendRecords, positionsOf, prependRecords } from '../debug-records.ts';
import { Frontiers } from '../dominators.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, resolve, retainInstructions } from '../ir.ts';
import type { Block, DebugRecord, Instruction, Phi, SsaFunction, Value } from '../ir.ts';
import { replaceRedundantPhis } from '../redundant-phis.ts';

interface Local {
  readonly variable: Variable;
  /** Its reads and writes, in dominator preorder. */
  readonly accesses: Instruction[];
  /** The records that gave its address. */
  readonly declarations: DebugRecord[];
  /** What was written on the way down the dominator tree, and where. */
  readonly definitions: { readonly block: Block; readonly value: Value }[];
}

export function constructSsa(fn: SsaFunction): void {
  promoteVariables(
    fn,
    fn.blocks[0].instructions.filter((it) => it.kind === 'variable'),
    false,
  );
}

/** `areInitialized` promises that every path to a read passes a write first, even one that starts in a loop's later iteration. */
export function promoteVariables(fn: SsaFunction, variables: readonly Variable[], areInitialized: boolean): void {
  pruneEdges(fn);
  if (variables.length === 0) return;
  const flow = new ControlFlow(fn);
  const locals = findLocals(flow, variables);
  const frontiers = new Frontiers(flow.tree);
  const phis = new Map<Phi, Local>();
  for (const local of locals.values()) {
    const { name, held } = local.variable;
    for (const block of joinsOf(local, flow, frontiers, areInitialized))
      phis.set(fn.addPhi(block, name, held, []), local);
  }
  for (const position of positionsOf(fn)) {
    position.records &&= position.records.filter((record) => {
      const local = record.inMemory && record.value ? locals.get(record.value) : undefined;
      local?.declarations.push(record);
      return !local;
    });
  }
  rename(fn, flow, locals, phis);
  replaceRedundantPhis(fn, flow);
  applyReplacements(fn);
  mendRecords(fn);
}

function findLocals(flow: ControlFlow, variables: readonly Variable[]): Map<Value, Local> {
  const locals = new Map<Value, Local>();
  for (const variable of variables) locals.set(variable, { variable, accesses: [], declarations: [], definitions: [] });
  for (const block of flow.preorder) {
    for (const operand of block.operands) locals.delete(operand);
    for (const user of [...block.phis, ...block.instructions]) {
      const type = user.kind === 'read' ? user.type : user.kind === 'write' ? user.operands[1].type : undefined;
      user.operands.forEach((operand, at) => {
        const local = locals.get(operand);
        if (local && at === 0 && type === local.variable.held) local.accesses.push(user);
        else locals.delete(operand);
      });
    }
  }
  return locals;
}

/**
 * The blocks that need a phi. A variable that is written before all else in the block that dominates its accesses is dead
 * outside what that block dominates. Without that bound each counter of a nest would get a phi in every loop around it.
 */
function joinsOf({ accesses }: Local, flow: ControlFlow, frontiers: Frontiers, isInitialized: boolean): Block[] {
  if (!accesses.some((it) => it.kind === 'read')) return [];
  const positions = accesses.map((it) => flow.position(it.block));
  const top = positions.reduce((a, b) => flow.tree.commonDominator(a, b));
  const isBounded = isInitialized || (positions[0] === top && accesses[0].kind === 'write');
  const floor = isBounded ? flow.tree.depths[top] : -1;
  const defining = new Set(positions.filter((_, at) => accesses[at].kind === 'write'));
  const joins = new Set<number>();
  for (const position of defining) {
    for (const join of frontiers.take(position, floor)) {
      joins.add(join);
      defining.add(join);
    }
  }
  frontiers.restore();
  return Array.from(joins, (at) => flow.order[at]);
}

function rename(
  fn: SsaFunction,
  flow: ControlFlow,
  locals: ReadonlyMap<Value, Local>,
  phis: ReadonlyMap<Phi, Local>,
): void {
  const outgoing = new Map(flow.order.map((block): [Block, { phi: Phi; local: Local; at: number }[]] => [block, []]));
  for (const [phi, local] of phis) {
    phi.operands = phi.block.predecessors.map(() => phi);
    phi.block.predecessors.forEach((from, at) => outgoing.get(from)?.push({ phi, local, at }));
  }
  for (const block of flow.preorder) {
    const current = ({ definitions, variable }: Local): Value => {
      while (definitions.length > 0 && !flow.dominates(definitions[definitions.length - 1].block, block))
        definitions.pop();
      return definitions.at(-1)?.value ?? fn.undef(variable.held);
    };
    const define = (local: Local, value: Value): DebugRecord[] => {
      local.definitions.push({ block, value });
      return local.declarations.map((record) => ({ ...record, value, inMemory: false }));
    };
    const atTop = block.phis.flatMap((phi) => {
      const local = phis.get(phi);
      return local ? define(local, phi) : [];
    });
    prependRecords(block.instructions[0] ?? block, atTop);
    const writes = new Set<Instruction>();
    for (const instruction of block.instructions) {
      const local = locals.get(instruction.operands[0]);
      if (!local) continue;
      if (instruction.kind === 'read') instruction.replacement = current(local);
      else {
        for (const record of define(local, resolve(instruction.operands[1]))) (instruction.records ??= []).push(record);
        writes.add(instruction);
      }
    }
    retainInstructions(block, (it) => !writes.has(it) && !locals.has(it));
    for (const { phi, local, at } of outgoing.get(block) ?? []) phi.operands[at] = current(local);
  }
}
