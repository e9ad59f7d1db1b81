/** Lines, scopes and the values of source variables: read into places and debug records, and written out again. */
import { i32 } from '../../core/types.ts';
import type { DebugRecord, Value } from '../../ssa/ir.ts';
import { op } from '../format/grammar.ts';
import type { Id, Instruction } from '../module.ts';
import type { Context } from './context.ts';
import type { CallSite, Place } from './origin.ts';

/** The numbers are the same in each debug set that has the instruction. */
export const enum Debug {
  none = -1,
  scope = 23,
  noScope = 24,
  inlinedAt = 25,
  declare = 28,
  value = 29,
  operation = 30,
  expression = 31,
  functionDefinition = 101,
  line = 103,
  noLine = 104,
}

const localKinds = new Set([
  Debug.scope,
  Debug.noScope,
  Debug.declare,
  Debug.value,
  Debug.functionDefinition,
  Debug.line,
  Debug.noLine,
]);
const derefOperation = 0;

/** What a record's name stands for. */
interface Mention {
  /** The DebugDeclare or DebugValue. */
  readonly source: Instruction;
  readonly place: Place;
  /** The source is a DebugValue whose expression does no more than read through its pointer. */
  readonly isDeref: boolean;
}

export class DebugInfo {
  /** For each debug set, whether it spells numbers as the ids of constants. */
  private readonly sets = new Map<Id, boolean>();
  private readonly mentions: Mention[] = [];

  constructor(readonly context: Context) {
    for (const [id, name] of context.declarations.sets) {
      if (name.startsWith('NonSemantic.Shader.DebugInfo.')) this.sets.set(id, true);
      else if (name === 'OpenCL.DebugInfo.100' || name === 'DebugInfo') this.sets.set(id, false);
    }
  }

  kindOf({ opcode, operands }: Instruction): Debug {
    const isExtended = opcode === op.ExtInst || opcode === op.ExtInstWithForwardRefsKHR;
    return isExtended && this.sets.has(operands[0]) ? operands[1] : Debug.none;
  }

  isDebug(instruction: Instruction): boolean {
    return (
      instruction.opcode === op.Line || instruction.opcode === op.NoLine || this.kindOf(instruction) !== Debug.none
    );
  }

  /** Such as a type, which others may refer to. A function that holds one is left as it is. */
  isDeclaration(instruction: Instruction): boolean {
    const kind = this.kindOf(instruction);
    return kind !== Debug.none && !localKinds.has(kind);
  }

  /** The place after a debug instruction. */
  advance(place: Place, instruction: Instruction): Place {
    if (instruction.opcode === op.Line) return { ...place, line: instruction };
    if (instruction.opcode === op.NoLine) return { ...place, line: undefined };
    const kind = this.kindOf(instruction);
    if (kind === Debug.line || kind === Debug.noLine)
      return { ...place, debugLine: kind === Debug.line ? instruction : undefined };
    if (kind === Debug.scope || kind === Debug.noScope)
      return { ...place, scope: kind === Debug.scope ? instruction : undefined };
    return place;
  }

  /** Of a DebugDeclare or DebugValue. */
  recordOf(source: Instruction, place: Place, value: Value | undefined): DebugRecord {
    const [set, kind, , , expression, ...indexes] = source.operands;
    const piece = indexes.map((id) => this.constantAt(id));
    const steps = this.context.declarations.get(expression)?.operands.slice(2) ?? [];
    const step = steps.length === 1 ? this.context.declarations.get(steps[0])?.operands[2] : undefined;
    const isDeref = kind === Debug.value && step !== undefined && this.numberAt(set, step) === derefOperation;
    const name = String(this.mentions.push({ source, place, isDeref }) - 1);
    if (!piece.every((index) => index !== undefined)) return { name, piece: [], value: undefined, inMemory: false };
    return { name, piece, value, inMemory: isDeref || (kind === Debug.declare && value?.type.kind === 'pointer') };
  }

  get hasRecords(): boolean {
    return this.mentions.length > 0;
  }

  mentionOf({ name }: DebugRecord): Mention {
    return this.mentions[Number(name)];
  }

  private constantAt(id: Id): number | undefined {
    const constant = this.context.declarations.get(id);
    return constant?.opcode === op.Constant ? constant.operands[0] : undefined;
  }

  private numberAt(set: Id, word: number): number | undefined {
    return this.sets.get(set) ? this.constantAt(word) : word;
  }

  private wordFor(set: Id, number: number): number {
    return this.sets.get(set) ? this.context.constants.idOfScalar(i32, BigInt(number)) : number;
  }

  /** An expression that gives the value itself, or reads through it. `like` lends its set and type. */
  expression(like: Instruction, derefs: boolean): Id {
    const [set] = like.operands;
    const declare = (...operands: number[]) =>
      this.context.declarations.declare(op.ExtInst, like.type, [set, ...operands]);
    return declare(Debug.expression, ...(derefs ? [declare(Debug.operation, this.wordFor(set, derefOperation))] : []));
  }

  /** The operands of the DebugScope for a place. Code without a scope of its own has that of the call that it was inlined at. */
  scopeOf(start: Place): { like: Instruction; operands: number[] } | undefined {
    let place = start;
    while (!place.scope && place.site) place = place.site.place;
    const { scope, site } = place;
    if (!scope) return undefined;
    const inlinedAt = this.chainThrough(site, scope.operands[3] ?? 0, scope);
    return { like: scope, operands: [...scope.operands.slice(0, 3), ...(inlinedAt ? [inlinedAt] : [])] };
  }

  /** Lengthens a chain of DebugInlinedAt by the calls that its function was inlined through. */
  private chainThrough(innermost: CallSite | undefined, chain: Id, like: Instruction): Id {
    const pending: CallSite[] = [];
    for (let site = innermost; site && !site.chains.has(0); site = site.place.site) pending.push(site);
    for (const site of pending.toReversed()) {
      const { scope, line, debugLine, site: outer } = site.place;
      const rest = this.extend(outer, scope?.operands[3] ?? 0, like);
      const [set] = like.operands;
      const word = debugLine?.operands[3] ?? this.wordFor(set, line?.operands[1] ?? 0);
      site.chains.set(0, scope ? this.link(like, word, scope.operands[2], rest) : rest);
    }
    return this.extend(innermost, chain, like);
  }

  private extend(site: CallSite | undefined, chain: Id, like: Instruction): Id {
    if (!site) return chain;
    const links: Instruction[] = [];
    let at = chain;
    while (!site.chains.has(at)) {
      const link = this.context.declarations.get(at);
      if (link) links.push(link);
      site.chains.set(at, site.chains.get(0) ?? 0);
      at = link?.operands[4] ?? 0;
    }
    let rest = site.chains.get(at) ?? 0;
    for (const { result, operands } of links.toReversed())
      site.chains.set(result, (rest = this.link(like, operands[2], operands[3], rest)));
    return rest;
  }

  /** Two calls on one line still get one each, since that is what tells their variables apart. */
  private link(like: Instruction, line: number, scope: Id, rest: Id): Id {
    const { declarations } = this.context;
    const operands = [like.operands[0], Debug.inlinedAt, line, scope, ...(rest ? [rest] : [])];
    return declarations.append(op.ExtInst, like.type, operands);
  }
}

const haveSameOperands = (a: readonly number[] | undefined, b: readonly number[] | undefined) =>
  a === b || (a?.length === b?.length && a?.every((word, at) => word === b?.[at]) === true);

/** Writes the debug instructions of one block. */
export class DebugWriter {
  private place: Place | undefined;
  private line: Instruction | undefined;
  private debugLine: Instruction | undefined;
  private scope: Instruction | undefined;

  constructor(
    private readonly info: DebugInfo,
    private readonly out: Instruction[],
  ) {}

  /** All that may stand among phis and variables. */
  moveToLine({ line }: Place): void {
    if (haveSameOperands(line?.operands, this.line?.operands)) return;
    this.out.push({ opcode: line ? op.Line : op.NoLine, type: 0, result: 0, operands: line?.operands.slice() ?? [] });
    this.line = line;
  }

  moveTo(place: Place): void {
    if (place === this.place) return;
    this.place = place;
    const scope = this.info.scopeOf(place);
    if (!haveSameOperands(scope?.operands, this.scope?.operands)) {
      if (scope) this.scope = this.write(scope.like, scope.operands);
      else this.scope = this.end(this.scope, Debug.noScope);
    }
    const { debugLine } = place;
    if (!haveSameOperands(debugLine?.operands, this.debugLine?.operands)) {
      if (debugLine) this.debugLine = this.write(debugLine, debugLine.operands.slice());
      else this.debugLine = this.end(this.debugLine, Debug.noLine);
    }
    this.moveToLine(place);
  }

  /** `id` is that of the record's value, or 0 if the code no longer has it. */
  record(record: DebugRecord, id: Id): void {
    const { info } = this;
    const { constants, declarations, types } = info.context;
    const { source, place, isDeref } = info.mentionOf(record);
    const [set, kind, variable, , given] = source.operands;
    const inMemory = record.inMemory && id !== 0;
    const isObject = record.value?.kind === 'variable' || record.value?.kind === 'parameter';
    const declares =
      inMemory && isObject && kind === Debug.declare && record.piece.length === source.operands.length - 5;
    const expression = declares || inMemory === isDeref ? given : info.expression(source, inMemory);
    const indexes = record.piece.map((index) => constants.idOfScalar(i32, BigInt(index)));
    const value = id || declarations.declare(op.Undef, types.idOf(i32), []);
    this.moveTo(place);
    this.write(source, [set, declares ? Debug.declare : Debug.value, variable, value, expression, ...indexes]);
  }

  private end(last: Instruction | undefined, kind: Debug): undefined {
    if (last) this.write(last, [last.operands[0], kind]);
    return undefined;
  }

  write(like: Instruction, operands: number[]): Instruction {
    const instruction = {
      opcode: op.ExtInst,
      type: like.type,
      result: this.info.context.declarations.freshId(),
      operands,
    };
    this.out.push(instruction);
    return instruction;
  }
}
