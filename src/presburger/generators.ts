// The vertices, rays and lines of a rational polyhedron, by Chernikova's algorithm with the combinatorial adjacency
// test of Fukuda and Prodon, "Double description method revisited" (1996).

import { spend, spendOnRows } from './budget.ts';
import { absolute, negate, type Int } from './integers.ts';
import type { Polyhedron } from './polyhedron.ts';
import { combine, dot, negated, primitive, unitRow, type Row } from './rows.ts';

/**
 * Generators of the homogenized cone. In a ray, a positive entry 0 is the denominator of a vertex, and 0 marks a
 * direction. A row is non-negative on the polyhedron iff its product with each ray is, and with each line is zero.
 */
export interface Generators {
  rays: Row[];
  lines: Row[];
}

/** A set of inequalities, thirty to a word so that each word is a small integer. */
type Bits = number[];
const wordSize = 30;

interface Ray {
  vector: Row;
  /** The inequalities so far that are zero on it. */
  readonly saturated: Bits;
}

function include(bits: Bits, index: number): Bits {
  bits[Math.floor(index / wordSize)] |= 1 << (index % wordSize);
  return bits;
}

function sizeOfIntersection(first: Bits, second: Bits): number {
  let size = 0;
  for (let index = 0; index < first.length; index++) {
    for (let word = first[index] & second[index]; word !== 0; word &= word - 1) size++;
  }
  return size;
}

/** Two rays span a face of their own unless a third saturates everything that both do. */
function areAdjacent(first: Ray, second: Ray, common: Bits, rays: readonly Ray[]): boolean {
  spend(1 + (rays.length >> 3));
  for (let index = 0; index < rays.length; index++) {
    const ray = rays[index];
    let word = 0;
    while (word < common.length && (common[word] & ~ray.saturated[word]) === 0) word++;
    if (word === common.length && ray !== first && ray !== second) return false;
  }
  return true;
}

class Cone {
  rays: Ray[] = [];
  lines: Row[] = [];
  /** The inequalities added so far. */
  private readonly added: Bits;
  private count = 0;
  /** The rank of the inequalities. Adjacent rays share all but two of that many. */
  private rank = 0;

  constructor(length: number, inequalityCount: number) {
    spendOnRows(length, length);
    for (let column = 0; column < length; column++) this.lines.push(unitRow(length, column));
    this.added = Array.from({ length: Math.ceil(inequalityCount / wordSize) }, () => 0);
  }

  /** Takes out a line that crosses the hyperplane of `row`, and slides all other generators along it onto that. */
  takeCrossingLine(row: Row): Row | undefined {
    spendOnRows(2 * (this.lines.length + this.rays.length), row.length);
    const index = this.lines.findIndex((line) => dot(row, line) !== 0);
    if (index < 0) return undefined;
    const [line] = this.lines.splice(index, 1);
    const slope = dot(row, line);
    const rising = slope > 0 ? line : negated(line);
    const slide = (vector: Row) => {
      const value = dot(row, vector);
      return value === 0 ? vector : primitive(combine(absolute(slope), vector, negate(value), rising));
    };
    this.lines = this.lines.map(slide);
    for (const ray of this.rays) ray.vector = slide(ray.vector);
    return rising;
  }

  addInequality(row: Row): void {
    const rising = this.takeCrossingLine(row);
    if (rising) {
      for (const ray of this.rays) include(ray.saturated, this.count);
      this.rays.push({ vector: rising, saturated: this.added.slice() });
      this.rank++;
    } else {
      this.cut(row);
    }
    include(this.added, this.count++);
  }

  private cut(row: Row): void {
    const { rays } = this;
    const values: Int[] = rays.map((ray) => dot(row, ray.vector));
    const kept = rays.filter((_, index) => values[index] >= 0);
    for (let outside = 0; outside < rays.length; outside++) {
      if (values[outside] >= 0) continue;
      spend(1 + ((rays.length * this.added.length) >> 2));
      for (let inside = 0; inside < rays.length; inside++) {
        if (values[inside] <= 0) continue;
        const first = rays[inside];
        const second = rays[outside];
        if (sizeOfIntersection(first.saturated, second.saturated) < this.rank - 2) continue;
        const common = first.saturated.map((word, index) => word & second.saturated[index]);
        if (!areAdjacent(first, second, common, rays)) continue;
        spendOnRows(2, row.length);
        const vector = primitive(combine(values[inside], second.vector, negate(values[outside]), first.vector));
        kept.push({ vector, saturated: include(common, this.count) });
      }
    }
    for (let index = 0; index < rays.length; index++)
      if (values[index] === 0) include(rays[index].saturated, this.count);
    this.rays = kept;
  }
}

/** The generators of the cone with these constraints, and equally the constraints of the cone that they generate. */
export function dualOf(length: number, rays: readonly Row[], lines: readonly Row[]): Generators {
  const cone = new Cone(length, rays.length);
  for (const row of lines) cone.takeCrossingLine(row);
  for (const row of rays) cone.addInequality(row);
  return { rays: cone.rays.map((ray) => ray.vector), lines: cone.lines };
}

/** The generators of the rational polyhedron with the same rows. An empty one has none. */
export function generatorsOf({ dimensions, equalities, inequalities }: Polyhedron): Generators {
  const generators = dualOf(dimensions + 1, [unitRow(dimensions + 1, 0), ...inequalities], equalities);
  return generators.rays.some((ray) => ray[0] > 0) ? generators : { rays: [], lines: [] };
}
