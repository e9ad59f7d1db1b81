/** Runs an SSA function directly. It is the reference against which the passes are tested. */

import { evaluateAggregate, type Datum as Numbers } from '../core/aggregate-evaluation.ts';
import { defined, InternalError } from '../core/diagnostics.ts';
import { licences } from '../core/licences.ts';
import { evaluate } from '../core/operations.ts';
import { memberCount, membersOf, normalize, signed, type Buffer, type Scalar, type Type } from '../core/types.ts';
import { successorOn } from './edges.ts';
import type { Block, Instruction, SsaFunction, Value } from './ir.ts';

interface Address {
  readonly cell: { contents: Datum };
  readonly path: readonly number[];
}

/** A vector or an aggregate is a list. What is open, or poison, is undefined. */
export type Datum = Scalar | Address | Datum[] | undefined;

export interface Environment {
  readonly contents: (buffer: Buffer) => Datum[];
  readonly foreign?: (instruction: Instruction & { kind: 'foreign' }, operands: Datum[]) => Datum;
  readonly random?: () => number;
  /** The most blocks to run. */
  readonly stepLimit?: number;
}

export interface Outcome {
  readonly status: 'returned' | 'ended' | 'assertionFailed' | 'outOfSteps';
  readonly results: readonly Datum[];
}

interface Frame {
  readonly values: Map<Value, Datum>;
  block: Block;
  next: number;
}

const isScalar = (it: Datum) => typeof it === 'number' || typeof it === 'bigint';
const member = (whole: Datum, at: number): Datum => (Array.isArray(whole) ? whole[at] : undefined);

function addressOf(it: Datum): Address {
  if (typeof it !== 'object' || Array.isArray(it)) throw new InternalError('a pointer points into no variable');
  return it;
}

function inserted(whole: Datum, path: readonly number[], part: Datum): Datum {
  if (path.length === 0) return part;
  const members = Array.isArray(whole) ? whole.slice() : [];
  members[path[0]] = inserted(members[path[0]], path.slice(1), part);
  return members;
}

function filled(type: Type, value: Scalar): Datum {
  return memberCount(type) > 0 ? membersOf(type).map((it) => filled(it, value)) : normalize(type, value);
}

function valueIn(frame: Frame, value: Value): Datum {
  if (value.kind === 'constant' || value.kind === 'null') return filled(value.type, 'value' in value ? value.value : 0);
  return value.kind === 'composite' ? value.members.map((it) => valueIn(frame, it)) : frame.values.get(value);
}

const unwrapped: Partial<Record<string, (a: bigint, b: bigint) => bigint>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
};

function operateOnLane(it: Instruction & { kind: 'operation' }, operands: Datum[]): Datum {
  if (it.operation === 'select') return operands[0] === undefined ? undefined : operands[operands[0] ? 1 : 2];
  const scalars = operands.filter(isScalar);
  if (scalars.length < operands.length) return undefined;
  const result = evaluate(it.operation, scalars, it.operands[it.operands.length - 1].type, it.type);
  const exact = unwrapped[it.operation];
  if (!exact || result === undefined) return result;
  const wraps = (read: (value: Scalar) => bigint) => exact(read(scalars[0]), read(scalars[1])) !== read(result);
  if (it.licences & licences.noSignedWrap && wraps((value) => signed(it.type, value))) return undefined;
  return it.licences & licences.noUnsignedWrap && wraps(BigInt) ? undefined : result;
}

function operateOnAggregate(it: Instruction & { kind: 'aggregate' }, operands: Datum[]): Datum {
  const [first, second] = operands;
  switch (it.operation) {
    case 'extract':
      return it.indexes.reduce(member, first);
    case 'insert':
      return inserted(first, it.indexes, second);
    case 'construct':
      return it.type.lanes > 1 ? operands.flat() : operands;
    default: {
      // Only the operations above can hold addresses.
      const types = it.operands.map((operand) => operand.type);
      return evaluateAggregate(it.operation, operands as Numbers[], types, it.type, it.indexes) as Datum;
    }
  }
}

function execute(it: Instruction, operands: Datum[], environment: Environment): Datum {
  const [first, second] = operands;
  switch (it.kind) {
    case 'operation': {
      if (it.type.lanes === 1) return operateOnLane(it, operands);
      const lane = (at: number) => operands.map((operand) => (Array.isArray(operand) ? operand[at] : operand));
      return Array.from({ length: it.type.lanes }, (_, at) => operateOnLane(it, lane(at)));
    }
    case 'aggregate':
      return operateOnAggregate(it, operands);
    case 'load':
      return second ? environment.contents(it.buffer)[Number(first)] : undefined;
    case 'store':
      environment.contents(it.buffer)[Number(first)] = second;
      return undefined;
    case 'variable':
      return { cell: { contents: undefined }, path: [] };
    case 'access': {
      const { cell, path } = addressOf(first);
      const steps = operands
        .slice(1)
        .map((at, which) => (isScalar(at) ? Number(signed(it.operands[which + 1].type, at)) : -1));
      return { cell, path: [...path, ...steps] };
    }
    case 'read':
      return addressOf(first).path.reduce(member, addressOf(first).cell.contents);
    case 'write': {
      const { cell, path } = addressOf(first);
      cell.contents = inserted(cell.contents, path, second);
      return undefined;
    }
    case 'offset':
      return isScalar(first) && isScalar(second) ? normalize(it.type, BigInt(first) + BigInt(second)) : undefined;
    case 'random':
      return (environment.random ?? Math.random)();
    case 'foreign':
      return defined(environment.foreign, `meaning of ${it.name}`)(it, operands);
    case 'phi':
    case 'assert':
    case 'call':
      return undefined;
  }
}

function enter(fn: SsaFunction, inputs: readonly Datum[]): Frame {
  return { values: new Map(fn.parameters.map((it, at) => [it, inputs[at]])), block: fn.blocks[0], next: 0 };
}

/** A branch on an open value goes as if that were zero. */
function branch(frame: Frame, condition: Datum): void {
  const { block } = frame;
  const target =
    block.successors.length === 1 ? block.successors[0] : successorOn(block, isScalar(condition) ? condition : 0n);
  const edge = target.predecessors.indexOf(block);
  const incoming = target.phis.map((phi) => valueIn(frame, phi.operands[edge]));
  target.phis.forEach((phi, at) => frame.values.set(phi, incoming[at]));
  frame.block = target;
  frame.next = 0;
}

export function interpret(fn: SsaFunction, inputs: readonly Datum[], environment: Environment): Outcome {
  const callers: Frame[] = [];
  let frame = enter(fn, inputs);
  for (let steps = environment.stepLimit ?? 1e6; steps > 0;) {
    const it = frame.block.instructions.at(frame.next++);
    const operands = (it ?? frame.block).operands.map((operand) => valueIn(frame, operand));
    if (!it || it.kind === 'call') steps--;
    if (it?.kind === 'assert' && !operands[0]) return { status: 'assertionFailed', results: [] };
    if (it?.kind === 'call') {
      callers.push(frame);
      frame = enter(it.callee, operands);
    } else if (it) frame.values.set(it, execute(it, operands, environment));
    else if (frame.block.successors.length > 0) branch(frame, operands[0]);
    else if (frame.block.ending) return { status: 'ended', results: operands };
    else {
      const caller = callers.pop();
      if (!caller) return { status: 'returned', results: operands };
      frame = caller;
      frame.values.set(frame.block.instructions[frame.next - 1], operands[0]);
    }
  }
  return { status: 'outOfSteps', results: [] };
}
