// `npm run bench:pointers`: kernels written with running pointers and `while` loops, each beside its tidy twin.

import { alloc, kernel } from 'polyloom';
import { cases } from './cases.js';
import { Contender, race } from './contender.js';
import * as untidy from './kernels/untidy.js';
import './no-disk-cache.js';

console.log(`${'kernel'.padEnd(14)}${['tidy ms', 'untidy ms', 'untidy/tidy'].map((it) => it.padStart(13)).join('')}`);
for (const { name, fn, inputs } of cases.filter((it) => it.name in untidy)) {
  const given = inputs();
  const contenders = [fn, untidy[name]].map((version) => {
    const compiled = kernel(version, { fallback: 'throw' });
    return new Contender(
      given,
      (args) => compiled(...args),
      (array) => alloc(array.constructor, array),
    );
  });
  const [tidy, other] = await race(contenders);
  console.log(name.padEnd(14) + [tidy, other, other / tidy].map((it) => it.toFixed(2).padStart(13)).join(''));
  if (!contenders[0].agreesWith(contenders[1])) throw new Error(`The two versions of ${name} differ.`);
}
