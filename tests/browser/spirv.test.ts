/** The SPIR-V optimizer in Chromium folds a shader to its known result, and gives the same words as in Node. */
import { expect, test } from 'vitest';
import { assemble, optimize } from '../../src/entries/spirv.ts';
import { describeInChromium, runInChromium, settings } from './chromium.ts';

/** Writes `(b / 64) * 64` for b = 65, by way of a call and a local variable. */
const text = `; Version: 1.0
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint Fragment %main "main" %out
  OpExecutionMode %main OriginUpperLeft
  OpName %out "out"
  OpDecorate %out Location 0
  %void = OpTypeVoid
  %int = OpTypeInt 32 1
  %output = OpTypePointer Output %int
  %local = OpTypePointer Function %int
  %action = OpTypeFunction %void
  %unary = OpTypeFunction %int %local
  %step = OpConstant %int 64
  %start = OpConstant %int 65
  %out = OpVariable %output Output
  %main = OpFunction %void None %action
  %entry = OpLabel
  %b = OpVariable %local Function
  OpStore %b %start
  %rounded = OpFunctionCall %int %round %b
  OpStore %out %rounded
  OpReturn
  OpFunctionEnd
  %round = OpFunction %int None %unary
  %place = OpFunctionParameter %local
  %body = OpLabel
  %value = OpLoad %int %place
  %quotient = OpSDiv %int %value %step
  %product = OpIMul %int %quotient %step
  OpReturnValue %product
  OpFunctionEnd`;

const body = `const { assemble, disassemble, optimize } = await import('/polyloom/spirv.js');
  const module = assemble(${JSON.stringify(text)});
  const words = optimize(new Uint8Array(module.buffer), ['-O']);
  let refusal;
  try {
    optimize(module.slice(0, 8), ['-O']);
  } catch (error) {
    refusal = error.message;
  }
  return { words: [...words], text: disassemble(words), refusal };`;

describeInChromium('polyloom/spirv', () => {
  test.each(settings.filter(({ isolated }) => !isolated))('optimizes, in a worker: $inWorker', async (setting) => {
    const { value } = await runInChromium(body, setting);
    expect(value).toEqual({
      words: [...optimize(assemble(text), ['-O'])],
      text: expect.stringMatching(/OpLabel\s+OpStore %out %int_64\s+OpReturn\s+OpFunctionEnd\s+$/),
      refusal: expect.stringMatching(/^word 7: .*truncated/),
    });
  });
});
