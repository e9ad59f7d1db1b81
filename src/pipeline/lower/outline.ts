/** The loop nest as text, written while it is built. */

export class Outline {
  private readonly lines: string[] = [];
  private depth = 0;
  private mutes = 0;

  add(line: string): void {
    if (this.mutes === 0) this.lines.push('  '.repeat(this.depth) + line);
  }

  nested<T>(head: string, build: () => T): T {
    this.add(`${head}:`);
    this.depth++;
    const result = build();
    this.depth--;
    return result;
  }

  /** For code that repeats what has been shown. */
  muted<T>(isMuted: boolean, build: () => T): T {
    this.mutes += Number(isMuted);
    const result = build();
    this.mutes -= Number(isMuted);
    return result;
  }

  toString(): string {
    return this.lines.join('\n');
  }
}
