// The benchmark is only fair if each C twin computes what its JavaScript kernel does.

import { beforeAll, describe, expect, test } from 'vitest';
import { cases } from '../../bench/cases.js';
import { compileTwins, hasClang, twinContender } from '../../bench/clang.js';
import { Contender } from '../../bench/contender.js';

const available = hasClang();

test.runIf(process.env.CI)('CI has clang-22 and wasm-ld-22', () => expect(available).toBe(true));

describe.skipIf(!available)('the C twins (these need clang-22 and wasm-ld-22)', () => {
  let twins;
  beforeAll(() => {
    twins = compileTwins();
  });

  test.for(cases)('$name gives the bits that JavaScript gives', ({ name, fn, inputs }) => {
    const args = inputs();
    const plain = new Contender(args, (own) => fn(...own));
    const twin = twinContender(twins, name, args);
    plain.run();
    expect(twin.agreesWith(plain), 'before the twin has run').toBe(false);
    twin.run();
    expect(twin.agreesWith(plain)).toBe(true);
  });
});
