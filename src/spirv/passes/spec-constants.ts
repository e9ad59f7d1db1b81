/** Sets the defaults of specialization constants, and freezes them at their defaults. */
import { enums, op } from '../format/grammar.ts';
import { formatOfType, parseNumber } from '../format/literals.ts';
import { type Instruction, type Module, type ModulePass, SpirvError } from '../module.ts';
import { Declarations } from './declarations.ts';

const { Decoration } = enums;

function parseDefaults(text: string | undefined): Map<number, string> {
  const usage = '--set-spec-const-default-value needs pairs of an id and a value, as in "1:100 2:true"';
  if (!text?.trim()) throw new SpirvError(usage);
  const defaults = new Map<number, string>();
  for (const pair of text.trim().split(/\s+/)) {
    const match = /^(\d+|0x[\da-f]+):(\S+)$/i.exec(pair);
    if (!match) throw new SpirvError(`${usage}, not ${pair}`);
    if (defaults.has(Number(match[1]))) throw new SpirvError(`--set-spec-const-default-value sets ${match[1]} twice`);
    defaults.set(Number(match[1]), match[2]);
  }
  return defaults;
}

function setDefault(constant: Instruction, type: Instruction | undefined, value: string): void {
  if (constant.opcode !== op.SpecConstant) {
    if (value !== 'true' && value !== 'false') throw new SpirvError(`${value} is neither true nor false`);
    constant.opcode = value === 'true' ? op.SpecConstantTrue : op.SpecConstantFalse;
    return;
  }
  const format = type && formatOfType(type);
  if (!format) throw new SpirvError('its type has no literals');
  constant.operands = parseNumber(value, format);
}

const frozenOpcodes = new Map<number, number>([
  [op.SpecConstant, op.Constant],
  [op.SpecConstantTrue, op.ConstantTrue],
  [op.SpecConstantFalse, op.ConstantFalse],
]);

/** An id that the module does not have is passed over, so that one list serves every stage of a pipeline. */
export function setSpecConstantDefaults(argument: string | undefined): ModulePass {
  const defaults = parseDefaults(argument);
  return (module, options) => {
    const declarations = new Declarations(module, options);
    const { decorations } = declarations;
    for (const constant of module.globals) {
      const specId = decorations.find(constant.result, Decoration.SpecId)?.parameters[0];
      const value = specId === undefined ? undefined : defaults.get(specId);
      if (value === undefined || !frozenOpcodes.has(constant.opcode)) continue;
      try {
        setDefault(constant, declarations.get(constant.type), value);
      } catch (cause) {
        throw cause instanceof SpirvError
          ? new SpirvError(`specialization constant ${specId}: ${cause.message}`)
          : cause;
      }
    }
  };
}

export function freezeSpecConstants(module: Module): void {
  for (const constant of module.globals) constant.opcode = frozenOpcodes.get(constant.opcode) ?? constant.opcode;
  module.annotations = module.annotations.filter(
    ({ opcode, operands }) => opcode !== op.Decorate || operands[1] !== Decoration.SpecId,
  );
}
