/** Clamps every index and texel coordinate, so that no pointer leaves its object. */
import { enums, op } from '../format/grammar.ts';
import { type Id, type Instruction, type Module, type ModulePass, SpirvError } from '../module.ts';
import { Clamper } from './clamping.ts';
import { instruction as make, isAccessChain } from './declarations.ts';
import { capabilitiesOf } from './decorations.ts';

const { AddressingModel, Capability, Dim } = enums;

function refuseUnboundedModules(module: Module): void {
  const capabilities = capabilitiesOf(module);
  if (!capabilities.has(Capability.Shader)) throw new SpirvError('it needs a module with the Shader capability');
  for (const name of ['VariablePointers', 'VariablePointersStorageBuffer', 'RuntimeDescriptorArray'] as const)
    if (capabilities.has(Capability[name])) throw new SpirvError(`it cannot take a module with the ${name} capability`);
  if (module.model.some(({ opcode, operands }) => opcode === op.MemoryModel && operands[0] !== AddressingModel.Logical))
    throw new SpirvError('it needs the Logical addressing model');
}

const isUntypedChain = (opcode: number) =>
  opcode === op.UntypedAccessChainKHR || opcode === op.UntypedInBoundsAccessChainKHR;

/** Where a chain picks a runtime array out of a struct, which alone knows its length. */
interface ArrayOwner {
  readonly chain: Instruction;
  readonly position: number;
  readonly struct: Id;
}

class RobustAccess {
  /** For the pointers to runtime arrays. */
  private readonly owners = new Map<Id, ArrayOwner>();
  queriesImages = false;

  constructor(private readonly clamper: Clamper) {}

  clamp(instruction: Instruction): void {
    const { opcode, result, operands } = instruction;
    if (isAccessChain(opcode) || isUntypedChain(opcode)) this.clampChain(instruction);
    else if (opcode === op.ImageTexelPointer) this.clampTexel(instruction);
    else if (opcode === op.CopyObject && this.owners.has(operands[0]))
      this.owners.set(result, this.owners.get(operands[0])!);
    else if (opcode === op.VectorExtractDynamic || opcode === op.VectorInsertDynamic) {
      const last = operands.length - 1;
      operands[last] = this.clampIndex(operands[last], this.clamper.typeOf(operands[0]));
    }
  }

  /** Into a composite whose type gives its size. */
  private clampIndex(index: Id, type: Id): Id {
    const { clamper } = this;
    const composite = clamper.declarations.get(type);
    switch (composite?.opcode) {
      case op.TypeVector:
      case op.TypeMatrix:
        return clamper.belowLiteral(index, BigInt(composite.operands[1]));
      case op.TypeArray:
      case op.TypeVectorIdEXT:
        return clamper.below(index, composite.operands[1]);
      default:
        throw new SpirvError(`the type %${type} is indexed, and its size is not known`);
    }
  }

  private clampChain(chain: Instruction): void {
    const { clamper } = this;
    const { declarations } = clamper;
    const { operands } = chain;
    const isUntyped = isUntypedChain(chain.opcode);
    const base = operands[isUntyped ? 1 : 0];
    let type = isUntyped ? operands[0] : declarations.pointeeOf(clamper.typeOf(base));
    let owner = isUntyped ? undefined : this.owners.get(base);
    for (let position = isUntyped ? 2 : 1; position < operands.length; position++) {
      const index = operands[position];
      const opcode = declarations.get(type)?.opcode;
      if (opcode === op.TypeRuntimeArray) {
        // Behind an untyped pointer, such as a descriptor heap, a bare array has no length to ask for.
        if (owner) operands[position] = clamper.below(index, this.lengthOf(owner));
        else if (!isUntyped) throw new SpirvError(`%${chain.result} indexes a runtime array that is in no struct`);
      } else if (opcode !== op.TypeStruct) operands[position] = this.clampIndex(index, type);
      owner = opcode === op.TypeStruct ? { chain, position, struct: type } : undefined;
      type = declarations.partOf(type, owner ? Number(declarations.integerOf(index)) : 0);
    }
    if (owner && declarations.get(type)?.opcode === op.TypeRuntimeArray) this.owners.set(chain.result, owner);
  }

  /** The indexes before the member's are clamped already. */
  private lengthOf({ chain, position, struct }: ArrayOwner): Id {
    const { clamper } = this;
    const { declarations } = clamper;
    const { opcode, type, result, operands } = chain;
    const isUntyped = isUntypedChain(opcode);
    const basePosition = isUntyped ? 1 : 0;
    let pointer = operands[basePosition];
    if (position > basePosition + 1) {
      const pointerType = isUntyped ? type : declarations.pointerType(declarations.get(type)!.operands[0], struct);
      const path = operands.slice(0, position);
      pointer = clamper.emit(opcode, pointerType, path, [result, ...path]);
    }
    const member = Number(declarations.integerOf(operands[position]));
    return isUntyped
      ? clamper.emit(op.UntypedArrayLengthKHR, clamper.unsigned(32), [struct, pointer, member])
      : clamper.emit(op.ArrayLength, clamper.unsigned(32), [pointer, member]);
  }

  private clampTexel({ result, operands }: Instruction): void {
    const { clamper } = this;
    const [pointer, coordinate, sample] = operands;
    const imageType = clamper.declarations.get(clamper.declarations.pointeeOf(clamper.typeOf(pointer)));
    if (imageType?.opcode !== op.TypeImage) throw new SpirvError(`%${result} does not point into an image`);
    this.queriesImages = true;
    const image = clamper.emit(op.Load, imageType.result, [pointer], [pointer, result]);
    operands[1] = clamper.inside(coordinate, this.sizeOf(image, imageType, clamper.typeOf(coordinate)));
    const isMultisampled = imageType.operands[4] === 1;
    if (isMultisampled)
      operands[2] = clamper.below(sample, clamper.emit(op.ImageQuerySamples, clamper.unsigned(32), [image]));
  }

  /** The bounds of a coordinate of `type`. In a cube, the third lane counts faces, six to a layer. */
  private sizeOf(image: Id, imageType: Instruction, type: Id): Id {
    const { clamper } = this;
    const { declarations } = clamper;
    const [, dim, , isArrayed, isMultisampled, sampled] = imageType.operands;
    const hasLevels = sampled === 1 && !isMultisampled && dim !== Dim.Buffer && dim !== Dim.Rect;
    const query = (sizeType: Id) =>
      hasLevels
        ? clamper.emit(op.ImageQuerySizeLod, sizeType, [image, declarations.integer(clamper.unsigned(32), 0)])
        : clamper.emit(op.ImageQuerySize, sizeType, [image]);
    if (dim !== Dim.Cube) return query(type);
    const lane = declarations.partOf(type, 0);
    const [one, six] = [1, 6].map((value) => declarations.integer(lane, value));
    if (isArrayed)
      return clamper.emit(op.IMul, type, [
        query(type),
        declarations.declare(op.ConstantComposite, type, [one, one, six]),
      ]);
    return clamper.emit(op.CompositeConstruct, type, [query(declarations.type(op.TypeVector, lane, 2)), six]);
  }
}

export const graphicsRobustAccess: ModulePass = (module, options) => {
  refuseUnboundedModules(module);
  const clamper = new Clamper(module, options);
  const access = new RobustAccess(clamper);
  for (const { blocks } of module.functions)
    for (const block of blocks) {
      clamper.output = [];
      for (const instruction of block.instructions) {
        access.clamp(instruction);
        clamper.output.push(instruction);
      }
      block.instructions = clamper.output;
    }
  if (access.queriesImages && !capabilitiesOf(module).has(Capability.ImageQuery))
    module.capabilities.push(make(op.Capability, 0, 0, [Capability.ImageQuery]));
};
