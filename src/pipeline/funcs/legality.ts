/** Refuses the schedules of a stage that would change its result, and freezes the others. */

import type { Variable } from '../../loops/ir.ts';
import { isOnGpu, stageName, type Loop } from '../definitions.ts';
import { PipelineError, type CallSite } from '../errors.ts';
import {
  definitionOf,
  listed,
  variablesOfDomain,
  type DraftFunc,
  type DraftLoop,
  type DraftSchedule,
} from './drafts.ts';
import { keepsLastWrite, operatorsOf, type Operator } from './operators.ts';
import { keepsOrder, madeFrom } from './order.ts';
import { racyVariables } from './races.ts';

export const fastMathHelp = "compile with math: 'fast'";

export const associativeOperations =
  'that is known of add, sub, mul, min, max, and, or and xor, when the update reads only the element that it writes';

const runsAtOnce = ({ kind }: Loop) => kind !== 'serial' && kind !== 'unrolled';

const wordFor = (loop: Loop) => (isOnGpu(loop) ? `in ${loop.kind}` : loop.kind);

/** A GPU's grid has three dimensions, and its threads lie inside its blocks. */
function checkGrid(subject: string, loops: readonly DraftLoop[]): void {
  const [blocks, threads] = ['gpuBlocks', 'gpuThreads'].map((kind) => loops.filter((it) => it.kind === kind));
  for (const some of [blocks, threads].filter(({ length }) => length > 3)) {
    const problem = `${listed(some.map(({ name }) => name))} are all ${wordFor(some[0])}, and the limit is three loops`;
    throw new PipelineError(subject, problem, 'fuse two of them', some[0].site);
  }
  const [block, thread] = [blocks.at(0), threads.at(-1)];
  if (!block || !thread || loops.indexOf(thread) < loops.indexOf(block)) return;
  const problem = `the loop over blocks, ${block.name.name}, lies inside the loop over threads, ${thread.name.name}`;
  throw new PipelineError(subject, problem, `reorder(${thread.name.name}, ${block.name.name})`, block.site);
}

/** Why the points of an update cannot run in any order. */
export function obstacleTo(
  operators: readonly Operator[] | undefined,
  fastMath: boolean,
): [string, string] | undefined {
  if (!operators || operators.some(keepsLastWrite))
    return ['the update is not known to be associative and commutative', associativeOperations];
  if (operators.some((operator) => operator.kind === 'search' && operator.payloads.length > 0)) {
    return ['the order decides which of two equal values wins', 'use rfactor, which keeps the same winner'];
  }
  if (fastMath || !operators.some((operator) => operator.inexact || isSignOfZeroAtStake(operator))) return undefined;
  return ['the order changes the result on floats', fastMathHelp];
}

const isSignOfZeroAtStake = (operator: Operator) =>
  operator.kind === 'search' && operator.identity.type.kind === 'float';

/** The call after which the reduction stayed out of order. */
function culpritOf(racy: ReadonlySet<Variable>, { history }: DraftSchedule): CallSite | undefined {
  return history[history.findLastIndex((arrangement) => keepsOrder(racy, arrangement)) + 1]?.site;
}

/** The loops of one of the stage's schedules, marked with what the race proof found. */
export function checkedLoops(
  func: DraftFunc,
  position: number,
  schedule: DraftSchedule,
  fastMath: boolean,
): readonly Loop[] {
  if (schedule.loops === schedule.checked) return schedule.checked;
  const stage = definitionOf(func, position, schedule);
  const subject = stageName(func, position);
  if (stage.needsFastMath && !fastMath) {
    throw new PipelineError(subject, stage.needsFastMath.problem, fastMathHelp, stage.needsFastMath.site);
  }
  checkGrid(subject, schedule.loops);
  const racy = racyVariables(func, stage);
  const ordered = madeFrom(racy, schedule.transformations);
  const isRacy = (loop: DraftLoop) => ordered.has(loop.axis) && runsAtOnce(loop);
  const race = schedule.loops.find(isRacy);
  if (race && !schedule.isAtomic) {
    const free = schedule.loops.filter(({ axis }) => !ordered.has(axis)).map(({ name }) => name);
    const origins = [...racy].filter((variable) => madeFrom([variable], schedule.transformations).has(race.axis));
    const problem = `${race.name.name} cannot be ${wordFor(race)}: points that differ in ${listed(origins)} may touch the same element of ${func.name}`;
    const others = free.length > 0 ? `use ${listed(free)} instead, or ` : '';
    const help = `${others}call atomic() or rfactor(…) if the update is associative`;
    throw new PipelineError(subject, problem, help, race.site);
  }
  if (race || !keepsOrder(racy, schedule)) {
    const obstacle = obstacleTo(operatorsOf(func, stage), fastMath);
    if (obstacle && race) {
      const problem = `${race.name.name} cannot be ${wordFor(race)} even under atomic(): ${obstacle[0]}`;
      throw new PipelineError(subject, problem, obstacle[1], race.site);
    }
    if (obstacle) {
      const order = listed(variablesOfDomain(stage.domain).filter((variable) => racy.has(variable)));
      const help = `keep ${order} in that order, innermost first, and each inner half inside its outer half; ${obstacle[1]}`;
      const problem = `the schedule changes the order of the reduction, but ${obstacle[0]}`;
      throw new PipelineError(subject, problem, help, culpritOf(racy, schedule) ?? stage.site);
    }
  }
  return schedule.loops.map((loop) => {
    const { axis, name, kind } = loop;
    return Object.freeze({ axis, name, kind, isReduction: ordered.has(axis), isRacy: isRacy(loop) });
  });
}
