/** Reads a module, runs the passes that spirv-opt's flags ask for, and writes it again. */
import { parseFlags, type Plan, type Step } from './flags.ts';
import { versionText, WordError } from './format/binary.ts';
import { disassemble } from './format/disassemble.ts';
import { readModule } from './format/read.ts';
import { writeModule } from './format/write.ts';
import { type Module, SpirvError } from './module.ts';
import { verifyModule } from './verify/module.ts';

function checkHeader({ version, bound }: Module, { environment, maxIdBound, skipValidation }: Plan): void {
  if (environment && version > environment.newestVersion) {
    const [found, newest] = [version, environment.newestVersion].map(versionText);
    throw new WordError(1, `the module is SPIR-V ${found}, and ${environment.name} takes at most ${newest}`);
  }
  if (bound > maxIdBound && !skipValidation)
    throw new WordError(3, `the id bound ${bound} is over the limit of ${maxIdBound}, which --max-id-bound sets`);
}

function runStep(module: Module, { flag, pass }: Step, plan: Plan): void {
  let context = flag;
  try {
    pass(module, plan);
    context = `the module is invalid after ${flag}`;
    if (plan.validateAfterAll) verifyModule(module);
  } catch (cause) {
    if (cause instanceof SpirvError) throw new SpirvError(`${context}: ${cause.message}`, { cause });
    if (!plan.skipValidation) throw cause;
    throw new SpirvError(`${flag} failed on a module that was not validated: ${String(cause)}`, { cause });
  }
}

export function runPlan(file: Uint32Array | Uint8Array, plan: Plan): Uint32Array {
  const report = ['      ms  step'];
  function timed<Result>(name: string, action: () => Result): Result {
    const start = performance.now();
    const result = action();
    report.push(`${(performance.now() - start).toFixed(2).padStart(8)}  ${name}`);
    return result;
  }
  const module = timed('read', () => readModule(file));
  const print = (when: string) => plan.printAll && console.error(`; IR ${when}\n${disassemble(writeModule(module))}`);
  checkHeader(module, plan);
  if (!plan.skipValidation) timed('verify', () => verifyModule(module));
  for (const step of plan.steps) {
    print(`before pass ${step.flag}`);
    timed(step.flag, () => runStep(module, step, plan));
  }
  print('after last pass');
  const words = timed('write', () => writeModule(module));
  if (plan.timeReport) console.error(report.join('\n'));
  return words;
}

/** Optimizes a binary module. The flags are spirv-opt's. A bad flag, a bad module or a pass that refuses throws. */
export const optimize = (module: Uint32Array | Uint8Array, flags: readonly string[]): Uint32Array =>
  runPlan(module, parseFlags(flags));
