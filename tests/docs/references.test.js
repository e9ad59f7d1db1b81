// What the manual points at exists, and the table of folders in docs/architecture.md is that of the code.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../scratch.js';
import { found, pageAt, pages, rowsOf, scripts, sectionOf, spansOf } from './pages.js';

/** As GitHub makes them. */
const anchorsOf = ({ prose }) =>
  found(prose, /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = ({ path, prose }) =>
  found(prose, /\]\(([^)\s]+)\)/g)
    .filter((link) => !link.startsWith('https://'))
    .map((link) => {
      const [file, anchor] = link.split('#');
      return { link, anchor, target: file ? posix.join(posix.dirname(path), file) : path };
    });

test('every link leads to a file, and to a heading if it names one', () => {
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(projectRoot, target)) || (anchor && !anchorsOf(pageAt(target)).includes(anchor));
  expect(
    pages.flatMap((page) =>
      linksOf(page)
        .filter(isBroken)
        .map(({ link }) => `${page.path}: ${link}`),
    ),
  ).toEqual([]);
});

test('every page can be reached from the README', () => {
  const reached = new Set([pageAt('README.md')]);
  for (const page of reached) for (const { target } of linksOf(page)) reached.add(pageAt(target) ?? page);
  expect(pages.filter((page) => !reached.has(page)).map(({ path }) => path)).toEqual([]);
});

test('the files, folders and scripts that are named exist', () => {
  const roots = ['src', 'tests', 'bench', 'scripts', 'examples', 'docs', 'playground', '.ci'];
  const all = roots
    .filter((root) => existsSync(join(projectRoot, root)))
    .flatMap((root) => [root, ...readdirSync(join(projectRoot, root), { recursive: true }).map((it) => join(root, it))])
    .filter((path) => !path.includes('node_modules'))
    .join('\n');
  const folders = [...roots, ...readdirSync(join(projectRoot, 'src'))];
  // A path may be given from any folder on. A bare name counts if it is TypeScript's, since users' files are JavaScript here.
  const isPath = (span) =>
    /^[\w./*-]+$/.test(span) &&
    (span.includes('/') ? folders.includes(span.split('/')[0]) || span.endsWith('/') : /^[a-z-]+\.ts$/.test(span));
  const patternOf = (span) => span.replace(/\/$/, '').replaceAll('.', '\\.').replaceAll('*', '.*');
  const exists = (span) =>
    new RegExp(`(^|/)${patternOf(span)}$`, 'm').test(all) || existsSync(join(projectRoot, 'dist', span));
  const missing = pages.flatMap(({ path, prose }) => {
    const paths = spansOf(prose).filter((span) => isPath(span) && !exists(span));
    const commands = found(prose, /npm run ([\w:-]+)/g).filter((name) => !(name in scripts));
    return [...paths, ...commands].map((it) => `${path}: ${it}`);
  });
  expect(missing).toEqual([]);
});

test('the table of folders is the one that the check of imports holds', () => {
  const script = readFileSync(join(projectRoot, 'scripts/check-imports.mjs'), 'utf8');
  const [definitions] = /^const compiler = [^]*?^const layers = [^]*?^\};/m.exec(script);
  // oxlint-disable-next-line no-implied-eval -- importing the script would run the check
  const layers = new Function(`${definitions} return layers;`)();
  const documented = {};
  for (const [folder, , imports] of rowsOf(sectionOf('docs/architecture.md', 'Layout'))) {
    const special = { nothing: [], 'all above': Object.keys(documented) };
    documented[spansOf(folder)[0]] = special[imports] ?? imports.split(', ');
  }
  expect(documented).toEqual(layers);
});
