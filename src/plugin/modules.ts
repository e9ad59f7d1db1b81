/**
 * Follows imports to the variables that they stand for. The files are only read: nothing in them runs, and the bundler
 * gets them unchanged.
 */

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Binding } from '../js/scopes.ts';
import { scriptPattern } from './filter.ts';
import { Module, type Imported } from './module.ts';
import type { TypeNode } from './parse.ts';

/** A file's path, or undefined for what is none. */
export type Resolver = (specifier: string, importer: string) => string | undefined | Promise<string | undefined>;

export interface Origin {
  readonly module: Module;
  readonly binding: Binding;
}

/** A larger file is data or a bundle, and is not followed into. */
const fileBytesLimit = 2 << 20;
const exportDepthLimit = 16;

/** For where there is no bundler to ask. It gives up on a specifier that could mean several files. */
export function resolveRelative(specifier: string, importer: string): string | undefined {
  if (!/^\.\.?(\/|$)/.test(specifier)) return undefined;
  const path = join(dirname(importer), specifier);
  const endings = ['.js', '.ts', '.mjs', '.mts', '.jsx', '.tsx'];
  const others = [path, join(path, 'index')].flatMap((stem) => endings.map((it) => stem + it));
  const candidates = new Set([path, path.replace(/\.(m?)js(x?)$/, '.$1ts$2'), ...others]);
  const found = [...candidates].filter((it) => existsSync(it) && statSync(it).isFile());
  return found.length === 1 ? realpathSync(found[0]) : undefined;
}

export class Unresolved extends Error {
  readonly answer: Promise<unknown>;

  constructor(answer: Promise<unknown>) {
    super('an import has not been resolved yet');
    this.answer = answer;
  }
}

/** A bundler's resolver answers late, and `work` then starts again. It must follow its imports before it has an effect. */
export async function resolving<Result>(work: () => Result): Promise<Result> {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Unresolved)) throw error;
      await error.answer;
    }
  }
}

export class Modules {
  /** The files that were read. */
  readonly files = new Map<string, Module | undefined>();
  private readonly resolver: Resolver;
  private readonly paths = new Map<string, string | undefined>();

  constructor(home: Module, resolver: Resolver) {
    this.files.set(home.file, home);
    this.resolver = resolver;
  }

  /** Where it cannot be followed further, it is the import itself. */
  originOf(module: Module, binding: Binding): Origin {
    const imported = module.imports.get(binding);
    return (imported && this.follow(module, imported)) ?? { module, binding };
  }

  follow(from: Module, { specifier, name }: Imported, depth = 0): Origin | undefined {
    const module = depth < exportDepthLimit ? this.moduleFor(specifier, from) : undefined;
    return module && this.exportOf(module, name, depth);
  }

  exportOf(module: Module, name: string, depth = 0): Origin | undefined {
    const found = module.exports.get(name);
    if (!found) {
      const others = name === 'default' || name === '*' ? [] : module.passedOn;
      return others.reduce<Origin | undefined>(
        (origin, other) => origin ?? this.follow(module, { specifier: other, name }, depth + 1),
        undefined,
      );
    }
    if ('specifier' in found) return this.follow(module, found, depth + 1);
    const imported = module.imports.get(found);
    return (imported && this.follow(module, imported, depth + 1)) ?? { module, binding: found };
  }

  /** The alias, interface or class that a name stands for in a module. */
  typeNamed(module: Module, name: string, depth = 0): readonly [Module, TypeNode] | undefined {
    const binding = module.scopes.outermost.get(name);
    const imported = binding ? module.imports.get(binding) : undefined;
    const own = module.parsed.types.get(name);
    if (own && !imported) return [module, own];
    const passed = depth > 0 ? module.exports.get(name) : undefined;
    const direct = imported ?? (passed && 'specifier' in passed ? passed : undefined);
    const others = depth > 0 ? module.passedOn.map((specifier) => ({ specifier, name })) : [];
    for (const it of direct ? [direct] : others) {
      const next = depth < exportDepthLimit && this.moduleFor(it.specifier, module);
      const found = next && this.typeNamed(next, it.name, depth + 1);
      if (found) return found;
    }
    return undefined;
  }

  moduleFor(specifier: string, { file: importer }: Module): Module | undefined {
    const key = `${importer}\n${specifier}`;
    if (!this.paths.has(key)) {
      const answer = this.resolver(specifier, importer);
      if (answer instanceof Promise)
        throw new Unresolved(answer.catch(() => undefined).then((it) => this.paths.set(key, it)));
      this.paths.set(key, answer);
    }
    const file = this.paths.get(key);
    if (file !== undefined && !this.files.has(file)) this.files.set(file, read(file));
    return file === undefined ? undefined : this.files.get(file);
  }
}

/** A bundler may serve a package from a copy of its own, so a path into one could name a second instance. */
function read(file: string): Module | undefined {
  if (!scriptPattern.test(file) || /[\\/]node_modules[\\/]/.test(file)) return undefined;
  try {
    return statSync(file).size > fileBytesLimit ? undefined : new Module(file, readFileSync(file, 'utf8'));
  } catch {
    return undefined;
  }
}
