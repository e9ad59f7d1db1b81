// Holds the layering of src/: which folder may import which, and where modules that only Node has may appear.
// Usage: node scripts/check-imports.mjs [source folder]

import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join, posix, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** What each folder may import, and with it whatever those may import. */
const compiler = {
  core: [],
  presburger: [],
  ssa: ['core'],
  scev: ['ssa'],
  loops: ['core', 'presburger'],
  js: ['ssa', 'host'],
  llvm: ['ssa', 'scev'],
  spirv: ['ssa', 'scev'],
  structure: ['scev', 'loops'],
  polyhedral: ['loops'],
  pipeline: ['loops'],
  backends: ['loops'],
  'backends/gpu': ['backends', 'spirv'],
  host: [],
  runtime: ['host'],
};
const layers = {
  ...compiler,
  driver: Object.keys(compiler),
  entries: ['driver'],
  plugin: ['driver'],
  cli: ['plugin'],
};

const nodeOnlyLayers = ['host', 'cli', 'plugin'];
const nodeOnlyPackages = ['commander', 'pngjs', 'jpeg-js', 'unplugin', 'esbuild'];

const importPattern =
  /^\s*(?:import|export)\b[^'"`;()=]*?\bfrom\s*['"](.+?)['"]|^\s*import\s*['"](.+?)['"]|\b(?:import|require)\(\s*['"](.+?)['"]/gm;

function layerOf(path) {
  return Object.keys(layers).findLast((layer) => path.startsWith(`${layer}/`));
}

function reachableFrom(layer) {
  return [layer, ...layers[layer].flatMap(reachableFrom)];
}

function problemWith(file, specifier) {
  const from = layerOf(file);
  if (!/^[.#]/.test(specifier)) {
    const nodeOnly = isBuiltin(specifier) || nodeOnlyPackages.includes(specifier);
    return nodeOnly && !nodeOnlyLayers.includes(from)
      ? `only ${nodeOnlyLayers.join(', ')} may import ${specifier}, which browsers lack`
      : undefined;
  }
  const to = ['#host', '#webgpu'].includes(specifier) ? 'host' : layerOf(posix.join(posix.dirname(file), specifier));
  return reachableFrom(from).includes(to) ? undefined : `${from} may not import ${to ?? specifier}`;
}

function problemsIn(sourceFolder, file) {
  if (!layerOf(file)) return [`${file}: its folder is not in the table in scripts/check-imports.mjs`];
  const text = readFileSync(join(sourceFolder, file), 'utf8');
  return [...text.matchAll(importPattern)].flatMap((match) => {
    const problem = problemWith(file, match[1] ?? match[2] ?? match[3]);
    const line = text.slice(0, match.index + match[0].length).split('\n').length;
    return problem ? [`${file}:${line}: ${problem}`] : [];
  });
}

const sourceFolder = process.argv[2] ?? fileURLToPath(new URL('../src', import.meta.url));
const problems = readdirSync(sourceFolder, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) => problemsIn(sourceFolder, file.replaceAll(sep, '/')));

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
