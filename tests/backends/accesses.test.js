// Vector loads and stores of every shape, through each back end against the interpreter.

import { describe, expect, test as anyTest } from 'vitest';
import { f32, f64, i16, i32, i64, i8 } from '../../src/core/types.ts';
import { apply, applyTo, constant, ramp } from '../../src/loops/expressions.ts';
import { inType } from '../core/values.js';
import { Random } from '../fuzz/random.js';
import { configurations, loopOf, number, strided } from './harness.js';

const steps = 5;
const strides = [1, 2, 3, 4, 5, 8, 16, 17, 40, -1, -2, -3, -4, -17];

describe.each(configurations.filter(({ lanes }) => lanes > 1))(
  '$lanes lanes, by $name',
  ({ lanes, faultsOf, skip }) => {
    const test = anyTest.skipIf(skip);
    const random = new Random(lanes);
    const [count, length] = [steps * lanes, Math.max(lanes, 16) * 90];
    const filled = (loop, type, size = length) =>
      loop.buffer(
        type,
        Array.from({ length: size }, () => inType(type, random.integer(-1e6, 1e6))),
      );
    const values = (loop, type) => loop.load(filled(loop, type, count), loop.dense(lanes));
    const base = (loop, offset = 0) =>
      applyTo('add', applyTo('mul', loop.counter, 7), Math.max(lanes, 16) * 40 + offset);
    const indexes = (loop, most) =>
      loop.load(
        loop.buffer(
          i32,
          random.list(count, count, () => BigInt(random.integer(0, most))),
        ),
        loop.dense(lanes),
      );

    /** All true in the first step, all false in the second, and mixed from then on. */
    function someMask(loop) {
      const cells = Array.from({ length: count }, (_, at) =>
        BigInt(at < lanes || (at >= 2 * lanes && random.chance(0.5))),
      );
      return applyTo('ne', loop.load(loop.buffer(random.pick([i8, i16, i32, i64]), cells), loop.dense(lanes)), 0);
    }

    function loadAndStore(loop, type, index) {
      const mask = someMask(loop);
      const source = filled(loop, type);
      loop.output(loop.load(source, index));
      const masked = loop.load(source, index, { mask });
      loop.output(apply('select', mask, masked, constant(masked.type, 1)));
      loop.store(filled(loop, type), index, values(loop, type));
      loop.store(filled(loop, type), index, values(loop, type), mask);
    }

    const check = (cases, build, types = [i8, i16, f32, f64]) =>
      expect(
        faultsOf(
          types.flatMap((type) =>
            cases.map((it) => loopOf(`${type.name} ${it}`, steps, (loop) => build(loop, type, it))),
          ),
          true,
        ),
      ).toEqual([]);

    test('constant strides, with and without masks', () =>
      check(strides, (loop, type, stride) => loadAndStore(loop, type, strided(base(loop), stride, lanes))));

    test('a stride that is not constant, and is zero once', () =>
      check([-2], (loop, type, least) =>
        loadAndStore(loop, type, ramp(base(loop), applyTo('add', loop.counter, least), lanes)),
      ));

    test('gathers and scatters, where later lanes win', () =>
      check([3, length - 1], (loop, type, most) => loadAndStore(loop, type, indexes(loop, most)), [
        i8,
        i16,
        i32,
        i64,
        f32,
        f64,
      ]));

    test('gathers of neighbours', () =>
      check(
        [
          [0, 1],
          [0, 1, 2, 3],
          [2, 0, 7],
          [0, 3, 4, 9],
          [-1, 0, 1],
        ],
        (loop, type, offsets) => {
          const [source, first] = [filled(loop, type), applyTo('add', indexes(loop, 1000), 1)];
          for (const offset of offsets) loop.output(loop.load(source, applyTo('add', first, offset)));
        },
      ));

    const layouts = [
      [2, 0, 1],
      [3, 0, 1, 2],
      [4, 0, 1, 2, 3],
      [4, 2, 1, 0],
      [4, 0, 3],
      [4, 1, 1],
      [3, 0, 2, -2],
      [2, 0, 1, 2],
      [-3, 0, 1, 2],
      [8, 0, 1, 4, 5],
    ];

    test('interleaved channels leave the gaps alone', () =>
      check(layouts, (loop, type, [stride, ...offsets]) => {
        const [source, target] = [filled(loop, type), filled(loop, type)];
        const at = (offset) => strided(base(loop, offset), stride, lanes);
        const channels = offsets.map((offset) => loop.load(source, at(offset + 1)));
        offsets.forEach((offset, which) => loop.store(target, at(offset), channels.at(which - 1)));
      }));

    test('lanes and channels beyond the ends of a buffer', () =>
      check([1, -1, 2, 3, 4, -3], (loop, type, stride) => {
        const size = Math.abs(stride) * (lanes - 1) + 1;
        const [source, first] = [filled(loop, type, size), stride > 0 ? 0 : size - 1];
        loop.output(loop.load(source, strided(number(first), stride, lanes)));
        const index = strided(applyTo('add', loop.counter, first - 2), stride, lanes);
        const loaded = loop.load(source, index, { overruns: true });
        loop.output(apply('select', applyTo('ult', index, size), loaded, constant(loaded.type, 1)));
      }));

    test('a load sees the store before it', () =>
      check([1, 3], (loop, type, stride) => {
        const [buffer, index] = [filled(loop, type), strided(base(loop), stride, lanes)];
        const [before, value] = [loop.load(buffer, index), values(loop, type)];
        loop.store(buffer, strided(apply('add', base(loop), number(stride)), stride, lanes), value);
        const after = loop.load(buffer, index);
        for (const loaded of [before, after]) loop.output(loaded);
      }));
  },
);
