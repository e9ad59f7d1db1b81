/**
 * Runs the statements that define a module's pipelines. They get the pipeline language and ECMAScript's pure globals, and
 * anything else ends the attempt, since it may differ at run time. This keeps builds right, and is no defence against malice.
 */

import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { CallExpression } from 'acorn';
import { transformSync } from 'esbuild';
import { MagicString } from 'magic-string';
import { external } from '../driver/pipeline/external.ts';
import { image } from '../driver/pipeline/image.ts';
import type { Binding } from '../js/scopes.ts';
import * as funcs from '../pipeline/funcs/index.ts';
import * as language from '../pipeline/language/index.ts';
import type { Module } from './module.ts';
import { compiler, pipelineEntry, standInFor, type Slices, type Unit } from './pipeline-slices.ts';

const pureGlobals = new RegExp(
  '^(undefined|NaN|Infinity|Object|Array|Number|String|Boolean|BigInt|Symbol|RegExp|JSON|Reflect|Proxy|Iterator|URL|' +
    '(Weak)?(Map|Set)|(Type|Range|Syntax)?Error|ArrayBuffer|DataView|(Big)?(Int|Uint|Float)\\d+(Clamped)?Array|' +
    'parse(Int|Float)|is(NaN|Finite)|structuredClone|atob)$',
);

/** The statement at which the evaluation stopped, and why. */
export class Stopped extends Error {
  readonly unit: Unit;

  constructor(unit: Unit, message: string) {
    super(message);
    this.unit = unit;
  }
}

/** All that can be told apart in a value, as a flat list. */
function contentsOf(value: unknown): unknown[] {
  const found: unknown[] = [value];
  const seen = new Set<unknown>();
  for (const it of found) {
    if (typeof it !== 'object' || it === null || seen.has(it)) continue;
    seen.add(it);
    for (const part of it instanceof Map || it instanceof Set ? [...it].flat() : Object.entries(it).flat())
      found.push(part);
  }
  return found;
}

const hook = '__polyloomEvaluation';

export class Evaluation {
  /** The variables that were changed by a statement that needs the compiler. */
  readonly changed = new Set<Binding>();
  private readonly slices: Slices;
  private readonly slice: ReadonlySet<Unit>;
  private readonly units: readonly Unit[];
  private readonly bindings: readonly Binding[];
  private readonly onCompile: (call: Unit, outputs: unknown, options: unknown) => void;
  private readonly getters = new Map<Binding, () => unknown>();
  private readonly loaded = new Map<Module, { exports: object }>();
  private current: Unit;
  private watched: (readonly [Binding, unknown[]])[] = [];
  /** It is kept, since the user's code may catch it. */
  private stop: Stopped | undefined;

  constructor(slices: Slices, slice: ReadonlySet<Unit>, onCompile: Evaluation['onCompile']) {
    this.slices = slices;
    this.slice = slice;
    this.units = [...slices.statements.keys()].flatMap((it) => slices.unitsIn(it));
    this.bindings = [...new Set([...slice].flatMap((it) => it.declares))];
    this.onCompile = onCompile;
    [this.current] = slice;
  }

  /** Throws `Stopped`. */
  run(home: Module): void {
    try {
      this.load(home);
    } catch (error) {
      this.stop ??= new Stopped(this.current, error instanceof Error ? error.message : String(error));
    }
    if (this.stop) throw this.stop;
  }

  valueOf(binding: Binding): unknown {
    try {
      return this.getters.get(binding)?.();
    } catch {
      return undefined;
    }
  }

  private refuse(what: string): never {
    throw (this.stop ??= new Stopped(this.current, `only a run can tell ${what}`));
  }

  /** Is called before each statement, and after the last. */
  private step(unit: Unit | undefined): void {
    for (const [binding, before] of this.watched) {
      const after = contentsOf(this.valueOf(binding));
      if (after.length !== before.length || after.some((it, at) => !Object.is(it, before[at])))
        this.changed.add(binding);
    }
    this.current = unit ?? this.current;
    const { slices, changed } = this;
    const parts = (unit ? [unit, ...unit.calls] : []).filter((it) => slices.dependsOn(it, [compiler, ...changed]));
    const open = [...new Set(parts.flatMap((it) => [...slices.reachOf(it)]))].filter((it) => {
      const declarer = slices.declarers.get(it);
      return declarer && slices.isMutable(it) && !slices.dependsOn(declarer, [compiler, ...changed]);
    });
    this.watched = open.map((it) => [it, contentsOf(this.valueOf(it))]);
  }

  private textOf(module: Module): string {
    const text = new MagicString(module.code.replace(/^#!/, '//'));
    const numberOf = (unit: Unit) => this.units.indexOf(unit);
    const callOf = (unit: Unit) => {
      const { callee, start, end } = unit.node as CallExpression;
      text.overwrite(callee.start, callee.end, `${hook}.compile(${numberOf(unit)})`);
      return `${text.slice(start, end)};`;
    };
    for (const unit of this.slices.statements.get(module) ?? []) {
      const { node, declares, calls } = unit;
      const step = `;${hook}.step(${numberOf(unit)});`;
      if (!this.slice.has(unit)) {
        const wanted = calls.filter((it) => this.slice.has(it)).map(callOf);
        const standIn = standInFor(unit, () => 'void 0');
        text.overwrite(node.start, node.end, `${wanted.length > 0 ? step : ';'}${wanted.join('')}${standIn}`);
        continue;
      }
      calls.forEach(callOf);
      if (!unit.isInert) text.prependRight(node.start, step);
      for (const binding of declares) {
        const value = binding.name === '*default*' ? 'module.exports.default' : binding.name;
        text.prepend(`${hook}.bind(${this.bindings.indexOf(binding)}, () => ${value});`);
      }
    }
    return transformSync(`${text.toString()}\n;${hook}.step(-1);`, {
      format: 'cjs',
      loader: /\.[cm]?ts$/.test(module.file) ? 'ts' : module.parsed.isTyped ? 'tsx' : 'jsx',
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(module.file)), 'import.meta': `${hook}.meta` },
      supported: { 'dynamic-import': false },
      logLevel: 'silent',
    }).code;
  }

  private load(module: Module): object {
    const known = this.loaded.get(module);
    if (known) return known.exports;
    const record = { exports: {} };
    this.loaded.set(module, record);
    const refuse = (what: string) => this.refuse(what);
    const given: Record<string, unknown> = {
      module: record,
      require: (specifier: string) => this.require(specifier, module),
      Math: Object.create(Math, { random: { get: () => refuse('what `Math.random` gives') } }),
      [hook]: {
        step: (at: number) => this.step(this.units[at]),
        bind: (at: number, get: () => unknown) => this.getters.set(this.bindings[at], get),
        compile: (at: number) => (outputs: unknown, options: unknown) => {
          this.onCompile(this.units[at], outputs, options);
          return Object.setPrototypeOf(() => refuse('what a pipeline gives'), this.absent('a pipeline')) as unknown;
        },
        get meta() {
          return refuse('what `import.meta` holds');
        },
      },
    };
    const scope = new Proxy(given, {
      has: (_, name) => !pureGlobals.test(String(name)),
      get: (_, name) =>
        typeof name === 'symbol' ? undefined : Object.hasOwn(given, name) ? given[name] : refuse(`what \`${name}\` is`),
    });
    // oxlint-disable-next-line typescript/no-implied-eval
    const run = new Function('scope', `with (scope) (function () { 'use strict';\n${this.textOf(module)}\n})();`);
    (run as (scope: object) => void)(scope);
    return record.exports;
  }

  /** An object of which nothing may be read. */
  private absent(owner: string): object {
    const get = (_: object, name: string | symbol) =>
      typeof name === 'symbol' ? undefined : name === '__esModule' || this.refuse(`what \`${name}\` of ${owner} is`);
    return new Proxy({}, { get });
  }

  private require(specifier: string, importer: Module): object {
    const module = this.slices.moduleFor(specifier, importer);
    if (module) return this.load(module);
    if (/^\..*\.json$/.test(specifier))
      return JSON.parse(readFileSync(resolve(dirname(importer.file), specifier), 'utf8')) as object;
    const alloc = (Type: new (contents: unknown) => unknown, contents: unknown) => new Type(contents);
    const exports =
      specifier === pipelineEntry
        ? { ...funcs, ...language, external, image, alloc }
        : specifier === 'polyloom' && { alloc, kernel: (fn: unknown) => fn };
    return Object.assign(Object.create(this.absent(`'${specifier}'`)) as object, exports);
  }
}
