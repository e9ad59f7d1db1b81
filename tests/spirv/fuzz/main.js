// Runs many random shaders: `npm run fuzz:spirv -- FIRST COUNT`. With `--show SEED` it prints one shader instead.

import { fuzz } from './campaign.js';
import { randomShader } from './random-shader.js';

const batch = 25;

function run(first, count) {
  let [compared, faults] = [0, 0];
  for (let start = first; start < first + count; start += batch) {
    const result = fuzz(Array.from({ length: Math.min(batch, first + count - start) }, (_, at) => start + at));
    for (const fault of result.faults) console.log(fault);
    compared += result.compared;
    faults += result.faults.length;
  }
  console.log(`${count} shaders, ${compared} optimized modules compared, ${faults} faults`);
  process.exitCode = faults > 0 || compared === 0 ? 1 : 0;
}

const [first = 0, count = 1000] = process.argv.slice(2);
if (first === '--show') console.log(randomShader(Number(count)));
else run(Number(first), Number(count));
