/** What a kernel reports about itself. */

import type { Remark } from '../core/diagnostics.ts';
import type { KernelState } from './kernel-state.ts';

export interface Explanation {
  /** Whether some region of the function is compiled. */
  readonly compiled: boolean;
  /** Where the compiled code runs. It is 'wasm' if any of it had to fall back to that. */
  readonly target: 'wasm' | 'native' | 'webgpu';
  /** In the order of the source. */
  readonly remarks: readonly Remark[];
  /** The loops of the compiled code. */
  readonly loopNest: string;
  toString(): string;
}

function findingsOf(state: KernelState) {
  const versions = state.runners.flatMap(
    ({ versions: all }) => all.findLast((version) => version.kind === 'compiled') ?? [],
  );
  const refusals = state.runners.flatMap(({ versions: all, loops }) => {
    const last = all.at(-1);
    return last?.kind === 'refused'
      ? loops.map((loop) => ({
          ...last.reason.remark,
          ...loop,
          message: `this loop stays JavaScript: ${last.reason.message}`,
        }))
      : [];
  });
  const known = [...state.remarks, ...versions.flatMap((version) => version.remarks)];
  const isNew = (it: Remark, others: readonly Remark[]) =>
    !others.some(({ line, column }) => line === it.line && column === it.column);
  const waiting = state.runners.flatMap(({ loops }) =>
    loops.map((loop): Remark => ({
      ...loop,
      kind: 'fallback',
      message: 'this loop is not compiled: it has not run, or has had too little work',
      help: '',
    })),
  );
  for (const it of [...refusals.toReversed(), ...waiting]) if (isNew(it, known)) known.push(it);
  return { versions, remarks: known };
}

export function explanationOf(state: KernelState): Explanation {
  const { versions, remarks: known } = findingsOf(state);
  if (state.noRegions && state.helpers.all.length === 0) known.push(state.noRegions);
  for (const { state: helper, at } of state.helpers.all) {
    const found = findingsOf(helper);
    const name = helper.original.name ? `\`${helper.original.name}\`` : 'a helper';
    // A helper that was only ever inlined has nothing to add.
    if (helper.runners.every((runner) => runner.versions.length === 0) && versions.length > 0) continue;
    versions.push(...found.versions);
    known.push(
      ...found.remarks.map((it) => ({ ...it, ...at, message: `on line ${it.line} of ${name}, ${it.message}` })),
    );
  }
  const remarks = [...new Map(known.map((it) => [JSON.stringify(it), it])).values()].toSorted(
    (a, b) => a.line - b.line || a.column - b.column,
  );
  const loopNest = versions
    .map((version) => version.loopNest)
    .filter(Boolean)
    .join('\n');
  const target = versions.every(({ runnable }) => runnable.target) ? state.settings.target : 'wasm';
  const explanation = { compiled: versions.length > 0, target, remarks, loopNest };
  const text = () => [...remarks.map((it) => state.format(it)), ...(loopNest ? ['', loopNest] : [])].join('\n');
  return Object.defineProperty(explanation, 'toString', { value: text });
}
