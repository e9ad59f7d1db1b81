/** The failures that the command reports in one message, without a stack trace. */

/** A file or module cannot be used. The exit status is 1. */
export class InputError extends Error {}

/** The command line is wrong. The exit status is 2. */
export class UsageError extends Error {}

export function messageOf(error: unknown): string {
  // The line that gives a pipeline's place would pass for a stack trace.
  if (error instanceof Error && error.name === 'PipelineError') return error.message.replace(/^ {2}at /m, '  in ');
  return error instanceof Error && error.name === 'Error' ? error.message : String(error);
}

/** Runs the user's code, or a library on the user's data, and puts `context` before whatever it throws. */
export function blaming<Result>(context: string, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw cause instanceof InputError ? cause : new InputError(`${context}: ${messageOf(cause)}`, { cause });
  }
}

/** The same for code that is waited for. */
export async function blamingLater(context: string, action: () => unknown): Promise<unknown> {
  try {
    return await action();
  } catch (cause) {
    return blaming(context, () => {
      throw cause;
    });
  }
}
