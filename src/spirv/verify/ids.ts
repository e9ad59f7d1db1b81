/** The definition of each id, and the checks that ids are under the bound, defined once, and defined before use. */
import { grammarOfOpcode, nameOfOpcode, op } from '../format/grammar.ts';
import { stringAt } from '../format/operands.ts';
import type { Id, Instruction, Module, SpirvFunction } from '../module.ts';
import { fail } from './fault.ts';
import { isIntegerScalar, noType, Type, type TypeLookup } from './types.ts';

export interface Definition {
  readonly instruction: Instruction;
  /** The function that it is local to. */
  readonly owner: SpirvFunction | undefined;
  /** The number of its block there, or -1. */
  readonly block: number;
  /** Of a value, once the checks have passed it. */
  type: Type;
  /** What a type's declaration declares. */
  declared: Type | undefined;
  /** Whether the checks, which go through the file in order, have passed it. */
  isBehind: boolean;
}

const label: Instruction = { opcode: op.Label, type: 0, result: 0, operands: [] };

export const isConstant = (opcode: number) =>
  opcode === op.Undef || /^Op(Spec|Graph)?Constant/.test(grammarOfOpcode(opcode)!.name);

export class Ids implements TypeLookup {
  /** Has room in proportion to the module, whatever its bound. Ids past its end go in the map. */
  private readonly near: (Definition | undefined)[];
  private readonly far = new Map<Id, Definition>();
  readonly sets: ReadonlyMap<Id, string>;
  readonly wideValues = { has: (id: Id) => (this.find(id)?.type.width ?? 0) > 32 };

  constructor(private readonly module: Module) {
    let room = module.globals.length;
    for (const { blocks } of module.functions) for (const { instructions } of blocks) room += instructions.length;
    this.near = Array<Definition | undefined>(2 * room).fill(undefined);
    this.sets = new Map(module.imports.map(({ result, operands }) => [result, stringAt(operands, 0)]));
    for (const section of [module.imports, module.debug, module.annotations, module.globals]) this.addAll(section);
    for (const owner of module.functions) {
      this.addAll(owner.before);
      this.addAll([owner.definition]);
      this.addAll(owner.header, owner);
      owner.blocks.forEach(({ label: id, instructions }, block) => {
        this.add(id, label, owner, block);
        this.addAll(instructions, owner, block);
      });
    }
    this.addAll(module.trailer);
  }

  private addAll(instructions: readonly Instruction[], owner?: SpirvFunction, block = -1): void {
    for (let at = 0; at < instructions.length; at++) {
      const instruction = instructions[at];
      if (instruction.result !== 0) this.add(instruction.result, instruction, owner, block);
    }
  }

  private add(id: Id, instruction: Instruction, owner: SpirvFunction | undefined, block: number): void {
    const { near, module } = this;
    const isNew = !this.find(id);
    const definition = { instruction, owner, block, type: noType, declared: undefined, isBehind: false };
    if (id < near.length) near[id] = definition;
    else this.far.set(id, definition);
    if (id < module.bound && isNew) return;
    const culprit = instruction === label ? owner!.blocks[block] : instruction;
    fail(id < module.bound ? `%${id} is defined twice` : `%${id} is not under the bound of ${module.bound}`, culprit);
  }

  private find(id: Id): Definition | undefined {
    return id < this.near.length ? this.near[id] : this.far.get(id);
  }

  get(id: Id): Definition {
    return this.find(id) ?? fail(`the id %${id} is undefined`);
  }

  /** The instruction that defines an id, which must have the given opcode. */
  madeBy(id: Id, opcode: number): Instruction {
    const { instruction } = this.get(id);
    if (instruction.opcode !== opcode)
      fail(`%${id} must be the result of ${nameOfOpcode(opcode)}, not of ${nameOfOpcode(instruction.opcode)}`);
    return instruction;
  }

  typeNamed(id: Id): Type {
    const { declared, instruction, isBehind } = this.get(id);
    if (declared) return declared;
    fail(
      isBehind || instruction.type ? `%${id} is not a type` : `%${id} is not a type, or is used before its definition`,
    );
  }

  integerConstant(id: Id): Instruction {
    const { instruction, type } = this.get(id);
    if (!isIntegerScalar(type) || !isConstant(instruction.opcode)) fail(`%${id} must be an integer constant`);
    return instruction;
  }

  /** Lets other types name a pointer type before its declaration. */
  declareAhead(id: Id): void {
    const definition = this.get(id);
    const { opcode, operands } = definition.instruction;
    if (opcode !== op.TypeUntypedPointerKHR) {
      this.madeBy(id, op.TypePointer);
      this.madeBy(operands[1], op.TypeStruct);
    }
    definition.declared ??= Object.assign(new Type(id), { opcode, operands });
  }
}
