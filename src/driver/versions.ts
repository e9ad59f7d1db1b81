/** How many versions of a region there may be, how much each assumes, and the versions that only refuse. */

import { Declined, type Remark } from '../core/diagnostics.ts';
import { InputGuard } from '../js/input-guard.ts';
import { withoutSizes, type Precision } from '../js/specialization.ts';
import type { Job, Refused, Version } from './compile-region.ts';

/** From this many compiled versions on, a new one serves all values of its types. */
export const generalFrom = 12;
/** A region whose inputs keep changing their types stays JavaScript after this many compiled versions. */
export const versionLimit = generalFrom + 24;

export const precisionAfter = (count: number, isInLoop: boolean): Precision =>
  count < (isInLoop ? 1 : 3) ? 'exact' : count < 7 ? 'close' : count < generalFrom ? 'wide' : 'general';

/** One that admits every call. */
export function refusal({ analysis, region }: Job, message: string, help: string): Refused {
  const reason = new Declined(analysis.source.locate(region), message, help, true);
  return { kind: 'refused', inputs: [], guard: new InputGuard([]), reason };
}

export const tooManyVersions = (job: Job): Refused =>
  refusal(
    job,
    `it has been compiled for ${versionLimit} kinds of argument, which is the limit`,
    'make one kernel for each kind',
  );

/** One that admits the calls of a version, whatever their sizes. */
export const refusedLike = ({ inputs }: Version, reason: Remark): Refused => ({
  kind: 'refused',
  inputs,
  guard: new InputGuard(inputs.map(withoutSizes)),
  reason: new Declined(reason, reason.message, reason.help),
});
