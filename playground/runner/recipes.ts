/** Remembers what a compiled pipeline was made from, since tracing and the listings compile it again. */
import { compile } from '../../src/driver/pipeline/compile.ts';
import type { PipelineOptions } from '../../src/driver/pipeline/options.ts';
import { Func, type AnyFunc } from '../../src/pipeline/funcs/func.ts';

export interface Recipe {
  readonly outputs: AnyFunc | readonly AnyFunc[];
  readonly options?: PipelineOptions;
}

const recipes = new WeakMap<object, Recipe>();

export function compileAndRemember(outputs: Recipe['outputs'], options?: PipelineOptions): object {
  const compiled = compile(outputs, options);
  recipes.set(compiled, { outputs, options });
  return compiled;
}

export function recipeOf(value: unknown): Recipe | undefined {
  if (value instanceof Func) return { outputs: value };
  return typeof value === 'function' ? recipes.get(value) : undefined;
}
