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

/** For compiling, which follows expressions by recursion. Firefox has an error of its own for a full stack. */
export function withinStack<Result>(funcs: readonly { readonly name: string }[], action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Error) || !/call stack size|too much recursion/.test(error.message)) throw error;
    throw new Misuse(
      funcs.map(({ name }) => name).join(', '),
      'an expression is nested too deeply to compile, counting the funcs that are inlined in it',
      'write a long sum over an rdom, or give some of the funcs a computeRoot',
    );
  }
}

/** For the body of a function that the user calls. */
export function located<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw withSite(error);
  }
}
