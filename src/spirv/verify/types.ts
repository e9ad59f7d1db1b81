/** What the checks need to know of each type, and the checks of type declarations. */
import { op } from '../format/grammar.ts';
import { limits } from '../format/limits.ts';
import { formatOfType } from '../format/literals.ts';
import type { Id, Instruction } from '../module.ts';
import { fail } from './fault.ts';

export class Type {
  opcode: number = op.Nop;
  operands: readonly number[] = [];
  /** For a scalar or a vector, the opcode that declares the scalar. */
  scalar: number = op.Nop;
  width = 0;
  lanes = 0;
  /** What a vector, matrix or array is made of, or a pointer points to. */
  element: Type | undefined = undefined;
  /** Of a structure. Of a function, the result and then the parameters. */
  members: readonly Type[] = [];
  /** How many parts a composite has: `Infinity` if only a specialization or a run can tell. */
  length = 0;
  depth = 0;
  /** The same for types that match logically, which is to say but for their decorations. */
  shape: Id;
  /** Whether an extension widens the common instructions to it, as to a cooperative matrix. Those go unchecked. */
  isOpen = false;

  constructor(readonly id: Id) {
    this.shape = id;
  }
}

/** The type of what is not a value. */
export const noType = new Type(0);

export const isPointer = ({ opcode }: Type) => opcode === op.TypePointer || opcode === op.TypeUntypedPointerKHR;
export const isScalar = ({ lanes }: Type) => lanes === 1;
export const isIntegerScalar = ({ opcode }: Type) => opcode === op.TypeInt;

/** The value of an integer constant that no specialization changes. */
export function valueOfConstant({ opcode, operands }: Instruction): number | undefined {
  if (opcode === op.Constant) return operands[0] + (operands.at(1) ?? 0) * 2 ** 32;
  return opcode === op.ConstantNull ? 0 : undefined;
}

export function partOf(composite: Type, index: number): Type {
  if (composite.isOpen) return composite.element ?? composite;
  const { id, length, opcode } = composite;
  if (length === 0 && opcode !== op.TypeStruct) fail(`an index leads into the type %${id}, which is not a composite`);
  if (index >= length) fail(`the index ${index} is out of range: the type %${id} has ${length} parts`);
  return composite.element ?? composite.members[index];
}

export interface TypeLookup {
  typeNamed(id: Id): Type;
  /** The definition of a constant or an undefined value of an integer type. */
  integerConstant(id: Id): Instruction;
}

export class TypeDeclarations {
  private readonly shapes = new Map<string, Id>();

  constructor(private readonly lookup: TypeLookup) {}

  declare(type: Type, { opcode, operands }: Instruction): void {
    type.opcode = opcode;
    type.operands = operands;
    if (opcode === op.TypeBool || opcode === op.TypeInt || opcode === op.TypeFloat) return this.scalar(type);
    this.composite(type);
    const parts = type.element ? [type.element] : type.members;
    type.depth = parts.reduce((deepest, { depth }) => Math.max(deepest, depth + 1), 0);
    if (type.depth > limits.typeDepth) fail(`types are nested over the limit of ${limits.typeDepth} deep`);
    if (opcode !== op.TypeArray && opcode !== op.TypeStruct) return;
    const key = `${opcode === op.TypeArray ? operands[1] : ''}:${parts.map(({ shape }) => shape).join()}`;
    if (!this.shapes.has(key)) this.shapes.set(key, type.id);
    type.shape = this.shapes.get(key)!;
  }

  private scalar(type: Type): void {
    const { opcode, operands } = type;
    type.scalar = opcode;
    type.lanes = 1;
    if (opcode === op.TypeBool) return;
    type.width = operands[0];
    if (![8, 16, 32, 64].includes(type.width)) fail(`a scalar cannot have ${type.width} bits`);
    if (opcode === op.TypeInt && operands[1] > 1) fail(`the signedness must be 0 or 1, not ${operands[1]}`);
    if (opcode === op.TypeFloat && !formatOfType(type)) fail(`no float of ${type.width} bits has this encoding`);
  }

  private data(id: Id): Type {
    const type = this.lookup.typeNamed(id);
    if (type.opcode === op.TypeVoid || type.opcode === op.TypeFunction) fail(`no data can have the type %${id}`);
    return type;
  }

  private composite(type: Type): void {
    const { operands } = type;
    const [first, second] = operands;
    switch (type.opcode) {
      case op.TypeVector: {
        const element = (type.element = this.data(first));
        type.isOpen = isPointer(element) || second === 1;
        if (!isScalar(element) && !type.isOpen) fail(`the components of a vector must be scalars, not %${first}`);
        if (second === 0 || second > 0xffff) fail(`a vector cannot have ${second} components`);
        type.scalar = element.scalar;
        type.width = element.width;
        type.lanes = type.length = second;
        return;
      }
      case op.TypeMatrix:
        type.element = this.data(first);
        type.length = second;
        if (type.element.opcode !== op.TypeVector || type.element.scalar !== op.TypeFloat)
          fail(`the columns of a matrix must be vectors of floats, not %${first}`);
        if (second < 2 || second > 4) fail(`a matrix cannot have ${second} columns`);
        return;
      case op.TypeArray:
        type.element = this.data(first);
        type.length = this.lengthOfArray(second);
        return;
      case op.TypeRuntimeArray:
      case op.TypeNodePayloadArrayAMDX:
        type.element = this.data(first);
        type.length = Infinity;
        return;
      case op.TypeStruct:
        type.members = operands.map((id) => this.data(id));
        type.length = operands.length;
        return;
      case op.TypePointer:
        type.element = this.lookup.typeNamed(second);
        return;
      case op.TypeFunction:
        type.members = operands.map((id, at) => (at === 0 ? this.lookup.typeNamed(id) : this.data(id)));
        return;
      case op.TypeImage: {
        const sampled = this.lookup.typeNamed(first);
        if (!isScalar(sampled) && sampled.opcode !== op.TypeVoid) fail('the sampled type must be a scalar, or void');
        return;
      }
      case op.TypeSampledImage:
        if (this.lookup.typeNamed(first).opcode !== op.TypeImage) fail(`%${first} is not an image type`);
        return;
      case op.TypeCooperativeMatrixKHR:
      case op.TypeCooperativeMatrixNV:
      case op.TypeCooperativeVectorNV:
        type.element = this.data(first);
        type.isOpen = true;
        return;
      case op.TypeTensorARM:
        type.isOpen = true;
    }
  }

  private lengthOfArray(id: Id): number {
    const constant = this.lookup.integerConstant(id);
    const length = valueOfConstant(constant) ?? Infinity;
    const isNegative = this.lookup.typeNamed(constant.type).operands[1] === 1 && constant.operands.at(-1)! >= 2 ** 31;
    if (length === 0 || (length < Infinity && isNegative)) fail(`the length %${id} must be at least 1`);
    return length;
  }
}
