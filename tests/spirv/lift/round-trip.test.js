// Lifting and lowering with no pass between them.

import { describe, expect, test } from 'vitest';
import { nameOfOpcode, op } from '../../../src/spirv/format/grammar.ts';
import { instructionsOf, successors } from '../../../src/spirv/format/operands.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { writeModule } from '../../../src/spirv/format/write.ts';
import { Context } from '../../../src/spirv/lift/context.ts';
import { DebugInfo } from '../../../src/spirv/lift/debug-info.ts';
import { lowerFunction } from '../../../src/spirv/lift/lower.ts';
import { transformFunctions } from '../../../src/spirv/lift/transform.ts';
import { Decorations } from '../../../src/spirv/passes/decorations.ts';
import { descriptiveSets } from '../../../src/spirv/passes/debug-info.ts';
import { f32 } from '../../../src/core/types.ts';
import { nowhere } from '../../../src/core/diagnostics.ts';
import { Builder } from '../../../src/ssa/builder.ts';
import { optimized, shader } from '../passes/harness.js';
import { lacksCorpus, lacksTools, loadCorpus, spirvVal } from '../tools.js';

const options = { maxIdBound: 0x3fffff };

/** Copies leave no trace in SSA, and a construct that nothing needs is dropped. spirv-val judges those that are left. */
const dissolved = new Set([op.Line, op.NoLine, op.Nop, op.Undef, op.CopyObject, op.LoopMerge, op.SelectionMerge]);
const isEmptyChain = ({ opcode, operands }) => opcode === op.AccessChain && operands.length === 1;
const onlyJumps = (it) => new Set(successors(it)).size === 1;

function reachedBlocks({ blocks }) {
  const byLabel = new Map(blocks.map((block) => [block.label, block]));
  const reached = new Set(blocks.slice(0, 1));
  for (const block of reached) for (const label of successors(block)) reached.add(byLabel.get(label));
  return [...reached];
}

/** A line for each instruction that can run: its block, id, opcode, type, name and decorations. */
function inventoryOf(module) {
  const [decorations, descriptive] = [new Decorations(module), descriptiveSets(module)];
  const names = new Map(module.debug.filter((it) => it.opcode === op.Name).map((it) => [it.operands[0], it.operands]));
  const lineOf = (label, { opcode, type, result }) => {
    const marks = decorations.of(result).map(({ kind, parameters }) => [kind, ...parameters].join(':'));
    const extras = [names.get(result) ?? '', ...new Set(marks.sort())].join(' ');
    return `${label}: ${result} ${nameOfOpcode(opcode)} ${type} ${extras}`;
  };
  const isKept = (it) => !dissolved.has(it.opcode) && !descriptive.has(it) && !isEmptyChain(it) && !onlyJumps(it);
  return module.functions
    .flatMap(reachedBlocks)
    .flatMap(({ label, instructions }) => instructions.filter(isKept).map((it) => lineOf(label, it)))
    .sort();
}

describe.skipIf(lacksCorpus || lacksTools)('every module of the corpus', () => {
  test('stays valid, and keeps its instructions with their ids, names and decorations', () => {
    const faults = loadCorpus().flatMap(({ file, words, env }) => {
      const module = readModule(words);
      const before = inventoryOf(module);
      transformFunctions(module, options, { run() {} });
      const after = inventoryOf(module);
      const lost = before.filter((line, at) => line !== after[at]).slice(0, 1);
      const complaint = spirvVal(writeModule(module), env);
      return complaint || lost.length > 0 || before.length !== after.length ? [`${file} ${complaint} ${lost}`] : [];
    });
    expect(faults).toEqual([]);
  });
});

test('a struct that is declared twice stays two types, each with its own constants', () => {
  const text = optimized(
    shader({
      globals: `%first = OpTypeStruct %int
        %second = OpTypeStruct %int
        %to_first = OpTypePointer Workgroup %first
        %to_second = OpTypePointer Workgroup %second
        %a = OpVariable %to_first Workgroup
        %b = OpVariable %to_second Workgroup`,
      main: `%x = OpCompositeConstruct %second %one
        %y = OpCompositeConstruct %first %one
        OpStore %b %x
        OpStore %a %y`,
    }),
    '--simplify-instructions',
  );
  const stored = (target) => text.match(new RegExp(`OpStore %${target} (%\\w+)`))[1];
  expect(text).toContain(`${stored('a')} = OpConstantComposite %first %one`);
  expect(text).toContain(`${stored('b')} = OpConstantComposite %second %one`);
});

test.each([
  ['signed', 1, 0xfffffffe],
  ['unsigned', 0, 0xfffe],
])('a folded %s 16-bit literal fills its word as it should', (_, signedness, word) => {
  const module = readModule(
    shader({
      head: 'OpCapability Int16',
      globals: `%short = OpTypeInt 16 ${signedness}
        %two = OpConstant %short 2
        %pointer = OpTypePointer Workgroup %short
        %out = OpVariable %pointer Workgroup`,
      main: '%x = OpSNegate %short %two\nOpStore %out %x',
    }).words,
  );
  const fold = (fn) => {
    const [negation, store] = fn.blocks[0].instructions;
    store.operands[1] = new Builder(fn, fn.blocks[0]).fold(negation);
  };
  transformFunctions(module, options, { run: fold });
  const store = instructionsOf(module).find((it) => it.opcode === op.Store);
  expect(module.globals.find((it) => it.result === store.operands[1]).operands).toEqual([word]);
});

test.skipIf(lacksTools)('SSA that was never lifted can be lowered', () => {
  const { words, env } = shader({
    globals: '%pointer = OpTypePointer Private %float\n%x = OpVariable %pointer Private',
  });
  const module = readModule(words);
  const context = new Context(module, options);
  const [[, x]] = context.symbols;
  const fn = context.newFunction();
  const builder = new Builder(fn, fn.addBlock(nowhere));
  const root = builder.apply('sqrt', builder.append({ kind: 'read' }, f32, [x]));
  builder.append({ kind: 'write' }, f32, [x, builder.apply('fadd', root, fn.constant(f32, 1.5))]);
  const [{ blocks }] = module.functions;
  context.annotations.retire(blocks[0].label);
  module.functions[0].blocks = lowerFunction(new DebugInfo(context), { fn, labels: new Map() }, true);
  context.annotations.finish();
  expect(spirvVal(writeModule(module), env)).toBe('');
  const opcodes = module.functions[0].blocks[0].instructions.map(({ opcode }) => nameOfOpcode(opcode));
  expect(opcodes).toEqual(['OpLoad', 'OpExtInst', 'OpFAdd', 'OpStore', 'OpReturn']);
});
