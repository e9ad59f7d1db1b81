// Which of a module's statements the plugin runs, keeps and drops, and what it reports.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rollup } from 'polyloom/plugin';
import { expect, test } from 'vitest';
import { project } from '../project.js';

const head = `import { compile, func, i32, image, vars } from 'polyloom/pipeline';
const [x] = vars('x');
`;

async function transformed(code, files = {}) {
  const app = project(files);
  const warnings = [];
  const resolve = async (specifier) => (specifier.startsWith('.') ? { id: join(app.folder, specifier) } : null);
  const context = { warn: (it) => warnings.push(it), addWatchFile() {}, resolve };
  const hook = rollup().at(-1).transform;
  const result = await (hook.handler ?? hook).call(context, code, join(app.folder, 'main.js'));
  const output = () => {
    writeFileSync(join(app.folder, 'main.js'), result?.code ?? code);
    const { stdout, stderr } = app.node('main.js');
    return (stdout + stderr).trim();
  };
  return { code: result?.code ?? code, warnings, output };
}

test.for([
  [
    'code around it stays, and is not run',
    `const size = 3;
    console.log(size, typeof window);
    const f = func('f', [x], x.mul(size));
    globalThis.run = compile(f);
    console.log(run({}, image(new Int32Array(size), [size])).toArray().join());`,
    '3 undefined\n0,3,6',
  ],
  [
    'changes through aliases and functions count',
    `const table = [1, 1];
    const alias = { table };
    function bump() { alias.table[1] = 5; }
    bump();
    const stages = [];
    for (const it of table) stages.push(func('f', [x], (stages.at(-1)?.at(x) ?? x).add(it)));
    const stage = stages[1].update([0], i32(-1));
    console.log(compile(stages[1])({}, [3]).toArray().join(), table.join());`,
    '-1,7,8 1,5',
  ],
  [
    'each call takes the func as it then stands',
    `const f = func('f', [x], x);
    const before = compile(f);
    f.update([x], f.at(x).add(1));
    const after = compile(f);
    console.log(before({}, [1]).get(0), after({}, [1]).get(0));`,
    '0 1',
  ],
  [
    'a kernel may stand beside it',
    `import { kernel } from 'polyloom';
    const run = compile(func('f', [x], x));
    const twice = kernel((a) => { for (let i = 0; i < a.length; i++) a[i] *= 2; return a; }, { signatures: [Int32Array] });
    console.log(twice(run({}, [3]).data).join());`,
    '0,2,4',
  ],
])('%s', { timeout: 60_000 }, async ([, body, expected]) => {
  const { code, warnings, output } = await transformed(head + body);
  expect(warnings).toEqual([]);
  expect(code).not.toMatch(/['"]polyloom(\/pipeline)?['"]/);
  expect(output()).toBe(expected);
});

test('a module that only defines a part is no longer imported', async () => {
  const { code, warnings, output } = await transformed(
    `import { compile } from 'polyloom/pipeline';
    import * as parts from './parts.js';
    import './update.js';
    console.log(compile(parts.f)({}, [2]).toArray().join());`,
    {
      'parts.js': `${head}export const f = func('f', [x], x);`,
      'update.js': "import { f } from './parts.js'; f.update([1], 9);",
    },
  );
  expect([warnings, output()]).toEqual([[], '0,9']);
  expect(code).not.toMatch(/parts|update\.js/);
});

test('a module that only makes images imports the runtime', async () => {
  const { code } = await transformed("import { image as view } from 'polyloom/pipeline'; export default view;");
  expect(code).toMatch(/^import { image as view } from 'polyloom\/runtime';+ export/);
});

test.for([
  ["const run = compile(func('f', [x], x.add(innerWidth)));", /3:\d+ .*only a run can tell what `innerWidth` is/],
  [
    "let n = 1;\ntry { n = typeof window === 'object' ? 2 : 3; } catch {}\ncompile(func('f', [x], x.add(n)));",
    /4:1 .*`window`/,
  ],
  ["const n = Math.random();\ncompile(func('f', [x], i32(n > 0.5 ? 1 : 0)));", /3:1 .*`Math.random`/],
  ["import { n } from 'other';\ncompile(func('f', [x], x.add(n)));", /4:1 .*`n` of 'other'/],
  ["compile(func('f', [x], x), { target: 'native' });", /3:1 .*only WebAssembly can be built, not native/],
  ["compile(func('f', [x], x), { profile: true });", /3:1 .*a profile or a trace needs the compiler/],
  ["compile(func('f', [x], x.mul(0.5)));", /3:1 .*0\.5/],
])('%s is left to run time', async ([body, message]) => {
  const { code, warnings } = await transformed(head + body);
  expect(code).toBe(head + body);
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(warnings[0]).toMatch(/main\.js:\d+:\d+ .*\n +\d \| /);
});

test.for([
  ['is exported', "export const f = func('f', [x], x);\nconsole.log(compile(f)({}, [2]).get(1));"],
  [
    'gives a number',
    "const f = func('f', [x], x);\nconst n = f.name.length + 0;\nconst run = compile(f);\nconsole.log(n);",
  ],
  [
    'counts',
    "let n = 0;\nconst f = func('f', [x], x.mul(++n));\nconst run = compile(f);\nconsole.log(run({}, [2]).get(n));",
  ],
])('a definition that %s stays', async ([, body]) => {
  const { warnings, output } = await transformed(head + body);
  expect([warnings, output()]).toEqual([[expect.stringContaining('this needs the compiler at run time')], '1']);
});
