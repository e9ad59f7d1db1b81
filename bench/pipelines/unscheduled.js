// Builds a hand-scheduled case again with every schedule call turned off, so that both have the very same algorithm.

import { Func, func, vars } from 'polyloom/pipeline';

const calls =
  `alignStorage atomic bound computeAt computeRoot computeWith foldStorage fuse parallel reorder reorderStorage
  rfactor split storeAt storeRoot tile unroll vectorize`.split(/\s+/);

let isOff = false;

export const isUnscheduled = () => isOff;

export async function withoutSchedules(build) {
  const stage = Object.getPrototypeOf(func('probe', vars('x'), 0).stage());
  const owners = [Func.prototype, stage, Object.getPrototypeOf(stage)];
  const originals = owners.flatMap((owner) =>
    calls.filter((name) => Object.hasOwn(owner, name)).map((name) => [owner, name, owner[name]]),
  );
  // `rfactor` gives a func that the rest of the schedule goes on with.
  const spare = func('spare', vars('x'), 0);
  spare.update(vars('x'), 0);
  for (const [owner, name] of originals)
    owner[name] = function () {
      return name === 'rfactor' ? spare : this;
    };
  isOff = true;
  try {
    return await build();
  } finally {
    isOff = false;
    for (const [owner, name, original] of originals) owner[name] = original;
  }
}
