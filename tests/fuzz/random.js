// A seeded source of random choices, so that a seed names a program for good.

export class Random {
  #state;

  constructor(seed) {
    this.#state = seed | 0;
  }

  /** In [0, 1): a Weyl sequence through an integer mixing function, so that neighbouring seeds are unrelated. */
  fraction() {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  integer(low, high) {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(choices) {
    return choices[this.integer(0, choices.length - 1)];
  }

  /** Calls one of the functions in a list of `[weight, function]`. */
  weighted(choices) {
    let remaining = this.fraction() * choices.reduce((sum, [weight]) => sum + weight, 0);
    return choices.find(([weight]) => (remaining -= weight) < 0)[1]();
  }

  /** Calls one of the functions, each as likely as the others. */
  oneOf(...choices) {
    return this.pick(choices)();
  }

  list(low, high, make) {
    return Array.from({ length: this.integer(low, high) }, (_, i) => make(i));
  }
}
