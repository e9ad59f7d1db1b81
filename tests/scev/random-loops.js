// Seeded random loops on 4- and 8-bit integers, and a plain way to run one.

import { licences } from '../../src/core/licences.ts';
import { evaluate, isComparison } from '../../src/core/operations.ts';
import { bool, int } from '../../src/core/types.ts';
import { Builder } from '../../src/ssa/builder.ts';
import { addEdge, SsaFunction } from '../../src/ssa/ir.ts';

import { Random } from '../fuzz/random.js';

export function randomLoop(seed) {
  const random = new Random(seed);
  const below = (count) => Math.floor(random.fraction() * count);
  const pick = (items) => random.pick(items);
  const bits = below(3) === 0 ? 8 : 4;
  const type = int(bits);
  const fn = new SsaFunction();
  const [entry, header, latch, exit] = [0, 1, 2, 3].map(() => fn.addBlock({ line: 0, column: 0 }));
  const builder = new Builder(fn, entry);
  const parameters = (bits === 8 ? ['a'] : ['a', 'b']).map((name) => fn.addParameter(name, type));
  const constant = (of = type) =>
    fn.constant(of, BigInt(below(3) ? pick([0, 1, 1, 1, 2, 3, 4, -1, -1, -2]) : below(256)));
  const emit = (operation, result, ...operands) => {
    const instruction = builder.append({ kind: 'operation', operation }, result, operands);
    if (['add', 'sub', 'mul', 'shl'].includes(operation))
      instruction.licences = pick([0, 0, 0, licences.noSignedWrap, licences.noUnsignedWrap]);
    return instruction;
  };
  const compare = (a, b) => {
    const extend = pick([undefined, undefined, undefined, 'zext', 'sext']);
    const operands = extend
      ? [emit(extend, int(bits * 2), a), below(2) ? emit(extend, int(bits * 2), b) : constant(int(bits * 2))]
      : [a, b];
    return emit(
      pick(['eq', 'ne', 'ne', 'slt', 'slt', 'sle', 'ult', 'ult', 'ule']),
      bool,
      ...(below(3) ? operands : operands.toReversed()),
    );
  };
  const derive = (pool) => {
    const [x, y] = [pick(pool), below(2) ? pick(pool) : constant()];
    const operation = pick(
      'add add sub mul and xor shl lshr ashr udiv urem smin smax umin umax abs select resize'.split(' '),
    );
    if (operation === 'select') return emit(operation, type, compare(x, y), ...(below(2) ? [x, y] : [y, pick(pool)]));
    if (operation === 'resize') return emit(pick(['zext', 'sext']), type, emit('trunc', int(1 + below(bits - 1)), x));
    if (operation === 'abs') return emit(operation, type, x);
    const isShift = ['shl', 'lshr', 'ashr'].includes(operation);
    return emit(operation, type, x, isShift ? fn.constant(type, BigInt(below(bits))) : y);
  };
  const branch = (condition, onward) => {
    builder.block.operands = [condition];
    for (const to of below(4) ? [onward, exit] : [exit, onward]) addEdge(builder.block, to);
    builder.block = onward;
  };

  const invariants = [...parameters];
  for (let count = below(3); count > 0; count--) invariants.push(derive(invariants));
  const invariant = () => (below(2) ? pick(invariants) : constant());
  if (below(2)) branch(compare(pick(invariants), invariant()), header);
  else addEdge(entry, (builder.block = header));
  const phis = Array.from({ length: 1 + below(3) }, (_, at) => fn.addPhi(header, `i${at}`, type, [invariant()]));
  const steps = phis.map((phi, at) => {
    if (below(8) === 0) return below(2) ? derive([phi]) : pick(phis);
    return emit(
      below(6) ? 'add' : 'sub',
      type,
      phi,
      at > 0 && below(3) === 0 ? phis[at - 1] : below(4) ? constant() : pick(invariants),
    );
  });
  phis.forEach((phi, at) => phi.operands.push(steps[at]));
  const varying = [...phis, ...steps];
  for (let count = below(4); count > 0; count--) varying.push(derive([...varying, ...invariants]));
  const test = (depth) => {
    if (depth > 1 || below(4)) return compare(pick(varying), below(8) ? invariant() : pick(varying));
    const [a, b] = [test(depth + 1), test(depth + 1)];
    return below(2)
      ? emit(pick(['and', 'or']), bool, a, b)
      : emit('select', bool, a, ...(below(2) ? [b, fn.constant(bool, 0n)] : [fn.constant(bool, 1n), b]));
  };
  if (below(3) === 0) branch(test(0), latch);
  else addEdge(header, (builder.block = latch));
  for (let count = below(3); count > 0; count--) derive(varying);
  branch(test(0), header);
  return { fn, header, bits };
}

function isUndefined({ operation, licences: given, type }, [a, b]) {
  if (operation === 'udiv' || operation === 'urem') return b === 0n;
  if (!given || isComparison(operation)) return false;
  const read = (value) =>
    given & licences.noSignedWrap ? BigInt.asIntN(type.bits, value) : BigInt.asUintN(type.bits, value);
  const [x, y] = [read(a), operation === 'shl' ? 1n << b : read(b)];
  const exact = operation === 'add' ? x + y : operation === 'sub' ? x - y : x * y;
  return read(exact) !== exact;
}

/** The values of each iteration, and the block that left the loop. Undefined if a licence is broken on the way. */
export function runLoop({ fn, header, bits }, inputs) {
  let values = new Map(fn.parameters.map((parameter, at) => [parameter, inputs[at]]));
  const valueOf = (value) => (value.kind === 'constant' ? value.value : values.get(value));
  const iterations = [];
  for (let [from, block] = [undefined, fn.blocks[0]]; iterations.length <= 2 ** bits + 20;) {
    if (block === header) {
      const incoming = block.phis.map((phi) => [phi, valueOf(phi.operands[block.predecessors.indexOf(from)])]);
      iterations.push(
        (values = new Map([
          ...[...values].filter(([value]) => !value.block || value.block === fn.blocks[0]),
          ...incoming,
        ])),
      );
    }
    for (const instruction of block.instructions) {
      const operands = instruction.operands.map(valueOf);
      if (isUndefined(instruction, operands)) return undefined;
      values.set(
        instruction,
        evaluate(instruction.operation, operands, instruction.operands.at(-1).type, instruction.type),
      );
    }
    if (block.successors.length === 0) return { iterations, leftFrom: from };
    [from, block] = [block, block.successors[block.successors.length === 1 || valueOf(block.operands[0]) ? 0 : 1]];
  }
  return { iterations: iterations.slice(0, -1), leftFrom: undefined };
}
