// Times contenders whose speeds may differ a hundredfold, on a machine whose own speed drifts.

import { setTimeout as sleep } from 'node:timers/promises';

const rounds = 5;
/** A turn is this many runs, or fewer once it has taken this long. */
const turn = { runs: 3, milliseconds: 100 };
/** A contender sits out once it has had this many timed runs, and they have taken this long. */
const enough = { runs: 2, milliseconds: 700 };
/** In a pause other threads fall asleep, workers start, and V8 installs optimized code. */
const pauseMilliseconds = 5;

/** Returns each contender's best time, by name. After a run to warm up they take turns, under the same rules. */
export async function bestTimes(contenders) {
  const entries = Object.entries(contenders).map(([name, contender]) => ({ name, contender, times: [] }));
  const total = (times) => times.reduce((sum, time) => sum + time, 0);
  for (const { contender } of entries) {
    await contender.run();
    await sleep(pauseMilliseconds);
  }
  for (let round = 0; round < rounds; round++) {
    for (let place = 0; place < entries.length; place++) {
      const { contender, times } = entries[(round + place) % entries.length];
      if (times.length >= enough.runs && total(times) >= enough.milliseconds) continue;
      const end = performance.now() + turn.milliseconds;
      for (let run = 0; run < turn.runs && performance.now() < end; run++) times.push(await contender.run());
      await sleep(pauseMilliseconds);
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, Math.min(...times)]));
}
