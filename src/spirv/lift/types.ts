/** The types of a module as core types, and back. Each declaration has a core type of its own. */
import { InternalError } from '../../core/diagnostics.ts';
import { array, bool, distinct, float, int, isBool, isNumeric, matrix, opaque } from '../../core/types.ts';
import { memberCount, pointerTo, scalarOf, struct, withLanes, type Type } from '../../core/types.ts';
import { enums, grammarOfEnumerant, grammarOfOpcode, op } from '../format/grammar.ts';
import { SpirvError, type Id, type Instruction } from '../module.ts';
import type { Declarations } from './declarations.ts';

export const voidType = opaque('void');
const signedTag = 'signed';

export const isSigned = (type: Type): boolean => scalarOf(type).tag?.startsWith(signedTag) === true;

/** Types that nest deeper are opaque, so that walks over types and constants may recurse. */
const depthLimit = 64;

const { Capability } = enums;
const imageTypes = new Set<number | undefined>([op.TypeImage, op.TypeSampler, op.TypeSampledImage]);
const storageClassName = (number: number) => grammarOfEnumerant('StorageClass', number)?.name ?? String(number);

export class Types {
  private readonly types = new Map<Id, Type>();
  private readonly ids = new Map<Type, Id>();
  private readonly depths = new Map<Type, number>();
  private readonly repeats = new Map<Type, number>();

  constructor(private readonly declarations: Declarations) {}

  /** Takes the module's global instructions in order. */
  add(instruction: Instruction): void {
    const { opcode, result, operands } = instruction;
    if (opcode === op.TypeForwardPointer)
      this.bind(operands[0], pointerTo(opaque('forward'), storageClassName(operands[1])));
    else if (result && !instruction.type && !this.types.has(result) && opcode !== op.TypeFunction)
      if (grammarOfOpcode(opcode)?.name.startsWith('OpType')) this.bind(result, this.shapeOf(instruction));
  }

  of(id: Id): Type {
    const type = this.types.get(id);
    if (type) return type;
    if (this.declarations.get(id)?.opcode === op.TypeFunction) return opaque('function');
    throw new SpirvError(`%${id} is used as a type, and is none`);
  }

  /** An image, a sampler or both. */
  isImage(type: Type): boolean {
    return type.kind === 'opaque' && imageTypes.has(this.declarations.get(this.ids.get(type) ?? 0)?.opcode);
  }

  /** Declares the type if the module lacks it. */
  idOf(type: Type): Id {
    let id = this.ids.get(type);
    if (id) return id;
    const [opcode, ...operands] = this.spell(type);
    id = this.declarations.declare(opcode, 0, operands);
    this.bind(id, type);
    return id;
  }

  private spell(type: Type): number[] {
    const { kind, bits, lanes, pointee, storageClass } = type;
    if (lanes > 1) return [op.TypeVector, this.idOf(scalarOf(type)), lanes];
    if (isBool(type)) return [op.TypeBool];
    if (kind === 'int') return [op.TypeInt, bits, Number(isSigned(type))];
    if (kind === 'float') return [op.TypeFloat, bits];
    if (kind === 'matrix' && type.element) return [op.TypeMatrix, this.idOf(type.element), memberCount(type)];
    if (type === voidType) return [op.TypeVoid];
    if (!pointee) throw new InternalError(`the module has no type ${type.name}`);
    return [op.TypePointer, enums.StorageClass[storageClass as keyof typeof enums.StorageClass], this.idOf(pointee)];
  }

  private bind(id: Id, shape: Type): void {
    const repeats = this.repeats.get(shape) ?? 0;
    this.repeats.set(shape, repeats + 1);
    const type = repeats === 0 ? shape : distinct(shape, `${shape.tag ?? ''}${repeats}`);
    this.depths.set(type, this.depths.get(shape) ?? 0);
    this.types.set(id, type);
    this.ids.set(type, id);
  }

  private nested(parts: readonly Id[], make: (parts: Type[]) => Type): Type {
    const types = parts.map((id) => this.of(id));
    const depth = 1 + types.reduce((deepest, part) => Math.max(deepest, this.depths.get(part) ?? 0), 0);
    if (depth > depthLimit) return opaque('deep');
    const type = make(types);
    this.depths.set(type, depth);
    return type;
  }

  /** A narrow number that the module may only load, store and convert is opaque, so that it never becomes a constant. */
  private shapeOf({ opcode, operands }: Instruction): Type {
    const [first, second] = operands;
    const { capabilities } = this.declarations;
    switch (opcode) {
      case op.TypeVoid:
        return voidType;
      case op.TypeBool:
        return bool;
      case op.TypeInt: {
        const computes =
          first === 32 || first === 64 || capabilities.has(first === 8 ? Capability.Int8 : Capability.Int16);
        if (!computes || ![8, 16, 32, 64].includes(first)) break;
        return second ? distinct(int(first), signedTag) : int(first);
      }
      case op.TypeFloat:
        if (operands.length > 1) break;
        if (first === 32 || first === 64 || (first === 16 && capabilities.has(Capability.Float16))) return float(first);
        break;
      case op.TypeVector:
        if (isNumeric(this.of(first)) && second > 1 && second <= 16) return withLanes(this.of(first), second);
        break;
      case op.TypeMatrix:
        if (isNumeric(this.of(first))) return matrix(this.of(first), second);
        break;
      case op.TypeArray: {
        const length = this.declarations.get(second);
        const isFixed = length?.opcode === op.Constant && !length.operands[1];
        return this.nested([first], ([element]) => array(element, isFixed ? length.operands[0] : undefined));
      }
      case op.TypeRuntimeArray:
        return this.nested([first], ([element]) => array(element));
      case op.TypeStruct:
        return this.nested(operands, struct);
      case op.TypePointer:
        return pointerTo(this.of(second), storageClassName(first));
      case op.TypeUntypedPointerKHR:
        return pointerTo(opaque('untyped'), storageClassName(first));
    }
    return opaque(grammarOfOpcode(opcode)?.name ?? 'unknown');
  }
}
