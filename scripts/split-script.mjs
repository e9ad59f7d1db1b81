/**
 * Builds a script in two parts, of which the second is loaded when one of its functions is first called. A module that
 * both need lies in the first alone, so that its classes and tables exist once.
 */
import { relative } from 'node:path';
import { build } from 'esbuild';

/** `contentsOf` gives what stands in for a module, by its path from the root, or undefined to leave it. */
const replacing = (root, contentsOf) => ({
  name: 'modules of the other part',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^part:/ }, ({ path }) => ({ path, namespace: 'part' }));
    onLoad({ filter: /./ }, ({ path, namespace }) => {
      const contents = contentsOf(namespace === 'part' ? path : relative(root, path).replaceAll('\\', '/'));
      return contents === undefined ? undefined : { contents, resolveDir: root };
    });
  },
});

/**
 * `late` lists, by module, the functions that the first part may call in the second. `options` have to make '#host'
 * external, so that requiring it gives what `loadScript` hands to a part.
 */
export async function buildInTwoParts(options, [name, entry], [lateName, late]) {
  const root = options.absWorkingDir;
  const buildWith = (entryPoints, contentsOf, more) =>
    build({ ...options, entryPoints, plugins: [...options.plugins, replacing(root, contentsOf)], ...more });
  const forwarders = (path) =>
    late[path]
      ?.map((it) => `export const ${it} = (...args) => late().${it}(...args);`)
      .concat("import { late } from 'part:loader';")
      .join('\n');
  const buildEarly = (entryPoints, loader, more) =>
    buildWith(entryPoints, (path) => (path === 'part:loader' ? loader : forwarders(path)), more);

  const { metafile } = await buildEarly({ [name]: entry }, 'export let late;', { metafile: true });
  const early = Object.keys(metafile.inputs).filter((path) => !path.startsWith('part:') && !late[path]);
  const entries = Object.fromEntries(early.map((path, at) => [at, `./${path}`]));
  const each = await buildEarly(entries, 'export let late;', { format: 'esm', metafile: true });
  const exportsOf = new Map(Object.values(each.metafile.outputs).map((it) => [it.entryPoint, it.exports.join()]));

  const shared = new Set();
  const second = await buildWith({ [lateName]: 'part:entry' }, (path) => {
    if (path === 'part:entry') {
      const lines = Object.entries(late).map(([file, names]) => `export { ${names.join()} } from './${file}';`);
      return `${lines.join('\n')} export const build = POLYLOOM_BUILD;`;
    }
    if (!exportsOf.has(path)) return undefined;
    shared.add(path);
    return `export const { ${exportsOf.get(path)} } = require('#host')['${path}'];`;
  });

  const paths = [...shared].toSorted((a, b) => (a < b ? -1 : 1));
  // Two modules may export the same name.
  const renamed = (path, at, link) => exportsOf.get(path).replaceAll(/[^,]+/g, (it) => `${it} ${link} ${it}$${at}`);
  const first = await buildEarly(
    { [name]: entry },
    `
    ${paths.map((path, at) => `import { ${renamed(path, at, 'as')} } from './${path}';`).join('\n')}
    let part;
    export function late() {
      part ??= loadPart('${lateName}.cjs', {
        ${paths.map((path, at) => `'${path}': { ${renamed(path, at, ':')} }`).join(',\n')}
      });
      if (part.build !== POLYLOOM_BUILD) throw new Error('Polyloom was replaced while this program was running');
      return part;
    }`,
  );
  return { outputFiles: [...first.outputFiles, ...second.outputFiles] };
}
