/**
 * Leaves a function one return, outside every construct. In a structured function the body becomes a construct that runs
 * once, and a return breaks out of it: through a flag that is tested after each loop on the way.
 */

import { bool, pointerTo } from '../../core/types.ts';
import { Builder } from '../builder.ts';
import { mendRecords } from '../debug-records.ts';
import { moveTerminator, nestingOf, pruneEdges, redirect } from '../edges.ts';
import { demoteEscapes } from '../escapes.ts';
import { addEdge, makeInstruction, retainInstructions, type Block, type SsaFunction, type Value } from '../ir.ts';
import { canJoin, unreachedBlock, type Nesting } from '../structure.ts';
import { promoteVariables } from './construct-ssa.ts';
import { moveInstructions } from './simplify-control-flow.ts';

/** A block that lacks its edge towards the return, and what it returns. */
interface Leaver {
  readonly block: Block;
  readonly results: readonly Value[];
}

export const returns = (block: Block): boolean => block.successors.length === 0 && !block.ending;

export function mergeReturns(fn: SsaFunction): void {
  const flow = pruneEdges(fn);
  const nesting = nestingOf(fn, flow);
  const exits = flow.order.filter(returns);
  if (exits.length === 0 || (exits.length === 1 && !nesting?.scopeOf(exits[0]).header)) return;
  const exit = fn.addBlock(exits[exits.length - 1].location);
  const handles = passHandles(fn, exits);
  const leavers = new Map<Block | undefined, Leaver[]>();
  const add = (loop: Block | undefined, it: Leaver) => leavers.get(loop)?.push(it) ?? leavers.set(loop, [it]);
  for (const block of exits) add(nesting?.scopeOf(block).loop, { block, results: block.operands.splice(0) });
  for (const header of flow.order.toReversed()) {
    const inside = leavers.get(header);
    if (inside && nesting) add(nesting.scopeOf(header).loop, leaveLoop(fn, nesting, header, inside));
  }
  exit.operands = join(fn, exit, leavers.get(undefined) ?? []);
  const builder = new Builder(fn, exit);
  builder.location = exit.location;
  for (const { type, variable } of handles) exit.operands.push(builder.append({ kind: 'read' }, type, [variable]));
  if (!nesting) return;
  enclose(fn, exit);
  const after = pruneEdges(fn);
  if (leavers.size === 1) return;
  promoteVariables(
    fn,
    demoteEscapes(fn, after, (value, block) => !after.dominates(value.block, block)),
    false,
  );
  mendRecords(fn);
}

/** A result that no phi may join goes through a variable. A structured function has one result at most. */
function passHandles(fn: SsaFunction, exits: readonly Block[]) {
  const type = exits[0].operands.at(0)?.type;
  if (!type || canJoin(fn, type) || exits.every(({ operands }) => operands[0] === exits[0].operands[0])) return [];
  const [entry] = fn.blocks;
  const action = { kind: 'variable', name: 'result', held: type } as const;
  const variable = makeInstruction(fn, entry, entry.location, action, pointerTo(type), []);
  entry.instructions.unshift(variable);
  for (const block of exits) {
    const operands = [variable, ...block.operands.splice(0)];
    block.instructions.push(makeInstruction(fn, block, block.location, { kind: 'write' }, bool, operands));
  }
  return [{ type, variable }];
}

/** Leads the blocks to `target`, and gives their results there. On its earlier edges those are undefined. */
function join(fn: SsaFunction, target: Block, leavers: readonly Leaver[]): Value[] {
  const earlier = target.predecessors.slice();
  for (const { block } of leavers) {
    block.successors.unshift(target);
    target.predecessors.push(block);
  }
  return leavers[0].results.map((first, at) => {
    const values = leavers.map(({ results }) => results[at]);
    const isOne = values.every((value) => value === first) && (earlier.length === 0 || !canJoin(fn, first.type));
    return isOne
      ? first
      : fn.addPhi(target, 'result', first.type, [...earlier.map(() => fn.undef(first.type)), ...values]);
  });
}

/** Gives the loop a new merge, which either goes on returning or goes to the old one. */
function leaveLoop(fn: SsaFunction, nesting: Nesting, header: Block, leavers: readonly Leaver[]): Leaver {
  const { construct } = header;
  const gate = fn.addBlock(header.location);
  const merge = construct?.merge ?? gate;
  if (construct) construct.merge = gate;
  const isExit = merge.predecessors.map((from) => nesting.scopeOf(from).loop !== merge && from !== merge);
  gate.predecessors = merge.predecessors.filter((_, at) => isExit[at]);
  if (gate.predecessors.length > 0) {
    for (const from of new Set(gate.predecessors)) redirect(from, merge, gate);
    for (const phi of merge.phis) {
      const values = [...phi.operands.filter((_, at) => isExit[at]), ...leavers.map(() => fn.undef(phi.type))];
      phi.operands = [...phi.operands.filter((_, at) => !isExit[at]), fn.addPhi(gate, phi.name, phi.type, values)];
    }
    merge.predecessors = merge.predecessors.filter((_, at) => !isExit[at]);
    const flags = [...gate.predecessors.map(() => 0), ...leavers.map(() => 1)].map((it) => fn.constant(bool, it));
    gate.operands = [fn.addPhi(gate, 'returns', bool, flags)];
    addEdge(gate, merge);
  }
  return { block: gate, results: join(fn, gate, leavers) };
}

/** Puts all but the variables inside a loop that runs once. `pruneEdges` makes something simpler of it where it can. */
function enclose(fn: SsaFunction, merge: Block): void {
  const [entry] = fn.blocks;
  const [header, body] = [fn.addBlock(entry.location), fn.addBlock(entry.location)];
  const variables = entry.instructions.filter((it) => it.kind === 'variable');
  retainInstructions(entry, (it) => it.kind !== 'variable');
  moveInstructions(entry, body);
  moveTerminator(entry, body);
  entry.instructions = variables;
  addEdge(entry, header);
  addEdge(header, body);
  header.construct = { merge, continuation: unreachedBlock(fn, header), control: [0] };
}
