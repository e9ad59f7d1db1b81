/** Adds up where the calls of one kernel or pipeline spend their time, as a tree, and keeps the first spans for a timeline. */

import { tableOf } from './table.ts';
import { traceOf, type Span } from './timeline.ts';

export interface ProfileRow {
  readonly name: string;
  readonly kind: 'call' | 'compiling' | 'region' | 'loop' | 'stage' | 'rest';
  /** A row is part of the nearest one above it with a lower depth. */
  readonly depth: number;
  /** By the wall clock. */
  readonly milliseconds: number;
  readonly calls: number;
  /** How many threads were at work, on average. */
  readonly threads: number;
  readonly peakBytes: number;
  readonly copiedBytes: number;
  /** How many of the calls ran as JavaScript, or for a pipeline not on its target. */
  readonly fallbacks: number;
}

export interface Profile {
  readonly rows: readonly ProfileRow[];
  /** In the JSON format that Perfetto and DevTools open. */
  toTrace(): string;
  toString(): string;
}

/** Later spans only add to the rows. */
export const spanLimit = 50_000;

export class Account {
  readonly name: string;
  readonly kind: ProfileRow['kind'];
  readonly children = new Map<string, Account>();
  /** Names the time that the children leave over, which otherwise gets no row. */
  rest: string | undefined;
  milliseconds = 0;
  /** What other threads worked meanwhile, less what this one waited for them. */
  helped = 0;
  calls = 0;
  peakBytes = 0;
  copiedBytes = 0;
  fallbacks = 0;

  constructor(name: string, kind: ProfileRow['kind']) {
    this.name = name;
    this.kind = kind;
  }

  child(name: string, kind: ProfileRow['kind']): Account {
    let child = this.children.get(name);
    if (!child) this.children.set(name, (child = new Account(name, kind)));
    return child;
  }

  rows(depth: number): ProfileRow[] {
    const { name, kind, milliseconds, calls, peakBytes, copiedBytes, fallbacks, rest } = this;
    const threads = milliseconds > 0 ? 1 + Math.max(0, this.helped) / milliseconds : 1;
    const children = [...this.children.values()].filter((it) => it.calls > 0);
    const row = { name, kind, depth, milliseconds, calls, threads, peakBytes, copiedBytes, fallbacks };
    const rows = [row, ...children.flatMap((it) => it.rows(depth + 1))];
    if (rest === undefined) return rows;
    const left = Math.max(
      0,
      children.reduce((sum, it) => sum - it.milliseconds, milliseconds),
    );
    const nothing = { threads: 1, peakBytes: 0, copiedBytes: 0, fallbacks: 0 };
    return [...rows, { ...row, ...nothing, name: rest, kind: 'rest', depth: depth + 1, milliseconds: left }];
  }
}

export class Profiler {
  readonly root: Account;
  /** Of compiling so far. */
  compileTime = 0;
  private readonly spans: Span[] = [];

  constructor(name: string, rest: string) {
    this.root = new Account(name, 'call');
    this.root.rest = rest;
  }

  get hasRoom(): boolean {
    return this.spans.length < spanLimit;
  }

  span(name: string, start: number, milliseconds: number, thread = 0): void {
    if (this.hasRoom) this.spans.push({ name, start, milliseconds, thread });
  }

  /** Counts a call that has just ended. */
  close(account: Account, start: number, without = 0): number {
    const elapsed = performance.now() - start;
    account.milliseconds += elapsed - without;
    account.calls++;
    this.span(account.name, start, elapsed);
    return elapsed;
  }

  compiling<Result>(compile: () => Result): Result {
    const start = performance.now();
    try {
      return compile();
    } finally {
      this.compileTime += this.close(this.root.child('compiling', 'compiling'), start);
    }
  }

  report(): Profile {
    const [rows, spans] = [this.root.rows(0), [...this.spans]];
    const methods = {
      toString: { value: () => tableOf(rows) },
      toTrace: { value: () => traceOf(rows[0].name, spans) },
    };
    return Object.defineProperties({ rows }, methods) as unknown as Profile;
  }
}
