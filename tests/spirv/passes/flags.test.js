import { readFileSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { isImplemented, passFlags, settingFlags, validatorFlags } from '../../../src/spirv/flags.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksTools, runTool } from '../tools.js';
import { optimized, procedure, shader } from './harness.js';

const { words } = shader({
  globals: '%pointer = OpTypePointer Private %int\n%variable = OpVariable %pointer Private',
  main: '%value = OpLoad %int %variable',
});

afterEach(() => vi.restoreAllMocks());

test("the manual's table gives the state of every flag", () => {
  const manual = readFileSync(new URL('../../../docs/spirv.md', import.meta.url), 'utf8');
  const rows = [...manual.matchAll(/^\| (`-.*?) +\| (yes|no|no effect) +\|/gm)];
  const stated = rows.flatMap(([, flags, state]) => flags.match(/(?<=`)-[\w-]+/g).map((flag) => `${flag} ${state}`));
  const actual = [
    ...[...settingFlags, '-Oconfig'].map((flag) => `${flag} yes`),
    ...validatorFlags.map((flag) => `${flag} no effect`),
    ...passFlags.map((flag) => `${flag} ${isImplemented(flag) ? 'yes' : 'no'}`),
  ];
  expect(new Set(stated)).toEqual(new Set(actual));
  expect(stated).toHaveLength(actual.length);
});

test.skipIf(lacksTools)("every flag in spirv-opt's help is known", () => {
  const listed = String(runTool('spirv-opt', ['--help']).stdout).match(/(?<=^ {2})--[\w-]+/gm);
  const known = [...passFlags, ...settingFlags, ...validatorFlags, '--version'];
  expect(listed.length).toBeGreaterThan(80);
  expect(listed.filter((flag) => !known.includes(flag))).toEqual([]);
});

test('a pass that is not implemented is refused by name', () => {
  for (const flag of passFlags.filter((it) => !isImplemented(it)))
    expect(() => optimize(words, ['-O', flag])).toThrow(`${flag} is a spirv-opt flag that is not implemented`);
});

test.each([
  [['--no-such-pass'], 'unknown flag --no-such-pass'],
  [['-Oconfig=passes.txt'], 'only the command line takes it'],
  [['--strip-debug=1'], '--strip-debug takes no argument'],
  [['--print-all=1'], '--print-all takes no argument'],
  [['--scalar-replacement=many'], '--scalar-replacement'],
  [['--target-env=vulkan9'], 'no environment vulkan9'],
  [['--target-env'], '--target-env needs an environment'],
  [['--target-env', 'vulkan1.0'], 'word 1: the module is SPIR-V 1.3, and vulkan1.0 takes at most 1.0'],
  [['--max-id-bound=0'], '--max-id-bound needs a whole number'],
  [['--max-id-bound=5'], 'over the limit of 5'],
  ['-O', 'the flags must be an array of strings'],
])('%s is refused', (flags, message) => expect(() => optimize(words, flags)).toThrow(message));

test('--loop-unroll-partial also takes its factor as the next word', () =>
  expect(optimize(words, ['--loop-unroll-partial', '2'])).toEqual(optimize(words, ['--loop-unroll-partial=2'])));

test('--remove-dont-inline lets a call be inlined', () => {
  const functions = procedure('callee', '').replace('None', 'DontInline');
  const module = shader({ main: '%call = OpFunctionCall %void %callee', functions });
  expect(optimized(module, '--inline-entry-points-exhaustive')).toContain('OpFunctionCall');
  expect(optimized(module, '--remove-dont-inline', '--inline-entry-points-exhaustive')).not.toContain('OpFunctionCall');
});

test('a pass that would pass the id bound fails, and leaves the input as it was', () => {
  const input = words.slice();
  expect(() => optimize(input, [`--max-id-bound=${words[3] + 1}`, '--private-to-local'])).toThrow(
    /^--private-to-local: the module needs more ids than the bound/,
  );
  expect(input).toEqual(words);
  expect(optimize(input, [`--max-id-bound=${words[3] + 2}`, '--private-to-local'])[3]).toBe(words[3] + 2);
});

test('the verifier runs on the input unless it is skipped, and after each pass if asked', () => {
  const invalid = shader({ main: '%sum = OpIAdd %float %one %one' }).words;
  expect(() => optimize(invalid, [])).toThrow(/^word \d+: .*OpIAdd/);
  expect(optimize(invalid, ['--skip-validation'])).toEqual(invalid);
  expect(() => optimize(invalid, ['--skip-validation', '--validate-after-all', '--strip-debug'])).toThrow(
    'the module is invalid after --strip-debug',
  );
});

test('--print-all and --time-report write to standard error', () => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  optimize(words, ['--print-all', '--time-report', '--strip-debug']);
  const [before, after, times] = log.mock.calls.map(([text]) => text);
  expect(before).toMatch(/^; IR before pass --strip-debug\n.*OpName/s);
  expect(after).toMatch(/^; IR after last pass\n(?!.*OpName).*OpReturn/s);
  expect(times).toMatch(/\d {2}read\n.*\d {2}--strip-debug\n/s);
});
