// Dynamic programming. The C twins are in dynamic-programming.c.

import { uniform } from '../inputs.js';

function editDistance(a, m, b, n, row) {
  for (let j = 0; j <= n; j++) row[j] = j;
  for (let i = 1; i <= m; i++) {
    let diagonal = row[0];
    row[0] = i;
    for (let j = 1; j <= n; j++) {
      const above = row[j];
      row[j] = Math.min(above + 1, row[j - 1] + 1, diagonal + (a[i - 1] === b[j - 1] ? 0 : 1));
      diagonal = above;
    }
  }
  return row[n];
}

function knapsack(weights, values, best, capacity) {
  for (let item = 0; item < weights.length; item++) {
    const weight = weights[item];
    const value = values[item];
    for (let room = capacity; room >= weight; room--) {
      best[room] = Math.max(best[room], best[room - weight] + value);
    }
  }
  return best[capacity];
}

function floydWarshall(distance, n) {
  for (let k = 0; k < n; k++) {
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        const through = distance[i * n + k] + distance[k * n + j];
        if (through < distance[i * n + j]) distance[i * n + j] = through;
      }
    }
  }
}

const bases = (length, seed) => uniform(Uint8Array, length, 0, 4, seed);

export default [
  { fn: editDistance, inputs: () => [bases(1500), 1500, bases(1600, 2), 1600, new Int32Array(1601)] },
  {
    fn: knapsack,
    inputs: () => [
      uniform(Int32Array, 250, 20, 400),
      uniform(Int32Array, 250, 1, 999, 2),
      new Int32Array(20001),
      20000,
    ],
  },
  { fn: floydWarshall, inputs: () => [uniform(Int32Array, 200 * 200, 1, 1000), 200] },
];
