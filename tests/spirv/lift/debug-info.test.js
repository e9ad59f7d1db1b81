// Debug information survives the passes on functions, and has no say in what they make.

import { describe, expect, test } from 'vitest';
import { ownModules } from '../../../bench/spirv/inputs.js';
import { nameOfOpcode } from '../../../src/spirv/format/grammar.ts';
import { forEachIdOperand, instructionsOfFunction, operandContext } from '../../../src/spirv/format/operands.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { countOf, optimized, shader } from '../passes/harness.js';
import { glslang, lacksTools, spirvDis, spirvVal } from '../tools.js';

const strip = ['--strip-debug', '--strip-nonsemantic'];

/** The functions as text, with local ids numbered in order and each global one spelled out. */
function codeOf(words) {
  const module = readModule(words);
  const context = operandContext(module);
  const names = new Map();
  const nameOf = (id) => names.get(id) ?? names.set(id, `%${names.size - module.globals.length}`).get(id);
  const spell = (it, name) => {
    const operands = [...it.operands];
    forEachIdOperand(it, (at) => (operands[at] = name(operands[at])), context);
    return `${nameOfOpcode(it.opcode)} ${it.type ? name(it.type) : ''} ${operands.join(' ')}`;
  };
  for (const it of module.globals) names.set(it.result || -names.size, `(${spell(it, (id) => names.get(id))})`);
  return module.functions
    .flatMap((it) => instructionsOfFunction(it))
    .map((it) => `${it.result ? nameOf(it.result) : ''} ${spell(it, nameOf)}`);
}

const flagLists = [
  '-O',
  '-Os',
  '--inline-entry-points-exhaustive --scalar-replacement --convert-local-access-chains --ssa-rewrite --ccp ' +
    '--loop-invariant-code-motion --loop-unswitch --loop-unroll-partial=2 --if-conversion --vector-dce --merge-blocks',
];

describe.skipIf(lacksTools)("with glslang's debug information", () => {
  // Each list takes a third of the shaders.
  test.each(flagLists)('%s and then stripping is stripping and then the same', (list) => {
    const flags = list.split(' ');
    const isWanted = ({ name }, at) => name.endsWith('-gVS') && at % 3 === flagLists.indexOf(list);
    for (const { name, words, env } of ownModules(isWanted)) {
      const output = optimize(words, flags);
      expect(spirvVal(output, env), name).toBe('');
      expect(codeOf(optimize(output, strip)), name).toEqual(codeOf(optimize(words, [...strip, ...flags])));
    }
  });

  const source = `#version 450
    struct Pair { float near; float far; };
    layout(location = 0) in vec2 range;
    layout(location = 0) out float colour;
    float inner(float v) { return sqrt(v); }
    float outer(float v) { return inner(v) * v; }
    void main() {
      Pair pair;
      pair.near = outer(range.x);
      pair.far = outer(range.y);
      colour = pair.far - pair.near;
    }`;
  const linesOf = (...flags) => spirvDis(optimize(glslang(source, 'frag', ['-Od', ...flags]), ['-O'])).split(/\n */);

  test('a split variable has a value for each member, and inlined code names each call that it came through', () => {
    const lines = linesOf('-gVS');
    const operandsOf = (id) => lines.find((line) => line.startsWith(`${id} =`)).split(' ');
    const pair = lines.find((line) => line.endsWith('OpString "pair"')).split(' ')[0];
    const variable = lines.find((line) => line.includes(`DebugLocalVariable ${pair} `)).split(' ')[0];
    const values = lines.filter((line) => line.includes(`DebugValue ${variable} `)).map((line) => line.split(' '));
    expect(values.map((it) => [operandsOf(it[7])[2], it[9]])).toEqual([
      ['OpFMul', '%uint_0'],
      ['OpFMul', '%uint_1'],
    ]);
    const chains = lines.flatMap((line, at) => {
      if (!line.includes(' Sqrt ')) return [];
      const calls = [];
      let link = lines.findLast((it, before) => before < at && it.includes('DebugScope')).split(' ')[7];
      for (; link; link = operandsOf(link)[8]) calls.push(operandsOf(link)[6]);
      return [calls.join(' ')];
    });
    expect(chains).toEqual(['%uint_6 %uint_9', '%uint_6 %uint_10']);
  });

  test('each instruction keeps its OpLine', () => {
    const lines = linesOf('-g');
    const lineOf = (text) => {
      const at = lines.findIndex((line) => line.includes(text) && !line.includes('//'));
      return Number(lines.findLast((line, before) => before < at && line.startsWith('OpLine')).split(' ')[2]);
    };
    expect([' Sqrt ', 'OpFMul', 'OpFSub'].map(lineOf)).toEqual([5, 6, 11]);
  });
});

describe('with OpenCL.DebugInfo.100', () => {
  const module = shader({
    head: '%debug = OpExtInstImport "OpenCL.DebugInfo.100"',
    strings: '%text = OpString "x"',
    globals: `%u32 = OpConstant %uint 32
      %pair = OpTypeStruct %int %int
      %to_pair = OpTypePointer Function %pair
      %to_int = OpTypePointer Function %int
      %shared = OpTypePointer Workgroup %int
      %out = OpVariable %shared Workgroup
      %none = OpExtInst %void %debug DebugInfoNone
      %plain = OpExtInst %void %debug DebugExpression
      %source = OpExtInst %void %debug DebugSource %text
      %unit = OpExtInst %void %debug DebugCompilationUnit 1 4 %source HLSL
      %basic = OpExtInst %void %debug DebugTypeBasic %text %u32 Signed
      %signature = OpExtInst %void %debug DebugTypeFunction FlagIsPublic %void
      %in_main = OpExtInst %void %debug DebugFunction %text %signature %source 1 1 %unit %text FlagIsPublic 1 %main
      %in_helper = OpExtInst %void %debug DebugFunction %text %signature %source 9 1 %unit %text FlagIsPublic 9 %helper
      %local = OpExtInst %void %debug DebugLocalVariable %text %basic %source 10 1 %in_helper FlagIsLocal`,
    main: `%s1 = OpExtInst %void %debug DebugScope %in_main
      OpLine %text 4 1
      %call = OpFunctionCall %void %helper`,
    functions: `%helper = OpFunction %void None %procedure
      %start = OpLabel
      %v = OpVariable %to_pair Function
      %s2 = OpExtInst %void %debug DebugScope %in_helper
      %d = OpExtInst %void %debug DebugDeclare %local %v %plain
      %member = OpAccessChain %to_int %v %one
      %given = OpLoad %int %out
      OpStore %member %given
      %again = OpLoad %int %member
      %twice = OpIAdd %int %again %again
      OpStore %out %twice
      OpReturn
      OpFunctionEnd`,
  });

  test('a split variable is described member by member, through its pointers', () => {
    const text = optimized(module, '--scalar-replacement');
    const [, expression] = text.match(/(%\w+) = OpExtInst %void %debug DebugExpression %\w+/);
    expect(text).toContain('DebugOperation Deref');
    expect(countOf(text, `DebugValue %local %\\w+ ${expression} %uint_[01]\n`)).toBe(2);
    expect(text).not.toContain('DebugDeclare');
  });

  test('an inlined scope has the line of its call, and a promoted member its value', () => {
    const text = optimized(module, '-O');
    const [, link] = text.match(/(%\w+) = OpExtInst %void %debug DebugInlinedAt 4 %in_main\n/);
    const [, loaded] = text.match(/(%\w+) = OpLoad %int %out/);
    expect(text).toContain(`DebugScope %in_helper ${link}\n`);
    expect(text).toContain(`DebugValue %local ${loaded} %plain %uint_1\n`);
  });
});
