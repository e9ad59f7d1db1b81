/** Names for printers: each thing gets its own, which is no keyword of the language that is printed. */

/** A name is made only of what an identifier may hold. */
export class Namer {
  private readonly names = new Map<object, string>();
  private readonly taken: Set<string>;
  private readonly counts = new Map<string, number>();

  constructor(reserved: Iterable<string>) {
    this.taken = new Set(reserved);
  }

  nameOf(thing: { readonly name: string }): string {
    let name = this.names.get(thing);
    if (name !== undefined) return name;
    const base = thing.name.replaceAll(/\W/g, '_').replace(/^(?=\d|$)/, '_');
    for (name = base; this.taken.has(name); name = `${base}_${this.counts.get(base)}`) {
      this.counts.set(base, (this.counts.get(base) ?? 0) + 1);
    }
    this.taken.add(name);
    this.names.set(thing, name);
    return name;
  }
}
