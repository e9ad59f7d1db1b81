/** Loads the module that a command names, and finds the kernels among its exports. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import nodeModule from 'node:module';
import { basename, join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parse } from 'acorn';
import { describeKernel, kernel } from '../driver/kernel.ts';
import type { Profile } from '../driver/profile/profiler.ts';
import type { Remark } from '../core/diagnostics.ts';

import { InputError, messageOf, UsageError } from './failures.ts';
import { nameOfInput, readInput } from './files.ts';

export interface ModuleOptions {
  readonly input?: string;
  readonly export?: string;
  readonly target?: 'wasm' | 'native' | 'webgpu';
  readonly math?: 'exact' | 'fast';
  readonly tuning?: string;
  readonly profile?: boolean;
}

export interface UserModule {
  readonly name: string;
  readonly text: string;
  /** They take the place of those of each kernel and pipeline. Undefined if there are none. */
  readonly overrides?: Pick<ModuleOptions, 'target' | 'math' | 'tuning' | 'profile'>;
  readonly exports: Readonly<Record<string, unknown>>;
}

export type Callable = (...args: unknown[]) => unknown;

interface Explaining {
  profile(): Profile;
  explain(...args: unknown[]): {
    compiled: boolean;
    target: string;
    remarks: readonly Remark[];
    loopNest: string;
    schedule?: string;
  };
}

export interface ExportedKernel {
  readonly exportName: string;
  /** For a default export, the function's own name if it has one. */
  readonly name: string;
  readonly original: Callable;
  readonly compiled: Callable & Explaining & { readonly async: (...args: unknown[]) => Promise<unknown> };
  /** Then it can only be called with `.async`. */
  readonly isOnGpu: boolean;
  readonly captures: object;
}

const packageUrl = import.meta.resolve('polyloom/package.json');
const exampleFolder = fileURLToPath(new URL('examples', packageUrl));

/** Paths within the folder of examples, the kernels' before the pipelines'. */
function exampleFiles(): string[] {
  const files = existsSync(exampleFolder) ? readdirSync(exampleFolder, { recursive: true, encoding: 'utf8' }) : [];
  return files.filter((file) => file.endsWith('.js'));
}

export const exampleNames = (): string[] => exampleFiles().map((file) => basename(file, '.js'));

function locate(file: string): string {
  if (file === '-' || statSync(file, { throwIfNoEntry: false })?.isFile()) return file;
  const example = exampleFiles().find((path) => basename(path, '.js') === file);
  if (example !== undefined) return join(exampleFolder, example);
  if (existsSync(file)) return file;
  throw new InputError(`${file} is neither a file nor an example (${exampleNames().join(', ')})`);
}

const moduleUrl = (text: string) => `data:text/javascript,${encodeURIComponent(text)}`;

/** The key under which a compiled pipeline holds the arguments of `compile`. */
export const compiledFrom = Symbol.for('polyloom.compiledFrom');

/** The build of 'polyloom/pipeline' that shares its classes with this command, and marks what it compiles. */
function pipelineEntryUrl(): string {
  const entry = JSON.stringify(new URL('dist/cli-pipeline.js', packageUrl).href);
  return moduleUrl(`export * from ${entry};
    import { compile as unmarked } from ${entry};
    const key = Symbol.for(${JSON.stringify(compiledFrom.description)});
    export const compile = (outputs, options) => Object.assign(unmarked(outputs, options), { [key]: { outputs, options } });`);
}

/** Makes 'polyloom' mean this copy, so that a module needs no install beside it and shares the command's heap. */
async function resolveToThisCopy(): Promise<void> {
  const hooks = moduleUrl(`export const resolve = (specifier, context, next) =>
    specifier === 'polyloom/pipeline' && context.conditions.includes('import')
      ? { url: ${JSON.stringify(pipelineEntryUrl())}, shortCircuit: true }
      : next(specifier, /^polyloom($|\\/)/.test(specifier) ? { ...context, parentURL: ${JSON.stringify(import.meta.url)} } : context);`);
  // Later versions of Node have `registerHooks`, which needs no thread.
  const { registerHooks } = nodeModule as { registerHooks?: (hooks: unknown) => void };
  if (registerHooks) registerHooks(await import(hooks));
  else nodeModule.register(hooks);
}

/** Node keeps the place of a syntax error out of its message, so the text is parsed again to find it. */
function whyNotLoaded(error: unknown, name: string, text: string): string {
  if (error instanceof Error && 'code' in error && error.code === 'ERR_UNKNOWN_FILE_EXTENSION') {
    return /\.(png|jpe?g)$/i.test(name)
      ? `it is an image; name a filter first, as in: polyloom run enhance --input ${name}`
      : 'Node imports only .js, .mjs and .cjs files; compile or rename it';
  }
  try {
    if (error instanceof SyntaxError) parse(text, { ecmaVersion: 'latest', sourceType: 'module' });
  } catch (located) {
    return messageOf(located);
  }
  return messageOf(error).replace(/ (imported )?from "?data:.*/s, '');
}

export async function loadModule(file: string, options: ModuleOptions): Promise<UserModule> {
  if (file === '-' && options.input === '-') throw new UsageError('the module and the image cannot both be -');
  const path = locate(file);
  const name = path === file ? nameOfInput(file) : join('examples', relative(exampleFolder, path));
  const text = new TextDecoder().decode(await readInput(path));
  await resolveToThisCopy();
  try {
    const namespace = (await import(
      path === '-' ? moduleUrl(text) : pathToFileURL(path).href
    )) as UserModule['exports'];
    // The exports of a CommonJS module arrive as one default object.
    const { default: main, 'module.exports': _, ...named } = namespace;
    const isBundle = main === undefined || main === null || Object.getPrototypeOf(main) === Object.prototype;
    const exports = isBundle ? { ...(Object(main) as object), ...named } : { ...named, default: main };
    const { target, math, tuning, profile } = options;
    const given = Object.entries({ target, math, tuning, profile }).filter(([, value]) => value !== undefined);
    return { name, text, exports, overrides: given.length > 0 ? Object.fromEntries(given) : undefined };
  } catch (error) {
    throw new InputError(`cannot load ${name}: ${whyNotLoaded(error, name, text)}`);
  }
}

function asKernel(exportName: string, value: unknown, { overrides }: UserModule): ExportedKernel {
  const described = describeKernel(value);
  const original = (described?.original ?? value) as Callable;
  return {
    exportName,
    name: exportName === 'default' ? original.name || exportName : exportName,
    original,
    compiled: (described && !overrides
      ? value
      : kernel(original, { ...described?.options, ...overrides })) as ExportedKernel['compiled'],
    isOnGpu: (overrides?.target ?? described?.options.target) === 'webgpu',
    captures: described?.options.captures ?? {},
  };
}

/** The chosen export; or else every exported kernel; or else, if there are none, every exported function. */
export function exportedKernels(module: UserModule, chosen: string | undefined): ExportedKernel[] {
  const functions = Object.entries(module.exports).filter(
    ([name, value], _, all) =>
      typeof value === 'function' &&
      name !== 'inputs' &&
      (chosen !== undefined || all.findLast(([, other]) => other === value)?.[0] === name),
  );
  if (functions.length === 0) {
    throw new InputError(
      `${module.name} exports no function; try: export default function (src, dst, width, height) {…}`,
    );
  }
  const wanted = functions.filter(([name, value]) => (chosen === undefined ? describeKernel(value) : name === chosen));
  if (chosen !== undefined && wanted.length === 0) {
    const names = functions.map(([name]) => name).join(', ');
    throw new InputError(`${module.name} exports no function called ${chosen}; it has ${names}`);
  }
  return (wanted.length > 0 ? wanted : functions).map(([name, value]) => asKernel(name, value, module));
}
