// Every fenced block of the manual, in a project that has the package installed. A page's commands run in order, and then
// its JavaScript as one program, which has to print what its `// →` comments and its text blocks show, and warn of nothing.

import { execFile, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { test, vi } from 'vitest';
import { lacksWebGpu } from '../runtime/gpu/adapter.js';
import { projectRoot } from '../scratch.js';
import { needs, shortened, unrunCommands } from './needs.js';
import { pages, scripts } from './pages.js';

vi.setConfig({ maxConcurrency: 2, testTimeout: 180_000 });

const linesOf = (text) => text.split('\n').filter((line) => line !== '');
const lacks = (tool) => !process.env.CI && spawnSync(tool, ['--version']).status !== 0;

/** `npx` itself would double the time of each command. */
const standIns = `npx() { [ "$1" = polyloom ] && "$NODE" node_modules/polyloom/dist/cli.js "\${@:2}"; }
  clang() { clang-22 "$@"; }`;

function newProject(onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(projectRoot, join(folder, 'node_modules/polyloom'));
  const write = (name, contents) => writeFileSync(join(folder, name), contents);
  write('package.json', '{ "type": "module" }');
  const env = { ...process.env, NODE: process.execPath, POLYLOOM_CACHE: join(folder, 'cache') };
  async function shell(command) {
    const words = ['-o', 'pipefail', '-c', `${standIns}\n${command}`];
    const { stdout, stderr } = await promisify(execFile)('bash', words, { cwd: folder, env });
    if (stderr.includes('polyloom:')) throw new Error(`${command} warned: ${stderr}`);
    return stdout;
  }
  return { write, shell };
}

/** Whether what a command names exists. */
async function isSound(command, shell) {
  const [, tool, first, second = ''] = /\b(npm|npx|node) (\S+) ?(.*)/.exec(command);
  if (tool === 'npm') return (first === 'run' ? second.split(' ')[0] : first) in scripts;
  if (tool === 'node') return existsSync(join(projectRoot, first));
  if (first === 'vitest')
    return ['', '.test.js'].some((end) => existsSync(join(projectRoot, second.split(' ')[1] + end)));
  const help = await shell(`npx polyloom ${second.split(' ')[0]} --help`);
  return (second.match(/--[\w-]+/g) ?? []).every((option) => help.includes(option));
}

for (const { path, blocks } of pages.filter((page) => page.blocks.length > 0)) {
  const { files = {}, saved = {}, samples = {}, before = [], after = [], tools = [], ...need } = needs[path] ?? {};
  const isSkipped = tools.some(lacks) || (need.isOnGpu && lacksWebGpu);

  test.skipIf(isSkipped).concurrent(path, async ({ expect, onTestFinished }) => {
    const { write, shell } = newProject(onTestFinished);
    const rest = new Set(blocks);
    const take = (piece) => {
      const found = blocks.filter(({ text }) => text.includes(piece));
      expect(found, `blocks with ${piece}`).toHaveLength(1);
      rest.delete(found[0]);
      return found[0].text;
    };

    for (const [name, contents] of Object.entries(files)) write(name, contents);
    for (const [piece, how] of Object.entries(saved)) {
      const [name, complete = String] = [how].flat();
      write(name, complete(take(piece)));
    }
    for (const [piece, [, check]] of Object.entries(samples)) {
      const text = take(piece);
      await check?.(text, shell);
    }
    const others = [...rest].filter(({ language }) => !['sh', 'js', 'text'].includes(language));
    expect(others, 'blocks that need an entry in needs.js').toEqual([]);
    const textsOf = (wanted) => [...rest].flatMap(({ language, text }) => (language === wanted ? text : []));

    const commands = textsOf('sh')
      .flatMap(linesOf)
      .map((line) => [line.replace(/ +#.*/, '')]);
    for (const [command, pattern] of [...before, ...commands, ...after]) {
      if (unrunCommands.some(([unrun]) => unrun.test(command)))
        expect(await isSound(command, shell), command).toBe(true);
      else expect(await shell(shortened(command)), command).toMatch(pattern ?? '');
    }

    const promised = [...rest].flatMap(({ language, text }) =>
      language === 'text' ? linesOf(text) : Array.from(text.matchAll(/\/\/ → (.*)/g), ([, line]) => line),
    );
    const parts = [need.given ?? [], textsOf('js'), need.afterwards ?? []].flat();
    // Blocks that can each be read alone repeat their imports.
    const program = ["import assert from 'node:assert/strict';", ...parts]
      .flatMap(linesOf)
      .filter((line, at, all) => !line.startsWith('import ') || all.indexOf(line) === at);
    write('page.js', program.join('\n'));
    const output = parts.length > 0 ? await shell('"$NODE" page.js') : '';
    expect(linesOf(output).filter((line) => need.printsNothingElse || promised.includes(line))).toEqual(promised);
    if (need.prints) expect(output).toMatch(need.prints);
  });
}
