/** The error of `fallback: 'throw'`. */

import type { Remark } from '../core/diagnostics.ts';

/** The code could not run compiled, and has had no effect. */
export class FallbackError extends Error {
  override readonly name = 'FallbackError';
  readonly remark: Remark;

  constructor(message: string, reason: Remark) {
    super(message);
    this.remark = reason;
  }
}
