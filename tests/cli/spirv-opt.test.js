// The built `polyloom spirv-opt`, run as a build script runs it.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { assemble } from '../../src/spirv/format/assemble.ts';
import { disassemble } from '../../src/spirv/format/disassemble.ts';
import { projectRoot, scratchFolder } from '../scratch.js';

const text = `OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %result
OpName %result "result"
OpDecorate %special SpecId 1
%void = OpTypeVoid
%procedure = OpTypeFunction %void
%int = OpTypeInt 32 1
%special = OpSpecConstant %int 2
%output = OpTypePointer Output %int
%result = OpVariable %output Output
%main = OpFunction %void None %procedure
%start = OpLabel
%square = OpIMul %int %special %special
OpStore %result %square
OpReturn
OpFunctionEnd
`;
const binary = Buffer.from(assemble(text, { targetEnv: 'vulkan1.1' }).buffer);

let folder;
beforeEach(() => {
  folder = scratchFolder();
  writeFileSync(join(folder, 'in.spv'), binary);
});

function spirvOpt(args, input) {
  const command = [join(projectRoot, 'dist/cli.js'), 'spirv-opt', ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: folder, input });
  return { status, stdout, stderr: String(stderr) };
}

test('runs the passes in order, from file to file', () => {
  const flags = ['--set-spec-const-default-value', '1:7', '--freeze-spec-const', '-O'];
  expect(spirvOpt(['in.spv', ...flags, '-o', 'out.spv'])).toMatchObject({ status: 0, stderr: '' });
  expect(disassemble(readFileSync(join(folder, 'out.spv')))).toContain('OpStore %result %int_49');
});

test.each([
  ['a binary', binary],
  ['a binary of the other byte order', Buffer.from(binary).swap32()],
  ['text with CRLF', text.replaceAll('\n', '\r\n')],
])('takes %s from standard input to standard output', (_, input) =>
  expect(spirvOpt(['--target-env', 'vulkan1.1', '-', '-o', '-'], input).stdout).toEqual(binary),
);

test('-Oconfig stands for the flags in a file', () => {
  writeFileSync(
    join(folder, 'passes.txt'),
    '# --no-such-pass\r\n--set-spec-const-default-value "1:3 2:4"\t--freeze-spec-const\r\n',
  );
  expect(disassemble(spirvOpt(['-Oconfig=passes.txt', '-O', 'in.spv', '-o', '-']).stdout)).toContain('%int_9');
});

test('--help lists what is implemented', () =>
  expect(String(spirvOpt(['--help']).stdout)).toMatch(/^(?!.*--loop-fusion)Usage: .*--strip-debug/s));

test.each([
  [['--loop-fusion=2', 'in.spv'], '', 2, '--loop-fusion is a spirv-opt flag that is not implemented'],
  [['in.spv', 'in.spv'], '', 2, 'takes one input'],
  [['-Oconfig=missing.txt', 'in.spv'], '', 1, 'cannot read missing.txt'],
  [['missing.spv'], '', 1, 'cannot read missing.spv'],
  [['-'], '', 1, 'standard input: word 0: '],
  [['-'], binary.subarray(0, 60), 1, 'standard input: word 10: '],
  [['-'], 'void main() {}\n', 1, 'standard input: line 1, column 1: '],
  [['-'], text.replace('%special %special', '%special %nowhere'), 1, 'standard input: line 14, column '],
  [['in.spv', '--max-id-bound=10', '--freeze-spec-const', '-O'], '', 1, 'more ids than the bound of 10'],
])('%s fails in one line and writes nothing', (args, input, status, message) => {
  const result = spirvOpt([...args, '-o', 'out.spv'], input);
  expect(result.stderr).toContain(message);
  expect(result.stderr).toMatch(/^polyloom: .*\n$/);
  expect([result.status, readdirSync(folder)]).toEqual([status, ['in.spv']]);
});

test('needs an output', () => expect(spirvOpt(['in.spv', '-O']).status).toBe(2));
