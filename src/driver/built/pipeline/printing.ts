/** Prints a pipeline as the data that `polyloom/glue/pipeline` runs, and as a type. */

import { nodesOf } from '../../../loops/expressions.ts';
import type { Source } from '../../../pipeline/definitions.ts';
import type { ScalarType } from '../../../pipeline/scalar-types.ts';
import type { BuiltProgram } from '../../../runtime/built.ts';
import type { Program } from '../../../runtime/program.ts';
import { viewTypes } from '../../../runtime/views.ts';
import type { Loadable } from '../../engine.ts';
import { rankOf } from '../../pipeline/assumptions.ts';
import { readersOf } from '../../pipeline/demands.ts';
import { elementNameOf } from '../../pipeline/storage.ts';
import { buildingEngine } from '../kernel.ts';
import { toBuilt } from '../printing.ts';
import type { PipelineData, SourceData, TypeData } from './glue.ts';
import { codesOf, type Snapshot } from './versions.ts';

function programOf(code: Loadable): BuiltProgram {
  let program: unknown;
  buildingEngine.load(code, (it) => (program = it));
  return toBuilt(program as Program);
}

const typeData = ({ name, kind, bits, element }: ScalarType): TypeData => ({
  name,
  kind,
  bits,
  element: { bits: element.bits },
});

const sourceData = (source: Source): SourceData => ({
  name: source.name,
  rank: rankOf(source),
  types: source.types.map(typeData),
});

export function pipelineData(snapshot: Snapshot): PipelineData {
  const { pipeline, settings, signature, tuples } = snapshot;
  const codes = codesOf(snapshot, (threads) => buildingEngine.machine(threads));
  const { demands, binding } = codes[codes.length - 1].version;
  const read = nodesOf(
    [...demands.values()].flatMap(({ condition, box }) => [condition, ...box.flatMap(({ min, max }) => [min, max])]),
  );
  return {
    inputs: pipeline.inputs.map((input) => ({
      ...sourceData(input),
      readers: readersOf(pipeline, input).map((it) => it.replace(/ \([^()]*:\d+:\d+\)$/, '')),
      hasSay: !!binding.inputs.get(input)?.some((it) => [...it.mins, ...it.extents].some((e) => read.has(e))),
    })),
    parameters: pipeline.parameters.map(({ name, type }) => ({ name, type: typeData(type) })),
    outputs: pipeline.outputs.map((it, at) => ({ ...sourceData(it), isTuple: tuples[at] })),
    isList: signature.isList,
    threads: Math.min(settings.threads, 2 ** 16),
    versions: codes.map(({ version, code, bounds, checks, demands }) => ({
      ranges: version.ranges.map(({ min, max }, at) => (version.terms[at].type.kind === 'float' ? [] : [min, max])),
      checks,
      demands,
      bounds: programOf(bounds),
      code: programOf(code),
    })),
  };
}

/** In TypeScript. */
export function pipelineType({ pipeline, signature, tuples }: Snapshot): string {
  const runtime = "import('polyloom/runtime')";
  const arrayOf = (type: ScalarType) => viewTypes[elementNameOf(type)].name;
  const valueOf = ({ kind, bits }: ScalarType) =>
    kind === 'bool' ? 'boolean' : kind !== 'float' && bits === 64 ? 'bigint | number' : 'number';
  const fields = [
    ...pipeline.inputs.map(({ name, types: [type] }) => {
      const array = arrayOf(type).replace(/^Uint8Array$/, '$& | Uint8ClampedArray');
      return `${JSON.stringify(name)}: ${runtime}.Image<${array}>`;
    }),
    ...pipeline.parameters.map(({ name, type }) => `${JSON.stringify(name)}: ${valueOf(type)}`),
  ];
  const listed = (items: readonly string[], isList: boolean) => (isList ? `[${items.join(', ')}]` : items[0]);
  const imageOf = (type: ScalarType) => `${runtime}.Image<${arrayOf(type)}>`;
  const results = pipeline.outputs.map(({ types }, at) => listed(types.map(imageOf), tuples[at]));
  return `${runtime}.BuiltPipeline<{ ${fields.join('; ')} }, ${listed(results, signature.isList)}>`;
}
