/** Orders the stages that are computed at one place, and merges the loops of those that are computed with each other. */

import { allOf, always, apply, counter } from '../../loops/expressions.ts';
import type { Body, Expr, For } from '../../loops/ir.ts';
import { duplicate } from '../../loops/traversal.ts';
import { stageName, type FuncDefinition } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { guarded } from './guards.ts';
import { greatest, least } from './intervals.ts';
import { calleesOf } from './places.ts';

export interface Member {
  readonly func: FuncDefinition;
  readonly stage: number;
}

const partnerOf = ({ func, stage }: Member) => func.stages[stage].schedule.computeWith;

/** `funcs` come each after those that it calls. The stages of a group share loops, and none needs another. */
export function groupsOf(funcs: readonly FuncDefinition[]): Member[][] {
  const members = funcs.flatMap((func) => func.stages.map((_, stage) => ({ func, stage })));
  if (!members.some(partnerOf)) return members.map((it) => [it]);
  const refuse = (member: Member, problem: string, help: string) =>
    new PipelineError(stageName(member.func, member.stage), problem, help, partnerOf(member)?.site);
  let groups = members.map((it) => [it]);
  for (const member of members) {
    const partner = partnerOf(member);
    if (!partner) continue;
    const own = groups.find((group) => group.includes(member)) as Member[];
    const other = groups.find((group) => group.some((it) => it.func === partner.func && it.stage === partner.stage));
    if (!other)
      throw refuse(
        member,
        `it is computed with ${partner.func.name}, which is computed elsewhere`,
        'give both the same computeAt or computeRoot',
      );
    if (other !== own)
      groups = groups.flatMap((group) => (group === own ? [] : [group === other ? [...other, ...own] : group]));
  }
  const needs = new Map(
    members.map((member) => {
      const callees = calleesOf(member.func, member.stage);
      for (const callee of callees)
        for (const stage of callee.stages.keys()) for (const it of calleesOf(callee, stage)) callees.add(it);
      return [
        member,
        members.filter((it) => callees.has(it.func) || (it.func === member.func && it.stage < member.stage)),
      ];
    }),
  );
  const ordered: Member[][] = [];
  const done = new Set<Member>();
  while (groups.length > 0) {
    const ready = groups.find((group) => group.every((member) => needs.get(member)?.every((it) => done.has(it))));
    if (!ready)
      throw refuse(
        groups.flat().find(partnerOf) as Member,
        'it is computed with a stage that has to run before or after it',
        'only stages that do not need each other can share loops',
      );
    for (const member of ready) done.add(member);
    ordered.push(ready);
    groups = groups.filter((group) => group !== ready);
  }
  return ordered;
}

/** How many loops the stages of a group share. */
export function sharedDepth(group: readonly Member[]): number {
  const depths = group.flatMap((member) => {
    const { loops } = member.func.stages[member.stage].schedule;
    const at = loops.findIndex(({ name }) => name === partnerOf(member)?.name);
    return at < 0 ? [] : loops.length - at;
  });
  return depths.length > 0 ? Math.min(...depths) : 0;
}

/** Runs independent nests under the same outer loops, for as deep as each is nothing but a loop of the same kind. */
export function merged(
  nests: readonly Body[],
  depth: number,
  conditions: readonly Expr[] = nests.map(() => always),
): Body {
  const tests = nests.map(([only, ...others]) =>
    only?.kind === 'if' && only.otherwise.length + others.length === 0 ? only : undefined,
  );
  const [shared] = tests;
  if (depth > 0 && shared && tests.every((it) => it?.condition === shared.condition))
    return guarded(
      shared.condition,
      merged(
        tests.map((it) => it?.then ?? []),
        depth,
        conditions,
      ),
      shared.location,
    );
  if (depth > 0 && tests.some(Boolean))
    return merged(
      nests.map((nest, at) => tests[at]?.then ?? nest),
      depth,
      conditions.map((it, at) => allOf([it, tests[at]?.condition ?? always])),
    );
  const loops = nests.flatMap((nest) => (nest.length === 1 && nest[0].kind === 'for' ? nest[0] : []));
  const [first] = loops;
  const isAlike = ({ plan, schedule }: For) =>
    schedule && plan?.lanes === first.plan?.lanes && schedule.chunking === first.schedule?.chunking;
  if (depth === 0 || loops.length < nests.length || !loops.every(isAlike))
    return nests.flatMap((nest, at) => (nest.length > 0 ? guarded(conditions[at], nest, nest[0].location) : []));
  const [start, end] = [loops.map((it) => it.start).reduce(least), loops.map((it) => it.end).reduce(greatest)];
  const variable = counter(first.variable.name, start, end);
  const within = (loop: For) => [
    ...(loop.start === start ? [] : [apply('sle', loop.start, variable)]),
    ...(loop.end === end ? [] : [apply('slt', variable, loop.end)]),
  ];
  const bodies = loops.map((loop) => duplicate(loop.body, { variables: new Map([[loop.variable, variable]]) }));
  // Inside a loop on lanes, bounds have to be the same in every lane.
  const body = merged(
    bodies,
    first.plan ? 0 : depth - 1,
    loops.map((loop, at) => allOf([conditions[at], ...within(loop)])),
  );
  return [{ ...first, variable, start, end, plan: first.plan && { ...first.plan, start, end }, body }];
}
