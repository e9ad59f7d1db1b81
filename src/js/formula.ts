/** Arithmetic on a region's inputs, as a flat list of steps that is quick to evaluate and needs no `new Function`. */

import { isProxy } from '#host';
import { readProperty } from './properties.ts';

/** A root of the region, or a property reached from it. */
export interface Path {
  readonly root: number;
  readonly keys: readonly string[];
  /** The first key names a capture, which may be an accessor. */
  readonly isCapture: boolean;
}

/** The position of a value among those of its formula. */
export type Cell = number;

export const steps = {
  add: 0,
  subtract: 1,
  multiply: 2,
  divide: 3,
  powerOfTwo: 4,
  max: 5,
  root: 6,
  sizeOr: 7,
} as const;
type Step = (typeof steps)[keyof typeof steps];

function perform(step: number, a: number, b: number): number {
  if (step === 2) return a * b;
  if (step === 0) return a + b;
  if (step === 7) return Math.abs(a) || b;
  if (step === 1) return a - b;
  if (step === 3) return a / b;
  if (step === 5) return b > a ? b : a;
  return step === 4 ? 2 ** a : Math.sqrt(a);
}

/** A number stands for itself and an array or string for its length. */
function measure(value: unknown): number {
  if (typeof value === 'number') return value;
  return ArrayBuffer.isView(value) || typeof value === 'string' || (Array.isArray(value) && !isProxy(value))
    ? (value as unknown[]).length
    : NaN;
}

export interface Evaluator {
  (roots: readonly unknown[]): number;
  /** The positions of the roots that it looks at. */
  readonly roots: ReadonlySet<number>;
}

export class Formula {
  private readonly cells: number[] = [];
  private readonly known = new Map<string, Cell>();
  private readonly constants = new Set<Cell>();
  private readonly inputs: { readonly cell: Cell; readonly path: Path }[] = [];
  /** Four numbers for each step: what it does, its two operands and its result. */
  private readonly code: number[] = [];

  private cell(key: string, create: (cell: Cell) => void): Cell {
    let cell = this.known.get(key);
    if (cell === undefined) {
      this.known.set(key, (cell = this.cells.push(NaN) - 1));
      create(cell);
    }
    return cell;
  }

  constant(value: number): Cell {
    return this.cell(String(value), (cell) => {
      this.cells[cell] = value;
      this.constants.add(cell);
    });
  }

  input(path: Path): Cell {
    return this.cell(`${path.root}.${path.keys.join('.')}`, (cell) => this.inputs.push({ cell, path }));
  }

  apply(step: Step, a: Cell, b = a): Cell {
    const identity =
      step === steps.add || step === steps.subtract ? 0 : step === steps.multiply || step === steps.divide ? 1 : NaN;
    if (this.constants.has(b) && this.cells[b] === identity) return a;
    if (this.constants.has(a) && this.constants.has(b))
      return this.constant(perform(step, this.cells[a], this.cells[b]));
    if (step === steps.sizeOr && this.constants.has(a) && this.cells[a]) return this.constant(Math.abs(this.cells[a]));
    return this.cell(`${step} ${a} ${b}`, (cell) => this.code.push(step, a, b, cell));
  }

  /** A function that works out one cell, and only what that needs. */
  evaluator(result: Cell): Evaluator {
    const needed = new Set([result]);
    const kept: number[] = [];
    for (let at = this.code.length - 4; at >= 0; at -= 4) {
      if (!needed.has(this.code[at + 3])) continue;
      kept.unshift(...this.code.slice(at, at + 4));
      needed.add(kept[1]).add(kept[2]);
    }
    const inputs = this.inputs.filter(({ cell }) => needed.has(cell));
    const [code, cells] = [Int32Array.from(kept), Float64Array.from(this.cells)];
    const evaluate = (roots: readonly unknown[]) => {
      for (let at = 0; at < inputs.length; at++) {
        const { cell, path } = inputs[at];
        cells[cell] = measure(path.keys.length === 0 ? roots[path.root] : follow(path, roots));
      }
      for (let at = 0; at < code.length; at += 4)
        cells[code[at + 3]] = perform(code[at], cells[code[at + 1]], cells[code[at + 2]]);
      return cells[result];
    };
    return Object.assign(evaluate, { roots: new Set(inputs.map(({ path }) => path.root)) });
  }
}

function follow({ root, keys, isCapture }: Path, roots: readonly unknown[]): unknown {
  let value = roots[root];
  for (let at = 0; at < keys.length; at++) {
    if (typeof value !== 'object' || value === null) return undefined;
    value = at === 0 && isCapture ? (value as Record<string, unknown>)[keys[0]] : readProperty(value, keys[at]);
  }
  return value;
}
