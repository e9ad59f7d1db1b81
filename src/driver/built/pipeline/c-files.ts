/** Prints pipelines as a C file and a header that need nothing of Polyloom. */

import { defineProcedure, textOf } from '../../../backends/c/library.ts';
import { literalOf } from '../../../backends/c/types.ts';
import { Unit } from '../../../backends/c/unit.ts';
import { f64 } from '../../../core/types.ts';
import { nativeMachine } from '../../../loops/machine.ts';
import { threadLimit } from '../../../loops/passes/parallelize.ts';
import type { ScalarType } from '../../../pipeline/scalar-types.ts';
import { hostInterface } from '../../../runtime/native/library.ts';
import type { Loadable } from '../../engine.ts';
import { rankOf } from '../../pipeline/assumptions.ts';
import { Misuse } from '../../pipeline/misuse.ts';
import { bytesPerElement } from '../../pipeline/storage.ts';
import { valuesPerImage } from '../../pipeline/launcher.ts';
import { builtThreads } from '../kernel.ts';
import { caller, pragmas, rankLimit, sharedDeclarations, typeConstant } from './c-support.ts';
import { codesOf, type PipelineCode, type Snapshot } from './versions.ts';

const processor = { registerBytes: 16, registers: 16, hasFma: false, cacheBytes: [] };

/** Letters and digits, with single underscores between them. */
const wordsOf = (name: string) => (name.match(/[a-z\d]+/gi) ?? ['x']).join('_').slice(0, 60);

/** Gives each name that it is asked for once, and with a number after that. */
function distinctNames(): (name: string) => string {
  const taken = new Set<string>();
  return (name) => {
    let own = name;
    for (let count = 2; taken.has(own); count++) own = `${name}${count}`;
    taken.add(own);
    return own;
  };
}

const cTypeOf = ({ kind, bits }: ScalarType) =>
  kind === 'bool'
    ? 'bool'
    : kind === 'float'
      ? bits === 32
        ? 'float'
        : 'double'
      : `${kind === 'signed' ? '' : 'u'}int${bits}_t`;

const ints = (values: readonly number[]) => `(const int[]){${[...values, -1].join(', ')}}`;

export class CFiles {
  private readonly stem: string;
  private readonly unit = new Unit({ vectors: 'portable', fastMath: false, usesLibm: true }, 0);
  private readonly functionName = distinctNames();
  private readonly declarations: string[] = [];
  private readonly definitions: string[] = [];
  private procedures = 0;

  /** `stem` is the name of the files without its ending. */
  constructor(stem: string) {
    this.stem = wordsOf(stem);
  }

  /** `exported` is the name under which the module exports it. */
  add(exported: string, snapshot: Snapshot): void {
    const { inputs, parameters, outputs } = snapshot.pipeline;
    const deep = [...inputs, ...outputs].find((it) => rankOf(it) > rankLimit);
    if (deep)
      throw new Misuse(deep.name, `it has ${rankOf(deep)} dimensions, and a buffer in C has at most ${rankLimit}`);
    const codes = codesOf(snapshot, (threads) => nativeMachine(processor, Math.min(threads, builtThreads)));

    // No keyword or macro starts with a letter and ends in an underscore.
    const distinct = distinctNames();
    const nameOf = (name: string) => `${distinct(wordsOf(name).replace(/^\d/, 'x$&'))}_`;
    const buffers = [...inputs, ...outputs].flatMap((source) =>
      source.types.map((type, at) => ({ type, at, rank: rankOf(source), name: nameOf(source.name) })),
    );
    const scalars = parameters.map(({ name, type }) => ({ type, name: nameOf(name) }));
    const bufferText = (role: string) => (it: (typeof buffers)[number]) =>
      `const polyloom_buffer *${it.name} /* ${role}: ${typeConstant(it.type.name)}, rank ${it.rank} */`;
    // The pipeline's own order is that of first use, which an edit would change.
    const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);
    const lines = [
      ...buffers.slice(0, inputs.length).toSorted(byName).map(bufferText('input')),
      ...scalars.toSorted(byName).map(({ name, type }) => `${cTypeOf(type)} ${name}`),
      ...buffers.slice(inputs.length).map(bufferText('output')),
    ];
    const name = this.functionName(`pipeline_${this.stem}${exported === 'default' ? '' : `_${wordsOf(exported)}`}`);
    const head = `int ${name}(\n  ${lines.join(',\n  ')})`;
    const values = scalars.flatMap(({ name, type }) =>
      type.kind !== 'float' && type.bits === 64 ? [`(u32)((u64)${name} >> 32)`, `(u32)${name}`] : name,
    );
    const slots = buffers.map(
      ({ type, rank, at }) => `{${typeConstant(type.name)}, ${bytesPerElement(type)}, ${rank}, ${Number(at > 0)}}`,
    );
    const threads = Math.min(snapshot.settings.threads, threadLimit);
    const ranks = inputs.map(rankOf);
    const description = `description${this.definitions.length}`;
    this.declarations.push(`${head};`);
    this.definitions.push(`static const struct pipeline ${description} = {
  ${[values.length, inputs.length, buffers.length, codes.length, threads].join(', ')},
  (const struct slot[]){${slots.join(', ')}},
  (const struct version[]){\n${codes.map((it) => this.versionText(it, ranks)).join(',\n')}}};

${head} {
  const polyloom_buffer *const buffers[] = {${buffers.map((it) => it.name).join(', ')}};
  f64 values[${codes[0].version.ranges.length + valuesPerImage * buffers.length}] = {${values.join(', ') || 0}};
  return call(&${description}, buffers, values);
}`);
  }

  header(): string {
    const guard = `POLYLOOM_PIPELINE_${this.stem}_H`;
    return `/* Generated by Polyloom. Compile the C file with gcc or clang, as in: cc -O2 -c FILE.c, and link with -lm.
   With -fopenmp it runs on threads. Do not use -ffast-math or -ffp-contract=fast.
   exp, log, pow, sin and the other transcendentals are libm's, so their last bits may differ from JavaScript's. */
#ifndef ${guard}
#define ${guard}

#include <stdbool.h>
#include <stdint.h>

${sharedDeclarations}

#ifdef __cplusplus
extern "C" {
#endif

${this.declarations.join('\n\n')}

#ifdef __cplusplus
}
#endif

#endif
`;
  }

  /** It repeats the header, and so compiles wherever it is put. */
  source(): string {
    return `${[this.header(), pragmas, textOf(this.unit, hostInterface), caller, ...this.definitions].join('\n\n')}\n`;
  }

  private procedureText(source: Loadable): string {
    const name = `procedure${this.procedures++}`;
    this.unit.frameBytes = source.slotCount * 8;
    defineProcedure(
      this.unit,
      source,
      'run',
      `static void ${name}(polyloom_host *host, f64 *frame, void *const *arrays)`,
    );
    return `{${name}, ${this.unit.frameBytes}, ${ints(source.layout.scalars)}}`;
  }

  private versionText({ version, bounds, code, checks, demands }: PipelineCode, ranks: readonly number[]): string {
    const ranges = version.ranges.flatMap(({ min, max }) => [min, max].map((it) => literalOf(f64, it)));
    // An input that is never read has no box.
    const boxes = demands.flatMap(({ holds, box }, at) => [
      holds,
      ...(box.length > 0 ? box.flat() : Array<number>(2 * ranks[at]).fill(holds)),
    ]);
    const fields = [
      `(const f64[]){${ranges.join(', ')}}`,
      this.procedureText(bounds),
      this.procedureText(code),
      ints(checks.map(({ holds }) => holds)),
      ints(boxes),
    ];
    return `    {${fields.join(',\n     ')}}`;
  }
}
