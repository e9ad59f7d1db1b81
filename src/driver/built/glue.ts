/**
 * `polyloom/glue/kernel`: runs a version of a built kernel that needs copies, fields or cold paths. It becomes part of the
 * built module, so its data is no format that later releases have to read.
 */

import { resultSlots } from '../../js/values.ts';
import type { Binding } from '../../js/scopes.ts';
import type { BuiltProgram, BuiltVersion } from '../../runtime/built.ts';
import { fromText } from '../cache/plain-data.ts';
import { fromStored, inputsOf, type StoredRegion } from '../cache/stored-region.ts';
import { ColdPaths, type Undo } from '../cold-paths.ts';
import type { Compiled, Job } from '../compile-region.ts';
import { InputGuard } from '../../js/input-guard.ts';
import { outcomeOf } from '../outcomes.ts';

export interface GeneralVersion {
  readonly stored: StoredRegion;
  /** For each output, the position of its root, or the name of its capture. */
  readonly outputs: readonly (number | string)[];
}

/** As much of a job as an outcome needs. */
function jobOf({ outputs: places }: GeneralVersion, captures: unknown): Job {
  const roots: Binding[] = [];
  const outputs = places.map((it) =>
    typeof it === 'string' ? { kind: 'free', name: it } : (roots[it] = { kind: 'let' } as Binding),
  );
  return { region: { outputs, roots }, settings: { captures } } as unknown as Job;
}

export function generalVersion(program: BuiltProgram, text: string): BuiltVersion {
  let data: GeneralVersion | undefined;
  let guard: InputGuard | undefined;
  let version: Compiled;
  const coldPaths = new ColdPaths();
  const undos = new WeakMap<readonly unknown[], Undo | undefined>();
  const prepare = (values: readonly unknown[], synchronous: boolean) =>
    undos.set(values, coldPaths.prepare(version, values, synchronous));

  return {
    program,
    admit(roots) {
      data ??= fromText(text) as GeneralVersion;
      guard ??= new InputGuard(inputsOf(data.stored.guard) as Compiled['inputs']);
      const values: unknown[] = [];
      return guard.admits(roots, values) && values;
    },
    wrap(executable) {
      version = fromStored((data as GeneralVersion).stored, () => executable) as Compiled;
      const { runnable } = version;
      return {
        plan(values) {
          const work = runnable.plan(values);
          if (work >= 0 && !version.runnable.meetsProxy) return work;
          runnable.release?.();
          return -1;
        },
        run(values, threads) {
          prepare(values, true);
          return runnable.run(values, threads);
        },
        runAsync(values, threads) {
          prepare(values, false);
          return runnable.runAsync(values, threads);
        },
      };
    },
    finish(results, roots, values) {
      try {
        const exit = version.exits[results[resultSlots.exit] - 1] as Compiled['exits'][number] | undefined;
        if (exit?.kind !== 'bail')
          return outcomeOf(jobOf(data as GeneralVersion, roots.at(-1)), version, exit, roots, values, results);
        undos.get(values)?.();
        return (exit.enlarges !== undefined && version.runnable.enlarge?.(exit.enlarges)) || undefined;
      } finally {
        version.runnable.release?.();
      }
    },
  };
}
