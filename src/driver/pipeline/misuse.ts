/**
 * Mistakes in the arguments of a call. Taking a stack trace at every call would be slow, and one taken where the mistake
 * is found may be cut off before the user's frame, so the line is added on the way out.
 */

import { CallSite, PipelineError } from '../../pipeline/errors.ts';

export class Misuse extends Error {
  readonly subject: string;
  readonly help: string;

  constructor(subject: string, problem: string, help = '') {
    super(problem);
    this.subject = subject;
    this.help = help;
  }
}

export const withSite = (error: unknown, site?: CallSite): unknown =>
  error instanceof Misuse ? new PipelineError(error.subject, error.message, error.help, site ?? new CallSite()) : error;

/** For the body of a function that the user calls. */
export function located<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw withSite(error);
  }
}
