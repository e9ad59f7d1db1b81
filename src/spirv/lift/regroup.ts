/**
 * Regroups sums and products where that saves instructions. Each step takes apart operands that have no other use, which a
 * rewrite rule cannot know. It leaves them dead.
 */
import { licences } from '../../core/licences.ts';
import { matrix, typeAt, withLanes } from '../../core/types.ts';
import { Builder } from '../../ssa/builder.ts';
import { rewriteInstructions } from '../../ssa/debug-records.ts';
import { applyReplacements, isLiteral, resolveOperands } from '../../ssa/ir.ts';
import type { Instruction, SsaFunction, Value } from '../../ssa/ir.ts';
import { Uses } from '../../ssa/uses.ts';
import { shaderLicences } from './context.ts';

type Computation = Instruction & { kind: 'operation' | 'aggregate' };
type Operation = Instruction & { kind: 'operation' };

const productsOf: Partial<Record<string, readonly string[]>> = {
  add: ['mul'],
  sub: ['mul'],
  fadd: ['fmul', 'vectorTimesScalar'],
  fsub: ['fmul', 'vectorTimesScalar'],
};
const associative = new Set(['add', 'mul', 'and', 'or', 'xor']);

const is = (value: Value, operation: string): value is Computation =>
  (value.kind === 'operation' || value.kind === 'aggregate') && value.operation === operation;

/** Of a scalar: the vector that it is a lane of, as a member of `whole`. */
interface Lane {
  readonly whole: Value;
  readonly path: readonly number[];
  readonly lanes: number;
  readonly lane: number;
}

function laneOf(value: Value): Lane | undefined {
  if (value.kind !== 'aggregate' || value.operation !== 'extract') return undefined;
  const [[whole], path] = [value.operands, value.indexes.slice(0, -1)];
  const lanes = typeAt(whole.type, path)?.lanes ?? 1;
  return lanes > 1 ? { whole, path, lanes, lane: value.indexes[path.length] } : undefined;
}

const shareVector = (a: Lane | undefined, b: Lane | undefined) =>
  a !== undefined && a.whole === b?.whole && a.path.join() === b.path.join();

class Regrouper {
  private readonly builder: Builder;
  private readonly uses: Uses;
  hasChanged = false;

  constructor(
    fn: SsaFunction,
    private readonly reordersFloats: boolean,
  ) {
    this.builder = new Builder(fn, fn.blocks[0]);
    this.uses = new Uses(fn);
  }

  readonly expand = (it: Instruction, list: Instruction[]): void => {
    if (this.hasChanged) resolveOperands(it);
    it.block.instructions = list;
    this.builder.block = it.block;
    this.builder.location = it.location;
    it.replacement = this.regroup(it);
    if (it.replacement) this.hasChanged = true;
    else list.push(it);
  };

  private regroup(it: Instruction): Value | undefined {
    if (it.kind === 'aggregate')
      return it.operation === 'construct'
        ? this.transposeOf(it)
        : this.reordersFloats
          ? this.untransposed(it)
          : undefined;
    if (it.kind !== 'operation' || it.operands.length !== 2) return undefined;
    if (it.type.kind === 'float' && !(this.reordersFloats && it.licences & licences.reassociate)) return undefined;
    return this.dotOf(it) ?? this.factored(it) ?? this.gatheredConstants(it);
  }

  /** An operand that dies with its user. One from another block stays, since that may run less often. */
  private isOwn(value: Value, operation: string): value is Computation {
    return is(value, operation) && value.block === this.builder.block && this.uses.countOf(value) === 1;
  }

  /** No promise about overflow holds of the new grouping. */
  private granted(...parts: Instruction[]): number {
    return parts.reduce((all, it) => all & it.licences, shaderLicences | licences.lowPrecision);
  }

  /** `a * b + a * c` is `a * (b + c)`. */
  private factored(sum: Operation): Value | undefined {
    const { builder } = this;
    const [left, right] = sum.operands;
    for (const product of productsOf[sum.operation] ?? []) {
      if (!this.isOwn(left, product) || !this.isOwn(right, product)) continue;
      const at = left.operands.findIndex((factor) => right.operands.includes(factor));
      if (at < 0) continue;
      const factor = left.operands[at];
      const rest = [left.operands[1 - at], right.operands[1 - right.operands.indexOf(factor)]];
      const granted = this.granted(sum, left, right);
      const inner = builder.operation(sum.operation, rest[0].type, rest, granted);
      const operands = at === 0 ? [factor, inner] : [inner, factor];
      return left.kind === 'operation'
        ? builder.operation(left.operation, sum.type, operands, granted)
        : builder.aggregate(left.operation, sum.type, operands, [], granted);
    }
    return undefined;
  }

  /** `(a + 1) + (b + 2)` is `(a + b) + 3`. The rules join the constants, where that is safe. */
  private gatheredConstants(it: Operation): Value | undefined {
    const { operation, type } = it;
    const [left, right] = it.operands;
    if (!associative.has(operation) && operation !== 'fadd') return undefined;
    if (!this.isOwn(left, operation) || !this.isOwn(right, operation)) return undefined;
    const all = [...left.operands, ...right.operands];
    const [constants, others] = [all.filter(isLiteral), all.filter((operand) => !isLiteral(operand))];
    if (constants.length !== 2) return undefined;
    const granted = this.granted(it, left, right);
    return [...others, ...constants].reduce((a, b) => this.builder.operation(operation, type, [a, b], granted));
  }

  /** A sum of the products of all lanes of two vectors. */
  private dotOf(sum: Operation): Value | undefined {
    if (sum.operation !== 'fadd' || sum.type.lanes > 1) return undefined;
    const terms = sum.operands.slice();
    for (let at = 0; at < terms.length && terms.length < 4;) {
      const term = terms[at];
      if (this.isOwn(term, 'fadd')) terms.splice(at, 1, ...term.operands);
      else at++;
    }
    if (!terms.every((term) => this.isOwn(term, 'fmul'))) return undefined;
    const pairs = terms.map(({ operands }) => operands.map(laneOf));
    const [[a, b]] = pairs;
    if (a?.lanes !== terms.length || b?.lanes !== terms.length) return undefined;
    const fits = ([x, y]: (Lane | undefined)[]) =>
      x?.lane === y?.lane && ((shareVector(x, a) && shareVector(y, b)) || (shareVector(x, b) && shareVector(y, a)));
    if (!pairs.every(fits) || new Set(pairs.map(([x]) => x?.lane)).size < terms.length) return undefined;
    const vectors = [a, b].map(({ whole, path }) => this.builder.extract(whole, path));
    return this.builder.aggregate('dot', sum.type, vectors, [], this.granted(sum, ...terms));
  }

  /** A matrix that is put together from the lanes of its rows, as Slang unpacks one from a buffer. */
  private transposeOf({ type, operands: columns }: Instruction): Value | undefined {
    const { builder } = this;
    if (type.kind !== 'matrix' || !columns.every((column) => this.isOwn(column, 'construct'))) return undefined;
    const rows = columns[0].operands.map(laneOf);
    const isLaneOfRows = ({ operands }: Computation, at: number) =>
      operands.length === rows.length &&
      operands.map(laneOf).every((lane, row) => lane?.lane === at && shareVector(lane, rows[row]));
    if (!rows.every((row) => row !== undefined) || !columns.every(isLaneOfRows)) return undefined;
    const wanted = columns.map((_, at) => at);
    const vectors = rows.map(({ whole, path, lanes }) => {
      const vector = builder.extract(whole, path);
      return lanes === wanted.length ? vector : builder.shuffle(vector, vector, wanted);
    });
    const flipped = matrix(withLanes(columns[0].operands[0].type, columns.length), rows.length);
    return builder.aggregate('transpose', type, [builder.construct(flipped, vectors)]);
  }

  /** A vector times a transpose is the matrix times the vector, and the other way round. */
  private untransposed({ operation, type, operands, licences: granted }: Computation): Value | undefined {
    const [left, right] = operands;
    if (operation === 'vectorTimesMatrix' && is(right, 'transpose'))
      return this.builder.aggregate('matrixTimesVector', type, [right.operands[0], left], [], granted);
    if (operation === 'matrixTimesVector' && is(left, 'transpose'))
      return this.builder.aggregate('vectorTimesMatrix', type, [right, left.operands[0]], [], granted);
    if (operation !== 'matrixTimesMatrix' || !is(left, 'transpose') || !is(right, 'transpose')) return undefined;
    const [[a], [b]] = [left.operands, right.operands];
    if (a.type !== type || b.type !== type) return undefined;
    return this.builder.aggregate('transpose', type, [this.builder.aggregate(operation, type, [b, a], [], granted)]);
  }
}

/**
 * Tells whether anything changed. Without `reordersFloats` every float keeps its exact value, as it must where another shader has
 * to get the same one, however often that shader uses its parts.
 */
export function regroup(fn: SsaFunction, reordersFloats: boolean): boolean {
  const regrouper = new Regrouper(fn, reordersFloats);
  for (const block of fn.blocks) rewriteInstructions(block, regrouper.expand);
  if (regrouper.hasChanged) applyReplacements(fn);
  return regrouper.hasChanged;
}
