/**
 * One call of a compiled pipeline. If that has several parts, regions are first passed from the last to the first, and
 * then each part is run when another needs its image.
 */

import { defined } from '../../core/diagnostics.ts';
import type { Scalar } from '../../core/types.ts';
import { isRecord } from '../../js/properties.ts';
import type { InputDefinition, ParameterDefinition } from '../../pipeline/definitions.ts';
import { show } from '../show.ts';
import type { Arguments } from './arguments.ts';
import type { Call } from './assumptions.ts';
import { readersOf, tooSmall } from './demands.ts';
import type { ParamValue } from './external.ts';
import type { Graph, Part } from './graph.ts';
import { checkLayout, hasData, Image } from './image.ts';
import type { Key } from './memo.ts';
import { Misuse } from './misuse.ts';
import { covers, denseLayout, emptyRegion, hull, isEmpty, spanOf, type Layout, type Region } from './region.ts';
import type { Runner } from './runner.ts';
import { waitFor, type Steps } from './steps.ts';
import { bytesOf, copyOf, newImage } from './storage.ts';
import type { Version } from './version.ts';

type External = Part & { kind: 'external' };

export class Invocation {
  private readonly graph: Graph;
  private readonly given: Arguments;
  /** Undefined if every output is empty. */
  private readonly main: Runner | undefined;
  private readonly wanted: Arguments['outputs'];
  private readonly regions = new Map<InputDefinition, Region>();
  /** What each external stage has asked of its inputs. */
  private readonly requests = new Map<Part, readonly Region[]>();
  private readonly images = new Map<InputDefinition, readonly Image[]>();

  constructor(graph: Graph, given: Arguments) {
    this.graph = graph;
    this.given = given;
    this.wanted = given.outputs.filter(([it]) => !isEmpty(it));
    this.main = this.wanted.length > 0 ? graph.mainFor(given.outputs.map(([it]) => !isEmpty(it))) : undefined;
  }

  /** The region that is read of each of the caller's inputs, by name. */
  inputBounds(): Record<string, Region> {
    this.inferRegions();
    return Object.fromEntries(
      this.graph.signature.inputs.map((input) => {
        const { mins, extents } = this.regionOf(input);
        return [input.name, { mins: [...mins], extents: [...extents] }];
      }),
    );
  }

  /** The versions that would run. */
  versions(): Version[] {
    this.checkParts();
    const prepare = (runner: Runner, outputs: Call['outputs']) =>
      runner.prepare(this.sketchOf(runner, outputs)).version;
    const earlier = [...this.graph.parts].flatMap(([input, part]) =>
      part.kind === 'compiled' && this.regions.has(input) ? prepare(part.runner, [this.layoutsOf(input)]) : [],
    );
    return this.main ? [...earlier, prepare(this.main, this.wanted)] : [];
  }

  /** Returns an image for each value of each output. One that lies on a GPU is passed on like any other. */
  *run(isAsync: boolean): Steps<Image[][]> {
    const { graph, given, main } = this;
    this.checkParts();
    // A call that is at fault must not first make its results, which may be huge, or run a stage.
    main?.prepare(this.sketchOf(main, this.wanted));
    const results = given.outputs.map((layouts, at) => {
      const { name, types } = graph.signature.outputs[at];
      return layouts.map((it, component) =>
        hasData(it) ? (it as Image) : newImage(name, types[component], it, 'any', graph.settings.target),
      );
    });
    const outputs = results.filter(([it]) => !isEmpty(it));
    if (main) yield* this.runPart(main, outputs, isAsync);
    return results;
  }

  private checkParts(): void {
    if (this.graph.parts.size === 0) return;
    this.inferRegions();
    for (const [input, layout] of this.given.inputs) {
      if (covers(layout, this.regionOf(input))) continue;
      const externals = [...this.graph.parts].filter(([, it]) => it.kind === 'external' && it.inputs.includes(input));
      const readers = this.graph.runners.flatMap(({ pipeline }) => readersOf(pipeline, input));
      throw tooSmall(input, layout, this.regionOf(input), [...readers, ...externals.map(([{ name }]) => name)]);
    }
  }

  private inferRegions(): void {
    const { graph, regions, main } = this;
    const want = (inputs: readonly InputDefinition[], wanted: readonly (Region | undefined)[]) =>
      wanted.forEach((region, at) => {
        const before = regions.get(inputs[at]);
        if (region && !isEmpty(region)) regions.set(inputs[at], before ? hull(before, region) : region);
      });
    const query = (runner: Runner, outputs: Call['outputs']) => {
      const { inputs } = runner.pipeline;
      const unknown = inputs.filter((it) => !this.given.inputs.has(it));
      want(inputs, runner.query(this.sketchOf(runner, outputs), unknown));
    };
    if (main) query(main, this.wanted);
    for (const [input, part] of [...graph.parts].toReversed()) {
      if (!regions.has(input)) continue;
      if (part.kind === 'compiled') query(part.runner, [this.layoutsOf(input)]);
      else want(part.inputs, this.requestsOf(input, part));
    }
  }

  private requestsOf(output: InputDefinition, part: External): readonly Region[] {
    const { bounds } = part.definition;
    const { mins, extents } = this.regionOf(output);
    const region = { mins: [...mins], extents: [...extents] };
    const answer: unknown = bounds ? bounds(region, ...this.paramValues(part)) : part.inputs.map(() => region);
    const list: unknown[] = Array.isArray(answer) ? answer : [answer];
    const help = `return a list with a { mins, extents } for each of ${part.inputs.map(({ name }) => name).join(', ')}`;
    if (list.length !== part.inputs.length)
      throw new Misuse(output.name, `its bounds gave ${list.length} regions for ${part.inputs.length} inputs`, help);
    const requests = list.map((it, at) => {
      const input = part.inputs[at];
      const subject = `${output.name}: the bounds of ${input.name}`;
      if (!isRecord(it)) throw new Misuse(subject, `expected a region, but got ${show(it)}`, help);
      const request = checkLayout(subject, { mins: it.mins, extents: it.extents });
      if (request.extents.length === input.mins.length) return request;
      throw new Misuse(subject, `it has ${input.mins.length} dimensions, not ${request.extents.length}`, help);
    });
    this.requests.set(part, requests);
    return requests;
  }

  private regionOf(input: InputDefinition): Region {
    return this.regions.get(input) ?? emptyRegion(input.mins.length);
  }

  private layoutsOf(input: InputDefinition): Layout[] {
    const layout = this.given.inputs.get(input) ?? denseLayout(this.regionOf(input));
    return input.types.map(() => layout);
  }

  private valueOf(parameter: ParameterDefinition): Scalar {
    return defined(this.given.parameters.get(parameter), parameter.name);
  }

  private paramValues({ parameters }: External): ParamValue[] {
    return parameters.map((it) => (it.type.kind === 'bool' ? this.valueOf(it) === 1 : this.valueOf(it)));
  }

  /** The call of a part, without its data. */
  private sketchOf({ pipeline }: Runner, outputs: Call['outputs']): Call {
    const parameters = pipeline.parameters.map((it) => this.valueOf(it));
    return { parameters, inputs: pipeline.inputs.map((it) => this.layoutsOf(it)), outputs };
  }

  private *runPart(runner: Runner, outputs: Call<Image>['outputs'], isAsync: boolean): Steps<void> {
    const { pipeline } = runner;
    const inputs: (readonly Image[])[] = [];
    for (const input of pipeline.inputs) inputs.push(yield* this.imagesOf(input, isAsync));
    yield* runner.run({ parameters: pipeline.parameters.map((it) => this.valueOf(it)), inputs, outputs }, isAsync);
  }

  private *imagesOf(input: InputDefinition, isAsync: boolean): Steps<readonly Image[]> {
    const part = this.graph.parts.get(input);
    if (!part) return [this.given.inputs.get(input) as Image];
    let images = this.images.get(input);
    if (!images) this.images.set(input, (images = yield* this.produce(input, part, isAsync)));
    return images;
  }

  private *produce(input: InputDefinition, part: Part, isAsync: boolean): Steps<readonly Image[]> {
    const region = this.regionOf(input);
    const make = (contents: 'zero' | 'any') =>
      input.types.map((type) => newImage(input.name, type, region, contents, this.graph.settings.target));
    if (isEmpty(region)) return make('any');
    if (part.kind === 'external') return [yield* this.runExternal(input, part, make('zero')[0], isAsync)];
    // What lies on a GPU cannot be compared with the inputs of an earlier call.
    const isComparable = this.graph.argumentsOf(part).inputs.every((it) => this.given.inputs.get(it) instanceof Image);
    const key = isComparable && part.memo && this.keyOf(region, part);
    const known = key && part.memo.find(key);
    if (known) return known;
    const images = make('any');
    yield* this.runPart(part.runner, [images], isAsync);
    if (key) part.memo.add(key, images);
    return images;
  }

  private keyOf(region: Region, part: Part): Key {
    const { inputs, parameters } = this.graph.argumentsOf(part);
    const numbers = [...region.mins, ...region.extents, ...parameters.map((it) => this.valueOf(it))];
    const contents = inputs.map((input) => {
      const image = this.given.inputs.get(input) as Image;
      const { start, end } = spanOf(image, this.regionOf(input));
      numbers.push(...image.mins, ...image.extents, ...image.strides, start);
      return bytesOf(image.data, start, end);
    });
    return { numbers, contents };
  }

  private *runExternal({ name }: InputDefinition, part: External, output: Image, isAsync: boolean): Steps<Image> {
    const requests = defined(this.requests.get(part), name);
    const images: Image[] = [];
    for (const [at, input] of part.inputs.entries()) {
      const source = this.graph.parts.get(input);
      for (const [component, whole] of (yield* this.imagesOf(input, isAsync)).entries()) {
        if (!(whole instanceof Image))
          throw new Misuse(name, `it runs on the CPU, and ${input.name} lies on a GPU`, 'read that image back first');
        const view = whole.crop(requests[at].mins, requests[at].extents);
        // A stray write to what a cache holds would spoil later calls too.
        images.push(source?.kind === 'compiled' && source.memo ? copyOf(view, input.types[component]) : view);
      }
    }
    const result = part.definition.run(output, ...images, ...this.paramValues(part));
    if (!(result instanceof Promise)) return output;
    if (!isAsync) {
      result.catch(() => undefined);
      throw new Misuse(name, 'its run returned a promise, which this call cannot wait for', 'call it with .async');
    }
    yield* waitFor(result);
    return output;
  }
}
