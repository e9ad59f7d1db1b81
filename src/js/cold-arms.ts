/** Turns the arms of conditions that cannot be compiled, and are likely to be rare, into cold paths. */

import type { AnyNode } from 'acorn';
import { Declined } from '../core/diagnostics.ts';
import type { Environment } from './environment.ts';
import { StartAgain } from './lessons.ts';
import type { Storage } from './lower-storage.ts';
import { loopsIn } from './syntax.ts';

const coldArmLimit = 64;

/** Makes a cold path of the arm around it, whatever else that holds. An example is a property of what is still null. */
export class Unlikely extends Declined {}

/** Lowers one arm of a condition. `isChoice` says whether the inputs leave another. */
export function lowerArm(
  { environment, storage }: { readonly environment: Environment; readonly storage: Storage },
  nodes: readonly AnyNode[],
  isChoice: boolean,
  lower: () => void,
): void {
  const { current, kernel, state, lessons, region, resumableArm } = environment;
  if (!state.reachable || nodes.length === 0) return;
  const arm = isChoice && current === kernel ? (region.resumption?.arms.indexOf(nodes[0]) ?? -1) : -1;
  const isResumable = arm >= 0 && !lessons.knows('unresumable', arm);
  if (isResumable && lessons.knows('resumed', arm)) return storage.bail({ kind: 'arm', arm });
  if (isResumable) environment.resumableArm = arm;
  try {
    lowerOrLeave(environment, storage, nodes, isChoice, lower, isResumable);
  } finally {
    environment.resumableArm = resumableArm;
  }
}

function lowerOrLeave(
  environment: Environment,
  storage: Storage,
  nodes: readonly AnyNode[],
  isChoice: boolean,
  lower: () => void,
  isResumable: boolean,
): void {
  const { current, kernel, lessons } = environment;
  const key = environment.siteOf(nodes[0].start);
  const known = isChoice && lessons.cold.get(key);
  const last = nodes[nodes.length - 1];
  const end = (last.type === 'BlockStatement' ? last.body.at(-1) : last)?.type;
  if (known) return storage.bail({ kind: 'bail', reason: end === 'ThrowStatement' ? undefined : known });
  try {
    lower();
  } catch (error) {
    if (!(error instanceof Declined)) throw error;
    environment.followInvalidPhis();
    if (!isChoice || lessons.cold.size >= coldArmLimit) throw error;
    const { obstacles } = current.code;
    const isExpected = current !== kernel || obstacles.isOnTrial({ start: nodes[0].start, end: last.end });
    const isFault = !isExpected && (error.wrongType || !environment.analysis.scopes.isInLoop(last));
    const isLast =
      last.type === 'BlockStatement' && (end === 'BreakStatement' || (end === 'ReturnStatement' && current === kernel));
    const isRare =
      (isLast || nodes.some((node) => obstacles.holdsCall(node))) &&
      (isResumable || nodes.flatMap(loopsIn).length === 0);
    if (!(error instanceof Unlikely) && (isFault || !isRare)) throw error;
    lessons.cold.set(key, error.remark);
    throw new StartAgain();
  }
}
