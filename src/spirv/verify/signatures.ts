/** The words in which the typing rules of instructions are written. */
import { op } from '../format/grammar.ts';
import type { Instruction } from '../module.ts';
import { fail } from './fault.ts';
import type { Ids } from './ids.ts';
import { isPointer, type Type } from './types.ts';

/** An instruction with the type of its result, and of each operand that is an id. */
export interface Typed {
  readonly instruction: Instruction;
  readonly result: Type;
  readonly types: readonly Type[];
  readonly ids: Ids;
}

export type Check = (typed: Typed) => void;

/** Something that a type must be. `first` is the type of the first operand. */
export interface Demand {
  readonly text: string;
  readonly holds: (type: Type, result: Type, first: Type) => boolean;
}

export const demand = (text: string, holds: Demand['holds']): Demand => ({ text, holds });

export const both = (a: Demand, b: Demand) =>
  demand(`${a.text} ${b.text}`, (type, result, first) => a.holds(type, result, first) && b.holds(type, result, first));

export const anything = demand('a value', () => true);
export const floats = demand('a float scalar or vector', ({ scalar }) => scalar === op.TypeFloat);
export const integers = demand('an integer scalar or vector', ({ scalar }) => scalar === op.TypeInt);
export const booleans = demand('a boolean scalar or vector', ({ scalar }) => scalar === op.TypeBool);
export const float = demand('a float scalar', ({ opcode }) => opcode === op.TypeFloat);
export const integer = demand('an integer scalar', ({ opcode }) => opcode === op.TypeInt);
export const boolean = demand('a boolean scalar', ({ opcode }) => opcode === op.TypeBool);
export const vector = demand('a vector', ({ opcode }) => opcode === op.TypeVector);
export const matrix = demand('a matrix', ({ opcode }) => opcode === op.TypeMatrix);
export const struct = demand('a structure', ({ opcode }) => opcode === op.TypeStruct);
export const pointer = demand('a pointer', isPointer);
export const same = demand("of the result's type", (type, result) => type === result);
export const likeFirst = demand("of the first operand's type", (type, _, first) => type === first);
export const sameLanes = demand("with the result's number of components", (type, { lanes }) => type.lanes === lanes);
export const sameWidth = demand('and width', (type, { width }) => type.width === width);
export const sameIntegers = both(both(integers, sameLanes), sameWidth);
export const component = demand(
  "of the result's component type",
  (type, result) => type === (result.element ?? result),
);
export const ofResults = demand(
  "with components of the result's type",
  (type, result) => (type.element ?? type) === result,
);

export function demandOperand(
  { instruction, result, types }: Typed,
  at: number,
  { text, holds }: Demand,
  first = 0,
): void {
  if (!holds(types[at], result, types[first]))
    fail(`the operand %${instruction.operands[at]} must be ${text}, but its type is %${types[at].id}`);
}

export function demandResult({ result, types }: Typed, { text, holds }: Demand): void {
  if (!holds(result, result, types[0])) fail(`the result must be ${text}, but its type is %${result.id}`);
}

export function demandType({ instruction, types }: Typed, at: number, wanted: Type): void {
  if (types[at] !== wanted)
    fail(`the operand %${instruction.operands[at]} must have the type %${wanted.id}, not %${types[at].id}`);
}

export function demandResultType({ result }: Typed, wanted: Type): void {
  if (result !== wanted) fail(`the result must have the type %${wanted.id}, not %${result.id}`);
}

/** Of an instruction whose operands of interest start at `first`. */
export function signatureFrom(first: number, result: Demand, operands: readonly Demand[]): Check {
  return (typed) => {
    demandResult(typed, result);
    for (let at = 0; at < operands.length; at++) demandOperand(typed, first + at, operands[at], first);
  };
}

export const signature = (result: Demand, ...operands: Demand[]) => signatureFrom(0, result, operands);

/** Gives each of some opcodes the same check. */
export const each = (opcodes: readonly number[], check: Check) => opcodes.map((opcode) => [opcode, check] as const);

export const range = (first: number, last: number) => Array.from({ length: last + 1 - first }, (_, at) => first + at);
