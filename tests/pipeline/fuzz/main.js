// `npm run fuzz:pipelines -- [count] [first seed] [wasm | interpreter]`

import '../../../bench/no-disk-cache.js';
import { checkSeed } from './check.js';

const [count = 200, first = 1, engine = 'wasm'] = process.argv.slice(2);
let [failures, calls] = [0, 0];
let seed = Number(first);
for (; seed < Number(first) + Number(count) && failures < 3; seed++) {
  const result = checkSeed(seed, engine);
  calls += result.calls.length;
  if (result.fault) console.log(`${result.fault}\n`);
  failures += Number(result.fault !== undefined);
}
console.log(`${seed - Number(first)} pipelines with ${calls} schedule calls, ${failures} failed`);
process.exitCode = Number(failures > 0);
