// A user's project in a temporary folder, which has this package as it is built.

import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectRoot, scratchFolder } from '../scratch.js';

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function project(files, folder = scratchFolder()) {
  writeFiles(folder, { 'package.json': '{ "type": "module" }', ...files });
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(projectRoot, join(folder, 'node_modules/polyloom'), 'junction');
  const node = (...args) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
    return { status, stdout, stderr };
  };
  return { folder, node, polyloom: (...args) => node(join(projectRoot, 'dist/cli.js'), ...args) };
}

/** The text of a tsconfig.json that checks `files` against the source of the entries in `sources`. */
export const tsconfigFor = (files, sources) =>
  JSON.stringify({
    compilerOptions: {
      strict: true,
      noEmit: true,
      module: 'nodenext',
      types: ['node'],
      typeRoots: [join(projectRoot, 'node_modules/@types')],
      lib: ['es2023', 'es2024.sharedmemory', 'dom'],
      skipLibCheck: true,
      paths: Object.fromEntries(
        Object.entries(sources).map(([name, file]) => [name, [join(projectRoot, 'src/entries', file)]]),
      ),
      allowImportingTsExtensions: true,
    },
    files,
  });

/** As an object of files: a package whose `kernel` gives the function itself, and so what plain JavaScript gives. */
export const plainPackage = {
  'plain/index.js': `export const kernel = (fn) => Object.assign(fn, { async: async (...args) => fn(...args) });
    export const alloc = (Type, contents) => new Type(contents);`,
};
