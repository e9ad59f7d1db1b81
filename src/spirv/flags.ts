/** Reads spirv-opt's flags into the passes to run and the settings to run them with. */
import { versionOfEnvironment } from './format/environments.ts';
import { functionFlags } from './function-passes.ts';
import { SpirvError, type ModulePass, type PassOptions } from './module.ts';
import { moduleFlags } from './passes/index.ts';

/** A flag is misspelled, is not implemented, or has a wrong argument. */
export class FlagError extends Error {
  override readonly name = 'FlagError';
}

export interface Step {
  readonly flag: string;
  readonly pass: ModulePass;
}

const switches = {
  '--preserve-bindings': 'preserveBindings',
  '--preserve-interface': 'preserveInterface',
  '--preserve-spec-constants': 'preserveSpecConstants',
  '--skip-validation': 'skipValidation',
  '--validate-after-all': 'validateAfterAll',
  '--print-all': 'printAll',
  '--time-report': 'timeReport',
} as const;
const isSwitch = (name: string): name is keyof typeof switches => Object.hasOwn(switches, name);

export interface Plan extends PassOptions, Readonly<Record<(typeof switches)[keyof typeof switches], boolean>> {
  readonly steps: readonly Step[];
  readonly environment?: { readonly name: string; readonly newestVersion: number };
}

const defaultMaxIdBound = 0x3fffff;

/** They switch off checks of spirv-val that the verifier never makes, so they always hold. */
export const validatorFlags = [
  '--before-hlsl-legalization',
  '--relax-block-layout',
  '--relax-logical-pointer',
  '--relax-struct-store',
  '--scalar-block-layout',
  '--skip-block-layout',
  '--workgroup-scalar-block-layout',
];

export const settingFlags = [...Object.keys(switches), '--target-env', '--max-id-bound'];

/** Every pass of spirv-opt 2026.2, implemented or not. */
export const passFlags = [
  '-O',
  '-Os',
  ...`amd-ext-to-khr canonicalize-ids ccp cfg-cleanup code-sink combine-access-chains compact-ids
  convert-local-access-chains convert-relaxed-to-half convert-to-sampled-image copy-propagate-arrays
  descriptor-array-scalar-replacement descriptor-composite-scalar-replacement descriptor-scalar-replacement
  eliminate-dead-branches eliminate-dead-code-aggressive eliminate-dead-const eliminate-dead-functions
  eliminate-dead-input-components eliminate-dead-inserts eliminate-dead-members eliminate-dead-variables
  eliminate-insert-extract eliminate-local-multi-store eliminate-local-single-block eliminate-local-single-store
  fix-func-call-param fix-opextinst-opcodes fix-storage-class flatten-decorations fold-spec-const-op-composite freeze-spec-const
  graphics-robust-access if-conversion inline-entry-points-exhaustive inline-entry-points-opaque
  interpolate-fixup legalize-hlsl legalize-multidim-array local-redundancy-elimination loop-fission loop-fusion loop-invariant-code-motion
  loop-peeling loop-peeling-threshold loop-unroll loop-unroll-partial loop-unswitch merge-blocks merge-return
  modify-maximal-reconvergence private-to-local reduce-load-size redundancy-elimination relax-float-ops
  remove-dont-inline remove-duplicates remove-unused-interface-variables replace-desc-array-access-using-var-index
  replace-invalid-opcode resolve-binding-conflicts scalar-replacement set-spec-const-default-value
  simplify-instructions split-combined-image-sampler spread-volatile-semantics ssa-rewrite strength-reduction
  strip-debug strip-nonsemantic strip-reflect struct-packing switch-descriptorset trim-capabilities unify-const
  upgrade-memory-model vector-dce workaround-1209 wrap-opkill`
    .split(/\s+/)
    .map((name) => `--${name}`),
];

/** The flags whose argument may also be the next word. */
export const takesNextWord = (flag: string): boolean =>
  ['--target-env', '--set-spec-const-default-value', '--loop-unroll-partial'].includes(flag);

const passesWithArgument = new Set([
  '--loop-fission',
  '--loop-fusion',
  '--loop-peeling-threshold',
  '--loop-unroll-partial',
  '--reduce-load-size',
  '--scalar-replacement',
  '--set-spec-const-default-value',
]);

const makerOf = (name: string) => moduleFlags.get(name) ?? functionFlags.get(name);
export const isImplemented = (name: string): boolean => makerOf(name) !== undefined;

function refusalOf(name: string): string {
  if (name === '-Oconfig') return '-Oconfig reads a file, so only the command line takes it: pass its flags instead';
  return passFlags.includes(name) ? `${name} is a spirv-opt flag that is not implemented` : `unknown flag ${name}`;
}

function passOf(name: string, argument: string | undefined): ModulePass {
  const make = makerOf(name);
  if (!make) throw new FlagError(refusalOf(name));
  if (argument !== undefined && !passesWithArgument.has(name)) throw new FlagError(`${name} takes no argument`);
  try {
    return make(argument);
  } catch (cause) {
    throw cause instanceof SpirvError ? new FlagError(cause.message, { cause }) : cause;
  }
}

function environmentOf(name = ''): Plan['environment'] {
  const newestVersion = versionOfEnvironment(name);
  if (newestVersion !== undefined) return { name, newestVersion };
  const examples = 'such as vulkan1.2, spv1.5 or opengl4.5';
  throw new FlagError(
    name
      ? `--target-env has no environment ${name}; name one ${examples}`
      : `--target-env needs an environment, ${examples}`,
  );
}

function idBoundOf(text = ''): number {
  const bound = Number(text);
  if (Number.isInteger(bound) && bound > 0 && bound < 2 ** 32) return bound;
  throw new FlagError('--max-id-bound needs a whole number from 1 to 4294967295, as in --max-id-bound=4194303');
}

export function parseFlags(flags: readonly string[]): Plan {
  if (!Array.isArray(flags) || flags.some((flag) => typeof flag !== 'string'))
    throw new FlagError("the flags must be an array of strings, such as ['-O']");
  const steps: Step[] = [];
  const plan: { -readonly [Key in keyof Plan]: Plan[Key] } = {
    steps,
    maxIdBound: defaultMaxIdBound,
    preserveBindings: false,
    preserveInterface: false,
    preserveSpecConstants: false,
    skipValidation: false,
    validateAfterAll: false,
    printAll: false,
    timeReport: false,
  };
  for (let at = 0; at < flags.length; at++) {
    const flag = flags[at];
    const equals = flag.indexOf('=');
    const name = equals < 0 ? flag : flag.slice(0, equals);
    const argument = equals >= 0 ? flag.slice(equals + 1) : takesNextWord(name) ? flags.at(++at) : undefined;
    if (name === '--target-env') plan.environment = environmentOf(argument);
    else if (name === '--max-id-bound') plan.maxIdBound = idBoundOf(argument);
    else if (!isSwitch(name) && !validatorFlags.includes(name)) steps.push({ flag, pass: passOf(name, argument) });
    else if (argument !== undefined) throw new FlagError(`${name} takes no argument`);
    else if (isSwitch(name)) plan[switches[name]] = true;
  }
  return plan;
}
