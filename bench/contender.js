// One way to run a kernel, with its own copy of the inputs, and how such contenders are timed and compared.

export const isArray = (value) => ArrayBuffer.isView(value);
export const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

export class Contender {
  #inputs;
  #call;

  /** `place` makes this contender's array for an input array, and `call` runs the kernel on a list of arguments. */
  constructor(inputs, call, place = (array) => array.slice()) {
    this.#inputs = inputs;
    this.#call = call;
    this.args = inputs.map((input) => (isArray(input) ? place(input) : input));
  }

  /** Restores the inputs, runs the kernel once and returns the milliseconds that the kernel took. */
  run() {
    this.#inputs.forEach((input, i) => isArray(input) && this.args[i].set(input));
    const start = performance.now();
    this.result = this.#call(this.args);
    return performance.now() - start;
  }

  /** Whether the last runs of the two left the same bits in every array and returned the same value. */
  agreesWith(other) {
    const sameArray = (arg, i) => !isArray(arg) || bytesOf(arg).equals(bytesOf(other.args[i]));
    return Object.is(this.result, other.result) && this.args.every(sameArray);
  }
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

const warmUp = { rounds: 8, milliseconds: 600 };
const timedRounds = 15;

/** Returns each contender's median time in steady state. They take turns, so that a noisy moment hits all alike. */
export async function race(contenders) {
  const start = performance.now();
  for (let round = 0; round < warmUp.rounds || performance.now() - start < warmUp.milliseconds; round++) {
    for (const contender of contenders) contender.run();
    // Workers may start, and V8's optimized code may be installed, only when this thread yields.
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  const times = contenders.map(() => []);
  for (let round = 0; round < timedRounds; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const index = (round + turn) % contenders.length;
      times[index].push(contenders[index].run());
    }
  }
  return times.map(median);
}
