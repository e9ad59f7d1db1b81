// Results on parametric and unbounded relations, judged by libisl. Its own results are read back and judged here.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseUnion } from '../../src/presburger/parser.ts';
import { print } from '../../src/presburger/printer.ts';
import { Relation } from '../../src/presburger/relation.ts';
import { Union } from '../../src/presburger/union.ts';
import { caseCount, randomIntegers, times } from './enumeration.js';
import { accessText, nests, randomNest, readsOf } from './programs.js';
import { randomFormula } from './random-formulas.js';

const seesIsl = (compiler) => spawnSync(compiler, ['-E', '-xc', '-'], { input: '#include <isl/flow.h>' }).status === 0;
const compiler = ['clang-22', 'cc'].find(seesIsl);

/** The judge takes only maps, so a set goes to it as a map to the empty tuple. */
const asMap = ({ space, pieces }) =>
  new Relation({ ...space, input: space.output, output: { name: '', size: 0 } }, pieces);

const operations = {
  read: (map) => map.coalesce(),
  reverse: (map) => map.reverse(),
  minimum: (map) => map.map((member) => member.lexicographicMinimum()),
  maximum: (map) => map.map((member) => member.lexicographicMaximum()),
  'affine hull': (map) => map.map((member) => member.affineHull()),
  domain: (map) => map.domain().map(asMap),
  intersect: (first, second) => first.intersect(second),
  union: (first, second) => first.union(second).coalesce(),
  subtract: (first, second) => first.subtract(second),
  apply: (first, second) => first.apply(second),
};

const claim = (name, ...operands) => ({ name, operands, result: operations[name](...operands.map(parseUnion)) });

// In CI, a missing isl fails these tests.
describe.skipIf(!compiler && !process.env.CI)('beside isl', () => {
  let folder;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'polyloom-'));
    const source = fileURLToPath(new URL('isl-judge.c', import.meta.url));
    execFileSync(compiler ?? 'cc', [source, '-lisl', '-o', join(folder, 'judge')]);
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  function expectAgreement(claims) {
    const lines = claims.map(({ name, result, operands }) => `${[name, print(result), ...operands].join('\t')}\n`);
    const options = { input: lines.join(''), encoding: 'utf8', maxBuffer: 2 ** 28, timeout: 50_000 };
    const answers = execFileSync(join(folder, 'judge'), options).trimEnd().split('\n');
    expect(answers).toHaveLength(claims.length);
    for (const [index, answer] of answers.entries()) {
      const [verdict, theirs] = answer.split('\t');
      expect(verdict, `${lines[index]}${theirs}`).toBe('same');
      expect(parseUnion(theirs).equals(claims[index].result), `${lines[index]}${theirs}`).toBe(true);
    }
  }

  test('the notation', () => {
    const texts = [
      '[n] -> { S[i, j] -> T[i + 1] : 0 <= i < n and exists (e : j = 2e) or j = -n }',
      "{ S[i] -> S[i'] : i' > i; T[] -> [0, 1]; [i, i] -> [j = 2i] }",
      '{ [i] -> [2i mod 3, -i % 4, 2 * i mod 5, (2i) mod 3, i * 3, 3 * (i + 1)] }',
      '{ [i] -> [floor(i/3), ceil((i + 1)/2), floord(i, 4), ceild(i, 5), floor((i + floor(i/2))/3)] }',
      '[n, m] -> { [i] -> [j] : max(0, n - 5) <= i, j < min(n, m) && i != j || j >= min(n, 2m) }',
      '{ [i] -> [j] : not (i = j) and (i > 0 implies j > 0) and exists a, b : i = 3a + 5b and a, b >= 0 }',
      '{ [i] -> [j] : exists (a = floor(i/4) : (j + a) >= 2 and (true or false)) and i/2 <= j/3 }',
      '{ [i] -> [123456789012345678901234567890i - 9007199254740993] }',
      '[i0, o0] -> { [a] -> [b] : a = o0 and b > i0 }',
      '{ }',
    ];
    expectAgreement(texts.map((text) => claim('read', text)));
  });

  test('random unions of unbounded maps', () => {
    const claims = times(caseCount(20), (seed) => {
      const random = randomIntegers(seed);
      const member = (tuples, names) => `${tuples} : ${randomFormula(random, names, random(0, 1)).text}`;
      const union = () =>
        `[n] -> { ${member('A[i] -> B[j]', ['n', 'i', 'j'])}; ${member('B[i] -> B[j]', ['i', 'j'])} }`;
      const [first, second] = times(2, union);
      return [
        ...['read', 'reverse', 'domain', 'affine hull'].map((name) => claim(name, first)),
        ...['intersect', 'union', 'subtract', 'apply'].map((name) => claim(name, first, second)),
      ];
    });
    expectAgreement(claims.flat());
  });

  test('random parametric programs', () => {
    const claims = times(caseCount(12), (seed) => {
      const random = randomIntegers(seed);
      const row = () => `${['i', 'x', 'y'].map((name) => `${random(-3, 3)}${name}`).join(' + ')} + ${random(-3, 9)}`;
      const piece = () => `${row()} >= 0 and ${row()} ${random(0, 3) ? '>=' : '='} 0`;
      const pieces = times(random(1, 2), piece).join(' or ').replaceAll('+ -', '- ');
      return [
        ...['minimum', 'maximum'].map((name) =>
          claim(name, `[n] -> { [i] -> [x, y] : 0 <= x, y <= n and (${pieces}) }`),
        ),
        claim('domain', `{ [i] -> [x, y] : ${piece()} and ${piece()} }`.replaceAll('+ -', '- ')),
      ];
    });
    expectAgreement(claims.flat());
  });

  test('dataflow', () => {
    const union = (members) => `[n] -> { ${members.join('; ')} }`;
    const programs = [
      ...Object.values(nests),
      ...times(caseCount(5), (seed) => randomNest(randomIntegers(100 + seed))),
    ];
    const claims = programs.flatMap((nest) => {
      const writes = (isCertain) =>
        nest.filter((owner) => owner.isCertain === isCertain).map((owner) => accessText(owner, owner.write));
      const schedule = nest.map(({ instance, time }) => `${instance} -> [${time}]`);
      return readsOf(nest).flatMap(({ owner, element, analyse }) => {
        const operands = [[accessText(owner, element)], writes(true), writes(false), schedule]
          .map(union)
          .map((text) => text.replaceAll('+ -', '- '));
        const { sources, unwritten } = analyse();
        return [
          { name: 'sources', operands, result: new Union(sources) },
          { name: 'unwritten', operands, result: new Union([asMap(unwritten)]) },
        ];
      });
    });
    expectAgreement(claims);
  });
});
