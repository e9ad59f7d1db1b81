/** The modules that the optimizer is measured on, and how their instructions are counted. */
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isImplemented, passFlags } from '../../src/spirv/flags.ts';
import { glslang, loadCorpus, wordsOf } from '../../tests/spirv/tools.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const shaderFolder = pathOf('shaders');
export const cacheFolder = pathOf('../../out/spirv');

export const digestOf = (...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');

/** What glslang makes of the source. It is kept under out/. */
export function compiled(source, stage, flags) {
  const path = join(cacheFolder, `${digestOf(source, stage, ...flags).slice(0, 24)}.spv`);
  if (!existsSync(path)) {
    mkdirSync(cacheFolder, { recursive: true });
    writeFileSync(`${path}.${process.pid}`, glslang(source, stage, flags));
    renameSync(`${path}.${process.pid}`, path);
  }
  return wordsOf(readFileSync(path));
}

export const corpusModules = () =>
  loadCorpus().map(({ file, env, words, after_O, after_Os, robust_access }) => ({
    name: file,
    env,
    words,
    counts: { '-O': Number(after_O), '-Os': Number(after_Os) },
    isRobustAccessRefused: robust_access === 'no',
  }));

/** The shaders beside this file, each without and with debug information. Only the wanted ones are compiled. */
export function ownModules(isWanted = () => true) {
  const variants = readdirSync(shaderFolder).flatMap((file) => [[file], [file, '-gVS']]);
  return variants
    .map(([file, ...debug]) => ({ name: `shaders/${file}${debug.join('')}`, file, debug }))
    .filter(isWanted)
    .map(({ name, file, debug }) => {
      const [, stage, language] = file.split('.');
      const source = readFileSync(join(shaderFolder, file), 'utf8');
      const env = /GL_EXT_(ray_|mesh_shader|buffer_reference)/.test(source) ? 'vulkan1.2' : 'vulkan1.1';
      const flags = ['-Od', '--target-env', env, ...(language ? ['-D', '-e', 'main'] : []), ...debug];
      const isRobustAccessRefused = /GL_EXT_(buffer_reference|nonuniform_qualifier)/.test(source);
      return { name, env, words: compiled(source, stage, flags), isRobustAccessRefused };
    });
}

const sampleArguments = { '--loop-unroll-partial': '=2', '--set-spec-const-default-value': '=12345:1' };

/** Each implemented pass and recipe, with an argument where it needs one. */
export const everyPass = passFlags
  .filter((flag) => isImplemented(flag) && flag !== '--loop-peeling-threshold')
  .map((flag) => flag + (sampleArguments[flag] ?? ''));

const [line, extInstImport, extInst, functionStart, functionEnd, noLine, extInstWithForwardRefs] = [
  8, 11, 12, 54, 56, 317, 4433,
];

/** The instructions in functions, lines and non-semantic ones aside. It does not depend on the project's reader. */
export function countInstructions(words) {
  const bytes = Buffer.from(words.buffer, words.byteOffset, words.byteLength);
  const nonSemanticSets = new Set();
  let [count, inFunction] = [0, false];
  for (let at = 5; at < words.length; at += words[at] >>> 16) {
    const opcode = words[at] & 0xffff;
    if (opcode === extInstImport && bytes.toString('latin1', 4 * at + 8, 4 * at + 20) === 'NonSemantic.')
      nonSemanticSets.add(words[at + 1]);
    const isExtended = opcode === extInst || opcode === extInstWithForwardRefs;
    const isNonSemantic = isExtended && nonSemanticSets.has(words[at + 3]);
    inFunction ||= opcode === functionStart;
    if (inFunction && opcode !== line && opcode !== noLine && !isNonSemantic) count++;
    inFunction &&= opcode !== functionEnd;
  }
  return count;
}
