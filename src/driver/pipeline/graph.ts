/**
 * Cuts a pipeline at its external stages and memoized funcs. Each is an input to the parts that call it, and what it
 * calls is a pipeline of its own.
 */

import { index } from '../../core/types.ts';
import { variable } from '../../loops/expressions.ts';
import { barelyScheduled } from '../../pipeline/auto/index.ts';
import { callsUnder } from '../../pipeline/calls.ts';
import { expressionsOfStage } from '../../pipeline/definitions.ts';
import type { FuncDefinition, InputDefinition, ParameterDefinition, Pipeline } from '../../pipeline/definitions.ts';
import { CallSite } from '../../pipeline/errors.ts';
import { func as define, funcOf, type AnyFunc } from '../../pipeline/funcs/func.ts';
import { checkPlaces } from '../../pipeline/lower/index.ts';
import type { Engine } from '../engine.ts';
import type { Signature } from './arguments.ts';
import { externalOf, type ExternalDefinition } from './external.ts';
import { gpuRunner } from './gpu/runner.ts';
import { Memo } from './memo.ts';
import { Misuse } from './misuse.ts';
import type { Settings } from './options.ts';
import { snapshotOfPart } from './part-snapshot.ts';
import { Runner } from './runner.ts';

interface Reads {
  readonly inputs: readonly InputDefinition[];
  readonly parameters: readonly ParameterDefinition[];
}

/** What is computed apart, and fills an input. */
export type Part = Reads &
  (
    | { readonly kind: 'external'; readonly definition: ExternalDefinition }
    | { readonly kind: 'compiled'; readonly runner: Runner; readonly memo: Memo | undefined }
  );

/** What a cache holds must not be handed to the caller, so a memoized output is read by another func. */
const copyOf = (func: AnyFunc): AnyFunc => define(func.name, func.args, [func.at(...func.args)].flat());

export class Graph {
  /** By the input that each fills. Each comes after those that it reads. */
  readonly parts = new Map<InputDefinition, Part>();
  readonly main: Runner;
  readonly signature: Signature;
  private readonly engine: Engine;
  readonly settings: Settings;
  private readonly standIns = new Map<FuncDefinition, InputDefinition>();
  private readonly funcs = new Map<InputDefinition, FuncDefinition>();
  private readonly subsets = new Map<string, Runner>();

  constructor(engine: Engine, settings: Settings, outputs: readonly AnyFunc[], isList: boolean) {
    this.engine = engine;
    this.settings = settings;
    this.main = this.runnerOf(outputs.map((it) => (it.definition.schedule.isMemoized ? copyOf(it) : it)));
    this.signature = { ...this.argumentsOf(this.main.pipeline), outputs: this.main.pipeline.outputs, isList };
    const all = [...this.signature.inputs, ...this.signature.parameters];
    const twin = all.find((it, at) => all.findIndex(({ name }) => name === it.name) < at);
    if (twin) throw new Misuse(twin.name, 'two inputs or params have this name', 'give each a name of its own');
  }

  get runners(): Runner[] {
    return [...[...this.parts.values()].flatMap((part) => (part.kind === 'compiled' ? part.runner : [])), this.main];
  }

  /** The caller's inputs and the params that something depends on, also through other parts. */
  argumentsOf(reads: Reads): Reads {
    const inputs = new Set(reads.inputs);
    const parameters = new Set(reads.parameters);
    for (const input of inputs) {
      const part = this.parts.get(input);
      for (const it of part?.inputs ?? []) inputs.add(it);
      for (const it of part?.parameters ?? []) parameters.add(it);
    }
    return { inputs: [...inputs].filter((it) => !this.parts.has(it)), parameters: [...parameters] };
  }

  /** The last part without some of its outputs, which a call has asked nothing of. */
  mainFor(isWanted: readonly boolean[]): Runner {
    if (!isWanted.includes(false)) return this.main;
    const key = isWanted.join();
    let runner = this.subsets.get(key);
    if (!runner) {
      const pipeline = this.main.open ?? this.main.pipeline;
      const outputs = pipeline.outputs.filter((_, at) => isWanted[at]);
      const needed = new Set(outputs);
      for (const { stages } of needed) {
        for (const { source } of callsUnder(stages.flatMap(expressionsOfStage)))
          if (source.kind === 'func') needed.add(source);
      }
      const funcs = pipeline.funcs.filter((it) => needed.has(it));
      this.subsets.set(key, (runner = this.newRunner({ ...pipeline, outputs, funcs }, this.main.open !== undefined)));
    }
    return runner;
  }

  private newRunner(written: Pipeline, isAuto: boolean): Runner {
    const { settings, engine } = this;
    const job = isAuto
      ? { pipeline: barelyScheduled(written, settings.math === 'fast'), open: written, settings, engine }
      : { pipeline: written, settings, engine };
    return settings.target === 'webgpu' ? gpuRunner(job) : new Runner(job);
  }

  private runnerOf(outputs: readonly AnyFunc[]): Runner {
    const { math, schedule } = this.settings;
    const replace = (func: FuncDefinition) => (func.schedule.isMemoized ? this.standInFor(func) : undefined);
    const written = snapshotOfPart(outputs, { fastMath: math === 'fast', replace }, () => this.standIns.size > 0);
    const isAuto = schedule ? schedule === 'auto' : !written.funcs.some((it) => it.schedule.isScheduled);
    const runner = this.newRunner(written, isAuto);
    checkPlaces(runner.pipeline);
    for (const input of written.inputs) this.visit(input);
    return runner;
  }

  private visit(input: InputDefinition): void {
    if (this.parts.has(input)) return;
    const [func, definition] = [this.funcs.get(input), externalOf(input)];
    if (func) {
      const runner = this.runnerOf([funcOf(func)]);
      const memo = func.schedule.isMemoized ? new Memo() : undefined;
      const { inputs, parameters } = runner.pipeline;
      this.parts.set(input, { kind: 'compiled', runner, memo, inputs, parameters });
    } else if (definition) {
      const inputs = definition.inputs.map((it) => (it.kind === 'input' ? it : this.standInFor(it)));
      for (const it of inputs) this.visit(it);
      this.parts.set(input, { kind: 'external', definition, inputs, parameters: definition.parameters });
    }
  }

  private standInFor(func: FuncDefinition): InputDefinition {
    const { name, types, variables } = func;
    let standIn = this.standIns.get(func);
    if (!standIn) {
      const [mins, extents] = ['min', 'extent'].map((field) => variables.map(() => variable(field, index)));
      // Two funcs may have one name, and two inputs may not.
      standIn = {
        kind: 'input',
        name: `${name}#${this.standIns.size + 1}`,
        types,
        mins,
        extents,
        site: new CallSite(),
      };
      this.standIns.set(func, standIn);
      this.funcs.set(standIn, func);
    }
    return standIn;
  }
}
