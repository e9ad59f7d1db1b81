// Loop nests for the dataflow analysis. A statement has a domain, a time, and its accesses, all in isl's notation.

import { dataflow } from '../../src/presburger/dataflow.ts';
import { parseRelation } from '../../src/presburger/parser.ts';
import { times } from './enumeration.js';

const statement = (instance, domain, time, write, ...reads) => ({
  instance,
  domain,
  time,
  write,
  reads,
  isCertain: true,
});

export const nests = {
  gemm: [
    statement('S[i, j]', '0 <= i, j < n', 'i, 0, j, 0', 'C[i, j]', 'C[i, j]'),
    statement('T[i, k, j]', '0 <= i, j, k < n', 'i, 1, k, j', 'C[i, j]', 'C[i, j]', 'A[i, k]'),
  ],
  lu: [
    statement('S[i, j, k]', '0 <= k < j < i < n', 'i, 0, j, 0, k', 'A[i, j]', 'A[i, j]', 'A[i, k]', 'A[k, j]'),
    statement('T[i, j]', '0 <= j < i < n', 'i, 0, j, 1, 0', 'A[i, j]', 'A[i, j]', 'A[j, j]'),
    statement('U[i, j, k]', '0 <= k < i <= j < n', 'i, 1, j, 0, k', 'A[i, j]', 'A[i, j]', 'A[i, k]', 'A[k, j]'),
  ],
  seidel: [
    statement('S[t, i, j]', '0 <= t < n and 0 < i, j < n - 1', 't, i, j', 'A[i, j]', 'A[i - 1, j + 1]', 'A[i + 1, j]'),
  ],
  floyd: [statement('S[k, i, j]', '0 <= k, i, j < n', 'k, i, j', 'A[i, j]', 'A[i, j]', 'A[i, k]', 'A[k, j]')],
  accumulator: [
    statement('S[i, j]', '0 <= i, j < n', 'i, j, 0, 0', 'X[]'),
    statement('T[i, j, k]', '0 <= i, j < n and 0 <= k < j', 'i, j, 1, k', 'X[]', 'X[]'),
    statement('U[i, j]', '0 <= i, j < n', 'i, j, 2, 0', 'C[i, j]', 'X[]'),
  ],
  convolution: [statement('S[i, j]', '0 <= i, j < n', 'i, j', 'A[i + 2j]', 'A[i + 2j]', 'A[floor(i/2)]', 'A[x]')],
};

/** Up to three statements that share an outer loop, with strides, reversed loops, guards and uncertain writes. */
export function randomNest(random) {
  const subscript = () => `A[${random(-1, 2)}i + ${random(-1, 2)}j + ${random(0, 2)}]`;
  const guards = ['j < n', 'j <= i', 'j < n and (i + j) mod 2 = 0', 'j < n and i != j'];
  return times(random(1, 3), (index) => {
    const time = `${random(0, 1)}, i, ${index}, ${random(0, 3) ? 'j' : '-j'}`;
    const domain = `0 <= i < n and 0 <= j and ${guards[random(0, 3)]}`;
    return { ...statement(`S${index}[i, j]`, domain, time, subscript(), subscript()), isCertain: random(0, 3) > 0 };
  });
}

export const accessText = ({ instance, domain }, element) => `${instance} -> ${element} : ${domain}`;

function timeRows({ instance, time }) {
  return time.split(',').map((entry) => {
    const [equality] = parseRelation(`[n] -> { ${instance} -> [${entry}] }`).polyhedra[0].equalities;
    return equality.slice(0, -1).map((factor) => 0 - factor * equality.at(-1));
  });
}

/** Each read of a nest, with a function that analyses it. */
export function readsOf(nest) {
  const access = (owner, element) => ({
    elements: parseRelation(`[n] -> { ${accessText(owner, element)} }`),
    time: timeRows(owner),
  });
  const writes = nest.map((owner) => ({ ...access(owner, owner.write), isCertain: owner.isCertain }));
  return nest.flatMap((owner) =>
    owner.reads.map((element) => {
      const read = access(owner, element);
      return { owner, element, read, writes, analyse: () => dataflow(read, writes) };
    }),
  );
}
