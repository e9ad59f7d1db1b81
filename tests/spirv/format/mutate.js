// Seeded mutations of modules: of raw words, of instructions that still fit the grammar, and of text.

import { parseBinary } from '../../../src/spirv/format/binary.ts';
import { grammarOfOpcode, op } from '../../../src/spirv/format/grammar.ts';
import { forEachIdOperand } from '../../../src/spirv/format/operands.ts';

const pick = (random, items) => items[random(items.length)];
const edgeWords = [0, 1, 2, 3, 4, 8, 16, 32, 64, 0xffff, 0x10000, 0x3fffff, 0x7fffffff, 0x80000000, 0xffffffff];

export function mutateWords(random, original) {
  const words = [...original];
  const somewhere = () => random(words.length) || 0;
  const mutations = [
    () => (words[somewhere()] ^= 1 << random(32)),
    () => (words[somewhere()] = pick(random, edgeWords)),
    () => (words[somewhere()] = words[somewhere()]),
    () => (words[somewhere()] += pick(random, [-0x10000, -1, 1, 0x10000])),
    () => words.splice(somewhere(), 1 + random(6)),
    () => words.splice(somewhere(), 0, ...words.slice(somewhere()).slice(0, 1 + random(12))),
    () => (words.length = somewhere()),
  ];
  do pick(random, mutations)();
  while (random(10) < 3);
  return Uint32Array.from(words);
}

const outline = (opcode) => {
  const { hasType, hasResult, operands } = grammarOfOpcode(opcode);
  return JSON.stringify([hasType, hasResult, operands.map(({ kind, quantifier }) => kind + quantifier)]);
};
const coreOpcodes = Array.from({ length: 404 }, (_, opcode) => opcode).filter(grammarOfOpcode);
const lookalikes = new Map(coreOpcodes.map((a) => [a, coreOpcodes.filter((b) => outline(a) === outline(b))]));
const isBranching = ({ opcode }) => opcode >= op.Phi && opcode <= op.Unreachable && opcode !== op.Label;

/** Mostly reaches the verifier, and often passes it. */
export function mutateInstructions(random, original) {
  const { instructions, context } = parseBinary(original);
  const definitions = instructions.filter(({ result }) => result);
  const definitionOf = new Map(definitions.map((instruction) => [instruction.result, instruction]));
  const firstGlobal = instructions.findIndex(({ opcode }) => grammarOfOpcode(opcode).name.startsWith('OpType'));
  const pools = [instructions.slice(), instructions.slice(firstGlobal), instructions.filter(isBranching)];

  /** An id that is often of the same type or opcode, and defined close by. */
  function another(id) {
    const old = definitionOf.get(id);
    const isAlike = ({ type, opcode }) => (old.type ? type === old.type : opcode === old.opcode);
    const choices = old && random(10) < 7 ? definitions.filter(isAlike) : definitions;
    const near = choices[choices.indexOf(old) + random(9) - 4];
    return (near && random(10) < 7 ? near : pick(random, choices)).result;
  }
  function replaceId(instruction) {
    const positions = [];
    forEachIdOperand(instruction, (at) => positions.push(at), context);
    const at = pick(random, positions);
    if (at !== undefined) instruction.operands[at] = another(instruction.operands[at]);
  }
  const remove = (instruction) => instructions.splice(instructions.indexOf(instruction), 1);
  const mutations = [
    ...Array(6).fill(replaceId),
    (it) => (it.type &&= another(it.type)),
    (it) => (it.opcode = pick(random, lookalikes.get(it.opcode) ?? [it.opcode])),
    (it) => it.operands.length > 0 && (it.operands[random(it.operands.length)] = pick(random, edgeWords)),
    (it) => (random(2) ? it.operands.pop() : it.operands.push(it.operands.at(-1) ?? 0)),
    (it) => isBranching(it) && Object.assign(it, { opcode: pick(random, [op.Return, op.Unreachable]), operands: [] }),
    remove,
    (it) => instructions.splice(Math.max(instructions.indexOf(it) + random(9) - 4, 0), 0, ...remove(it)),
  ];
  pick(random, mutations)(pick(random, pick(random, pools)) ?? instructions[0]);
  const words = instructions.flatMap(({ opcode, type, result, operands }) => {
    const rest = [...[type, result].filter((id) => id !== 0), ...operands];
    return [(rest.length + 1) * 0x10000 + opcode, ...rest];
  });
  return Uint32Array.from([...original.slice(0, 5), ...words]);
}

const fragments = [
  ['"', '\\', ';', '%', '=', '!', '|', '\n', '\r', '\0', '\ud800', 'é', '-', '.', '0x', 'Op', '!0', '!0x00030015'],
  ['1e999', '0x1p+99999999999', '-0x1.8p-149', '4294967296', '%4294967295', '%0', 'constructor', '__proto__'],
].flat();

export function mutateText(random, original) {
  const pieces = original.split(/(?<=\S\s)/);
  const somewhere = () => random(pieces.length) || 0;
  const mutations = [
    () => pieces.splice(somewhere(), 1 + random(3)),
    () => pieces.splice(somewhere(), random(2), pieces[somewhere()]),
    () => pieces.splice(somewhere(), random(2), `${pick(random, fragments)} `),
    () => pieces.splice(somewhere(), 0, pick(random, fragments)),
    () => (pieces.length = somewhere()),
  ];
  do pick(random, mutations)();
  while (random(10) < 3);
  return pieces.join('');
}
