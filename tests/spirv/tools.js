// Khronos's tools and the corpus of modules, which the SPIR-V tests compare against.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { assemble } from '../../src/spirv/format/assemble.ts';

const { CI, PATH = '', SPIRV_CORPUS, SPIRV_TOOLS } = process.env;
const folders = [...(SPIRV_TOOLS ? [join(SPIRV_TOOLS, 'bin')] : []), ...PATH.split(delimiter)];
export const pathOfTool = (name) => folders.map((folder) => join(folder, name)).find((path) => existsSync(path));

const missing = ['spirv-as', 'spirv-dis', 'spirv-val', 'spirv-opt', 'glslangValidator'].filter((it) => !pathOfTool(it));
if (CI && missing.length > 0)
  throw new Error(
    `${missing.join(', ')} not found: install spirv-tools and glslang, or set SPIRV_TOOLS to their prefix`,
  );

export const corpusFolder = SPIRV_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus/spirv', import.meta.url));

/** For `test.skipIf`. */
export const lacksTools = missing.length > 0;
export const lacksCorpus = !existsSync(join(corpusFolder, 'MANIFEST.tsv'));
if (CI && lacksCorpus) throw new Error(`no corpus in ${corpusFolder}: set SPIRV_CORPUS to its folder`);

/** Runs a tool on a string or on words, and gives `{ status, stdout, stderr }` with `stdout` as bytes. */
export function runTool(name, args, input) {
  const { status, stdout, stderr, error } = spawnSync(pathOfTool(name), args, { input, maxBuffer: 2 ** 30 });
  if (error && error.code !== 'EPIPE') throw error;
  return { status, stdout, stderr: String(stderr) };
}

function outputOf(name, args, input) {
  const { status, stdout, stderr } = runTool(name, args, input);
  if (status !== 0) throw new Error(`${name} failed: ${stderr}${String(stdout)}`);
  return stdout;
}

export const wordsOf = (bytes) => new Uint32Array(new Uint8Array(bytes).buffer);
const targeting = (env) => (env ? ['--target-env', env] : []);

export const spirvAs = (text, env, flags = []) =>
  wordsOf(outputOf('spirv-as', [...targeting(env), ...flags, '-o', '-', '-'], text));
export const spirvDis = (words, flags = []) => String(outputOf('spirv-dis', [...flags, '-'], words));
export const spirvOpt = (words, flags, env) =>
  wordsOf(outputOf('spirv-opt', [...targeting(env), ...flags, '-o', '-', '-'], words));

/** What spirv-val has against a module, or `''`. */
export function spirvVal(words, env, flags = []) {
  const { status, stderr } = runTool('spirv-val', [...targeting(env), ...flags, '-'], words);
  return status === 0 ? '' : stderr || `spirv-val ended with status ${status}`;
}

/** Compiles GLSL, or HLSL with the flags `-D -e main`. */
export function glslang(source, stage = 'comp', flags = []) {
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-glslang-'));
  try {
    const [input, output] = [join(folder, `shader.${stage}`), join(folder, 'shader.spv')];
    writeFileSync(input, source);
    outputOf('glslangValidator', ['-V', ...flags, '-o', output, input]);
    return wordsOf(readFileSync(output));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * The rows of the manifest (`file`, `env`, `before`, `after_O`, `after_Os`, `robust_access`), with counts as numbers.
 * Each also has `path`, `words`, and `text` if the file is text.
 */
export function loadCorpus() {
  if (lacksCorpus) return [];
  const [heading, ...lines] = readFileSync(join(corpusFolder, 'MANIFEST.tsv'), 'utf8').trim().split('\n');
  const columns = heading.split('\t');
  return lines.map((line) => {
    const fields = line.split('\t').map((field, at) => [columns[at], /^\d+$/.test(field) ? Number(field) : field]);
    const row = Object.fromEntries(fields);
    const path = join(corpusFolder, row.file);
    const bytes = readFileSync(path);
    const text = path.endsWith('.spvasm') ? String(bytes) : undefined;
    return { ...row, path, text, words: text === undefined ? wordsOf(bytes) : assemble(text, { targetEnv: row.env }) };
  });
}
