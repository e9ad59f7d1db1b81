import { describe, expect, test } from 'vitest';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksTools, spirvOpt } from '../tools.js';
import { optimized, shader } from './harness.js';

const head = ['Int16', 'Int64', 'Float16', 'Float64'].map((name) => `OpCapability ${name}`).join('\n');
const types = `%short = OpTypeInt 16 1
  %ushort = OpTypeInt 16 0
  %long = OpTypeInt 64 1
  %half = OpTypeFloat 16
  %double = OpTypeFloat 64`;

describe('defaults', () => {
  const numbers = ['int', 'short', 'ushort', 'long', 'half', 'float', 'double'];
  const module = shader({
    head,
    annotations: ['bool', ...numbers].map((type, id) => `OpDecorate %${type}Value SpecId ${id}`).join('\n'),
    globals: `${types}
      %boolValue = OpSpecConstantTrue %bool
      ${numbers.map((type) => `%${type}Value = OpSpecConstant %${type} 1`).join('\n')}`,
  });
  const setting = (pairs) => ['--set-spec-const-default-value', pairs];

  test.skipIf(lacksTools)('are set and frozen word for word as spirv-opt does it', () => {
    const flags = setting('0:false 1:0x10 2:-2 3:65535 4:-5000000000 5:1.5 6:0.1 7:-1e300 99:1');
    for (const all of [flags, [...flags, '--freeze-spec-const']])
      expect(optimize(module.words, all)).toEqual(spirvOpt(module.words, all));
  });

  test.each([
    ['', /needs pairs/],
    ['1: 2', /needs pairs.*not 1:$/],
    ['1:2 1:3', /sets 1 twice/],
    ['0:1', /constant 0: 1 is neither true nor false/],
    ['2:40000', /constant 2: .*40000/],
    ['1:1.5', /constant 1: .*1\.5/],
  ])('"%s" is refused', (pairs, message) => expect(() => optimize(module.words, setting(pairs))).toThrow(message));
});

describe('--fold-spec-const-op-composite', () => {
  const folded = (lines, ...flags) => {
    const globals = `${types}
      %pair = OpTypeVector %int 2
      %minusSeven = OpConstant %int -7
      %three = OpConstant %int 3
      %special = OpSpecConstant %int 5
      %vector = OpSpecConstantComposite %pair %minusSeven %three
      ${lines}`;
    return /^%result = (.*)/m.exec(optimized(shader({ head, globals }), ...flags, '--fold-spec-const-op-composite'))[1];
  };

  test.each([
    ['%int IAdd %minusSeven %three', 'OpConstant %int -4'],
    ['%uint IAdd %minusSeven %three', 'OpConstant %uint 4294967292'],
    ['%int SDiv %minusSeven %three', 'OpConstant %int -2'],
    ['%int SRem %minusSeven %three', 'OpConstant %int -1'],
    ['%int SMod %minusSeven %three', 'OpConstant %int 2'],
    ['%int SNegate %minusSeven', 'OpConstant %int 7'],
    ['%int Not %three', 'OpConstant %int -4'],
    ['%int ShiftRightLogical %minusSeven %one', 'OpConstant %int 2147483644'],
    ['%int ShiftRightArithmetic %minusSeven %one', 'OpConstant %int -4'],
    ['%bool SLessThan %minusSeven %three', 'OpConstantTrue %bool'],
    ['%bool ULessThan %minusSeven %three', 'OpConstantFalse %bool'],
    ['%bool SGreaterThan %minusSeven %three', 'OpConstantFalse %bool'],
    ['%short SConvert %minusSeven', 'OpConstant %short -7'],
    ['%long SConvert %minusSeven', 'OpConstant %long -7'],
    ['%int CompositeExtract %vector 1', 'OpConstant %int 3'],
    ['%pair CompositeInsert %one %vector 0', 'OpConstantComposite %pair %one %three'],
    ['%pair VectorShuffle %vector %vector 3 0', 'OpConstantComposite %pair %three %minusSeven'],
    ['%pair IMul %vector %vector', 'OpConstantComposite %pair %int_49 %int_9'],
    ['%int IAdd %special %three', 'OpSpecConstantOp %int IAdd %special %three'],
  ])('%s is %s', (operation, result) => expect(folded(`%result = OpSpecConstantOp ${operation}`)).toBe(result));

  test('follows a chain from a frozen constant to the length of an array', () =>
    expect(
      folded(
        `%isLess = OpSpecConstantOp %bool SLessThan %special %three
        %picked = OpSpecConstantOp %int Select %isLess %one %special
        %result = OpSpecConstantOp %int IMul %picked %three
        %array = OpTypeArray %int %result`,
        '--freeze-spec-const',
      ),
    ).toBe('OpConstant %int 15'));
});
