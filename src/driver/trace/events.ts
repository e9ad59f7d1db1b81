/** What the option `trace` is called with. */

export interface TraceEvent {
  /** A statement is reported before it runs, and an access after. */
  readonly kind: 'statement' | 'load' | 'store';
  /** A kernel's statement as it is written, or the name of a pipeline's stage. */
  readonly statement: string;
  readonly line: number;
  readonly column: number;
  /** Of the loops around it, outermost first. */
  readonly counters: Readonly<Record<string, unknown>>;
  /** The rest are for accesses. In a kernel, the array as it is written. */
  readonly array?: string;
  /** In a pipeline, the func or input, the point of it, and which value of a tuple. */
  readonly func?: string;
  readonly coordinates?: readonly number[];
  readonly component?: number;
  /** In the array, or in the func's storage. */
  readonly index?: number;
  readonly value?: unknown;
}

export type Tracer = (event: TraceEvent) => void;
