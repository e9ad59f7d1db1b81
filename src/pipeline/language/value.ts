/** A pipeline's expressions as users hold them: a node of the loop IR with a type, and the operators on it. */

import { variable as newVariable } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { rewriter } from '../calls.ts';
import { PipelineError } from '../errors.ts';
import { scalarTypes, type ScalarType, type TypeName } from '../scalar-types.ts';
import * as arithmetic from './arithmetic.ts';
import { converted } from './conversions.ts';
import { describe, isLiteral, literalNode, naturalType, type Literal } from './literals.ts';
import { commonType, integerType, isInteger, limitsOf, type Common, type Shifted, type Untyped } from './matching.ts';
import { expressionText } from './printing.ts';

const { bool, i32 } = scalarTypes;

export type Operand<T extends TypeName = TypeName> = Value<T> | number | bigint | boolean;

/** The name of an operand's type, as a key of the tables in `matching.ts`. */
export type NameOf<O> = O extends { readonly type: { readonly name: infer T extends TypeName } } ? T : Untyped;

export class Value<out T extends TypeName = TypeName> {
  /** @internal */
  readonly node: Expr;
  /** @internal */
  readonly scalarType: ScalarType;

  /** @internal */
  constructor(node: Expr, scalarType: ScalarType) {
    this.node = node;
    this.scalarType = scalarType;
  }

  get type(): ElementType<T> {
    return elementType(this.scalarType) as ElementType<T>;
  }

  add<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('add', 'numbers', arithmetic.add, this, other);
  }

  sub<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('sub', 'numbers', arithmetic.subtract, this, other);
  }

  mul<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('mul', 'numbers', arithmetic.multiply, this, other);
  }

  /** Integers round so that the remainder is not negative, and give 0 for a divisor of 0. */
  div<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('div', 'numbers', arithmetic.divide, this, other);
  }

  /** Of integers it is never negative, and 0 for a divisor of 0. Of floats it is `a - b * floor(a / b)`. */
  mod<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('mod', 'numbers', arithmetic.modulo, this, other);
  }

  lt(other: Operand): Value<'bool'> {
    return compare('lt', arithmetic.less, this, other);
  }

  le(other: Operand): Value<'bool'> {
    return compare('le', arithmetic.lessOrEqual, this, other);
  }

  gt(other: Operand): Value<'bool'> {
    return compare('gt', arithmetic.less, other, this);
  }

  ge(other: Operand): Value<'bool'> {
    return compare('ge', arithmetic.lessOrEqual, other, this);
  }

  eq(other: Operand): Value<'bool'> {
    return compare('eq', arithmetic.equal, this, other);
  }

  ne(other: Operand): Value<'bool'> {
    return compare('ne', arithmetic.notEqual, this, other);
  }

  /** Logical on bool and bitwise on integers, as are `or`, `xor` and `not`. */
  and<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('and', 'integers or bools', arithmetic.bitwiseAnd, this, other);
  }

  or<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('or', 'integers or bools', arithmetic.bitwiseOr, this, other);
  }

  xor<O extends Operand>(other: O): Value<Common[NameOf<O>][T]> {
    return combine('xor', 'integers or bools', arithmetic.bitwiseXor, this, other);
  }

  not(): Value<T> {
    requireKind('not', 'integers or bools', this.scalarType);
    return new Value(arithmetic.complement(this.scalarType, this.node), this.scalarType);
  }

  neg(): Value<T> {
    requireKind('neg', 'numbers', this.scalarType);
    return new Value(arithmetic.negate(this.scalarType, this.node), this.scalarType);
  }

  /** A negative amount shifts right, and one of the type's width or more gives 0. */
  shl<O extends Operand>(amount: O): Value<Shifted[NameOf<O>][T]> {
    return shift('shl', arithmetic.shiftLeft, this, amount);
  }

  /** Rounds down. A negative amount shifts left. */
  shr<O extends Operand>(amount: O): Value<Shifted[NameOf<O>][T]> {
    return shift('shr', arithmetic.shiftRight, this, amount);
  }

  toString(): string {
    return expressionText(this.node);
  }

  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new PipelineError(
      '',
      `JavaScript's operators do not work on the expression ${this.toString()}`,
      'write x.add(1) or expr`${x} + 1` in place of x + 1, and String(x) for its text',
    );
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return `Expr<${this.scalarType.name}> ${this.toString()}`;
  }
}

interface ArrayTypes {
  bool: Uint8ArrayConstructor;
  u8: Uint8ArrayConstructor;
  u16: Uint16ArrayConstructor;
  u32: Uint32ArrayConstructor;
  u64: BigUint64ArrayConstructor;
  i8: Int8ArrayConstructor;
  i16: Int16ArrayConstructor;
  i32: Int32ArrayConstructor;
  i64: BigInt64ArrayConstructor;
  f32: Float32ArrayConstructor;
  f64: Float64ArrayConstructor;
}

const arrayTypes: ArrayTypes = {
  bool: Uint8Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  f32: Float32Array,
  f64: Float64Array,
};

type Limits = { [T in TypeName]: T extends 'u64' | 'i64' ? bigint : number };

/** A type as users hold it. Calling it casts an expression, or makes a constant. */
export interface ElementType<out T extends TypeName = TypeName> {
  (operand: Operand): Value<T>;
  readonly name: T;
  readonly bits: number;
  /** Of a float type, these are the infinities. */
  readonly min: Limits[T];
  readonly max: Limits[T];
  readonly Array: ArrayTypes[T];
}

const elementTypes = new Map<ScalarType, ElementType>();

export function elementType(type: ScalarType): ElementType {
  const { name, kind, bits } = type;
  let made = elementTypes.get(type);
  if (!made) {
    const [min, max] =
      kind === 'float' ? [-Infinity, Infinity] : limitsOf(type).map((end) => (bits < 64 ? Number(end) : end));
    const cast = Object.defineProperty((operand: Operand) => castTo(type, operand, name), 'name', { value: name });
    made = Object.freeze(
      Object.assign(cast, { bits, min, max, Array: arrayTypes[name], toString: () => name }),
    ) as ElementType;
    elementTypes.set(type, made);
  }
  return made;
}

/**
 * An expression stays as it is, whatever its type. A JavaScript value becomes a constant of the type, which must hold it.
 * With no type, a whole number is i32 and any other f32.
 */
export function valueOf(operand: Operand, type?: ScalarType, subject = ''): Value {
  if (operand instanceof Value) return operand;
  const given: unknown = operand;
  if (!isLiteral(given)) {
    const isSource = typeof given === 'object' && given !== null && !Array.isArray(given) && 'at' in given;
    const help = isSource ? 'use its value at some coordinates: .at(x, y)' : '';
    throw new PipelineError(subject, `expected an expression or a number, but got ${describe(given)}`, help);
  }
  const wanted = type ?? naturalType(given);
  return new Value(literalNode(given, wanted, subject), wanted);
}

export function castTo<T extends TypeName>(type: ScalarType, operand: Operand, subject: string): Value<T> {
  const { node, scalarType } = valueOf(operand, type, subject);
  return new Value(converted(scalarType, type, node), type);
}

/** The type that operands are brought to. JavaScript values have a say only when there is nothing else. */
export function typeOfAll(operands: readonly Operand[]): ScalarType {
  const typed = operands.flatMap((operand) => (operand instanceof Value ? operand.scalarType : []));
  return (typed.length > 0 ? typed : (operands as Literal[]).map(naturalType)).reduce(commonType);
}

const kinds = {
  anything: () => true,
  numbers: (type: ScalarType) => type.kind !== 'bool',
  integers: isInteger,
  floats: (type: ScalarType) => type.kind === 'float',
  'integers or bools': (type: ScalarType) => type.kind !== 'float',
};

export type Kind = keyof typeof kinds;

export function requireKind(subject: string, kind: Kind, type: ScalarType): void {
  if (kinds[kind](type)) return;
  const help = `cast it first, as in ${kind === 'floats' ? 'f32' : 'i32'}(…)`;
  throw new PipelineError(subject, `works on ${kind}, but got ${type.name}`, help);
}

/** The operands in their common type, which must be of the kind. */
export function matched(subject: string, kind: Kind, operands: readonly Operand[]): [ScalarType, ...Expr[]] {
  const type = typeOfAll(operands);
  requireKind(subject, kind, type);
  return [type, ...operands.map((operand) => castTo(type, operand, subject).node)];
}

export function combine<T extends TypeName>(
  subject: string,
  kind: Kind,
  build: arithmetic.Binary,
  ...operands: readonly [Operand, Operand]
): Value<T> {
  const [type, a, b] = matched(subject, kind, operands);
  return new Value(build(type, a, b), type);
}

const compare = (subject: string, build: arithmetic.Binary, a: Operand, b: Operand): Value<'bool'> =>
  new Value(combine(subject, 'anything', build, a, b).node, bool);

/** `build` gets the amount as an `index`. */
export function shift<T extends TypeName>(
  subject: string,
  build: arithmetic.Binary,
  a: Operand,
  by: Operand,
): Value<T> {
  const own = typeOfAll(a instanceof Value ? [a] : [a, by]);
  const amount = valueOf(by, i32, subject);
  for (const type of [own, amount.scalarType]) requireKind(subject, 'integers', type);
  const type = by instanceof Value ? integerType(own.kind, Math.max(own.bits, by.scalarType.bits)) : own;
  return new Value(
    build(type, castTo(type, a, subject).node, arithmetic.shiftAmount(amount.scalarType, amount.node)),
    type,
  );
}

/** An index of type i32. */
export function coordinateOf(operand: Operand, subject: string): Expr {
  if (typeof operand === 'boolean' || (typeof operand === 'number' && !Number.isInteger(operand))) {
    throw new PipelineError(subject, `a coordinate must be a whole number, but got ${operand}`);
  }
  const { node, scalarType } = valueOf(operand, i32, subject);
  if (isInteger(scalarType) && scalarType.bits <= 32) return converted(scalarType, i32, node);
  throw new PipelineError(
    subject,
    `a coordinate must be an integer of up to 32 bits, but ${expressionText(node)} is ${scalarType.name}`,
    'cast it with i32(…)',
  );
}

/** A pure variable, or a variable of a reduction domain. */
export class Var extends Value<'i32'> {
  readonly name: string;
  /** @internal */
  readonly variable: Variable;

  /** @internal */
  constructor(variable: Variable) {
    super(variable, i32);
    this.name = variable.name;
    this.variable = variable;
  }
}

const pureVariables = new WeakSet<Expr>();
const varsByName = new Map<string, Var>();
const unnamedPerCall = 32;

export const isPureVariable = (variable: Expr): boolean => pureVariables.has(variable);

/** A pure variable that equals no other, whatever its name. */
export function freshVar(name: string): Var {
  const variable = newVariable(name, i32.value, i32.range);
  pureVariables.add(variable);
  return new Var(variable);
}

/** One variable for each name, and always the same for one name. With no names, a list of new ones to destructure. */
export function vars(): Var[];
export function vars<const Names extends readonly string[]>(...names: Names): { -readonly [K in keyof Names]: Var };
export function vars(...names: readonly string[]): Var[] {
  if (names.length === 0) return Array.from({ length: unnamedPerCall }, (_, at) => freshVar(`v${at}`));
  return names.map((name) => {
    const known = varsByName.get(requireName(name, 'vars')) ?? freshVar(name);
    varsByName.set(name, known);
    return known;
  });
}

export function requireName(name: unknown, subject: string): string {
  if (typeof name === 'string' && name !== '') return name;
  throw new PipelineError(subject, `a name must be a string that is not empty, but got ${describe(name)}`);
}

/** `body` with `value` in place of the variable. */
export function letIn<T extends TypeName>(v: Var, value: Operand, body: Value<T>): Value<T> {
  if (!(v instanceof Var)) throw new PipelineError('letIn', `expected a variable, but got ${describe(v)}`);
  const { node, scalarType } = valueOf(body, undefined, 'letIn');
  return new Value(rewriter(new Map([[v.variable, coordinateOf(value, 'letIn')]]))(node), scalarType);
}
