/** Writes src/spirv/format/generated/ from the grammars of SPIRV-Headers, given the folder `include/spirv/unified1`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('usage: node scripts/generate-spirv-grammar.mjs PREFIX/include/spirv/unified1');
  process.exit(2);
}
const load = (name) => JSON.parse(readFileSync(join(folder, `${name}.grammar.json`), 'utf8'));
const core = load('spirv.core');

/** Each set by the name that a module imports, with its file and the prefix that keeps its own operand kinds apart. */
const extendedSets = [
  ['GLSL.std.450', 'glsl.std.450'],
  ['OpenCL.std', 'opencl.std.100'],
  ['DebugInfo', 'debuginfo', ''],
  ['OpenCL.DebugInfo.100', 'opencl.debuginfo.100', 'OpenCL'],
  ['NonSemantic.Shader.DebugInfo.', 'nonsemantic.shader.debuginfo'],
  ['NonSemantic.ClspvReflection.', 'nonsemantic.clspvreflection'],
  ['NonSemantic.VkspReflection.', 'nonsemantic.vkspreflection'],
  ['SPV_AMD_gcn_shader', 'spv-amd-gcn-shader'],
  ['SPV_AMD_shader_ballot', 'spv-amd-shader-ballot'],
  ['SPV_AMD_shader_explicit_vertex_parameter', 'spv-amd-shader-explicit-vertex-parameter'],
  ['SPV_AMD_shader_trinary_minmax', 'spv-amd-shader-trinary-minmax'],
  ['Arm.MotionEngine.100', 'arm.motion-engine.100'],
  ['TOSA.001000.1', 'tosa.001000.1'],
].map(([name, file, prefix]) => {
  const { instructions, operand_kinds: kinds } = load(`extinst.${file}`);
  const ownKinds = prefix === undefined ? [] : kinds;
  const rename = (kind) => (ownKinds.some((own) => own.kind === kind) ? prefix + kind : kind);
  return { name, instructions, ownKinds, rename };
});

const enumerations = [
  ...core.operand_kinds.filter((kind) => kind.enumerants),
  ...extendedSets.flatMap(({ ownKinds, rename }) => ownKinds.map((own) => ({ ...own, kind: rename(own.kind) }))),
];

const registry = readFileSync(join(folder, '../spir-v.xml'), 'utf8');
const generators = [...registry.matchAll(/<id value="(\d+)"\s+vendor="(.*?)"(?:\s+tool="(.*?)")?/g)].map(
  ([, number, vendor, tool]) => [number, tool ? `${vendor} ${tool}` : vendor],
);

const quote = JSON.stringify;
const object = (pairs) => `{${pairs.map(([key, value]) => `${quote(key)}: ${value}`).join(', ')}}`;
const nameOf = (entry) => entry.opname ?? entry.enumerant;
const numberOf = (entry) => entry.opcode ?? Number(entry.value);
const numbersByName = (entries) =>
  entries.flatMap((entry) => [nameOf(entry), ...(entry.aliases ?? [])].map((name) => [name, numberOf(entry)]));

function row(entry, rename) {
  const operands = (entry.operands ?? entry.parameters ?? []).map((it) => rename(it.kind) + (it.quantifier ?? ''));
  const lists = [operands, entry.capabilities, entry.extensions].map((list) => list?.join(' '));
  const version = entry.version === '1.0' ? '' : entry.version;
  return [nameOf(entry), entry.class, ...lists, version].join(';').replace(/;+$/, '');
}
const rows = (entries, rename = (kind) => kind) =>
  object(entries.map((entry) => [String(numberOf(entry)), quote(row(entry, rename))]));

async function write(name, job, code) {
  const path = fileURLToPath(new URL(`../src/spirv/format/generated/${name}`, import.meta.url));
  const header = `/** ${job} */

/*!
 * Derived by scripts/generate-spirv-grammar.mjs from the grammars of KhronosGroup/SPIRV-Headers, SPIR-V
 * ${core.major_version}.${core.minor_version} revision ${core.revision}. These tables are not the Khronos standard, which is at https://www.khronos.org/registry/.
 * Copyright 2014-2026 The Khronos Group Inc. Copyright 2022-2025 Arm Ltd. MIT licence: see LICENSE in this folder.
 */

/* oxlint-disable max-lines */`;
  writeFileSync(path, await format(`${header}\n\n${code}`, { ...(await resolveConfig(path)), filepath: path }));
}

const members = core.instructions.flatMap(({ opname, opcode, aliases = [] }) => [
  `${opname.slice(2)} = ${opcode}`,
  ...aliases.map((alias) => `${alias.slice(2)} = ${opname.slice(2)}`),
]);
await write(
  'numbers.ts',
  'The numbers of opcodes, enumerants and GLSL instructions by name. Generated: do not edit.',
  `/** An enum, because the bundler then writes the numbers into each \`switch\`. */
  export enum op {${members.join(', ')}}

  export const enums = ${object(enumerations.map(({ kind, enumerants }) => [kind, object(numbersByName(enumerants))]))};

  export const glsl = ${object(numbersByName(extendedSets[0].instructions))};`,
);
await write(
  'rows.ts',
  'The grammar by number, as rows of `name;class;operands;capabilities;extensions;version`. Generated: do not edit.',
  `export type Rows = Readonly<Record<number, string | undefined>>;

  export const instructionRows: Rows = ${rows(core.instructions)};

  /** The tools that the upper half of a header's third word names. */
  export const generators: Rows = ${object(generators.map(([number, name]) => [number, quote(name)]))};

  export const maskKinds = ${quote(enumerations.filter((it) => it.category === 'BitEnum').map((it) => it.kind))};

  export const enumerantRows: Record<string, Rows> = ${object(enumerations.map((it) => [it.kind, rows(it.enumerants)]))};

  /** A name that ends in a dot is followed by a version. */
  export const extendedRows: Record<string, Rows> = ${object(extendedSets.map((set) => [set.name, rows(set.instructions, set.rename)]))};`,
);
