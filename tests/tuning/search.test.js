// The search of `polyloom tune`, on programs whose times are made up.

import { afterEach, expect, test, vi } from 'vitest';
import { beats } from '../../src/cli/tune/duel.ts';
import { ProgressBar } from '../../src/cli/tune/progress.ts';
import { Search } from '../../src/cli/tune/search.ts';

afterEach(() => vi.restoreAllMocks());

async function winsOutOf(duels, ratio) {
  let [seed, load, wins] = [1, 1, 0];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  // The machine gets steadily quieter, and each time is off by up to a tenth.
  const timer = (time) => async () => time * (load *= 0.99) * (0.9 + 0.2 * random());
  for (let duel = 0; duel < duels; duel++, load = 1) if (await beats(timer(ratio), timer(1), () => false)) wins++;
  return wins;
}

test('noise seldom wins a duel', async () => expect(await winsOutOf(1000, 1)).toBeLessThan(10));
test('a real gain wins', async () => expect(await winsOutOf(1000, 0.85)).toBeGreaterThan(950));

/** A candidate takes `time` on a clock that nothing else moves, and writes `output`. */
async function search(candidates, { stored, math = 'exact' } = {}) {
  let clock = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => clock);
  const [state, kept, warnings] = [new Float64Array(1), [], []];
  const space = {
    name: 'f',
    math,
    state: [state],
    untuned: [{ time: 10 }],
    propose: () => (candidates.length > 0 ? [candidates.shift()] : undefined),
    build: ([{ time, output = 1.5 }]) => ({
      run() {
        if (!time) throw new Error('no room');
        clock += time;
        if (output !== null) state[0] = output;
      },
    }),
  };
  const keep = ([{ time, speedUp }]) => kept.push([time, speedUp]);
  const observer = { mustStop: () => false, progress() {}, keep, warn: (it) => warnings.push(it) };
  await new Search(space, observer).run(stored && [stored]);
  return { kept, warnings };
}

test('each improvement is kept, and nothing else', async () => {
  const { kept } = await search([12, 8, 9, 8, 5].map((time) => ({ time })));
  expect(kept).toEqual([
    [10, 1],
    [8, 1.25],
    [5, 2],
  ]);
});

test('a faster candidate is dropped if its output differs, is not written, or it throws', async () => {
  const { kept, warnings } = await search([{ time: 1, output: 1.5 + 2 ** -52 }, { time: 1, output: null }, {}]);
  expect(kept).toEqual([[10, 1]]);
  expect(warnings).toEqual([/differs/, /differs/, /no room/].map((it) => expect.stringMatching(it)));
});

test('fast math allows for rounding, and no more', async () => {
  const { kept } = await search(
    [
      { time: 1, output: 1.6 },
      { time: 5, output: 1.500001 },
    ],
    { math: 'fast' },
  );
  expect(kept).toEqual([
    [10, 1],
    [5, 2],
  ]);
});

test('an earlier winner stays until it is beaten', async () => {
  expect((await search([{ time: 8 }], { stored: { time: 5 } })).kept).toEqual([[5, 2]]);
  expect((await search([], { stored: { time: 20 } })).kept).toEqual([[10, 1]]);
});

test.for([
  [true, `\r[${'#'.repeat(12)}${'-'.repeat(12)}] half\x1b[K\r\x1b[K`],
  [false, ''],
])('the progress bar where isTTY is %s', ([isTTY, expected]) => {
  let written = '';
  const bar = new ProgressBar({ isTTY, columns: 32, write: (text) => (written += text) });
  bar.draw(0.5, 'halfway');
  bar.clear();
  expect(written).toBe(expected);
});
