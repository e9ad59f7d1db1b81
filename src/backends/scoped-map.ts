/** A map whose entries last until the end of the block in which they were made. */

export class ScopedMap<K, V> {
  private readonly entries = new Map<K, V>();
  private readonly log: K[] = [];

  get(key: K): V | undefined {
    return this.entries.get(key);
  }

  set(key: K, value: V): V {
    this.entries.set(key, value);
    this.log.push(key);
    return value;
  }

  scoped(run: () => void): void {
    const { length } = this.log;
    run();
    for (const key of this.log.splice(length)) this.entries.delete(key);
  }
}
