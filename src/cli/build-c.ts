/** `polyloom build --target c`: writes the pipelines that a module exports as a C file and a header. */

import { basename } from 'node:path';
import { CFiles } from '../driver/built/pipeline/c-files.ts';
import { attempt, findPipelines, type FoundPipeline } from '../plugin/built-pipelines.ts';
import { exportsOf } from '../plugin/exports.ts';
import { Module } from '../plugin/module.ts';
import { Slices } from '../plugin/pipeline-slices.ts';
import { Transformation, type TransformOptions } from '../plugin/transformation.ts';
import { InputError } from './failures.ts';
import { writeOutputs } from './files.ts';

function parsed(file: string, code: string): Module {
  try {
    return new Module(file, code);
  } catch (error) {
    throw error instanceof SyntaxError ? new InputError(`cannot parse ${basename(file)}: ${error.message}`) : error;
  }
}

/** C has nothing to fall back on, so what cannot be built is an error. */
export function buildC(file: string, code: string, output: string, options: TransformOptions): void {
  const entry = new Transformation(parsed(file, code), options);
  const found = new Map<Module, [Transformation, readonly FoundPipeline[]]>();
  const files = new CFiles(basename(output, '.c'));
  let count = 0;
  for (const [name, { module, binding }] of exportsOf(entry.module, entry.modules)) {
    const changes = found.get(module)?.[0] ?? new Transformation(module, options);
    const pipelines =
      found.get(module)?.[1] ?? findPipelines(changes, new Slices(module, changes.modules), 'wasm')?.pipelines ?? [];
    found.set(module, [changes, pipelines]);
    const { unit, snapshot } = pipelines.find(({ holders }) => holders.includes(binding)) ?? {};
    if (!unit || !snapshot) continue;
    attempt(changes, unit, () => files.add(name, snapshot));
    count++;
  }
  const problems = [...found.values()].flatMap(([changes]) => changes.problems.map(({ text }) => text));
  if (problems.length > 0) throw new InputError(problems.join('\n\n'));
  if (count === 0)
    throw new InputError(
      `${basename(file)} exports no pipeline, and only those become C\n  help: export a func, or what compile returns`,
    );
  writeOutputs(
    new Map([
      [output, files.source()],
      [output.replace(/c$/, 'h'), files.header()],
    ]),
  );
}
