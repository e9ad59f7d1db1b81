// Modules with the Kernel capability, whose control flow has no structure and whose floats are exact.

import { expect, test } from 'vitest';
import { isImplemented, passFlags } from '../../../src/spirv/flags.ts';
import { assemble } from '../../../src/spirv/format/assemble.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { countOf, optimized } from '../passes/harness.js';
import { lacksTools, spirvVal } from '../tools.js';

const env = 'spv1.2';
const words = assemble(
  `OpCapability Addresses
  OpCapability Kernel
  OpCapability Int64
  OpCapability ImageBasic
  %opencl = OpExtInstImport "OpenCL.std"
  OpMemoryModel Physical64 OpenCL
  OpEntryPoint Kernel %main "main"
  %void = OpTypeVoid
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
  %ulong = OpTypeInt 64 0
  %float = OpTypeFloat 32
  %image = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
  %global = OpTypePointer CrossWorkgroup %float
  %localUint = OpTypePointer Function %uint
  %localFloat = OpTypePointer Function %float
  %localImage = OpTypePointer Function %image
  %zero = OpConstant %uint 0
  %one = OpConstant %uint 1
  %nothing = OpConstant %float 0
  %mainType = OpTypeFunction %void %global %global %uint %image %image
  %leastType = OpTypeFunction %uint %uint %uint

  %least = OpFunction %uint None %leastType
  %a = OpFunctionParameter %uint
  %b = OpFunctionParameter %uint
  %compare = OpLabel
  %isLess = OpSLessThan %bool %a %b
  OpBranchConditional %isLess %first %second
  %first = OpLabel
  OpReturnValue %a
  %second = OpLabel
  OpReturnValue %b
  OpFunctionEnd

  %main = OpFunction %void None %mainType
  %from = OpFunctionParameter %global
  %to = OpFunctionParameter %global
  %count = OpFunctionParameter %uint
  %left = OpFunctionParameter %image
  %right = OpFunctionParameter %image
  %entry = OpLabel
  %counter = OpVariable %localUint Function %zero
  %whole = OpVariable %localFloat Function
  %chosen = OpVariable %localImage Function
  OpStore %chosen %left
  %isOne = OpIEqual %bool %count %one
  OpBranchConditional %isOne %step %body
  %body = OpLabel
  OpStore %chosen %right
  %at = OpLoad %uint %counter
  %wide = OpUConvert %ulong %at
  %place = OpInBoundsPtrAccessChain %global %to %wide
  %given = OpLoad %float %from
  %product = OpFMul %float %given %nothing
  %fraction = OpExtInst %float %opencl modf %product %whole
  %integral = OpLoad %float %whole
  OpStore %place %integral
  %again = OpLoad %float %from
  OpStore %to %again
  OpBranch %step
  %step = OpLabel
  %picture = OpLoad %image %chosen
  %width = OpImageQueryOrder %uint %picture
  %limit = OpFunctionCall %uint %least %count %width
  %old = OpLoad %uint %counter
  %next = OpIAdd %uint %old %one
  OpStore %counter %next
  %goesOn = OpULessThan %bool %next %limit
  OpBranchConditional %goesOn %body %end
  %end = OpLabel
  OpReturn
  OpFunctionEnd`,
  { targetEnv: env },
);

test('-O inlines and promotes around an irreducible loop, and keeps floats and loads that may alias', () => {
  const text = optimized({ words, env }, '-O');
  const counts = ['OpFunctionCall', 'OpLoad %uint', 'OpFMul', 'OpLoad %float', 'GLSL', 'Merge', 'OpStore'];
  expect(counts.map((it) => countOf(text, it))).toEqual([0, 0, 1, 3, 0, 0, 4]);
});

test.skipIf(lacksTools)('every pass gives a valid module', () => {
  const needMore = ['--graphics-robust-access', '--set-spec-const-default-value', '--loop-unroll-partial'];
  const flags = [...passFlags.filter((it) => isImplemented(it) && !needMore.includes(it)), '--loop-unroll-partial=2'];
  const outputs = new Map(
    flags.map((flag) => optimize(words, [flag])).map((output, at) => [output.join(), [flags[at], output]]),
  );
  const complaints = [...outputs.values()].map(([flag, output]) => [flag, spirvVal(output, env)]);
  expect(complaints.filter(([, complaint]) => complaint)).toEqual([]);
});
