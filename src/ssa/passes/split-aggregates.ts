/**
 * Scalar replacement of aggregates. A struct, array or matrix variable whose members are only ever named by constants
 * becomes one variable for each member, and those are split in turn.
 */

import { bool, isAggregate, memberAt, memberCount, membersOf, pointerTo, type Type } from '../../core/types.ts';
import { Aliases, constantIndex, type Variable } from '../aliases.ts';
import { rewriteInstructions, withoutValue } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacementsIn, makeInstruction } from '../ir.ts';
import type { Action, Block, DebugRecord, Instruction, SsaFunction, Value } from '../ir.ts';
import { addTo, IdMap } from '../tables.ts';

export interface SplitOptions {
  /** The most members of an aggregate that is split. */
  readonly memberLimit?: number;
}

/** The most variables that one variable becomes, over all its levels, as a multiple of the limit on members. */
const nestingAllowance = 10;

export function splitAggregates(fn: SsaFunction, { memberLimit = 100 }: SplitOptions = {}): void {
  const flow = pruneEdges(fn);
  const aggregates = fn.blocks[0].instructions
    .filter((it) => it.kind === 'variable')
    .filter((it) => isAggregate(it.held));
  if (aggregates.length === 0) return;
  const aliases = new Aliases(fn, flow);
  const pending = aggregates
    .filter((it) => aliases.privateVariable(it))
    .map((variable) => ({ variable, budget: { left: nestingAllowance * memberLimit } }));
  const splitter = new Splitter(fn);
  for (const { variable, budget } of pending) {
    const count = isAggregate(variable.held) ? memberCount(variable.held) : 0;
    if (count === 0 || count > Math.min(memberLimit, budget.left) || !splitter.canSplit(variable)) continue;
    budget.left -= count;
    for (const piece of splitter.split(variable)) pending.push({ variable: piece, budget });
  }
  splitter.finish();
}

class Splitter {
  private readonly fn: SsaFunction;
  /** The reads, writes and access chains of each pointer. */
  private readonly users: IdMap<Value, Instruction[]>;
  /** What takes each instruction's place, and may be expanded in turn. */
  private readonly expansions: IdMap<Value, Instruction[]>;
  private hasSplit = false;

  constructor(fn: SsaFunction) {
    this.fn = fn;
    this.users = new IdMap(fn.valueCount);
    this.expansions = new IdMap(fn.valueCount);
    for (const block of fn.blocks) for (const it of block.instructions) this.noteUse(it);
  }

  canSplit(variable: Variable): boolean {
    const { held } = variable;
    return (this.users.get(variable) ?? []).every(({ kind, type, operands }) => {
      if (kind !== 'access') return (kind === 'read' ? type : operands[1].type) === held;
      return operands.length > 1 && memberAt(held, constantIndex(operands[1]) ?? -1) !== undefined;
    });
  }

  split(variable: Variable): Variable[] {
    const pieces = membersOf(variable.held).map((held, at) =>
      this.make(
        variable,
        { kind: 'variable', name: `${variable.name}.${at}`, held },
        pointerTo(held, variable.type.storageClass),
        [],
      ),
    );
    for (const piece of pieces) piece.licences = variable.licences;
    this.expansions.set(variable, pieces);
    this.hasSplit = true;
    for (const user of this.users.get(variable) ?? []) {
      if (user.kind === 'access') this.splitAccess(user, pieces);
      else if (user.kind === 'read') {
        const members = pieces.map((piece) => this.make(user, { kind: 'read' }, piece.held, [piece]));
        const whole = this.make(user, { kind: 'aggregate', operation: 'construct', indexes: [] }, user.type, members);
        this.expansions.set(user, [...members, whole]);
        user.replacement = whole;
      } else {
        const writes: Instruction[] = [];
        pieces.forEach((piece, at) => {
          const action = { kind: 'aggregate', operation: 'extract', indexes: [at] } as const;
          const member = this.make(user, action, piece.held, [user.operands[1]]);
          writes.push(member, this.make(user, { kind: 'write' }, bool, [piece, member]));
        });
        this.expansions.set(user, writes);
      }
    }
    return pieces;
  }

  finish(): void {
    if (!this.hasSplit) return;
    const isSplit = ({ value }: DebugRecord) => value?.kind === 'variable' && this.expansions.get(value);
    const splitRecords = (position: Instruction | Block) => {
      if (position.records?.some(isSplit)) position.records = position.records.flatMap((it) => this.follow(it));
    };
    const partsOf = (it: Instruction) => this.expansions.get(it);
    const expand = (it: Instruction, list: Instruction[]) => (partsOf(it) ? leaves(it, partsOf, list) : list.push(it));
    for (const block of this.fn.blocks) {
      block.instructions.forEach(splitRecords);
      splitRecords(block);
      if (block.instructions.some(partsOf)) rewriteInstructions(block, expand);
      applyReplacementsIn(block);
    }
  }

  private splitAccess(access: Instruction, pieces: readonly Variable[]): void {
    const piece = pieces[constantIndex(access.operands[1]) ?? -1];
    if (access.operands.length > 2) {
      access.operands.splice(0, 2, piece);
      this.noteUse(access);
      return;
    }
    access.replacement = piece;
    for (const user of this.users.get(access) ?? []) {
      user.operands[0] = piece;
      this.noteUse(user);
    }
  }

  /** A record of a variable's address becomes one for each piece, and one of a pointer to it loses its value. */
  private follow(whole: DebugRecord): DebugRecord[] {
    return leaves(whole, (record) => {
      const pieces = record.value?.kind === 'variable' ? this.expansions.get(record.value) : undefined;
      if (pieces && !record.inMemory) return [withoutValue(record)];
      return pieces?.map((value, at) => ({ name: record.name, piece: [...record.piece, at], value, inMemory: true }));
    });
  }

  private make<T extends Action>(origin: Instruction, action: T, type: Type, operands: Value[]): Instruction & T {
    const made = makeInstruction(this.fn, origin.block, origin.location, action, type, operands);
    this.noteUse(made);
    return made;
  }

  private noteUse(it: Instruction): void {
    if (it.kind !== 'read' && it.kind !== 'write' && it.kind !== 'access') return;
    const [pointer] = it.operands;
    if (pointer.kind === 'access' || (pointer.kind === 'variable' && isAggregate(pointer.held)))
      addTo(this.users, pointer, it);
  }
}

/** Adds them to `found`, from left to right. */
function leaves<T>(root: T, partsOf: (node: T) => readonly T[] | undefined, found: T[] = []): T[] {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    const parts = partsOf(node);
    if (parts) for (let at = parts.length - 1; at >= 0; at--) stack.push(parts[at]);
    else found.push(node);
  }
  return found;
}
