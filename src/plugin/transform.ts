/** What the plugin, the loader and `polyloom build` do to one module. */

import type { ImportDeclaration } from 'acorn';
import type { SourceMap } from 'magic-string';
import { inRuntime, mayHaveWork } from './filter.ts';
import { kernelRewrites } from './kernels.ts';
import { Module, type Imported } from './module.ts';
import { resolving } from './modules.ts';
import { lineBreaksIn } from './texts.ts';
import { Transformation, type Problem, type TransformOptions } from './transformation.ts';

export interface Transformed {
  readonly code: string;
  readonly map: SourceMap;
  readonly problems: readonly Problem[];
  /** The other files that the result depends on. */
  readonly files: readonly string[];
  /** By variable, the types of the pipelines. */
  readonly types: ReadonlyMap<string, string>;
}

/** A module that the bundler cannot parse either gets the bundler's own message. */
function begin(code: string, file: string, options: TransformOptions): Transformation | undefined {
  try {
    return mayHaveWork(code) || options.exported?.has(file)
      ? new Transformation(new Module(file, code), options)
      : undefined;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Drops what is no longer used, so that the compiler is not even loaded. */
function trimImports({ module, options, removed, output }: Transformation): void {
  for (const node of module.parsed.program.body) {
    const kept = node.type === 'ImportDeclaration' && inRuntime[String(node.source.value)];
    if (!kept) continue;
    const usesOf = ({ local }: (typeof node.specifiers)[number]) => module.scopes.bindingOf(local);
    const left = node.specifiers.map(usesOf).filter((binding) => {
      const isRead = binding.references.some((use) => use.reads && !removed.has(use.node));
      return isRead || module.exportOf(binding) !== undefined;
    });
    // A module that only makes images for a built pipeline has lost nothing, and needs no compiler either.
    const isForImages = options.builder && node.source.value !== 'polyloom' && left.length > 0;
    if (!isForImages && !node.specifiers.some((it) => usesOf(it).references.some((use) => removed.has(use.node))))
      continue;
    const names = left.map((binding) => module.imports.get(binding)?.name ?? '');
    if (!names.every((name) => kept.includes(name))) continue;
    const list = left.map(({ name }, at) => `${names[at]} as ${name}`).join(', ');
    // Annotations may still need the types.
    const types = module.parsed.isTyped
      ? typeImportsOf(
          module,
          node,
          left.map(({ name }) => name),
        )
      : '';
    const breaks = lineBreaksIn(module.code, node.start, node.end);
    output.overwrite(
      node.start,
      node.end,
      `${list && `import { ${list} } from 'polyloom/runtime';`}${types};${breaks}`,
    );
  }
}

function typeImportsOf(module: Module, node: ImportDeclaration, values: readonly string[]): string {
  const types = node.specifiers.flatMap(({ local }) => {
    const { name } = module.imports.get(module.scopes.bindingOf(local)) as Imported;
    return values.includes(local.name) || name === '*' ? [] : `${name} as ${local.name}`;
  });
  return `import type { ${types.join(', ')} } from '${String(node.source.value)}'`;
}

function finish(changes: Transformation): Transformed | undefined {
  const { module, modules, output, problems, types } = changes;
  trimImports(changes);
  if (!output.hasChanged() && problems.length === 0) return undefined;
  const map = output.generateMap({ source: module.file, includeContent: true, hires: 'boundary' });
  return { code: output.toString(), map, problems, types, files: [...modules.files.keys()].slice(1) };
}

/** Undefined if the module stays as it is. */
export async function transform(
  code: string,
  file: string,
  options: TransformOptions,
): Promise<Transformed | undefined> {
  const changes = begin(code, file, options);
  if (!changes) return undefined;
  for (const rewrite of kernelRewrites(changes)) await resolving(rewrite);
  await resolving(() => options.builder?.pipelines(changes));
  return finish(changes);
}

/** For kernels alone, with a resolver that answers at once. */
export function transformNow(code: string, file: string, options: TransformOptions): Transformed | undefined {
  const changes = begin(code, file, options);
  for (const rewrite of changes ? kernelRewrites(changes) : []) rewrite();
  return changes && finish(changes);
}
