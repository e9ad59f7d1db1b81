// A place in a random affine program: what is declared there, and the loops, values and conditions that can be written.

import { element, grouped, plus, rowStart } from './affine-arrays.js';

export const lines = (...parts) => parts.flat(Infinity).filter(Boolean).join('\n');

const counterNames = ['i', 'j', 'k', 'l', 'r', 'c'];

export class Scope {
  counters = [];
  /** Variables that may be assigned, and those that may only be read. */
  scalars = [];
  constants = [];
  /** Hoisted row offsets, as `{ name, array }`. */
  rows = [];
  /** The extent of each loop around this place. */
  trips = [];

  /** `program` is `{ random, arrays, extents, work, names }`, which all scopes share. */
  constructor(program) {
    this.program = program;
    this.random = program.random;
    this.arrays = program.arrays;
  }

  /** This scope with more entries in some of its lists. */
  with(additions) {
    const inner = Object.assign(new Scope(this.program), this);
    for (const [list, entries] of Object.entries(additions)) inner[list] = [...this[list], ...entries];
    return inner;
  }

  newName(prefix) {
    return `${prefix}${this.program.names++}`;
  }

  anyExtent() {
    return this.random.pick(this.program.extents);
  }

  /** The scope inside a loop that has this counter. */
  enter(counter) {
    const inner = this.with({ counters: [counter], trips: [counter.extent] });
    this.program.work.push(inner.trips.map(grouped).join(' * '));
    return inner;
  }

  /**
   * A loop over `{ extent, from, to, low, high }`, where `to` is excluded. `body` gets the inner scope and the counter's
   * name. `variety` is the probability that it counts down or in strides.
   */
  loop({ extent, low = 0, high = 0, from = String(low), to = plus(extent, -high), atMost }, body, variety = 0.1) {
    const { random } = this;
    const i = counterNames.find((name) => this.counters.every((it) => it.name !== name)) ?? this.newName('i');
    const last = to.endsWith(' + 1') ? to.slice(0, -' + 1'.length) : `${to} - 1`;
    const up = `let ${i} = ${from}; ${random.chance(0.8) ? `${i} < ${to}` : `${i} <= ${last}`}`;
    const down = `let ${i} = ${last}; ${i} >= ${from}`;
    const stride = random.pick([2, 2, 3]);
    const unusual = [`${down}; ${i}--`, `${down}; ${i}--`, `${up}; ${i} += ${stride}`, `${down}; ${i} -= ${stride}`];
    const header = random.chance(variety) ? random.pick(unusual) : `${up}; ${i}++`;
    return lines(`for (${header}) {`, body(this.enter({ name: i, extent, low, high, atMost }), i), '}');
  }

  /** A range whose bounds depend on an outer counter, if there is one. */
  triangle(extent) {
    const { random } = this;
    if (this.counters.length === 0) return { extent };
    const { name, low, high, extent: outerExtent } = random.pick(this.counters);
    const [gap, width] = [random.integer(0, 1), random.integer(1, 4)];
    const within = (to) => (outerExtent === extent ? to : `Math.min(${extent}, ${to})`);
    const margin = outerExtent === extent ? high + gap : 0;
    return random.weighted([
      [4, () => ({ extent, from: plus(name, gap), low: low + gap })],
      [4, () => ({ extent, to: within(plus(name, 1 - gap)), high: margin, atMost: outerExtent === extent && name })],
      [1, () => ({ extent, to: `${extent} - ${name}`, high: low })],
      [2, () => ({ extent, from: `Math.max(0, ${name} - ${width})`, to: `Math.min(${extent}, ${name} + ${width})` })],
      [0.5, () => ({ extent, from: `2 * ${name}` })],
    ]);
  }

  anyRange() {
    const { random } = this;
    const extent = this.anyExtent();
    return random.weighted([
      [8, () => ({ extent })],
      [5, () => ({ extent, low: random.pick([0, 1, 1, 2]), high: random.pick([0, 1, 1, 2]) })],
      [6, () => this.triangle(extent)],
      [1, () => ({ extent, to: `Math.min(${extent}, ${this.anyExtent()})` })],
      [this.counters.length > 0 ? 1 : 0, () => ({ extent, [random.pick(['from', 'to'])]: this.#loadedBound(extent) })],
    ]);
  }

  /** An element below the extent, which is either the same throughout or differs with a counter. */
  #loadedBound(extent) {
    const counter = this.random.pick(this.counters);
    const bounds = this.arrays.create([counter.extent], { Type: Int32Array, indexes: extent });
    return element(bounds, this.random.pick(['0', '0', counter.name]));
  }

  /** An array element, as `{ text, Type }`. There has to be a counter. */
  access() {
    const { random, arrays, counters } = this;
    const row = this.rows.length > 0 && random.chance(0.5) ? random.pick(this.rows) : undefined;
    const array = row?.array ?? arrays.reachable(counters);
    const subscripts = arrays.subscripts(array, counters);
    const text = row ? `${array.name}[${row.name} + ${subscripts.at(-1)}]` : element(array, ...subscripts);
    return { text, Type: array.Type };
  }

  /** Declares the offset of a row that an inner loop can walk, and returns the declaration and the scope after it. */
  hoistRow() {
    const outer = this.counters.at(-1);
    const array = this.arrays.shaped([outer.extent, this.random.pick(this.counters).extent], 0.8);
    const name = this.newName('row');
    return [`const ${name} = ${rowStart(array, [outer.name])};`, this.with({ rows: [{ name, array }] })];
  }

  /** An operand of about the size that values of `Type` have: near 1 for floats, and any for integers. */
  operand(Type = Float64Array) {
    const { random } = this;
    const variables = [...this.scalars, ...this.constants];
    const inLoop = this.counters.length > 0;
    const load = () => {
      const { text, Type: Loaded } = this.access();
      if (Loaded === Int32Array) return Type === Int32Array ? text : `((${text} % 9) * 0.125)`;
      return Type === Int32Array ? `(${text} * 64)` : text;
    };
    return random.weighted([
      [inLoop ? 16 : 0, load],
      [variables.length > 0 ? 6 : 0, () => random.pick(random.chance(0.6) ? variables.slice(-1) : variables)],
      [inLoop ? 1 : 0, () => `(${random.pick(this.counters).name} * ${this.weight(Type)})`],
      [1, () => 'alpha'],
    ]);
  }

  /** A factor that keeps floats from growing, or one that is odd, and so loses none of an integer's bits. */
  weight(Type = Float64Array) {
    return this.random.pick(Type === Int32Array ? ['3', '5', '7'] : ['0.3', '0.45', '0.7', '0.15', '0.5']);
  }

  value(Type = Float64Array) {
    const { random } = this;
    const x = () => this.operand(Type);
    const weighted = () => `${this.weight(Type)} * ${x()}`;
    return random.weighted([
      [3, x],
      [6, () => `${weighted()} ${random.pick(['+', '-'])} ${weighted()}`],
      [4, () => (Type === Int32Array ? `Math.imul(${x()}, ${x()}) + 1` : `${x()} * ${x()}`)],
      [2, () => `${this.weight(Type)} * (${x()} + ${x()} - ${x()})`],
      [1, () => `${x()} / (1.5 + Math.abs(${x()}))`],
      [1, () => `Math.${random.pick(['min', 'max'])}(${x()}, ${x()}) + ${weighted()}`],
      [0.5, () => `Math.sqrt(Math.abs(${x()})) - ${weighted()}`],
      [1, () => `(${this.condition()} ? ${x()} : ${weighted()})`],
    ]);
  }

  condition() {
    const { random } = this;
    // Taken in turn, so that a counter is not compared with itself.
    const terms = [...this.counters.map(({ name }) => name), ...(this.counters.length < 2 ? [this.anyExtent()] : [])];
    let turn = random.integer(0, terms.length);
    const counter = () => terms[turn++ % terms.length];
    const compare = () => random.pick(['<', '<=', '>', '>=', '===', '!==']);
    const affine = () =>
      random.oneOf(
        () => `${counter()} ${compare()} ${plus(counter(), random.integer(-2, 2))}`,
        () => `${counter()} ${compare()} ${random.integer(0, 5)}`,
        () => `${random.pick(['', '2 * '])}${counter()} + ${counter()} ${compare()} ${this.anyExtent()}`,
        () =>
          `${random.pick([counter(), `(${counter()} + ${counter()})`])} % 2 ${random.pick(['=== 0', '=== 1', '!== 0'])}`,
        () => `(${counter()} - ${counter()}) % ${random.integer(2, 3)} ${random.pick(['=== 0', '!== 1'])}`,
      );
    const onData = () => `${this.operand()} ${random.pick(['<', '>'])} ${random.pick([this.operand(), '0', '0.25'])}`;
    const join = () => random.pick(['&&', '||']);
    return random.weighted([
      [5, affine],
      [3, () => `${affine()} ${join()} ${affine()}`],
      [1, () => `${random.pick(['', '!'])}(${affine()} ${join()} ${affine()}) ${join()} ${affine()}`],
      [3, onData],
      [1, () => `${affine()} ${join()} ${onData()}`],
    ]);
  }

  /** An assignment to `{ text, Type }`. Most mix in the old value, so that the order of any two of them shows. */
  update({ text, Type }) {
    const value = this.value(Type);
    const small = Type === Int32Array ? value : `${this.weight()} * (${value})`;
    return this.random.weighted([
      [3, () => `${text} = ${value};`],
      [4, () => `${text} ${this.random.pick(['+=', '+=', '-='])} ${small};`],
      [4, () => `${text} = ${this.weight(Type)} * ${text} + ${small};`],
    ]);
  }
}
