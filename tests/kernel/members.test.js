// Rows that are ragged, nested or change places, arrays of objects, and objects that are linked.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const matrix = (count, make) => Array.from({ length: count }, (_, at) => make(at));

function sortRows(rows) {
  for (let i = 1; i < rows.length; i++) {
    for (let k = i; k > 0 && rows[k][0] < rows[k - 1][0]; k--) [rows[k], rows[k - 1]] = [rows[k - 1], rows[k]];
    rows[i][0] += rows[0].length;
  }
}

test('rows change places, and stay the arrays that they were', () => {
  expectWhollyCompiled(
    sortRows,
    [matrix(12, (at) => [Math.sin(at), at])],
    [matrix(12, (at) => sample(Int16Array, 3, at * (-1) ** at))],
    [matrix(12, (at) => matrix(1 + (at % 3), () => -at))],
  );
  const rows = [[3], [1]];
  const [first, second] = rows;
  kernel(sortRows, { fallback: 'throw' })(rows);
  expect([rows[0] === second, rows[1] === first]).toEqual([true, true]);
});

function sumOfRows(rows) {
  let sum = 0;
  for (let i = 0; i < rows.length; i++) if (rows[i]) for (const x of rows[i]) sum += x * i;
  return sum;
}

test('rows may be ragged or missing, and may become so', () =>
  expectWhollyCompiled(
    sumOfRows,
    [[[1], [2]]],
    [[[1], [2, 3], []]],
    [Object.assign([], { 1: [4], 4: [5.5, 6] })],
    [[Int8Array.of(1), Int8Array.of(2, 3)]],
  ));

test('rows lie three indexes down', () =>
  expectWhollyCompiled(
    (blocks) => {
      for (const line of blocks) for (let x = 0; x < line.length; x++) line[x][x] += line[0][1] + blocks[0][x].length;
    },
    [matrix(3, (y) => matrix(4, (x) => sample(Int32Array, 5, x + 9 * y)))],
    [matrix(3, (y) => matrix(4, (x) => [x, y, 0.5, 1]))],
  ));

test('rows have their methods', () =>
  expectWhollyCompiled(
    (rows) => {
      for (let i = 1; i < rows.length; i++)
        rows[i].fill(
          rows[i - 1].reduce((a, b) => a + b),
          1,
        );
      rows.forEach((row, at) => void (row[0] = at));
    },
    [matrix(5, (at) => sample(Float32Array, 4, at))],
    [matrix(5, (at) => [at, 1, 2])],
  ));

class Body {
  speed = 0;
  isHit = false;
  constructor(x) {
    this.x = x;
    this.name = 'a body';
  }
  distanceTo(other) {
    return other.x - this.x;
  }
}

function attract(bodies) {
  let nearest;
  for (const a of bodies) {
    for (const b of bodies) {
      if (a === b) continue;
      a.speed += 1 / a.distanceTo(b);
      if (Math.abs(a.distanceTo(b)) < 0.1) [a.isHit, nearest] = [true, b];
    }
  }
  return bodies.indexOf(nearest);
}

const bodies = (count = 20) => matrix(count, (at) => new Body(Math.sin(at)));

test('objects in an array are read, written, compared and called', () =>
  expectWhollyCompiled(attract, [bodies()], [bodies(3)]));

test('objects are picked into another array, and sorted', () =>
  expectWhollyCompiled(
    (points, picked) => {
      for (let i = 1; i < points.length; i++) {
        if (points[i].x > 0) picked.push(points[i]);
        if (points[i].x < points[i - 1].x) [points[i], points[i - 1]] = [points[i - 1], points[i]];
      }
      return JSON.stringify(picked);
    },
    [bodies(), []],
  ));

test('a few objects may hold arrays', () =>
  expectWhollyCompiled(
    (channels) => {
      for (let c = 0; c < channels.length; c++) {
        const { data, gain } = channels[c];
        for (let i = 0; i < data.length; i++) data[i] *= gain;
      }
    },
    [
      [
        { data: sample(Float32Array, 20), gain: 0.5 },
        { data: sample(Int8Array, 9), gain: 2 },
      ],
    ],
  ));

test('odd objects give what JavaScript gives', () => {
  const calls = [];
  const odd = {
    twice: (list) => (list[3] = list[1]),
    missing: (list) => delete list[2].x,
    string: (list) => (list[2].x = '1'),
    hole: (list) => delete list[2],
    frozen: (list) => Object.freeze(list[2]),
    method: (list) => (list[2].distanceTo = () => 1),
    getter: (list) => Object.defineProperty(list[2], 'x', { get: () => calls.push(0) }),
    proxy: (list) =>
      (list[2] = new Proxy(list[2], { get: (target, key) => (key === 'x' ? calls.push(0) : target[key]) })),
  };
  const run = (fn, change) => {
    const list = bodies(300);
    change(list);
    calls.length = 0;
    try {
      return [fn(list), calls.length, list.map((it) => it.speed)];
    } catch (error) {
      return [error.constructor, list.map((it) => it.speed)];
    }
  };
  const compiled = kernel(attract, { fallback: 'silent' });
  for (let warm = 0; warm < 6; warm++) compiled(bodies(300));
  expect(compiled.explain().compiled).toBe(true);
  for (const [name, change] of Object.entries(odd)) expect(run(compiled, change), name).toEqual(run(attract, change));
});

test('an object that is also passed by itself sees the writes', () => {
  const list = bodies();
  expectSameAsJsOnEach(
    (all, one) => {
      for (const body of all) body.x += one.x;
    },
    [
      [list, new Body(1)],
      [list, list[3]],
    ],
    { fallback: 'silent' },
  );
  const shift = kernel(
    (all, one) => {
      for (const body of all) body.x += one.x;
    },
    { fallback: 'throw' },
  );
  expect(() => shift(list, list[3])).toThrow('overlap');
});

test('a ring of objects is a queue', () =>
  expectWhollyCompiled(
    (data, size) => {
      const ring = Array.from({ length: size }, () => ({ value: 0, next: null }));
      Object.keys(ring).filter((_, at) => (ring[at].next = ring[(at + 1) % size]));
      let [into, from, sum] = [ring[2], ring[0], 0];
      for (let i = 0; i < data.length; i++) {
        sum += (into.value = data[i]) - from.value;
        data[i] = sum;
        [into, from] = [into.next, from.next];
      }
      return [ring.indexOf(into), from.value];
    },
    [sample(Uint8Array, 50), 5],
  ));

test('a list ends, and a tree is descended', () => {
  const tree = (depth, key) =>
    depth
      ? { key, left: tree(depth - 1, key - 2 ** depth), right: tree(depth - 1, key + 2 ** depth), visits: 0 }
      : null;
  expectWhollyCompiled(
    (root, keys) => {
      for (let i = 0; i < keys.length; i++) {
        let node = root;
        while (node !== null && node.key !== keys[i]) {
          node.visits++;
          node = keys[i] < node.key ? node.left : node.right;
        }
        keys[i] = node ? 1 : 0;
      }
    },
    [tree(4, 0), sample(Int8Array, 40, 30)],
  );
});
