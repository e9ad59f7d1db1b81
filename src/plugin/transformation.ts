/** The changes to one module, while they are being made. */

import { relative, sep } from 'node:path';
import type { AnyNode } from 'acorn';
import { MagicString } from 'magic-string';
import { formatRemark, remark, type Location } from '../core/diagnostics.ts';
import type { KernelCall } from './kernels.ts';
import type { Module } from './module.ts';
import { Modules, type Resolver } from './modules.ts';

/** Compiles ahead of time. It is passed in, so that the loader need not load the compiler twice. */
export interface Builder {
  /** What takes the place of the callee. Undefined if the kernel is to be compiled at run time, or not at all. */
  kernel(changes: Transformation, call: KernelCall): string | undefined;
  /** The same, for a function that is to run as it is. */
  plainKernel(changes: Transformation): string;
  /** Builds those of the whole module. */
  pipelines(changes: Transformation): void;
}

export interface TransformOptions {
  /** Paths in the output are relative to this, so that it is the same on every machine. */
  readonly root: string;
  readonly resolve: Resolver;
  /** Without it, everything is compiled at run time. */
  readonly builder?: Builder;
  /** What cannot be built then runs as it was written, and the compiler is left out. */
  readonly isCompilerBarred?: boolean;
  /** The path of a file that `polyloom tune` wrote. */
  readonly tuning?: string;
  /**
   * For `polyloom build`: by file, the variables that the output exports. Funcs among them are built, and no module keeps what
   * needs the compiler.
   */
  readonly exported?: ReadonlyMap<string, ReadonlySet<string>>;
}

/** Why something was not built. */
export interface Problem extends Location {
  readonly file: string;
  /** With the place and a code frame. */
  readonly text: string;
}

export class Transformation {
  readonly module: Module;
  readonly modules: Modules;
  readonly options: TransformOptions;
  readonly output: MagicString;
  readonly problems: Problem[] = [];
  /** The identifiers that the output no longer has. An import that only they used is dropped. */
  readonly removed = new Set<AnyNode>();
  /** By variable, the types that the source no longer shows. */
  readonly types = new Map<string, string>();
  private readonly appended = new Map<string, string>();
  private readonly prefix: string;

  constructor(module: Module, options: TransformOptions) {
    this.module = module;
    this.modules = new Modules(module, options.resolve);
    this.options = options;
    this.output = new MagicString(module.code);
    let prefix = '__polyloom';
    while (module.code.includes(prefix)) prefix += '_';
    this.prefix = prefix;
  }

  get isCommonJs(): boolean {
    return !this.module.parsed.program.body.some(({ type }) => /^(Import|Export)/.test(type));
  }

  pathOf({ file }: Module): string {
    return relativePath(this.options.root, file);
  }

  /** Adds a declaration that JavaScript hoists, once for each key, and gives its name. */
  declare(key: string, text: (name: string) => string, at?: number): string {
    if (this.appended.has(key)) return this.appended.get(key) as string;
    const name = `${this.prefix}${this.appended.size}`;
    this.appended.set(key, name);
    const line = `\n${this.unchecked(text(name)).trim()}`;
    if (at === undefined) this.output.append(line);
    else this.output.appendLeft(at, line);
    return name;
  }

  /** An expression for an export of another module. */
  imported(specifier: string, name: string): string {
    const [from, key] = [JSON.stringify(specifier), JSON.stringify(name)];
    if (this.isCommonJs) return `require(${from})[${key}]`;
    const exported = /^[\w$]+$/.test(name) ? name : key;
    // Tools that turn imports into `require` leave them where they stand.
    const first = this.module.parsed.program.body.find(({ type }) => type === 'ImportDeclaration');
    const at = specifier.startsWith('polyloom/') ? first?.start : undefined;
    return this.declare(`import ${from} ${key}`, (local) => `import { ${exported} as ${local} } from ${from};`, at);
  }

  /** For one line of generated code, which a loader that checks types is to pass over. */
  unchecked(line: string): string {
    return this.module.parsed.isTyped ? `\n// @ts-ignore\n${line}\n` : line;
  }

  report(module: Module, at: Location, message: string, help = ''): void {
    const text = formatRemark(remark('declined', at, message, help), this.pathOf(module), module.code);
    if (!this.problems.some((it) => it.text === text)) this.problems.push({ ...at, file: module.file, text });
  }
}

export const relativePath = (from: string, to: string): string => relative(from, to).replaceAll(sep, '/');
