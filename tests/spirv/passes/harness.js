// Builds small modules around the lines that a test is about, and shows what flags make of them.

import { expect } from 'vitest';
import { assemble } from '../../../src/spirv/format/assemble.ts';
import { disassemble } from '../../../src/spirv/format/disassemble.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { glslang, lacksTools, spirvDis, spirvVal } from '../tools.js';

/** Every id gets its own name, so that the output can be read by the input's names. */
export function shader({
  env = 'spv1.3',
  head = '',
  entry = 'OpEntryPoint GLCompute %main "main"\nOpExecutionMode %main LocalSize 1 1 1',
  strings = '',
  annotations = '',
  globals = '',
  main = '',
  functions = '',
}) {
  const before = `OpCapability Shader\n${head}\nOpMemoryModel Logical GLSL450\n${entry}\n${strings}`;
  const after = `${annotations}
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    ${globals}
    ${procedure('main', main)}
    ${functions}`;
  const names = [...(before + after).matchAll(/%(\w+) =/g)].map(([, name]) => `OpName %${name} "${name}"`);
  return { env, words: assemble([before, ...names, after].join('\n'), { targetEnv: env }) };
}

export const procedure = (name, body) => `
  %${name} = OpFunction %void None %procedure
  %${name}_entry = OpLabel
  ${body}
  OpReturn
  OpFunctionEnd`;

/** The text of the output, which the verifier and, if it is here, spirv-val must accept. */
export function optimized({ words, env }, ...flags) {
  const output = optimize(words, [...flags, '--validate-after-all']);
  if (!lacksTools) expect(spirvVal(output, env)).toBe('');
  let text = disassemble(output).replace(/^ +/gm, '');
  // An import comes before its name, so the disassembler gives it a number.
  for (const [, id, name] of text.matchAll(/OpName (%\d+) "(\w+)"/g))
    text = text.replace(new RegExp(`${id}\\b`, 'g'), `%${name}`);
  return text;
}

/** The optimized functions of a GLSL shader, as text. */
export function compiled(source, stage, flags = ['-O']) {
  const output = optimize(glslang(`#version 460\n${source}`, stage, ['-Od', '--target-env', 'vulkan1.2']), flags);
  expect(spirvVal(output, 'vulkan1.2')).toBe('');
  return spirvDis(output);
}

/** Those of the names, given with spaces between, that the text defines. */
export const survivors = (text, names) =>
  names
    .split(' ')
    .filter((name) => text.includes(`\n%${name} = `))
    .join(' ');

export const countOf = (text, pattern) => text.match(new RegExp(pattern, 'g'))?.length ?? 0;

export const debugHead = `OpExtension "SPV_KHR_non_semantic_info"
  %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"`;

/** Describes the global variable `%described`. The strings must define `%text`. */
export const debugGlobal = `
  %u0 = OpConstant %uint 0
  %u4 = OpConstant %uint 4
  %u32 = OpConstant %uint 32
  %source = OpExtInst %void %debug DebugSource %text
  %unit = OpExtInst %void %debug DebugCompilationUnit %u4 %u4 %source %u0
  %basic = OpExtInst %void %debug DebugTypeBasic %text %u32 %u4 %u0
  %description = OpExtInst %void %debug DebugGlobalVariable %text %basic %source %u0 %u0 %unit %text %described %u4`;
