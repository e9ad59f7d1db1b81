// `node measure.js NAME`: measures one function in this process, and prints the row as JSON.

import '../no-disk-cache.js';
import { setTimeout as sleep } from 'node:timers/promises';
// The package.json of this folder hides the name `polyloom`.
import { kernel } from '../../dist/node.js';
import { race } from '../contender.js';
import { cases } from './cases.js';
import { difference } from './difference.js';
import { open } from './open.js';
import { finishProfile, startProfiler } from './profile.js';

/** Enough for Polyloom to compile, to race compiled code against JavaScript, and to settle on one. */
const comparedRuns = 24;

/** A case on its own instance of the package. `wrap` is given the hot function and its captures. */
class LibraryContender {
  runs = 0;

  constructor(chosen, wrap) {
    const library = open(chosen);
    const { hot, args, call = (fn, list) => fn(...list) } = chosen.setUp(library);
    Object.assign(this, { scope: library.scope, fn: wrap(hot, library.scope), makeArgs: args, call });
  }

  /** Runs once on new arguments, and returns the milliseconds that the call took. */
  run() {
    this.runs++;
    this.args = this.makeArgs();
    const start = performance.now();
    this.result = this.call(this.fn, this.args);
    return performance.now() - start;
  }

  /** All that the last run can have changed. */
  get effects() {
    return { result: this.result, arguments: this.args, captures: this.scope };
  }
}

const chosen = cases.find(({ name }) => name === process.argv[2]);
const plain = new LibraryContender(chosen, (hot) => hot);
const polyloom = new LibraryContender(chosen, (hot, captures) => kernel(hot, { captures }));

const profiler = await startProfiler();
let wrong;
const compare = () => (wrong ??= difference(plain.effects, polyloom.effects)?.slice(1));
for (let run = 0; run < comparedRuns; run++) {
  plain.run();
  polyloom.run();
  compare();
  await sleep(1);
}
const spent = await finishProfile(profiler, polyloom);
// A package may keep totals over its calls.
while (plain.runs < polyloom.runs) plain.run();

const [plainTime, polyloomTime] = await race([plain, polyloom]);
compare();

const explanation = polyloom.fn.explain();
const share = spent.compiled > 0 ? Math.max(0, 1 - (spent.package * polyloomTime) / plainTime) : 0;
console.log(JSON.stringify({ plainTime, polyloomTime, wrong, share, spent, explanation: String(explanation) }));
