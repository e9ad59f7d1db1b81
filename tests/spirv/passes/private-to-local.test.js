import { expect, test } from 'vitest';
import { countOf, debugGlobal, debugHead, optimized, procedure, shader } from './harness.js';

const globals = `%maybe = OpSpecConstantTrue %bool
  %pointer = OpTypePointer Private %int
  %described = OpVariable %pointer Private %one`;
const increment = (prefix) => `%${prefix}Old = OpLoad %int %described
  %${prefix}New = OpIAdd %int %${prefix}Old %one
  OpStore %described %${prefix}New`;
const call = (result, callee = 'count') => `%${result} = OpFunctionCall %void %${callee}\n`;
const inLoop = (body) => `OpBranch %header
  %header = OpLabel
  OpLoopMerge %exit %body None
  OpBranchConditional %maybe %body %exit
  %body = OpLabel
  ${body}
  OpBranch %header
  %exit = OpLabel`;

const count = procedure('count', increment('a'));
const middle = procedure('middle', call('inner'));

test.each([
  ['the entry point', increment('a'), '', 'Function'],
  ['a function called once', call('first'), count, 'Function'],
  ['a function called once, after a loop', inLoop('') + '\n' + call('first'), count, 'Function'],
  ['a function called twice', call('first') + call('second'), count, 'Private'],
  ['a function called in a loop', inLoop(call('first')), count, 'Private'],
  ['the callee of a function called twice', call('x', 'middle') + call('y', 'middle'), count + middle, 'Private'],
  ['two functions', increment('b') + '\n' + call('first'), count, 'Private'],
  [
    'a function that sets it first and is called twice',
    call('first') + call('second'),
    procedure('count', `OpStore %described %zero\n${increment('a')}`),
    'Function',
  ],
])('a variable of %s', (_, main, functions, storageClass) =>
  expect(optimized(shader({ globals, main, functions }), '--private-to-local')).toMatch(
    new RegExp(`%described = OpVariable \\S+ ${storageClass} %one\n`),
  ),
);

test('each entry point gets a copy, and lists it no longer', () => {
  const module = shader({
    env: 'spv1.4',
    entry: 'OpEntryPoint Vertex %main "main" %described\nOpEntryPoint Vertex %other "other" %described',
    annotations: 'OpDecorate %described RelaxedPrecision',
    globals,
    main: increment('a'),
    functions: procedure('other', increment('b')),
  });
  const text = optimized(module, '--private-to-local');
  expect([countOf(text, 'OpVariable \\S+ Function %one'), countOf(text, 'RelaxedPrecision')]).toEqual([2, 2]);
  expect(text).toContain('"main"\nOpEntryPoint Vertex %other "other"\n');
});

test('a variable that is passed to a function stays', () => {
  const module = shader({
    globals: `${globals}\n%signature = OpTypeFunction %void %pointer`,
    main: '%call = OpFunctionCall %void %callee %described',
    functions: `%callee = OpFunction %void None %signature
      %parameter = OpFunctionParameter %pointer
      %start = OpLabel
      OpReturn
      OpFunctionEnd`,
  });
  expect(optimized(module, '--private-to-local')).toBe(optimized(module));
});

test('its description becomes that of a local', () => {
  const strings = '%text = OpString "a"';
  const module = shader({ head: debugHead, strings, globals: globals + debugGlobal, main: increment('a') });
  const text = optimized(module, '--private-to-local');
  expect(text).toContain('DebugLocalVariable %text %basic %source %u0 %u0 %unit %u4\n');
  expect(text).toContain('DebugDeclare %description %described ');
});

test('-O moves it after inlining, and the value lasts from call to call', () => {
  const module = shader({
    entry: 'OpEntryPoint Vertex %main "main" %result',
    globals: `${globals}\n%output = OpTypePointer Output %int\n%result = OpVariable %output Output`,
    main: call('first') + call('second'),
    functions: procedure('count', `${increment('a')}\nOpStore %result %aNew`),
  });
  const text = optimized(module, '-O');
  expect(text).toContain('OpStore %result %int_3\nOpReturn');
  expect(text).not.toContain('described');
});
