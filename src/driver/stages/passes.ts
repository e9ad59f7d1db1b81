/** The names of the passes, and the IR after those that are asked for. */

import type { Row } from '../../core/rows.ts';
import type { Procedure } from '../../loops/ir.ts';
import { hoistColdTests } from '../../loops/passes/hoist-cold-tests.ts';
import { listProcedure } from '../../loops/text.ts';
import type { SsaFunction } from '../../ssa/ir.ts';
import { listFunction } from '../../ssa/text.ts';
import { gpuPasses } from '../gpu/compile.ts';
import { loopPasses } from '../loop-passes.ts';
import { finishingPasses, planningPasses, ssaPasses } from '../passes.ts';
import { passes as pipelinePasses } from '../pipeline/passes.ts';

export interface Snapshot {
  readonly pass: string;
  readonly rows: Row[];
}

/** Where two files have a function of one name, the bundler numbers them. */
const plainName = (name: string) => name.replace(/\d+$/, '');

const namesOf = (...passes: readonly (string | { readonly name: string })[]) => [
  ...new Set(passes.map((it) => (typeof it === 'string' ? it : plainName(it.name)))),
];

/** In the order in which each first runs. */
export const kernelPassNames = (isForGpu: boolean): string[] =>
  namesOf(
    ...ssaPasses,
    'structure',
    hoistColdTests,
    ...(isForGpu ? gpuPasses : [...planningPasses(true), ...loopPasses, ...finishingPasses, 'narrow']),
  );

export const pipelinePassNames = (): string[] => namesOf('lower', ...pipelinePasses, 'narrow');

/** Passes change SSA in place, so it is printed at once. */
export function snapshotOf(name: string, code: SsaFunction | Procedure, wanted: readonly string[]): Snapshot[] {
  const pass = plainName(name);
  return wanted.includes(pass)
    ? [{ pass, rows: 'blocks' in code ? listFunction(code).rows : listProcedure(code) }]
    : [];
}
