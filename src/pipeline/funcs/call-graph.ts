/** Finds the funcs of a pipeline, and what each of their calls reaches once wrappers and clones are in place. */

import { callsUnder } from '../calls.ts';
import { expressionsOfStage, type FuncDefinition, type InputDefinition, type Source } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { draftOf, sharedWrappers, type DraftFunc } from './drafts.ts';
import { piecesOf } from './specializations.ts';

export const mostFuncs = 20_000;

export type Replace = (func: FuncDefinition) => InputDefinition | undefined;

/** For each func, after those that it calls: what takes the place of each source in its definitions. */
export type CallGraph = ReadonlyMap<DraftFunc, ReadonlyMap<Source, Source>>;

export function callGraphOf(outputs: readonly DraftFunc[], replace: Replace | undefined): CallGraph {
  const graph = new Map<DraftFunc, ReadonlyMap<Source, Source>>();
  const entered = new Set<DraftFunc>();
  const replacements = new Map<Source, Source>(outputs.map((output) => [output, output]));
  const used = new Set<object>();
  const isThawed = outputs.some((it) => it.isThawed);

  /** `owners` are the consumer and then, while it is a helper, the funcs that it was made for. */
  function targetOf(called: Source, owners: readonly DraftFunc[]): Source {
    let source = called;
    while (!owners.some((owner) => owner === source || (owner.standsFor === source && !owner.isClone))) {
      const own = owners.map((owner) => owner.substitutes.get(source)).find(Boolean);
      const next = own?.func ?? (isThawed ? undefined : sharedWrappers.get(source));
      if (!next) break;
      if (own) used.add(own);
      source = next;
    }
    if (source.kind === 'input' || source === owners[0]) return source;
    let target = replacements.get(source);
    if (!target) replacements.set(source, (target = replace?.(source) ?? source));
    return target;
  }

  function enter(func: DraftFunc, callers: readonly DraftFunc[]) {
    if (entered.add(func).size > mostFuncs) {
      const help = 'compile it in parts, and pass the result of one to the next';
      throw new PipelineError(func.name, `a pipeline may have at most ${mostFuncs} funcs`, help);
    }
    // Only owners with wrappers matter, and leaving out the others keeps a long chain of helpers linear.
    const owners = [func, ...(func.isHelper ? callers.filter(({ substitutes }) => substitutes.size > 0) : [])];
    const sources = new Set(callsUnder(piecesOf(func).flatMap(expressionsOfStage)).map(({ source }) => source));
    const targets = new Map([...sources].map((source) => [source, targetOf(source, owners)]));
    return { func, owners, targets, pending: [...targets.values()].reverse() };
  }

  for (const output of outputs) {
    const path = entered.has(output) ? [] : [enter(output, [])];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.pending.pop();
      if (!next) {
        graph.set(top.func, top.targets);
        path.pop();
      } else if (next.kind === 'func' && next !== top.func && !graph.has(draftOf(next))) {
        if (entered.has(draftOf(next))) {
          const help = 'only an update may call its own func, and only directly';
          throw new PipelineError(next.name, `it depends on itself by way of ${top.func.name}`, help, top.func.site);
        }
        path.push(enter(draftOf(next), top.owners));
      }
    }
  }

  for (const consumer of graph.keys()) {
    for (const [source, substitute] of consumer.substitutes) {
      if (used.has(substitute) || graph.has(substitute.func) || isBehindReplacement(consumer)) continue;
      const help = `name a func that calls ${source.name} directly, or by way of an inline reduction`;
      throw new PipelineError(
        substitute.func.name,
        `${consumer.name} does not call ${source.name}`,
        help,
        substitute.site,
      );
    }
  }
  return graph;

  function isBehindReplacement(consumer: DraftFunc): boolean {
    return [...(graph.get(consumer) ?? [])].some(
      ([source, target]) => source.kind === 'func' && target.kind === 'input',
    );
  }
}
