/** Names ids as spirv-dis does: after debug names, built-ins, and what types and constants are. */
import type { Id, Instruction } from '../module.ts';
import { enums, grammarOfEnumerant, nameOfOpcode, op } from './grammar.ts';
import { formatOfType, type NumberFormat, printNumber } from './literals.ts';
import { stringAt } from './operands.ts';

const integerNames: Record<number, string | undefined> = { 8: 'char', 16: 'short', 32: 'int', 64: 'long' };
const floatNames: Record<number, string | undefined> = { 16: 'half', 32: 'float', 64: 'double' };
const { BFloat16KHR, Float8E4M3EXT, Float8E5M2EXT } = enums.FPEncoding;
const encodingNames = { [BFloat16KHR]: 'bfloat16', [Float8E4M3EXT]: 'fp8e4m3', [Float8E5M2EXT]: 'fp8e5m2' };

const enumerantName = (kind: string, value: number) => grammarOfEnumerant(kind, value)!.name;

/** The built-ins of early SPIR-V have names: GLSL's where it has one. */
function builtInName(value: number): string | undefined {
  const name = enumerantName('BuiltIn', value);
  const { WorkDim, SubgroupLocalInvocationId, InstanceIndex, BaseInstance, SubgroupEqMask, SubgroupLtMask } =
    enums.BuiltIn;
  if (value >= WorkDim && value <= SubgroupLocalInvocationId) return name;
  if (value >= SubgroupEqMask && value <= SubgroupLtMask) return `${name}KHR`;
  if (value > InstanceIndex && value !== BaseInstance) return undefined;
  return `gl_${name.replace(/Id$/, 'ID').replace('Workgroup', 'WorkGroup')}`;
}

/** The name of a type holds those of its parts, so a chain of types would make text of quadratic size. */
const longestName = 1024;

export function friendlyNames(instructions: readonly Instruction[]): Map<Id, string> {
  const names = new Map<Id, string>();
  /** For each name in use, the next suffix to try. */
  const suffixes = new Map<string, number>();
  const formats = new Map<Id, NumberFormat | undefined>();
  const nameOf = (id: Id) => names.get(id) ?? String(id);

  function save(id: Id, wanted: string | undefined): void {
    if (wanted === undefined || names.has(id)) return;
    const base = wanted.length > longestName ? String(id) : sanitized(wanted);
    let name = base;
    let suffix = suffixes.get(base) ?? 0;
    while (suffixes.has(name)) name = `${base}_${suffix++}`;
    suffixes.set(name, 0).set(base, suffix);
    names.set(id, name);
  }

  function describe({ opcode, type, result, operands }: Instruction): string {
    const [first, second] = operands;
    switch (opcode) {
      case op.TypeVoid:
        return 'void';
      case op.TypeBool:
        return 'bool';
      case op.TypeInt:
        return second ? (integerNames[first] ?? `i${first}`) : `u${integerNames[first] ?? first}`;
      case op.TypeFloat:
        return encodingNames[second] ?? floatNames[first] ?? `fp${first}`;
      case op.TypeVector:
        return `v${second}${nameOf(first)}`;
      case op.TypeMatrix:
        return `mat${second}${nameOf(first)}`;
      case op.TypeArray:
        return `_arr_${nameOf(first)}_${nameOf(second)}`;
      case op.TypeRuntimeArray:
        return `_runtimearr_${nameOf(first)}`;
      case op.TypeNodePayloadArrayAMDX:
        return `_payloadarr_${nameOf(first)}`;
      case op.TypePointer:
        return `_ptr_${enumerantName('StorageClass', first)}_${nameOf(second)}`;
      case op.TypeUntypedPointerKHR:
        return `_ptr_${enumerantName('StorageClass', first)}`;
      case op.TypePipe:
        return `Pipe${enumerantName('AccessQualifier', first)}`;
      case op.TypeEvent:
      case op.TypeDeviceEvent:
      case op.TypeReserveId:
      case op.TypeQueue:
      case op.TypePipeStorage:
      case op.TypeNamedBarrier:
        return nameOfOpcode(opcode).slice('OpType'.length);
      case op.TypeOpaque:
        return `Opaque_${sanitized(stringAt(operands, 0))}`;
      case op.TypeStruct:
        return `_struct_${result}`;
      case op.ConstantTrue:
        return 'true';
      case op.ConstantFalse:
        return 'false';
      case op.Constant: {
        const format = formats.get(type);
        return format ? `${nameOf(type)}_${printNumber(operands, format).replaceAll('-', 'n')}` : String(result);
      }
      default:
        return String(result);
    }
  }

  for (const instruction of instructions) {
    const { opcode, result, operands } = instruction;
    if (opcode === op.TypeInt || opcode === op.TypeFloat) formats.set(result, formatOfType(instruction));
    if (result) save(result, describe(instruction));
    else if (opcode === op.Name) save(operands[0], stringAt(operands, 1));
    else if (opcode === op.Decorate && operands[1] === enums.Decoration.BuiltIn)
      save(operands[0], builtInName(operands[2]));
  }
  return names;
}

const encoder = new TextEncoder();

/** Each byte that an id cannot have becomes `_`. */
const sanitized = (name: string) => name.replace(/\W+/g, (run) => '_'.repeat(encoder.encode(run).length)) || '_';
