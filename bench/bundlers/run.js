// `npm run bench:built -- [kernels]`: each benchmark kernel built ahead of time from its types alone, beside the same
// compiled at run time. Then the size and the start of an application with one built kernel.

import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { alloc, kernel } from 'polyloom';
import * as plugin from 'polyloom/plugin';
import { cases } from '../cases.js';
import { Contender, isArray, median, race } from '../contender.js';
import '../no-disk-cache.js';
import { bundlers } from './bundlers.js';
import { firstResultTimes } from './first-result.js';
import { oneKernel, runtimeBytesIn } from './size.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const folder = join(root, 'out/built');
const wanted = process.argv.slice(2);
const line = (name, ...cells) => console.log(name.padEnd(22) + cells.map((it) => it.padStart(14)).join(''));
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });

const chosen = cases.filter(({ name }) => wanted.length === 0 || wanted.includes(name));
const typeOf = (value) => (isArray(value) ? value.constructor.name : typeof value);
const calls = chosen.map(({ name, fn, inputs }) => {
  const options = JSON.stringify({ fallback: 'throw', signatures: [inputs().map(typeOf)] });
  return `export const ${name} = kernel(${String(fn)}, ${options});`;
});
writeFileSync(join(folder, 'kernels.js'), `import { kernel } from 'polyloom';\n${calls.join('\n')}`);
execFileSync(process.execPath, [join(root, 'dist/cli.js'), 'build', 'kernels.js', '-o', 'built.js', '--strict'], {
  cwd: folder,
  stdio: 'inherit',
});
const built = await import(pathToFileURL(join(folder, 'built.js')).href);

line('kernel', 'run time, ms', 'built, ms', 'speed');
let logSum = 0;
for (const { name, fn, inputs } of chosen) {
  const args = inputs();
  const [plain, late, early] = [fn, kernel(fn), built[name]].map(
    (it) =>
      new Contender(
        args,
        (given) => it(...given),
        (array) => alloc(array.constructor, array),
      ),
  );
  plain.run();
  const times = await race([late, early]);
  const isRight = early.agreesWith(plain);
  process.exitCode ||= Number(!isRight);
  logSum += Math.log(times[0] / times[1]);
  line(name, ...[...times, times[0] / times[1]].map((it) => it.toFixed(2)), isRight ? '' : 'WRONG');
}
line('geometric mean', '', '', Math.exp(logSum / chosen.length).toFixed(2));

if (wanted.length === 0) {
  console.log(
    '\nOne built kernel: gzipped bytes of runtime, and milliseconds to the first result from its script’s start and arrival.',
  );
  line('bundler', 'bytes', 'from start', 'from arrival');
  writeFileSync(join(folder, 'one.ts'), oneKernel);
  for (const [name, bundle] of Object.entries(bundlers)) {
    await bundle(folder, 'one.ts', join(folder, name), plugin);
    const times = await firstResultTimes(join(folder, name), 11);
    line(
      name,
      String(runtimeBytesIn(join(folder, name))),
      ...[0, 1].map((at) => median(times.map((it) => it[at])).toFixed(1)),
    );
  }
}
