// Names in shaders: each occurrence of an allocation has its own, and no name of the user's means anything to a compiler.

import { describe, expect, test } from 'vitest';
import { printHlsl } from '../../../src/backends/gpu/hlsl.ts';
import { printWgsl } from '../../../src/backends/gpu/wgsl.ts';
import { nowhere } from '../../../src/core/diagnostics.ts';
import { rangeOfType } from '../../../src/core/ranges.ts';
import { i32 } from '../../../src/core/types.ts';
import { always, apply, applyTo, integer, variable } from '../../../src/loops/expressions.ts';
import { resize } from '../../../src/loops/reductions.ts';
import { declare, readInto, when } from '../../../src/loops/traversal.ts';
import { kernelOf, languages, launch } from './devices.js';

const at = (buffer, index) => ({ buffer, index, mask: always, site: 0, location: nowhere });
const store = (buffer, index, value) => ({ kind: 'store', value, ...at(buffer, index) });
const load = (target, buffer, index) => ({ kind: 'load', variable: target, ...at(buffer, index) });
const barrier = { kind: 'barrier', location: nowhere };
const allocate = (storage, buffer, length, body) => ({
  kind: 'allocate',
  storage,
  buffer,
  length: integer(length),
  body,
  location: nowhere,
});

/** The very same buffer is allocated in both arms, as after a guarded split, with another length in each. */
function inBothArms(storage) {
  const [tile, out] = ['tile', 'out'].map((name) => ({ name, element: i32 }));
  return kernelOf([4, 1, 1], (block, _y, _z, thread) => {
    const arm = (length, factor) => {
      const found = variable('found', i32);
      const fill = Array.from({ length }, (_, k) =>
        store(tile, integer(k), applyTo('mul', resize(integer(k), i32), factor)),
      );
      const use = load(found, tile, apply('sub', integer(length - 1), thread));
      const result = store(out, apply('add', applyTo('mul', block, 4), thread), found);
      return [allocate(storage, tile, length, [...fill, barrier, use, result])];
    };
    return [when(applyTo('eq', block, 0), arm(4, 10), nowhere, arm(9, 100))];
  });
}

const reserved = `float int uint half matrix register sample linear point line triangle in out inout cbuffer groupshared
  var let fn loop struct array atomic f32 u32 vec3 select min bitcast override filter self target ref
  main group thread uniforms Uniforms found old t0 t1 first_block_x asuint InterlockedAdd workgroupBarrier
  _ __x __LINE__ gl_Position x x_ x_1 x.1 1st $ größe 高さ`;
const awkward = [...reserved.split(/\s+/), '', 'x'.repeat(2000), 'a; } fn b() {', '*/ #include "x"\n', '\0'];

/** Each name is that of a parameter, a workgroup array, a local and a loaded value, and four are those of buffers. */
const named = kernelOf([2, 1, 1], (_x, _y, _z, thread) => {
  const buffers = ['register', 'var', 'main', 'uniforms'].map((name) => ({ name, element: i32 }));
  return awkward.flatMap((name, k) => {
    const [cells, local] = [
      { name, element: i32 },
      { name, type: i32, range: rangeOfType(i32) },
    ];
    const other = variable(name, i32);
    const body = [
      store(cells, thread, apply('add', variable(name, i32), resize(thread, i32))),
      barrier,
      load(other, cells, apply('sub', integer(1), thread)),
      ...declare(local, other, nowhere),
      when(applyTo('eq', thread, 0), doubling(cells, local), nowhere),
    ];
    body.push(store(buffers[k % 4], applyTo('add', thread, 2 * (k >> 2)), readInto(body, local, nowhere)));
    return allocate('workgroup', cells, 2, body);
  });
});

/** A load keeps the branch, and with it the local. */
function doubling(cells, local) {
  const first = variable(local.name, i32);
  return [
    load(first, cells, integer(1)),
    { kind: 'assign', local, value: applyTo('mul', first, 2), location: nowhere },
  ];
}

test.for([
  ['WGSL', printWgsl, /^var<workgroup> (\w+): array<u32, (\d+)>;$/gm],
  ['HLSL', printHlsl, /^groupshared uint (\w+)\[(\d+)\];$/gm],
])('%s declares each occurrence of a workgroup allocation under its own name', ([, print, declaration]) => {
  const found = [...print(inBothArms('workgroup')).matchAll(declaration)];
  expect(found.map(([, , length]) => Number(length))).toEqual([4, 9]);
  expect(new Set(found.map(([, name]) => name)).size).toBe(2);
});

describe.for(languages)('$name', (language) => {
  const check = test.skipIf(language.skip);

  check.for(['workgroup', 'frame'])('runs two allocations of one name in exclusive branches: %s', async (storage) => {
    const { out } = await launch(language, inBothArms(storage), [2, 1, 1], { out: new Int32Array(8) });
    expect([...out]).toEqual([30, 20, 10, 0, 800, 700, 600, 500]);
  });

  check('runs with names that are keywords, built-ins or no identifiers', async () => {
    const length = 2 * Math.ceil(awkward.length / 4);
    const arrays = Object.fromEntries(named.buffers.map(({ buffer }) => [buffer.name, new Int32Array(length)]));
    const values = awkward.map((_, k) => 1000 * k);
    const found = Object.values(await launch(language, named, [1, 1, 1], arrays, undefined, values));
    const pairs = values.map((_, k) => [...found[k % 4].subarray(2 * (k >> 2), 2 * (k >> 2) + 2)]);
    expect(pairs).toEqual(values.map((value) => [2 * (value + 1), value]));
  });
});
