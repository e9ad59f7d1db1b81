/** A progress bar on one line of a terminal. On anything else it writes nothing. */

const barWidth = 24;
const millisecondsBetween = 100;

type Stream = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

export class ProgressBar {
  private readonly stream: Stream;
  private drawnAt: number | undefined;

  constructor(stream: Stream) {
    this.stream = stream;
  }

  draw(fraction: number, label: string): void {
    const { stream, drawnAt } = this;
    if (!stream.isTTY || (drawnAt !== undefined && performance.now() - drawnAt < millisecondsBetween)) return;
    this.drawnAt = performance.now();
    const bar = '#'.repeat(Math.round(Math.min(1, fraction) * barWidth)).padEnd(barWidth, '-');
    // A line that wraps could not be drawn over.
    stream.write(`\r${`[${bar}] ${label}`.slice(0, (stream.columns || 80) - 1)}\x1b[K`);
  }

  clear(): void {
    if (this.drawnAt !== undefined) this.stream.write('\r\x1b[K');
    this.drawnAt = undefined;
  }
}
