/** Finds the pipeline among a module's exports: a func, or what `compile` returned. */
import { wasmEngine } from '../driver/engine.ts';
import type { Signature } from '../driver/pipeline/arguments.ts';
import { compile } from '../driver/pipeline/compile.ts';
import { Graph } from '../driver/pipeline/graph.ts';
import { settingsOf, type PipelineOptions } from '../driver/pipeline/options.ts';
import { Func, type AnyFunc } from '../pipeline/funcs/func.ts';
import { blaming, InputError } from './failures.ts';
import { compiledFrom, type Callable, type ExportedKernel, type UserModule } from './user-module.ts';

export interface ExportedPipeline {
  readonly name: string;
  readonly signature: Signature;
  readonly recipe: Recipe;
  readonly compiled: ExportedKernel['compiled'];
  /** What it is timed beside and compared with. It is called in the same way. */
  readonly baseline: { readonly label?: string; readonly run: Callable };
}

interface Recipe {
  readonly outputs: AnyFunc | readonly AnyFunc[];
  readonly options?: PipelineOptions;
}

function recipeOf(value: unknown): Recipe | undefined {
  if (value instanceof Func) return { outputs: value };
  return typeof value === 'function' ? (Reflect.get(value, compiledFrom) as Recipe | undefined) : undefined;
}

function onlyPipelineName({ name, exports }: UserModule): string {
  const names = Object.keys(exports).filter((key) => recipeOf(exports[key]));
  if (names.length > 1)
    throw new InputError(`${name} has no default export; choose one of ${names.join(', ')} with --export`);
  return names.at(0) ?? 'default';
}

/** The chosen export, or else the default one, or else the only pipeline. Undefined if that is not a pipeline. */
export function exportedPipeline(module: UserModule, chosen: string | undefined): ExportedPipeline | undefined {
  const { exports } = module;
  const exportName = chosen ?? ('default' in exports ? 'default' : onlyPipelineName(module));
  const value = exports[exportName];
  const recipe = recipeOf(value);
  if (!recipe) return undefined;

  const { outputs } = recipe;
  const options = { ...recipe.options, ...module.overrides };
  const funcs = [outputs].flat();
  const name = exportName === 'default' ? funcs.map((it) => it.name).join(', ') : exportName;
  // A reference belongs to the default export, if there is one.
  const hasReference = typeof exports.reference === 'function' && value === (exports.default ?? value);
  const onCpu = options.target === 'webgpu' && ({ target: 'wasm', device: undefined } as const);
  return blaming(`cannot compile ${name}`, () => ({
    name,
    recipe: { outputs, options },
    compiled: (typeof value === 'function' && !module.overrides
      ? value
      : compile(outputs, options)) as ExportedKernel['compiled'],
    signature: new Graph(wasmEngine, settingsOf(options), funcs, Array.isArray(outputs)).signature,
    baseline: hasReference
      ? { run: exports.reference as Callable }
      : {
          label: 'on one thread',
          run: compile(outputs, {
            ...options,
            ...onCpu,
            threads: 1,
            tuning: undefined,
            profile: false,
            trace: undefined,
          }) as Callable,
        },
  }));
}
