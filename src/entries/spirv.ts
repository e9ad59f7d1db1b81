/** `polyloom/spirv`: an optimizer that takes spirv-opt's flags, an assembler and a disassembler. */
export { assemble } from '../spirv/format/assemble.ts';
export { disassemble } from '../spirv/format/disassemble.ts';
export { optimize } from '../spirv/optimize.ts';
