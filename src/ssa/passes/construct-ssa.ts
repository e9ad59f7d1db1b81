/**
 * Turns variables that are only read and written whole into values (Cytron et al., "Efficiently Computing Static Single
 * Assignment Form and the Control Dependence Graph").
 */

import type { Variable } from '../aliases.ts';
import type { ControlFlow } from '../control-flow.ts';
import { prependRecords, withoutValue } from '../debug-records.ts';
import { Frontiers } from '../dominators.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, resolve, retainInstructions } from '../ir.ts';
import type { Block, DebugRecord, Instruction, Phi, SsaFunction, Value } from '../ir.ts';
import { replaceRedundantPhis } from '../redundant-phis.ts';
import { canJoin } from '../structure.ts';
import { addTo, IdMap } from '../tables.ts';

interface Local {
  readonly variable: Variable;
  isRead: boolean;
  /** The position of the block that dominates all its reads and writes, or -1 while there are none. */
  top: number;
  /** The position of its first access in dominator preorder, if that is a write. */
  firstWrite: number;
  /** The positions of the blocks that write it. */
  readonly writers: number[];
  /** The positions of the blocks that read it before they write it, if no phi may join its values. */
  readonly readers: number[] | undefined;
  /** The records that gave its address. */
  readonly declarations: DebugRecord[];
  /** What was written last on the way down the dominator tree. */
  definition: Definition | undefined;
}

interface Definition {
  readonly position: number;
  value: Value;
  readonly earlier: Definition | undefined;
}

/** The new phis of a block, and the variable of each. */
interface Join {
  readonly phis: readonly Phi[];
  readonly locals: readonly Local[];
}

type Locals = IdMap<Value, Local>;

export function constructSsa(fn: SsaFunction): void {
  promoteVariables(
    fn,
    fn.blocks[0].instructions.filter((it) => it.kind === 'variable'),
    false,
  );
}

/** `areInitialized` promises that every path to a read passes a write first, even one that starts in a loop's later iteration. */
export function promoteVariables(fn: SsaFunction, variables: readonly Variable[], areInitialized: boolean): void {
  const flow = pruneEdges(fn);
  if (variables.length === 0) return;
  const { locals, mentions } = findLocals(fn, flow, variables);
  const promoted = variables.flatMap((variable) => locals.get(variable) ?? []);
  if (promoted.length === 0) return;
  const frontiers = new Frontiers(flow.tree);
  const joining = new IdMap<Block, Local[]>(fn.blockCount);
  const visitors = new Int32Array(flow.order.length);
  promoted.forEach((local, number) => {
    const found = local.isRead ? joinsOf(local, flow, frontiers, areInitialized, visitors, number + 1) : [];
    if (local.readers && readsJoin(local, found, flow)) locals.set(local.variable, undefined);
    else if (!local.readers) for (const position of found) addTo(joining, flow.order[position], local);
  });
  for (const records of mentions) takeDeclarations(records, locals);
  rename(fn, flow, locals, addPhis(fn, flow, joining));
  replaceRedundantPhis(fn, flow);
  applyReplacements(fn);
}

const localOf = (locals: Locals, value: Value | undefined): Local | undefined =>
  value?.kind === 'variable' ? locals.get(value) : undefined;

/** Those of the variables that can be promoted, and the lists of records that name any of them. */
function findLocals(
  fn: SsaFunction,
  flow: ControlFlow,
  variables: readonly Variable[],
): { locals: Locals; mentions: DebugRecord[][] } {
  const locals: Locals = new IdMap(fn.valueCount);
  for (const variable of variables) {
    const local = {
      variable,
      isRead: false,
      top: -1,
      firstWrite: -1,
      writers: [],
      readers: canJoin(fn, variable.held) ? undefined : [],
      declarations: [],
      definition: undefined,
    };
    locals.set(variable, local);
  }
  const escape = (operands: readonly Value[], first = 0) => {
    for (let at = first; at < operands.length; at++)
      if (localOf(locals, operands[at])) locals.set(operands[at], undefined);
  };
  const mentions: DebugRecord[][] = [];
  const namesLocal = ({ value }: DebugRecord) => localOf(locals, value);
  for (const block of flow.preorder) {
    const position = flow.position(block);
    escape(block.operands);
    for (const phi of block.phis) if (phi.type.kind === 'pointer') escape(phi.operands);
    for (const { kind, type, operands, records } of block.instructions) {
      if (records?.some(namesLocal)) mentions.push(records);
      const local = kind === 'read' || kind === 'write' ? localOf(locals, operands[0]) : undefined;
      const isWhole = local && (kind === 'read' ? type : operands[1].type) === local.variable.held;
      escape(operands, isWhole ? 1 : 0);
      if (!isWhole) continue;
      if (kind === 'read' && local.writers.at(-1) !== position) local.readers?.push(position);
      if (kind === 'read') local.isRead = true;
      else if (local.writers.at(-1) !== position) local.writers.push(position);
      if (local.top < 0 && kind === 'write') local.firstWrite = position;
      local.top = local.top < 0 ? position : flow.tree.commonDominator(local.top, position);
    }
    if (block.records?.some(namesLocal)) mentions.push(block.records);
  }
  return { locals, mentions };
}

/**
 * The positions that need a phi. A variable that is written before all else in the block that dominates its accesses is dead
 * outside what that block dominates. Without that bound each counter of a nest would get a phi in every loop around it.
 * `visitors` has, for each position, the `number` of the last variable that was found to need a phi there.
 */
function joinsOf(
  { top, firstWrite, writers }: Local,
  flow: ControlFlow,
  frontiers: Frontiers,
  isInitialized: boolean,
  visitors: Int32Array,
  number: number,
): number[] {
  const floor = isInitialized || firstWrite === top ? flow.tree.depths[top] : -1;
  const joins: number[] = [];
  const found: number[] = [];
  for (const position of writers) frontiers.take(position, found, floor);
  for (const position of found) {
    if (visitors[position] === number) continue;
    visitors[position] = number;
    joins.push(position);
    frontiers.take(position, found, floor);
  }
  frontiers.restore();
  return joins;
}

/** Whether the nearest definition above some read is one of the phis. */
function readsJoin({ readers = [], writers }: Local, joins: readonly number[], { tree }: ControlFlow): boolean {
  if (joins.length === 0) return false;
  const [joining, settled] = [new Set(joins), new Set([...writers, 0])];
  return readers.some((start) => {
    if (joining.has(start)) return true;
    for (let at = tree.parents[start]; !settled.has(at); at = tree.parents[at]) {
      if (joining.has(at)) return true;
      settled.add(at);
    }
    return false;
  });
}

/** Block by block, so that the phis of each lie together in memory. */
function addPhis(fn: SsaFunction, flow: ControlFlow, joining: IdMap<Block, Local[]>): IdMap<Block, Join> {
  const joins = new IdMap<Block, Join>(fn.blockCount);
  for (const block of flow.order) {
    const locals = joining.get(block);
    if (!locals) continue;
    const unset = block.predecessors.map((): Value => locals[0].variable);
    const phis = locals.map(({ variable }) => {
      const phi = fn.addPhi(block, variable.name, variable.held, unset.slice());
      phi.licences = variable.licences;
      return phi;
    });
    joins.set(block, { phis, locals });
  }
  return joins;
}

/** A promoted variable has no address, so the records of its address go, and those of a pointer to it lose their value. */
function takeDeclarations(records: DebugRecord[], locals: Locals): void {
  let kept = 0;
  for (const record of records) {
    const local = localOf(locals, record.value);
    if (local && record.inMemory) local.declarations.push(record);
    else records[kept++] = local ? withoutValue(record) : record;
  }
  if (kept < records.length) records.length = kept;
}

function rename(fn: SsaFunction, flow: ControlFlow, locals: Locals, joins: IdMap<Block, Join>): void {
  const outgoing = new IdMap<Block, { join: Join; at: number }[]>(fn.blockCount);
  for (const block of flow.order) {
    const join = joins.get(block);
    if (join) block.predecessors.forEach((from, at) => addTo(outgoing, from, { join, at }));
  }
  let position = 0;
  const dominating = (local: Local): Definition | undefined => {
    while (local.definition && !flow.tree.dominates(local.definition.position, position))
      local.definition = local.definition.earlier;
    return local.definition;
  };
  const current = (local: Local): Value => dominating(local)?.value ?? fn.undef(local.variable.held);
  /** Adds the records that say so to `records`, if there are any to add. */
  const define = (local: Local, value: Value, records: DebugRecord[] | undefined): DebugRecord[] | undefined => {
    const earlier = dominating(local);
    if (earlier?.position === position) earlier.value = value;
    else local.definition = { position, value, earlier };
    let all = records;
    for (const { name, piece } of local.declarations) {
      const record = { name, piece, value, inMemory: false };
      if (!all?.push(record)) all = [record];
    }
    return all;
  };
  const stays = (it: Instruction): boolean => {
    if (it.kind === 'variable') return !locals.get(it);
    const local = it.kind === 'read' || it.kind === 'write' ? localOf(locals, it.operands[0]) : undefined;
    if (!local) return true;
    if (it.kind === 'read') it.replacement = current(local);
    else it.records = define(local, resolve(it.operands[1]), it.records);
    return false;
  };
  for (const block of flow.preorder) {
    position = flow.position(block);
    let atTop: DebugRecord[] | undefined;
    const here = joins.get(block);
    for (let at = 0; here && at < here.phis.length; at++) atTop = define(here.locals[at], here.phis[at], atTop);
    prependRecords(block.instructions.at(0) ?? block, atTop);
    retainInstructions(block, stays);
    for (const { join, at: edge } of outgoing.get(block) ?? [])
      for (let at = 0; at < join.phis.length; at++) join.phis[at].operands[edge] = current(join.locals[at]);
  }
}
