// `npm run fuzz:pipelines -- [count] [first seed] [--engine wasm | interpreter | native | webgpu | spirv | hlsl] [--sanitize COMPILER] [--auto] [--print]`

import '../../../bench/no-disk-cache.js';
import { parseArgs } from 'node:util';
import { restartSanitized } from '../../native/sanitizers.js';
import { checkSeed } from './check.js';

const { values: options, positionals } = parseArgs({
  options: {
    engine: { type: 'string' },
    sanitize: { type: 'string' },
    auto: { type: 'boolean' },
    print: { type: 'boolean' },
  },
  allowPositionals: true,
});
if (options.sanitize) restartSanitized(options.sanitize);
const [count = 200, first = 1, engine = options.sanitize ? 'native' : (options.engine ?? 'wasm')] = positionals;
async function compilerFor(language) {
  if (language === 'webgpu') return undefined;
  const { compileEmitted } = await import('../../backends/gpu/emitted.js');
  return compileEmitted(await import('../../../src/entries/pipeline.ts'), language);
}

let [failures, calls] = [0, 0];
let seed = Number(first);
for (; seed < Number(first) + Number(count) && failures < 3; seed++) {
  if (options.print) console.log(`seed ${seed}`);
  const result = ['webgpu', 'spirv', 'hlsl'].includes(engine)
    ? await (await import('./on-gpu.js')).checkSeedOnGpu(seed, options.auto, await compilerFor(engine))
    : checkSeed(seed, engine, undefined, options.auto);
  calls += result.calls.length;
  if (result.fault) console.log(`${result.fault}\n`);
  failures += Number(result.fault !== undefined);
}
console.log(`${seed - Number(first)} pipelines with ${calls} schedule calls, ${failures} failed`);
process.exitCode = Number(failures > 0);
