// `npm run bench`: the table of kernels, then PolyBench and the pipelines. Arguments are the first table's, and select it.

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const args = process.argv.slice(2);
for (const script of args.length > 0 ? ['run.js'] : ['run.js', 'polybench/run.js', 'pipelines/run.js']) {
  const path = fileURLToPath(new URL(script, import.meta.url));
  const { status } = spawnSync(process.execPath, [path, ...args], { stdio: 'inherit' });
  process.exitCode ||= status ?? 1;
}
