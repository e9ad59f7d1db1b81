/**
 * Scalar replacement of aggregates. A struct, array or matrix variable whose members are only ever named by constants
 * becomes one variable for each member, and those are split in turn.
 */

import { bool, isAggregate, memberAt, memberCount, membersOf, pointerTo, type Type } from '../../core/types.ts';
import { Aliases, constantIndex, type Variable } from '../aliases.ts';
import { ControlFlow } from '../control-flow.ts';
import { mendRecords, positionsOf } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, makeInstruction, rewriteInstructions } from '../ir.ts';
import type { Action, DebugRecord, Instruction, SsaFunction, Value } from '../ir.ts';

export interface SplitOptions {
  /** The most members of an aggregate that is split. */
  readonly memberLimit?: number;
}

/** The most variables that one variable becomes, over all its levels, as a multiple of the limit on members. */
const nestingAllowance = 10;

export function splitAggregates(fn: SsaFunction, { memberLimit = 100 }: SplitOptions = {}): void {
  pruneEdges(fn);
  const aliases = new Aliases(new ControlFlow(fn));
  const splitter = new Splitter(fn);
  const pending = fn.blocks[0].instructions
    .filter((it) => it.kind === 'variable')
    .filter((it) => aliases.privateVariable(it))
    .map((variable) => ({ variable, budget: { left: nestingAllowance * memberLimit } }));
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
  private readonly users = new Map<Value, Instruction[]>();
  /** What takes each instruction's place, and may be expanded in turn. */
  private readonly expansions = new Map<Value, Instruction[]>();

  constructor(fn: SsaFunction) {
    this.fn = fn;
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
    this.expansions.set(variable, pieces);
    for (const user of this.users.get(variable) ?? []) {
      if (user.kind === 'access') this.splitAccess(user, pieces);
      else if (user.kind === 'read') {
        const members = pieces.map((piece) => this.make(user, { kind: 'read' }, piece.held, [piece]));
        const whole = this.make(user, { kind: 'aggregate', operation: 'construct', indexes: [] }, user.type, members);
        this.expansions.set(user, [...members, whole]);
        user.replacement = whole;
      } else {
        const writes = pieces.flatMap((piece, at) => {
          const member = this.make(user, { kind: 'aggregate', operation: 'extract', indexes: [at] }, piece.held, [
            user.operands[1],
          ]);
          return [member, this.make(user, { kind: 'write' }, bool, [piece, member])];
        });
        this.expansions.set(user, writes);
      }
    }
    return pieces;
  }

  finish(): void {
    if (this.expansions.size === 0) return;
    for (const position of positionsOf(this.fn)) position.records &&= position.records.flatMap((it) => this.follow(it));
    for (const block of this.fn.blocks)
      rewriteInstructions(block, (it) => leaves(it, (part) => this.expansions.get(part)));
    applyReplacements(this.fn);
    mendRecords(this.fn);
  }

  private splitAccess(access: Instruction, pieces: readonly Variable[]): void {
    const [, first, ...rest] = access.operands;
    const piece = pieces[constantIndex(first) ?? -1];
    if (rest.length > 0) {
      access.operands = [piece, ...rest];
      this.noteUse(access);
      return;
    }
    access.replacement = piece;
    for (const user of this.users.get(access) ?? []) {
      user.operands[0] = piece;
      this.noteUse(user);
    }
  }

  /** A record of a variable's address becomes one for each piece. */
  private follow(whole: DebugRecord): DebugRecord[] {
    return leaves(whole, (record) => {
      const pieces =
        record.inMemory && record.value?.kind === 'variable' ? this.expansions.get(record.value) : undefined;
      return pieces?.map((value, at) => ({ ...record, piece: [...record.piece, at], value }));
    });
  }

  private make<T extends Action>(origin: Instruction, action: T, type: Type, operands: Value[]): Instruction & T {
    const made = makeInstruction(this.fn, origin.block, origin.location, action, type, operands);
    this.noteUse(made);
    return made;
  }

  private noteUse(it: Instruction): void {
    if (it.kind !== 'read' && it.kind !== 'write' && it.kind !== 'access') return;
    if (!this.users.get(it.operands[0])?.push(it)) this.users.set(it.operands[0], [it]);
  }
}

/** From left to right. */
function leaves<T>(root: T, partsOf: (node: T) => readonly T[] | undefined): T[] {
  const found: T[] = [];
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    const parts = partsOf(node);
    if (parts) for (const part of parts.toReversed()) stack.push(part);
    else found.push(node);
  }
  return found;
}
