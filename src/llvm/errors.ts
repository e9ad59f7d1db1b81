/** The one error that reading LLVM IR throws on bad input. */

import { formatRemark, remark, type Location } from '../core/diagnostics.ts';

export class IrError extends SyntaxError implements Location {
  readonly line: number;
  readonly column: number;
  /** The message without its position and code frame. */
  readonly reason: string;
  readonly help: string;

  constructor(at: Location, reason: string, help = '') {
    super(reason);
    this.line = at.line;
    this.column = at.column;
    this.reason = reason;
    this.help = help;
  }

  /** With the file's name, the position and a code frame. */
  describe(fileName: string, text: string): string {
    const framed = formatRemark(remark('declined', this, this.reason, this.help), '', text.replace(/^\uFEFF/, ''));
    return fileName + framed.replace('declined', 'error');
  }
}
