/** What `explain` says of each loop of a part that has a new schedule. */

import { remark, type Location, type Remark } from '../core/diagnostics.ts';
import type { PassContext } from '../loops/context.ts';
import type { Body } from '../loops/ir.ts';
import { isLoop, statementsIn } from '../loops/traversal.ts';
import { partText } from './describe.ts';
import type { Computation } from './model.ts';
import type { Plan } from './reschedule.ts';
import { childrenOf, computationsIn, type Tree } from './tree.ts';

const isAt = (a: Location, b: Location) => a.line === b.line && a.column === b.column;

const hasLanes = (tree: Tree) =>
  tree.kind === 'loop' ? tree.lanes : tree.kind === 'registers' && (tree.lanes !== undefined || tree.streams);
const isShared = (tree: Tree) => tree.kind === 'wavefront' || (tree.kind === 'loop' && tree.chunking !== undefined);

const computationsUnder = (tree: Tree, test: (node: Tree) => boolean): readonly Computation[] =>
  test(tree) ? computationsIn(tree) : childrenOf(tree).flatMap((child) => computationsUnder(child, test));

/** The report takes some milliseconds to make, which only `explain` should spend. */
function reportOn(location: Location, { model, tree, arrays }: Plan, gain: number): Remark {
  const head = `this nest has a new schedule, expected to be ${gain.toFixed(1)} times as fast`;
  let message: string | undefined;
  return {
    ...remark('scheduled', location, ''),
    get message() {
      return (message ??= `${head}\n${partText(model, tree, arrays)}`);
    },
  };
}

/** Why a loop of the source has no lanes or threads. It holds unless a later pass says otherwise. */
function obstaclesAt(location: Location, { tree, dependences }: Plan, context: PassContext): Remark[] {
  const isCovered = (test: (node: Tree) => boolean) =>
    computationsUnder(tree, test).some(({ loops, body }) =>
      [...loops, ...statementsIn(body).filter(isLoop)].some((loop) => isAt(loop.location, location)),
    );
  const carried = dependences.find(
    ({ source, depth, isReduction }) =>
      depth !== undefined && !isReduction && isAt(source.loops[depth].location, location),
  );
  const tied = carried && `its iterations may depend on each other through \`${carried.earlier.storage.name}\``;
  const noLanes = isCovered(hasLanes) ? 'the schedule has its lanes elsewhere' : 'lanes would not make it faster';
  const noThreads = context.threads ? (tied ?? 'sharing it would not make it faster') : 'the option `threads` is 1';
  return [
    remark('scalar', location, `this loop runs on one lane: ${tied ?? noLanes}`),
    ...(isCovered(isShared) ? [] : [remark('serial', location, `this loop runs on one thread: ${noThreads}`)]),
  ];
}

export function remarksOn(part: Body, plan: Plan, gain: number, context: PassContext): Remark[] {
  const locations = statementsIn(part).flatMap((s) => (isLoop(s) ? s.location : []));
  const [first] = locations;
  const along = `this loop is scheduled with the nest on line ${first.line}`;
  return [
    reportOn(first, plan, gain),
    ...locations.flatMap((at) => (isAt(at, first) ? [] : remark('scheduled', at, along))),
    ...locations.flatMap((at) => obstaclesAt(at, plan, context)),
  ];
}

const topics = [
  ['vectorized', 'scalar'],
  ['parallel', 'serial'],
];

/**
 * A scheduled loop of the source may have become several, and each has its remarks. This leaves it one on lanes and one
 * on threads: the success with the fewest reservations, or else the last reason why there was none.
 */
export function reconciled(remarks: readonly Remark[]): Remark[] {
  return remarks.filter((it) => {
    const here = remarks.filter((other) => isAt(other, it));
    const topic = topics.find((kinds) => kinds.includes(it.kind));
    if (!topic || !here.some(({ kind }) => kind === 'scheduled')) return true;
    const [successes, obstacles] = topic.map((wanted) => here.filter(({ kind }) => kind === wanted));
    return it === (successes.toSorted((a, b) => a.message.length - b.message.length).at(0) ?? obstacles.at(-1));
  });
}
