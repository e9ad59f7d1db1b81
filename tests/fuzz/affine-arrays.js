// The arrays of a random affine program, and accesses to them that are in range by construction.
//
// An extent is the text of a size, such as 'n', '7' or 'n + m'. A counter is `{ name, extent, low, high }`, and lies
// between `low` and `extent - 1 - high`. A subscript is made from a counter whose extent is that of its dimension.

export const plus = (text, offset) => (offset === 0 ? text : `${text} ${offset < 0 ? '-' : '+'} ${Math.abs(offset)}`);
export const grouped = (text) => (/^\w+$/.test(text) ? text : `(${text})`);

const pitchOf = (array, dimension) =>
  (dimension === array.extents.length - 1 && array.pitch) || plus(array.extents[dimension], array.padding);

/** The flat index of the start of a row, given every subscript but the last. */
export function rowStart(array, subscripts) {
  const row = subscripts.reduce((outer, inner, at) => `${grouped(outer)} * ${grouped(pitchOf(array, at))} + ${inner}`);
  const start = `${grouped(row)} * ${grouped(pitchOf(array, subscripts.length))}`;
  return array.offset ? `${array.offset} + ${start}` : start;
}

export function element(array, ...subscripts) {
  const start = subscripts.length > 1 ? rowStart(array, subscripts.slice(0, -1)) : array.offset;
  return `${array.name}[${start ? `${start} + ` : ''}${subscripts.at(-1)}]`;
}

/** The text of the number of elements that an array needs. */
export function lengthOf(array) {
  const product = array.extents.map((_, dimension) => grouped(pitchOf(array, dimension))).join(' * ');
  return plus(array.offset ? `${array.offset} + ${product}` : product, array.spill);
}

export class Arrays {
  all = [];
  #random;

  /** Most arrays have the element type `Type`. */
  constructor(random, Type) {
    this.#random = random;
    this.Type = Type;
  }

  /**
   * `padding` is added to each extent. `pitch` and `offset` name the arguments that hold a leading dimension and a
   * start. The last subscript may pass the end of its row by `spill`. `dominant` asks for a heavy diagonal, and
   * `indexes` for values below that extent.
   */
  create(extents, traits = {}) {
    const random = this.#random;
    const number = this.all.length;
    const name = number < 26 ? String.fromCharCode(65 + number) : `A${number}`;
    const array = {
      name,
      extents,
      Type: random.chance(0.9) ? this.Type : random.pick([Float64Array, Float32Array, Int32Array]),
      padding: random.pick([0, 0, 0, 0, 1, 2]),
      pitch: extents.length > 1 && random.chance(0.1) ? `ld${name}` : undefined,
      offset: random.chance(0.07) ? `at${name}` : undefined,
      spill: extents.length > 1 && random.chance(0.06) ? 3 : 0,
      ...traits,
    };
    this.all.push(array);
    return array;
  }

  /** An array of this shape, which with the probability `reuse` is an old one, if there is one outside `except`. */
  shaped(extents, reuse, except = []) {
    const fits = (array) => !array.indexes && !except.includes(array) && String(array.extents) === String(extents);
    const old = this.all.filter(fits);
    return old.length > 0 && this.#random.chance(reuse) ? this.#random.pick(old) : this.create(extents);
  }

  /** An array that the counters can index. Old ones are preferred, since they make dependences. */
  reachable(counters) {
    const random = this.#random;
    const terms = [...counters, ...this.#combinations(counters)];
    const isCovered = (extent) => terms.some((term) => term.extent === extent);
    const old = this.all.filter((array) => !array.indexes && array.extents.every(isCovered));
    if (random.chance(1 - 0.5 ** old.length)) return random.pick(old);
    if (random.chance(0.08)) return this.create([random.pick(terms).extent]);
    const rank = Math.min(random.pick([1, 2, 2, 2, 3]), counters.length + Number(random.chance(0.2)));
    const first = random.integer(0, Math.max(0, counters.length - rank));
    return this.create(Array.from({ length: rank }, (_, at) => counters[(first + at) % counters.length].extent));
  }

  /** A subscript for each dimension of a reachable array, mostly from different counters in the order of their loops. */
  subscripts(array, counters) {
    const random = this.#random;
    let unused = [...counters, ...this.#combinations(counters)];
    const terms = unused;
    const chosen = array.extents.toReversed().map((extent) => {
      const matching = (list) => list.filter((term) => term.extent === extent);
      const candidates = matching(matching(unused).length > 0 && random.chance(0.93) ? unused : terms);
      const term = random.chance(0.6) ? candidates.at(-1) : random.pick(candidates);
      unused = unused.filter((other) => other !== term);
      return this.#subscript(term, array.padding, counters);
    });
    if (array.spill > 0) chosen[0] = plus(chosen[0], random.integer(0, array.spill));
    return chosen.toReversed();
  }

  /** Multiples and sums of counters, which index arrays that are longer than one extent. */
  #combinations(counters) {
    return counters.flatMap((a, at) => [
      { ...a, name: `2 * ${a.name}`, extent: `2 * ${grouped(a.extent)}`, high: 1 },
      ...counters
        .slice(at + 1)
        .map((b) => ({ ...a, name: `${a.name} + ${b.name}`, extent: `${a.extent} + ${b.extent}` })),
    ]);
  }

  /** `term` has a value here, so its extent is at least 1. */
  #subscript({ name, extent, low, high, atMost }, padding, counters) {
    const random = this.#random;
    const other = random.pick(counters);
    return random.weighted([
      [50, () => name],
      [35, () => plus(name, random.integer(-low, high + padding))],
      [6, () => `${extent} - 1 - ${grouped(name)}`],
      [3, () => random.pick(['0', `${extent} - 1`])],
      [atMost ? 10 : 0, () => `${atMost} - ${grouped(name)}`],
      [1, () => random.pick([`(${name} >> 1)`, `Math.min(${name} + 1, ${extent} - 1)`, `Math.max(${name} - 1, 0)`])],
      [0.5, () => `(${grouped(name)} * ${other.name}) % ${grouped(extent)}`],
      [1, () => element(this.create([other.extent], { Type: Int32Array, indexes: extent }), other.name)],
    ]);
  }
}
