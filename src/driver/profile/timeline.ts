/** Writes spans in the Trace Event Format, whose times are microseconds. */

export interface Span {
  readonly name: string;
  readonly start: number;
  readonly milliseconds: number;
  /** 0 is the caller. */
  readonly thread: number;
}

export function traceOf(title: string, spans: readonly Span[]): string {
  // Whole nanoseconds at both ends keep a span inside the one around it.
  const nanoseconds = (milliseconds: number) => Math.round(milliseconds * 1e6);
  const events = spans
    .toSorted((a, b) => a.start - b.start || b.milliseconds - a.milliseconds)
    .map(({ name, start, milliseconds, thread: tid }) => {
      const [from, to] = [nanoseconds(start), nanoseconds(start + milliseconds)];
      return { name, ph: 'X', ts: from / 1000, dur: (to - from) / 1000, pid: 1, tid };
    });
  const naming = (name: string, tid: number, text: string) => ({ name, ph: 'M', pid: 1, tid, args: { name: text } });
  const threads = Array.from(new Set(spans.map(({ thread }) => thread)), (it) =>
    naming('thread_name', it, it === 0 ? 'caller' : `worker ${it}`),
  );
  return JSON.stringify({
    displayTimeUnit: 'ms',
    traceEvents: [naming('process_name', 0, title), ...threads, ...events],
  });
}
