/** The state of each func's points and storage, at any step of a trace. */
import type { Access, Trace } from '../protocol.ts';

/** A func's points as a grid, on which dimensions past the second lie on top of one another. */
export class FuncState {
  readonly name: string;
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
  readonly stores: number;
  readonly points: number;
  /** For each place of the storage, in the order of their addresses, the cell whose value it holds, or -1. */
  readonly holders: Int32Array;
  /** For each cell, how many places hold one of its points. */
  readonly held: Int32Array;
  /** For each cell, its value scaled from 0 to 1, or NaN while it is untouched. */
  readonly shades: Float32Array;
  private readonly places: ReadonlyMap<number, number>;
  private readonly lowest: number;
  private readonly highest: number;

  constructor(name: string, loads: readonly Access[], stores: readonly Access[]) {
    const all = stores.length > 0 ? stores : loads;
    const rangeOf = (key: 'x' | 'y' | 'value') => {
      const values = Float64Array.from(all, (it) => it[key])
        .filter(Number.isFinite)
        .sort();
      return [values[0] ?? 0, values.at(-1) ?? 0];
    };
    const [[left, right], [top, bottom]] = [rangeOf('x'), rangeOf('y')];
    [this.lowest, this.highest] = rangeOf('value');
    this.name = name;
    [this.left, this.top] = [left, top];
    // A table may be read at points that lie far apart.
    [this.width, this.height] = [Math.min(right - left + 1, 256), Math.min(bottom - top + 1, 256)];
    this.stores = stores.length;
    this.points = new Set(all.map(({ point }) => point)).size;
    const indexes = [...new Set(stores.map(({ index }) => index))].sort((a, b) => a - b);
    this.places = new Map(indexes.map((index, at) => [index, at]));
    this.holders = new Int32Array(indexes.length);
    this.held = new Int32Array(this.width * this.height);
    this.shades = new Float32Array(this.width * this.height);
    this.reset();
  }

  reset(): void {
    this.holders.fill(-1);
    this.held.fill(0);
    this.shades.fill(NaN);
  }

  /** -1 for a point that is off the grid. */
  cellOf({ x, y }: Access): number {
    const [column, row] = [x - this.left, y - this.top];
    return column >= 0 && row >= 0 && column < this.width && row < this.height ? row * this.width + column : -1;
  }

  placeOf({ index }: Access): number {
    return this.places.get(index) ?? -1;
  }

  load(access: Access): void {
    const cell = this.cellOf(access);
    if (this.stores > 0 || cell < 0) return;
    this.shades[cell] = this.shadeOf(access);
    this.held[cell] = 1;
  }

  store(access: Access): void {
    const [cell, place] = [this.cellOf(access), this.placeOf(access)];
    if (this.holders[place] >= 0) this.held[this.holders[place]]--;
    this.holders[place] = cell;
    if (cell < 0) return;
    this.held[cell]++;
    this.shades[cell] = this.shadeOf(access);
  }

  private shadeOf({ value }: Access): number {
    const shade = (value - this.lowest) / (this.highest - this.lowest);
    return Number.isFinite(shade) ? shade : 0.5;
  }
}

export class Replay {
  readonly trace: Trace;
  readonly funcs: readonly FuncState[];
  /** How many steps have been taken. */
  position = 0;

  constructor(trace: Trace) {
    const { steps } = trace;
    const [loads, stores] = [steps.flatMap((step) => step.loads), steps.map((step) => step.store)];
    const of = (accesses: readonly Access[], at: number) => accesses.filter(({ func }) => func === at);
    this.trace = trace;
    this.funcs = trace.funcs.map((name, at) => new FuncState(name, of(loads, at), of(stores, at)));
  }

  seek(position: number): void {
    if (position < this.position) {
      for (const func of this.funcs) func.reset();
      this.position = 0;
    }
    for (const { loads, store } of this.trace.steps.slice(this.position, position)) {
      for (const access of loads) this.funcs[access.func].load(access);
      this.funcs[store.func].store(store);
      this.position++;
    }
  }
}
