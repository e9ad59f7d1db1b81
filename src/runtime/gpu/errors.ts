/** Why something cannot run on the GPU. */

/** The host's arrays are untouched when it is thrown, so the caller may fall back. */
export class GpuUnavailable extends Error {
  override readonly name = 'GpuUnavailable';
  /** The stage or the array that it is about, or nothing. */
  readonly subject: string;
  readonly help: string;

  constructor(subject: string, problem: string, help = '') {
    super(problem);
    this.subject = subject;
    this.help = help;
  }
}

export const firstLineOf = (error: unknown): string =>
  String((error as Partial<Error> | null)?.message ?? error)
    .trim()
    .split('\n')[0];

export const arrayIsGone = (): TypeError =>
  new TypeError('polyloom: the buffer of an array was detached or made smaller during the call');
