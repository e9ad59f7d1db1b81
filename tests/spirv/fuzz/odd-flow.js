// Valid modules whose control flow no front end would write, with some work in the blocks and some branches decided.

import { assemble } from '../../../src/spirv/format/assemble.ts';
import { disassemble } from '../../../src/spirv/format/disassemble.ts';
import { readModule } from '../../../src/spirv/format/read.ts';
import { optimize } from '../../../src/spirv/optimize.ts';
import { verifyModule } from '../../../src/spirv/verify/module.ts';
import { seeded } from '../../ssa/random-function.js';
import { randomFlow } from '../format/random-flow.js';

const globals = `%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%zero = OpConstant %int 0
%one = OpConstant %int 1
%local = OpTypePointer Function %int
%shared = OpTypePointer Workgroup %int
%out = OpVariable %shared Workgroup
%entry = OpFunction %void None %action
%start = OpLabel
%call = OpFunctionCall %void %main
%observed = OpAtomicIIncrement %int %out %one %zero
OpReturn
OpFunctionEnd`;

function fillBlock(block, at, draw) {
  const [label, ...rest] = block.trim().split('\n');
  const work = [
    [],
    [],
    [`%a${at} = OpLoad %int %v`, `%s${at} = OpIAdd %int %a${at} %one`, `OpStore %v %s${at}`],
    [`%a${at} = OpLoad %int %v`, `OpStore %out %a${at}`],
  ][draw(4)];
  const test = [`%n${at} = OpLoad %int ${draw(2) ? '%v' : '%out'}`, `%c${at} = OpSLessThan %bool %n${at} %one`];
  const ending = rest
    .join('\n')
    .replace('%c ', `${['%true', '%false'][draw(6)] ?? `%c${at}`} `)
    .replace('%n ', draw(3) ? `%n${at} ` : '%one ');
  const variable = at === 0 ? ['%v = OpVariable %local Function %one'] : [];
  return [label, ...variable, ...work, ...(ending.includes(`${at} %b`) ? test : []), ending].join('\n');
}

/** Undefined for the seeds that give an invalid module. */
export function oddModule(seed) {
  const draw = seeded(seed);
  const [head, ...blocks] = randomFlow(draw).split(/^(?=%b\d+ = OpLabel)/m);
  const preamble = head
    .replace(/(?<=OpEntryPoint GLCompute |OpExecutionMode )%main/g, '%entry')
    .replace('%main = ', `${globals}\n%main = `);
  const words = assemble(preamble + blocks.map((block, at) => fillBlock(block, at, draw)).join('\n'));
  try {
    verifyModule(readModule(words));
    return words;
  } catch {
    return undefined;
  }
}

const flags =
  `ccp ssa-rewrite merge-blocks cfg-cleanup merge-return if-conversion inline-entry-points-exhaustive loop-peeling
  eliminate-dead-code-aggressive loop-invariant-code-motion loop-unroll-partial=2 loop-unswitch simplify-instructions`
    .split(/\s+/)
    .map((name) => `--${name}`);

export function flagsForOddModule(seed) {
  const draw = seeded(seed + 1);
  return seed % 3 === 0 ? ['-O'] : ['--ssa-rewrite', ...Array.from({ length: 6 }, () => flags[draw(flags.length)])];
}

const pure = {
  OpSLessThan: (a, b) => a < b,
  OpSLessThanEqual: (a, b) => a <= b,
  OpSGreaterThan: (a, b) => a > b,
  OpSGreaterThanEqual: (a, b) => a >= b,

  OpIAdd: (a, b) => (a + b) | 0,
  OpISub: (a, b) => (a - b) | 0,
  OpLogicalNot: (a) => !a,
  OpLogicalAnd: (a, b) => a && b,
  OpLogicalOr: (a, b) => a || b,
  OpLogicalEqual: (a, b) => a === b,
  OpLogicalNotEqual: (a, b) => a !== b,
  OpSelect: (condition, a, b) => (condition ? a : b),
  OpConstantTrue: () => true,
  OpConstantFalse: () => false,
  OpConstantNull: () => 0,
  OpUndef: () => 0,
  OpAtomicIIncrement: () => 0,
};

/** What such a module stores to its workgroup variable, or undefined if it does not end soon. `salt` varies what it loads. */
function traceOf(words, salt, steps) {
  const lines = disassemble(words)
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map((fields) => (fields[1] === '=' ? [fields[0], ...fields.slice(2)] : ['', ...fields]));
  const places = new Map(lines.map(([result], at) => [result, at]));
  const values = new Map();
  const [trace, callers] = [[], []];
  const entry = places.get(lines.find(([, name]) => name === 'OpEntryPoint')[3]);
  const start = lines.findIndex(([, name]) => name === 'OpFunction');
  let label;
  const jump = (target) => {
    const phis = [];
    for (let at = places.get(target) + 1; lines[at][1] === 'OpPhi'; at++)
      phis.push([lines[at][0], values.get(lines[at][lines[at].indexOf(label, 3) - 1])]);
    for (const [result, value] of phis) values.set(result, value);
    return places.get(target);
  };
  for (let at = 0, left = steps; left > 0; left--) {
    const [result, name, ...fields] = lines[at++];
    const [first, second, ...rest] = fields.map((field) => values.get(field));
    if (name in pure) values.set(result, pure[name](second, ...rest));
    else if (name === 'OpConstant') values.set(result, Number(fields[1]));
    else if (name === 'OpVariable') values.set(result, { isShared: fields[1] === 'Workgroup', value: rest[0] });
    else if (name === 'OpLoad') values.set(result, second.isShared ? seeded(salt + trace.length)(4) - 1 : second.value);
    else if (name === 'OpStore' && first.isShared) trace.push(second);
    else if (name === 'OpStore') first.value = second;
    else if (name === 'OpLabel') label = result;
    else if (name === 'OpBranch') at = jump(fields[0]);
    else if (name === 'OpBranchConditional') at = jump(fields[first ? 1 : 2]);
    else if (name === 'OpSwitch') at = jump(fields[Math.max(1, fields.indexOf(String(first)) + 1)]);
    else if (name === 'OpFunctionCall') {
      callers.push([at, label]);
      at = places.get(fields[1]);
    } else if (name === 'OpReturn' && callers.length === 0) return trace;
    else if (name === 'OpReturn') [at, label] = callers.pop();
    else if (result && at > start && name !== 'OpPhi' && name !== 'OpFunction') throw new Error(`cannot run ${name}`);
    if (at === start && label === undefined) at = entry;
  }
  return undefined;
}

/** Optimizes the seed's module, if it has one, and throws if it becomes invalid or stores something else. */
export function checkOddModule(seed) {
  const before = oddModule(seed);
  if (!before) return undefined;
  const list = flagsForOddModule(seed);
  const after = optimize(before, ['--validate-after-all', ...list]);
  for (const salt of [0, 100, 200]) {
    const expected = traceOf(before, salt, 2000);
    if (expected && traceOf(after, salt, 20_000)?.join() !== expected.join())
      throw new Error(`seed ${seed} ${list.join(' ')}: the stores differ`);
  }
  return after;
}
