// Prints how long the autoscheduler takes for so many stages, as JSON. It is bundled with the sources, to time that alone.

import { f32, func, input, repeatEdge, vars } from '../../src/entries/pipeline.ts';
import { assume, inBuckets, numbersOf } from '../../src/driver/pipeline/assumptions.ts';
import { nominalCall } from '../../src/driver/pipeline/nominal.ts';
import { settingsOf } from '../../src/driver/pipeline/options.ts';
import { scheduleFor } from '../../src/driver/pipeline/scheduling.ts';
import { engineFor } from '../../src/driver/targets.ts';
import { scheduled } from '../../src/pipeline/auto/schedule.ts';
import { snapshot } from '../../src/pipeline/funcs/snapshot.ts';

const [x, y] = vars('x', 'y');

function timeSearch(weight) {
  const stages = [repeatEdge(input('photo', f32, 2))];
  // Stencils across, down and around, each of which also reads the stage before last.
  while (stages.length < Number(process.argv[2])) {
    const [before, last] = [stages.at(-2) ?? stages[0], stages.at(-1)];
    const across = last.at(x.sub(1), y).add(last.at(x.add(1), y));
    const down = last.at(x, y.sub(1)).add(last.at(x, y.add(1)));
    const near = [across, down, across.add(down)][stages.length % 3];
    stages.push(func(`stage${stages.length}`, [x, y], near.mul(weight).add(before.at(x, y))));
  }

  const settings = settingsOf({ estimates: { photo: [2560, 1920], [stages.at(-1).name]: [2560, 1920] } });
  const pipeline = snapshot([stages.at(-1)], { fastMath: false });
  const numbers = numbersOf(nominalCall(pipeline, settings));
  const job = { pipeline, open: pipeline, settings, engine: engineFor(settings) };
  const assumptions = assume(pipeline, inBuckets(numbers));
  const start = performance.now();
  scheduled(pipeline, scheduleFor(job, assumptions, numbers), false);
  return performance.now() - start;
}

// The pipelines differ, and a search keeps nothing for the next. V8 does.
const [first, , third] = [0.25, 0.5, 0.75].map(timeSearch);
console.log(JSON.stringify({ first, third }));
