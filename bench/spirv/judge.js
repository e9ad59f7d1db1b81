/** Runs a pass on a module, and has spirv-val judge the output. */
import { spirvVal } from '../../tests/spirv/tools.js';

export function attempt(optimize, { words, env }, flags) {
  try {
    return { output: optimize(words, [`--target-env=${env}`, ...flags]) };
  } catch (error) {
    return { error };
  }
}

/** What is wrong with the result of `attempt`, or `''`. */
export function faultOf(module, flags, { output, error }, validate = spirvVal) {
  if (flags[0] === '--graphics-robust-access' && module.isRobustAccessRefused)
    return error?.name === 'SpirvError' ? '' : 'NOT REFUSED';
  if (error) return `FAILED ${error.name === 'SpirvError' ? error.message : error.stack}`;
  const complaint = validate(output, module.env);
  return complaint && `INVALID ${complaint}`;
}
