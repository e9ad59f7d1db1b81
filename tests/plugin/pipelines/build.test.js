// Pipelines that `polyloom build` has compiled.

import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { transformSync } from 'esbuild';
import { alloc, image, PipelineError } from 'polyloom/runtime';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { projectRoot } from '../../scratch.js';
import { project, tsconfigFor, writeFiles } from '../project.js';
import { layouts, pointsOf, sample, smoothAt, sources } from './program.js';

const read = ({ folder }, file) => readFileSync(join(folder, file), 'utf8');
const fine = { status: 0, stdout: '', stderr: '' };

function filled([extents, mins, strides]) {
  const made = image(new Uint8Array(40_000), extents, { mins, strides });
  for (const [x, y] of pointsOf(extents, mins)) made.set(x, y, sample(x, y));
  return made;
}

describe('a module of pipelines', () => {
  let app, built;
  beforeAll(async () => {
    app = project(sources, realpathSync(mkdtempSync(join(tmpdir(), 'polyloom-'))));
    expect(app.polyloom('build', 'filters.ts', '-o', 'out/filters.js', '--strict')).toEqual(fine);
    const text = read(app, 'out/filters.js');
    const runtime = await import('polyloom/runtime');
    const { code } = transformSync(text, { format: 'cjs' });
    const module = {};
    compileFunction(code, ['module', 'require'])(module, () => runtime);
    built = module.exports;
  }, 300_000);
  afterAll(() => rmSync(app.folder, { recursive: true }));

  test.for(layouts)('is right for the extents %j, the mins %j and the strides %j', async (layout) => {
    const [extents, mins] = layout;
    const photo = filled(layout);
    const expected = pointsOf(extents, mins).map(([x, y]) => smoothAt(x, y, mins, extents));
    expect(built.smooth({ photo }, { extents, mins }).toArray()).toEqual(expected);
    const target = filled(layout);
    expect(await built.smooth.async({ photo }, target)).toBe(target);
    expect(target.toArray()).toEqual(expected);
    expect(built.smooth({ photo }, photo).toArray()).toEqual(expected);
  });

  test('takes params, and gives tuples and lists', () => {
    const line = image(alloc(Float32Array, [0, 1, 2, 3]), [4]);
    const [powers, counts] = built.default({ int: line, '*/ x': 1, gain: 2, big: -(2n ** 60n) }, [3]);
    powers.toArray().forEach((it, at) => expect(it).toBeCloseTo(2 * Math.exp(at + 1), 4));
    expect(counts.toArray()).toEqual([0n, 1n, 2n].map((it) => it - 2n ** 60n));
    expect(built.squares({}, [4]).map((it) => it.toArray())).toEqual([[0, 1, 4, 9]]);
    expect(built.smooth({ photo: filled(layouts[1]) }, [0, 5]).data).toHaveLength(0);
  });

  test('says what a call reads', () => {
    const args = { '*/ x': -7, gain: 1, big: 0 };
    expect(built.default.inputBounds(args, [10])).toEqual({ int: { mins: [-7], extents: [10] } });
    expect(built.smooth.inputBounds({ photo: [100, 100] }, [10, 10]).photo).toEqual({
      mins: [0, 0],
      extents: [11, 10],
    });
    expect(() => built.smooth.inputBounds({}, [10, 10])).toThrow(/^photo: what the pipeline reads depends on/);
  });

  test('refuses a bad call', async () => {
    const args = { int: image(new Float32Array(4), [4]), '*/ x': 2, gain: 1, big: 0 };
    for (const [call, message] of [
      [() => built.default(args, [3]), /^int: this input is too small: .* read over \[2, 4\] by pair\n/],
      [() => built.default({ ...args, gain: 'a' }, [1]), /^gain: this param has the type f32/],
      [() => built.smooth({ photo: args.int }, [1, 1]), /^photo: it has 2 dimensions/],
      [() => built.smooth({}, [1, 1]), /^photo: this input of smooth is missing/],
      [() => built.squares({}, [5]), /^four: x is bound to 0 to 3, and its image runs from 0 to 4\n {2}help/],
      [() => built.default(args, { extents: [1], mins: [2 ** 31 - 2] }), /is 2147483646, and was built to lie from/],
    ]) {
      expect(call).toThrow(message);
      expect(call).toThrow(PipelineError);
    }
    await expect(built.default.async(args, [3])).rejects.toThrow(/too small/);
  });

  test('keeps the other code for run time, and needs no eval', () => {
    const script = `import { log, squares, title } from './out/filters.js';
      console.log(title, ...log, squares({}, [4])[0].get(3))`;
    expect(app.node('--disallow-code-generation-from-strings', '--input-type=module', '-e', script)).toEqual({
      ...fine,
      stdout: 'no page object 9\n',
    });
  });

  test('imports only the runtime, and is the same in another folder', () => {
    const specifiers = Array.from(read(app, 'out/filters.js').matchAll(/^import .*?"(.*)";$/gm), ([, it]) => it);
    expect(new Set(specifiers)).toEqual(new Set(['polyloom/runtime']));
    const other = project(sources);
    expect(other.polyloom('build', 'filters.ts', '-o', 'out/filters.js')).toEqual(fine);
    for (const file of readdirSync(join(app.folder, 'out'))) {
      expect(read(other, `out/${file}`)).toBe(read(app, `out/${file}`));
      expect(read(app, `out/${file}`)).not.toContain(projectRoot.slice(0, -1));
    }
  }, 120_000);

  test('has declarations', () => {
    writeFiles(app.folder, {
      'tsconfig.json': tsconfigFor(['use.ts'], { 'polyloom/runtime': 'runtime.ts' }),
      'use.ts': `import { fromImageData, image, toImageData } from 'polyloom/runtime';
        import pair, { smooth } from './out/filters.js';
        const photo = fromImageData(new ImageData(1, 1), { channels: 1 });
        const pixels: ImageData = toImageData(await smooth.async({ photo }, [1, 1]));
        const int = image(new Float32Array(1), [1]);
        const count: bigint = pair({ int, '*/ x': 0, gain: 1, big: 1n }, [1])[1].get(0);
        // @ts-expect-error
        smooth({ photo: int }, [1, 1]);`,
    });
    expect(app.node(join(projectRoot, 'node_modules/typescript/bin/tsc'))).toEqual(fine);
  }, 120_000);
});

test('what cannot be built fails the command, and writes nothing', () => {
  const app = project({
    'a.js': `import { compile, external, f32, func, vars } from 'polyloom/pipeline';
const [x] = vars('x');
export const run = compile(func('f', [x], external('noise', f32, 1, { run() {} }).at(x)));`,
  });
  const { status, stderr } = app.polyloom('build', 'a.js', '-o', 'b.js');
  expect(stderr).toMatch(/^warning: a\.js:3:20 .*noise: an external stage needs the compiler\n {2}3 \| export const/);
  expect([status, existsSync(join(app.folder, 'b.js'))]).toEqual([1, false]);
});

test('a func may be changed by another module, unless it is passed on as it is', { timeout: 60_000 }, () => {
  const app = project({
    'parts.js': `import * as p from 'polyloom/pipeline';
      const [x] = p.vars('x');
      export const f = p.func('f', [x], x);`,
    'update.js': "import { f } from './parts.js'; f.update([1], 9);",
    'own.js': "import { f } from './parts.js'; import './update.js'; export default f; export const n = await 1;",
    'passed.js': "export { f } from './parts.js'; import './update.js';",
    'use.js': "import run, { n } from './built.js'; console.log(run({}, [2]).toArray().join(), n);",
  });
  expect(app.polyloom('build', 'own.js', '-o', 'built.js')).toEqual(fine);
  expect(app.node('use.js')).toEqual({ ...fine, stdout: '0,9 1\n' });
  expect(app.polyloom('build', 'passed.js', '-o', 'built.js')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('update.js:1 may change `f`'),
  });
});

test('a tuning file decides the schedule, also for its own sizes', { timeout: 120_000 }, () => {
  const images = [0, 1].map(() => ({ extents: [9000, 100], innermost: 0 }));
  const tuningWith = (lanes) => {
    const schedule = [{ on: 'b', stage: 0, method: 'vectorize', args: ['x', lanes] }];
    const entry = { name: 'b', program: '03679708769f593b', target: 'wasm', math: 'exact', images, schedule };
    return JSON.stringify({ format: 'polyloom-tuning', version: 1, entries: [entry] });
  };
  const source = (options) => `import { compile, func, input, repeatEdge, u16, vars } from 'polyloom/pipeline';
    import tuning from './8.json' with { type: 'json' };
    const [x, y] = vars('x', 'y');
    const edged = repeatEdge(input('photo', u16, 2));
    const a = func('a', [x, y], edged.at(x.sub(1), y).add(edged.at(x.add(1), y)));
    export default compile(func('b', [x, y], a.at(x, y.sub(1)).add(a.at(x, y.add(1)))), ${options});`;
  const app = project({ '8.json': tuningWith(8), '16.json': tuningWith(16) });
  const codeOf = (options, ...flags) => {
    writeFiles(app.folder, { 'a.js': source(options) });
    expect(app.polyloom('build', 'a.js', '-o', 'b.js', ...flags)).toEqual(fine);
    return read(app, 'b.js').match(/AGFzbQ[\w+/=]+/g);
  };
  const imported = codeOf('{ tuning }');
  expect(codeOf('{}', '--tuning', '8.json')).toEqual(imported);
  expect(codeOf("{ tuning: new URL('16.json', import.meta.url) }")).not.toEqual(imported);
});

test('a pipeline of format 1 still runs', async () => {
  const { differences } = await import('../format-1/pipeline.js');
  const squares = image(
    Int32Array.from({ length: 100_000 }, (_, i) => (i % 1000) ** 2),
    [100_000],
  );
  const expected = Array.from({ length: 99_999 }, (_, i) => squares.data[i + 1] - squares.data[i]);
  expect(differences({ values: squares }, [99_999]).toArray()).toEqual(expected);
  expect((await differences.async({ values: squares }, [99_999])).toArray()).toEqual(expected);
  expect(() => differences({ values: squares }, [100_000])).toThrow(/too small/);
});
