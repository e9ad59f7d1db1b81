/** A call is written once, as a generator that yields what it waits for. A synchronous call waits for nothing. */

import { InternalError } from '../../core/diagnostics.ts';

export type Steps<Result> = Generator<PromiseLike<unknown>, Result, unknown>;

export function* waitFor<Result>(promise: PromiseLike<Result>): Steps<Result> {
  return (yield promise) as Result;
}

export function finishNow<Result>(steps: Steps<Result>): Result {
  const step = steps.next();
  if (!step.done) throw new InternalError('a synchronous call had to wait');
  return step.value;
}

export async function finishLater<Result>(steps: Steps<Result>): Promise<Result> {
  let step = steps.next();
  while (!step.done) step = steps.next(await step.value);
  return step.value;
}
