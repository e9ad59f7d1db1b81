// The verifier takes what spirv-val takes, and names the place and the cause of what it refuses.

import { describe, expect, test } from 'vitest';
import { assemble, placeOfWord } from '../../../src/spirv/format/assemble.ts';
import { SpirvError } from '../../../src/spirv/module.ts';
import { seeded } from '../../ssa/random-function.js';
import { glslang, lacksCorpus, lacksTools, loadCorpus, spirvVal } from '../tools.js';
import { mutateInstructions } from './mutate.js';
import { randomFlow } from './random-flow.js';
import { busyWords, shader, verify } from './samples.js';

function faultOf(words) {
  try {
    verify(words);
  } catch (error) {
    if (error instanceof SpirvError) return error;
    throw error;
  }
}

/** Instructions are separated by `/`, a block is `name:`, and the culprit is marked with `>`. */
const expand = (text = '') =>
  text
    .replaceAll(' / ', '\n')
    .replace(/^(>?)(\w+):$/gm, '$1%$2 = OpLabel')
    .replace(/^>(.*)/m, '$1 ; culprit');
const diamond =
  'OpSelectionMerge %j None / OpBranchConditional %yes %a %j / a: / %x = OpIAdd %int %one %one / OpBranch %j / j:';
const loop = 'OpBranch %h / h: / OpLoopMerge %e %c None / OpBranch %b / b:';
const choice = 'OpSelectionMerge %j None / >OpSwitch %one %j 1 %a 2 %b 3 %c';
const other = '%f = OpFunction %void None %action / l:';

const faults = [
  ['is used before its definition', '>%a = OpIAdd %int %b %one / %b = OpIAdd %int %one %one'],
  ['is used before its definition', '>%a = OpIAdd %int %a %one'],
  ['is not a value', '>%a = OpCopyObject %int %int'],
  ['is not a value', '>%a = OpCopyObject %void %main'],
  ['is not a type', '>%a = OpUndef %one'],
  ['does not dominate', `${diamond} / >%y = OpIAdd %int %x %x`],
  [
    'belongs to another function',
    '%x = OpUndef %int',
    '',
    `${other} / >%y = OpSNegate %int %x / OpReturn / OpFunctionEnd`,
  ],
  ['is not a block of this function', '>OpBranch %l / n:', '', `${other} / OpReturn / OpFunctionEnd`],
  ['cannot be the target', '>OpBranch %entry / n:'],
  ['comes before its dominator', 'OpBranch %b / >a: / OpBranch %c / b: / OpBranch %a / c:'],

  ['has 2 predecessors', `${diamond} / >%p = OpPhi %int %x %a`],
  ['listed twice', `${diamond} / >%p = OpPhi %int %x %a %x %a`],
  ['does not dominate', `${diamond} / >%p = OpPhi %int %x %a %x %entry`],
  ['must be a value of the type', `${diamond} / >%p = OpPhi %int %x %a %half %entry`],
  ['start of a block', `${diamond} / %u = OpUndef %int / >%p = OpPhi %int %x %a %one %entry`],
  ["function's first block", '%u = OpUndef %int / >%v = OpVariable %toInt Function'],

  ['must be a float', '>%a = OpFAdd %int %one %one'],
  ['and width', '>%a = OpIAdd %int %one %wide'],
  ["result's number of components", '>%a = OpFOrdEqual %bool %v2 %v2'],
  ['number of bits', '>%a = OpBitcast %int %wide'],
  ['do not agree', '>%a = OpMatrixTimesVector %vec2 %m %v2'],
  ["of the result's type", '>%a = OpExtInst %float %glsl FMin %half %v2'],
  ['index 2 is out of range', '>%a = OpCompositeExtract %float %v2 2'],
  ['not a composite', '>%a = OpCompositeExtract %float %v2 0 0'],
  ['has 3 components, but 4', '>%a = OpCompositeConstruct %vec3 %v2 %v2'],
  ['component 5 is out of range', '>%a = OpVectorShuffle %vec2 %v2 %v3 0 5'],
  ['must have the type', '%v = OpVariable %toInt Function / >OpStore %v %half'],
  ['must be a pointer', '>%a = OpLoad %int %one'],
  [
    'must be a constant',
    '%v = OpVariable %toPair Function / %i = OpSNegate %int %one / >%a = OpAccessChain %toInt %v %i',
  ],
  ['the indexes lead to', '%v = OpVariable %toPair Function / >%a = OpAccessChain %toInt %v %one'],
  ['takes 0 arguments', '>%a = OpFunctionCall %void %f %one', '', `${other} / OpReturn / OpFunctionEnd`],
  ['returns no value', '>OpReturnValue %one / n:'],
  ['must be a boolean', 'OpSelectionMerge %j None / >OpBranchConditional %one %j %j / j:'],
  ['at least 1', '', '>%t = OpTypeArray %int %zero'],
  ['is used before its definition', '', '>%t = OpTypeStruct %t'],
  ['has 2 parts, but 1', '', '>%c = OpConstantComposite %pair %one'],
  ['must be an integer', '', '>%c = OpSpecConstantOp %int IAdd %one %half'],
  ['storage class Function', '', '>%v = OpVariable %toInt Function'],

  ['not structured', '>OpBranchConditional %yes %a %b / a: / OpReturn / b:'],
  ['not a loop header', 'OpBranch %a / a: / >OpBranch %a / b:'],
  [
    'already the merge block',
    'OpSelectionMerge %j None / OpBranchConditional %yes %a %j / a: / >OpSelectionMerge %j None / OpBranchConditional %yes %j %j / j:',
  ],
  ['continue construct', `${loop} / >OpBranch %h / c: / OpBranch %h / e:`],
  [
    'only the block with the back edge',
    `${loop} / OpBranch %c / c: / >OpBranchConditional %yes %d %e / d: / OpBranch %h / e:`,
  ],
  [
    'leaves the loop construct',
    `${loop} / OpLoopMerge %n %k None / OpBranch %i / i: / >OpBranch %e / k: / OpBranch %b / n: / OpBranch %c / c: / OpBranch %h / e:`,
  ],
  ['must come just after it', `${choice} / a: / OpBranch %c / b: / OpBranch %j / c: / OpBranch %j / j:`],
  ['to the same one', `${choice} / a: / OpBranch %c / b: / OpBranch %c / c: / OpBranch %j / j:`],
];

test.each(faults)('%s: %s %s', (cause, body, globals, after) => {
  const text = shader(expand(body), expand(globals), expand(after));
  const words = assemble(text);
  const { message, offset } = faultOf(words);
  const line = text.split('\n').findIndex((each) => each.endsWith('; culprit')) + 1;
  expect(message).toContain(cause);
  expect(placeOfWord(text, offset)).toBe(`line ${line}, column 1`);
  if (!lacksTools) expect(spirvVal(words)).not.toBe('');
});

test.skipIf(lacksCorpus)('the corpus passes', () => {
  for (const { file, words } of loadCorpus()) expect(faultOf(words), file).toBeUndefined();
});

const kernel = `OpCapability Addresses / OpCapability Kernel / OpCapability Int64 / OpCapability Vector16
%cl = OpExtInstImport "OpenCL.std" / OpMemoryModel Physical64 OpenCL / OpEntryPoint Kernel %main "main"
%void = OpTypeVoid / %bool = OpTypeBool / %long = OpTypeInt 64 0 / %float = OpTypeFloat 32 / %wide = OpTypeVector %float 16
OpTypeForwardPointer %toNode CrossWorkgroup / %node = OpTypeStruct %float %toNode
%toNode = OpTypePointer CrossWorkgroup %node / %toFloat = OpTypePointer CrossWorkgroup %float
%one = OpConstant %long 1 / %type = OpTypeFunction %void %toNode %bool
%main = OpFunction %void None %type / %p = OpFunctionParameter %toNode / %c = OpFunctionParameter %bool / entry:
%q = OpInBoundsPtrAccessChain %toNode %p %one / %r = OpBitcast %toFloat %q / %v = OpExtInst %wide %cl vloadn %one %r 16
OpBranchConditional %c %a %b / a: / OpBranchConditional %c %b %end / b: / OpBranch %a / end: / OpReturn / OpFunctionEnd`;

const hlsl = `struct Material { Texture2D image; SamplerState state; float4 tint; };
Texture2D image; SamplerState state; RWStructuredBuffer<float4> results;
float4 shade(Material m, RWStructuredBuffer<float4> from, float2 at) { return m.image.Sample(m.state, at) * from[0]; }
float4 main(float2 at : TEXCOORD) : SV_Target {
  Material m; m.image = image; m.state = state; m.tint = 1;
  return shade(m, results, at);
}`;

describe.skipIf(lacksTools)('beside spirv-val', () => {
  test('a kernel with irreducible flow and a recursive type passes', () => {
    const words = assemble(expand(kernel));
    expect([spirvVal(words), faultOf(words)]).toEqual(['', undefined]);
  });

  test.each([[[]], [['-gVS']]])('HLSL before legalization passes, with %j', (flags) => {
    const words = glslang(hlsl, 'frag', ['-D', '-e', 'main', '-Od', ...flags]);
    expect(faultOf(words)).toBeUndefined();
  });

  test('random control flow gets the same verdict', () => {
    let valid = 0;
    for (let seed = 0; seed < 250; seed++) {
      const words = assemble(randomFlow(seeded(seed)));
      const [ours, theirs] = [faultOf(words)?.message ?? '', spirvVal(words)];
      expect(ours === '', `seed ${seed}: ${ours}${theirs}`).toBe(theirs === '');
      if (ours === '') valid++;
    }
    expect(valid).toBeGreaterThan(60);
    expect(valid).toBeLessThan(190);
  });

  test('no mutation that is refused passes spirv-val', () => {
    expect([spirvVal(busyWords), faultOf(busyWords)]).toEqual(['', undefined]);
    const modules = [busyWords, ...loadCorpus().map(({ words }) => words)].filter(({ length }) => length < 1500);
    for (let seed = 0; seed < 250; seed++) {
      const random = seeded(seed);
      const words = mutateInstructions(random, modules[random(modules.length)]);
      const fault = faultOf(words);
      if (fault) expect(spirvVal(words), `seed ${seed}: ${fault.message}`).not.toBe('');
    }
  });
});
