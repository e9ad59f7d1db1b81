// Modules that the tests of the format share.

import { assemble } from '../../../src/spirv/format/assemble.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { verifyModule } from '../../../src/spirv/verify/module.ts';

/** All but the word that names the tool. */
export const withoutGenerator = (words) => [...words].with(2, 0);

export const verify = (words) => verifyModule(readModule(words));

/** A compute shader with common types. `body` goes between the label `%entry` and a final `OpReturn`. */
export const shader = (body, globals = '', after = '') => `; Version: 1.4
OpCapability Shader
OpCapability Int64
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
%long = OpTypeInt 64 1
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%mat3x2 = OpTypeMatrix %vec2 3
%pair = OpTypeStruct %int %vec2
%toInt = OpTypePointer Function %int
%toFloat = OpTypePointer Function %float
%toPair = OpTypePointer Function %pair
%action = OpTypeFunction %void
%yes = OpConstantTrue %bool
%zero = OpConstant %int 0
%one = OpConstant %int 1
%wide = OpConstant %long -2
%half = OpConstant %float 0.5
%v2 = OpConstantNull %vec2
%v3 = OpConstantNull %vec3
%m = OpConstantNull %mat3x2
${globals}
%main = OpFunction %void None %action
%entry = OpLabel
${body}
OpReturn
OpFunctionEnd
${after}`;

/** Has a little of everything that a pass looks at, and is valid. */
export const busyText = shader(
  `%local = OpVariable %toPair Function
  %count = OpVariable %toInt Function
  OpStore %count %spec
  OpBranch %head
  OpLine %file 3 1
  %head = OpLabel
  %i = OpPhi %int %zero %entry %next %latch
  %more = OpSLessThan %bool %i %twice
  OpLoopMerge %done %latch None
  OpBranchConditional %more %body %done
  %body = OpLabel
  OpSelectionMerge %joined None
  OpSwitch %wide %joined -2 %first 0x100000000 %second
  %first = OpLabel
  %product = OpMatrixTimesVector %vec2 %m %v3
  %size = OpExtInst %float %glsl Length %product
  %part = OpAccessChain %toFloat %local %one %i
  OpStore %part %size Aligned 4
  OpBranch %second
  %second = OpLabel
  %called = OpFunctionCall %int %step %count
  OpBranch %latch
  %joined = OpLabel
  OpBranch %done
  %latch = OpLabel
  %next = OpIAdd %int %i %one
  OpBranch %head
  %done = OpLabel`,
  `%spec = OpSpecConstant %int 3
  %twice = OpSpecConstantOp %int IAdd %spec %spec
  %stepping = OpTypeFunction %int %toInt`,
  `%step = OpFunction %int None %stepping
  %place = OpFunctionParameter %toInt
  %start = OpLabel
  %old = OpLoad %int %place
  %new = OpIAdd %int %old %one
  OpStore %place %new
  OpReturnValue %old
  OpFunctionEnd`,
);

export const busyWords = assemble(busyText);

/** The offset of the first instruction with an opcode. */
export function offsetOf(words, opcode) {
  let offset = 5;
  while ((words[offset] & 0xffff) !== opcode) offset += words[offset] >>> 16;
  return offset;
}
