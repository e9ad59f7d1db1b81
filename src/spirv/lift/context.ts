/** What the lifted functions of one module share: its types, constants, global values and foreign instructions. */
import { defined } from '../../core/diagnostics.ts';
import { licenceBits } from '../../core/licences.ts';
import { rangeOfType } from '../../core/ranges.ts';
import { SsaFunction, type Action, type Parameter } from '../../ssa/ir.ts';
import { enums, op } from '../format/grammar.ts';
import type { OperandContext } from '../format/operands.ts';
import type { Id, Instruction, Module, PassOptions } from '../module.ts';
import type { Decoration } from '../passes/decorations.ts';
import { Annotations } from './annotations.ts';
import { Constants } from './constants.ts';
import { Declarations } from './declarations.ts';
import { Memory, type Effects } from './effects.ts';
import { kernelRules, shaderRules, type Code } from './forms.ts';
import { Types } from './types.ts';

/** A foreign instruction without its values. Two with one template and the same values are the same computation. */
export interface Template {
  readonly opcode: number;
  readonly code: Code;
  /** The operands, with 0 at each of the `slots`, where the values go. */
  readonly words: readonly number[];
  readonly slots: readonly number[];
  readonly decorations: readonly Decoration[];
  /** Nothing in the module forbids computing it now. */
  readonly folds: boolean;
}

const { Capability } = enums;
const floatControls = [
  Capability.DenormPreserve,
  Capability.DenormFlushToZero,
  Capability.SignedZeroInfNanPreserve,
  Capability.RoundingModeRTE,
  Capability.RoundingModeRTZ,
  Capability.FloatControls2,
  Capability.RoundToInfinityINTEL,
  Capability.FloatingPointModeINTEL,
  Capability.FunctionFloatControlINTEL,
];
const holders = new Set<number>([op.TypeStruct, op.TypeArray, op.TypeRuntimeArray, op.TypePointer]);

/** Comparisons get none of them, so that `x != x` still finds a NaN. */
export const shaderLicences = licenceBits(['reassociate', 'noNaN', 'noSignedZero', 'reciprocal']);

export class Context {
  readonly annotations: Annotations;
  readonly declarations: Declarations;
  readonly types: Types;
  readonly constants: Constants;
  readonly memory: Memory;
  readonly operands: OperandContext;
  readonly isShader: boolean;
  /** Otherwise float arithmetic is foreign, and stays as it is. */
  readonly foldsFloats: boolean;
  /** No output is `Invariant`, so a float may depend on how else the shader uses the parts of its expression. */
  readonly reordersFloats: boolean;
  /**
   * The global values that are no literals: variables, specialization constants and NaNs. Each is one parameter, which no
   * function lists and whose id every function keeps free, so that inlining has nothing to pass.
   */
  readonly symbols = new Map<Id, Parameter>();
  /** Some function uses an image outside the block that made it, as naga's do. Others may then do so too. */
  sharesImages = false;
  private readonly templates = new Map<string, Template>();

  constructor(
    readonly module: Module,
    options: Pick<PassOptions, 'maxIdBound'>,
  ) {
    this.annotations = new Annotations(module);
    this.declarations = new Declarations(module, options, (id) => this.annotations.of(id).length > 0);
    this.types = new Types(this.declarations);
    this.constants = new Constants(this.declarations, this.types);
    this.memory = new Memory(this.declarations, this.annotations);
    const { capabilities, sets } = this.declarations;
    this.operands = { sets, wideValues: new Set() };
    this.isShader = capabilities.has(Capability.Shader);
    this.foldsFloats = this.isShader && !floatControls.some((it) => capabilities.has(it));
    this.reordersFloats = this.foldsFloats && !this.annotations.isUsed(enums.Decoration.Invariant);
    this.catchUp();
  }

  /** Takes in what others appended to the global section. */
  catchUp(): void {
    this.declarations.catchUp((instruction) => this.add(instruction));
  }

  private add(instruction: Instruction): void {
    const { opcode, result } = instruction;
    if (!instruction.type) {
      this.types.add(instruction);
      if (holders.has(opcode)) this.memory.add(instruction);
    } else if (opcode !== op.ExtInst && opcode !== op.ExtInstWithForwardRefsKHR && !this.constants.add(instruction)) {
      const type = this.types.of(instruction.type);
      if (type.kind === 'pointer') this.memory.add(instruction, type);
      const [id, name, memory] = [this.symbols.size, String(result), this.memory.kindOf(instruction)];
      this.symbols.set(result, { kind: 'parameter', id, name, type, range: rangeOfType(type), memory });
    }
  }

  newFunction(rules = this.isShader ? shaderRules : kernelRules): SsaFunction {
    const fn = new SsaFunction(rules);
    fn.valueCount = this.symbols.size;
    fn.isStructured = this.isShader;
    fn.selectsComposites = this.module.version >= 0x10400;
    return fn;
  }

  foreign(template: Template, effects: Effects): Action {
    let name = `${template.opcode} ${template.words.join()}`;
    for (const { kind, parameters } of template.decorations) name += ` ${kind}:${parameters.join()}`;
    if (!this.templates.has(name)) this.templates.set(name, template);
    return { kind: 'foreign', name, effects, mayNotReturn: false };
  }

  templateOf({ name }: { readonly name: string }): Template {
    return defined(this.templates.get(name), `the foreign instruction ${name}`);
  }
}
