/** Wrappers and clones: funcs that some consumers call in place of a source, so that they can be scheduled apart. */

import type { Variable } from '../../loops/ir.ts';
import { call, rewriter } from '../calls.ts';
import type { Source } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { freshVar, vars, type Var } from '../language/value.ts';
import { addStage, copyOfStage, draftOf, listed, newDraft, sharedWrappers, type DraftFunc } from './drafts.ts';

const inputVariables = ['x', 'y', 'z', 'w'];

/** A func's own variables. For an input they are x, y, z and w, and then ones without a public name. */
export function variablesFor(source: Source): readonly Variable[] {
  if (source.kind === 'func') return source.variables;
  const named: Var[] = vars(...inputVariables);
  return source.mins.map((_, at) => (named[at] ?? freshVar(`v${at}`)).variable);
}

function newWrapper(source: Source, name: string): DraftFunc {
  const site = new CallSite();
  const indexes = variablesFor(source);
  const wrapper = newDraft(name, indexes, source.types, site);
  const values = source.types.map((_, component) => call(source, indexes, component));
  addStage(wrapper, { indexes, values, domain: undefined, site });
  return Object.assign(wrapper, { standsFor: source });
}

/** It has the func's stages and schedule as they are now, so the func takes no more updates. */
function newClone(func: DraftFunc, name: string): DraftFunc {
  const clone = newDraft(name, func.variables, func.types, new CallSite());
  const copy = rewriter(new Map(), ({ source, indexes, component }) =>
    call(source === func ? clone : source, indexes, component),
  );
  for (const stage of func.stages) addStage(clone, copyOfStage(stage, copy));
  clone.requirements.push(...func.requirements);
  func.calledBy ??= name;
  return Object.assign(clone, { schedule: func.schedule, standsFor: func, isClone: true });
}

function substitute(source: Source, consumers: readonly DraftFunc[], isClone: boolean): DraftFunc {
  if (consumers.length === 0 || consumers.includes(source as DraftFunc)) {
    const problem = consumers.length === 0 ? 'the list of consumers is empty' : 'a func is not its own consumer';
    throw new PipelineError(source.name, problem, `name funcs that call ${source.name}`);
  }
  const [known, ...others] = new Set(consumers.map((consumer) => consumer.substitutes.get(source)?.func));
  if (others.length > 0 || (known && Boolean(known.isClone) !== isClone)) {
    const problem = `${listed(consumers.filter((consumer) => consumer.substitutes.has(source)))} already calls another wrapper or clone of ${source.name}`;
    throw new PipelineError(source.name, problem, 'each consumer takes one; ask for it with the same call as before');
  }
  if (known) return known;
  const name = `${source.name}_${isClone ? 'clone_' : ''}in_${consumers[0].name}`;
  const func = isClone && source.kind === 'func' ? newClone(draftOf(source), name) : newWrapper(source, name);
  func.calledBy = consumers[0].name;
  for (const consumer of consumers) consumer.substitutes.set(source, { func, site: func.site });
  return func;
}

/** With no consumers given, it serves all that have no wrapper of their own. */
export function wrapperOf(source: Source, consumers: readonly DraftFunc[] | undefined): DraftFunc {
  if (consumers) return substitute(source, consumers, false);
  let wrapper = sharedWrappers.get(source);
  if (!wrapper) sharedWrappers.set(source, (wrapper = newWrapper(source, `${source.name}_wrapper`)));
  wrapper.calledBy = `every consumer of ${source.name}`;
  return wrapper;
}

export const cloneOf = (func: DraftFunc, consumers: readonly DraftFunc[]): DraftFunc =>
  substitute(func, consumers, true);
