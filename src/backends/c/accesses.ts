/** Writes loads and stores: dense where the lanes lie close together, and lane by lane elsewhere. None passes an array's end. */

import { defined } from '../../core/diagnostics.ts';
import { int, withLanes, type Buffer, type Type } from '../../core/types.ts';
import { anyLane, apply, applyTo, convert, extract, isTrue, operationOf } from '../../loops/expressions.ts';
import type { Expr, Load, Store } from '../../loops/ir.ts';
import { resize } from '../../loops/reductions.ts';
import { splitIndex } from './indexes.ts';
import { laneOf, times, type Pieces } from './pieces.ts';
import type { Scalars } from './scalars.ts';
import { bare, bytesOf, call, nameOf } from './types.ts';
import type { Vectors } from './vectors.ts';
import type { Writer } from './writer.ts';

/** Lanes at a constant distance, in elements. */
interface Layout {
  readonly dynamic: Expr;
  readonly offset: number;
  readonly stride: number;
}

/** Lanes that lie further apart than this many elements are accessed one by one. */
const strideLimit = 4;

function layoutOf({ kind, operands: [base, stride] }: Expr): Layout | undefined {
  if (kind !== 'ramp' || stride.kind !== 'constant' || Math.abs(stride.range.min) > strideLimit) return undefined;
  return { ...splitIndex(base), stride: stride.range.min };
}

/** How many stores, from the first on, fill each other's gaps and are written as one. */
export function interleavedCount(stores: readonly Store[]): number {
  const [{ buffer, index }] = stores;
  const first = layoutOf(index);
  const group = stores.slice(0, Math.abs(first?.stride ?? 1));
  const offsets = group.flatMap((s) => {
    const layout = layoutOf(s.index);
    const isAlike = s.buffer === buffer && s.index.type === index.type && isTrue(s.mask);
    return isAlike && layout?.dynamic === first?.dynamic && layout?.stride === first?.stride
      ? (layout?.offset ?? [])
      : [];
  });
  const count = new Set(offsets).size;
  return count === Math.abs(first?.stride ?? 1) && Math.max(...offsets) - Math.min(...offsets) < count ? count : 1;
}

/** The integer that holds one lane of every channel, if shifts on that are cheaper than shuffles. */
function wordOf(element: Type, stride: number): Type | undefined {
  const bits = element.bits * stride;
  return element.kind === 'int' && stride > 1 && (bits === 16 || bits === 32) ? int(bits) : undefined;
}

export class Accesses {
  /** Of each buffer that is in scope, as an i64. */
  readonly lengths = new Map<Buffer, string>();
  private readonly writer: Writer;
  private readonly scalars: Scalars;
  private readonly vectors: Vectors;
  /** Changes whenever memory may have, so that a register loaded before is not used for a later load. */
  private epoch = 0;

  constructor(writer: Writer, scalars: Scalars, vectors: Vectors) {
    this.writer = writer;
    this.scalars = scalars;
    this.vectors = vectors;
  }

  forgetLoads(): void {
    this.epoch++;
  }

  private element(buffer: Buffer, index: Expr): string {
    return `${this.writer.unit.nameOf(buffer)}[${bare(this.scalars.signed(index))}]`;
  }

  private ifTrue(condition: Expr, emit: () => void): void {
    if (isTrue(condition)) emit();
    else this.writer.block(`if (${bare(this.scalars.text(condition))})`, emit);
  }

  /** `users` are those of the value. */
  load(s: Load, users: readonly (Expr | undefined)[]): void {
    const { variable, buffer, index, mask } = s;
    const { writer } = this;
    const { type } = variable;
    const read = (lane: number) => {
      const element = this.element(buffer, this.laneIndex(index, lane));
      return isTrue(mask) ? element : `(${this.scalars.text(extract(mask, lane))} ? ${element} : 0)`;
    };
    if (type.lanes === 1)
      return void writer.scalars.set(variable, writer.define(nameOf(type), read(0), writer.unit.nameOf(variable)));
    const layout = layoutOf(index);
    if (!layout)
      return void writer.vectors.set(variable, this.vectors.arranger.assemble(buffer.element, times(type.lanes, read)));
    // What is only ever widened is loaded a register of results at a time.
    const widens = (user: Expr | undefined) =>
      /ext$|^fconvert|^fromInteger/.test((user && operationOf(user)) ?? '') ? user?.type.bits : 0;
    const bits = Math.max(type.bits, Math.min(64, ...users.map((user) => widens(user) ?? 0)));
    writer.vectors.set(variable, this.loadDense(s, layout, bits));
  }

  private laneIndex(index: Expr, lane: number): Expr {
    if (index.kind !== 'ramp') return extract(index, lane);
    // Each lane adds its own invariant distance to one index.
    const { dynamic, offset } = splitIndex(index.operands[0]);
    return applyTo('add', apply('add', dynamic, applyTo('mul', index.operands[1], lane)), offset);
  }

  private loadDense(
    { buffer, variable, mask, overruns }: Load,
    { dynamic, offset, stride }: Layout,
    usedBits: number,
  ): Pieces {
    const { arranger } = this.vectors;
    const { element } = buffer;
    const { lanes } = variable.type;
    const step = Math.abs(stride);
    // Channels of one pixel start from the same place, so that they share their loads.
    const channel = ((offset % step) + step) % step;
    const start = offset - channel + Math.min(0, stride * (lanes - 1));
    const isChecked = step > 1 || overruns === true || !isTrue(mask);
    const word = stride > 0 ? wordOf(element, step) : undefined;
    const perPiece =
      stride === 1 || word
        ? arranger.shapeOf(word ?? int(usedBits), lanes).lanes * step
        : this.shuffledLanes(element, lanes);
    const key = `load ${this.epoch} ${this.writer.unit.nameOf(buffer)} ${dynamic.id} ${start} ${step * lanes} ${perPiece} ${isChecked}`;
    const run =
      this.writer.vectors.get(key) ??
      this.writer.vectors.set(
        key,
        this.loadRun(buffer, applyTo('add', dynamic, start), step * lanes, perPiece, isChecked),
      );
    if (stride === 1) return run;
    if (!word)
      return arranger.pick(
        run,
        times(lanes, (lane) => offset - start + lane * stride),
      );
    const words = this.vectors.named(arranger.cast(run, word), withLanes(word, lanes));
    const value = applyTo('and', applyTo('lshr', words, channel * element.bits), 2 ** element.bits - 1);
    // Users that widen the channel again take it from the word.
    for (let bits = element.bits * 2; bits <= 64; bits *= 2)
      this.vectors.alias(convert('zext', int(bits, lanes), variable), resize(value, int(bits), 'zext'));
    return this.vectors.of(resize(value, element));
  }

  /** Shuffles of narrow lanes are slow where they cross 16 bytes. */
  private shuffledLanes(element: Type, lanes: number): number {
    return element.bits < 32
      ? Math.min(lanes, 16 / bytesOf(element))
      : this.vectors.arranger.shapeOf(element, lanes).lanes;
  }

  /** Consecutive elements. If `isChecked`, some may lie outside the buffer, and are not read. */
  private loadRun(buffer: Buffer, start: Expr, count: number, lanes: number, isChecked: boolean): Pieces {
    const { writer } = this;
    const { unit } = writer;
    const { element } = buffer;
    const [type, lane, bytes] = [unit.vector(element, lanes), nameOf(element), lanes * bytesOf(element)];
    const load = unit.helper(type, `load_${lane}x${lanes}`, `const ${lane} *p`, () => {
      if (bytes >= 16) return `${type} r; __builtin_memcpy(&r, p, ${bytes}); return r;`;
      const word = int(bytes * 8);
      return `${nameOf(word)} w; __builtin_memcpy(&w, p, ${bytes}); return (${type})(${unit.vector(word, 1)}){w};`;
    });
    const loadAt = (from: string) =>
      times(count / lanes, (at) => writer.define(type, call(load, `${from} + ${at * lanes}`.replace(/ \+ 0$/, ''))));
    if (!isChecked) return { element, lanes, names: loadAt(`&${this.element(buffer, start)}`) };

    const edge = unit.helper(
      `const ${lane} *`,
      `edge_${lane}`,
      `${lane} *copy, int count, const ${lane} *p, i64 at, i64 length`,
      () =>
        'if (LIKELY(at >= 0 && at <= length - count)) return p + at;\n' +
        '  for (int k = 0; k < count; k++) copy[k] = (u64)at + k < (u64)length ? p[at + k] : 0;\n  return copy;',
    );
    const [copy, from] = [writer.freshName(), writer.freshName()];
    const length = defined(this.lengths.get(buffer), buffer.name);
    writer.line(`${lane} ${copy}[${count}];`);
    writer.line(
      `const ${lane} *${from} = ${call(edge, copy, String(count), unit.nameOf(buffer), this.scalars.signed(start), length)};`,
    );
    return { element, lanes, names: loadAt(from) };
  }

  /** More than one store only if they are interleaved. */
  store(stores: readonly Store[]): void {
    const [first] = stores;
    const { index, value, mask } = first;
    const layout = layoutOf(index);
    if (!layout || Math.abs(layout.stride) !== stores.length) this.scatter(first);
    else if (isTrue(mask)) this.storeDense(stores, layout);
    else {
      this.vectors.of(value);
      const isPartial = anyLane(apply('not', mask));
      this.ifTrue(apply('not', isPartial), () => this.storeDense(stores, layout));
      this.ifTrue(apply('and', isPartial, anyLane(mask)), () => this.scatter(first));
    }
    this.forgetLoads();
  }

  private scatter({ buffer, index, value, mask }: Store): void {
    const { lanes } = index.type;
    const pieces = lanes > 1 ? this.vectors.of(value) : undefined;
    if (pieces && index.kind !== 'ramp') this.vectors.of(index);
    for (let lane = 0; lane < lanes; lane++)
      this.ifTrue(extract(mask, lane), () => {
        const text = pieces ? laneOf(pieces, lane) : bare(this.scalars.text(value));
        this.writer.line(`${this.element(buffer, this.laneIndex(index, lane))} = ${text};`);
      });
  }

  private storeDense(stores: readonly Store[], { dynamic, stride }: Layout): void {
    const { arranger } = this.vectors;
    const [{ buffer, index }] = stores;
    const { element } = buffer;
    const { lanes } = index.type;
    const offsetOf = (s: Store) => (layoutOf(s.index) as Layout).offset;
    const sorted = stores.toSorted((a, b) => offsetOf(a) - offsetOf(b));
    const start = applyTo('add', dynamic, offsetOf(sorted[0]) + Math.min(0, stride * (lanes - 1)));
    if (stride === 1) return this.storeRun(buffer, start, this.vectors.of(sorted[0].value));
    const word = wordOf(element, stride);
    if (word) {
      const parts = sorted.map(({ value }, at) => applyTo('shl', resize(value, word, 'zext'), at * element.bits));
      const words = this.vectors.of(parts.reduce((a, b) => apply('or', a, b)));
      return this.storeRun(buffer, start, arranger.cast(words, element));
    }
    const perPiece = this.shuffledLanes(element, lanes);
    const names = sorted.flatMap(({ value }) => arranger.regroup(this.vectors.of(value), perPiece).names);
    const order = times(lanes * stores.length, (at) => {
      const lane = Math.floor(at / stores.length);
      return (at % stores.length) * lanes + (stride > 0 ? lane : lanes - 1 - lane);
    });
    this.storeRun(buffer, start, arranger.pick({ element, lanes: perPiece, names }, order));
  }

  private storeRun(buffer: Buffer, start: Expr, { lanes, names }: Pieces): void {
    const { unit } = this.writer;
    const { element } = buffer;
    const [type, lane, bytes] = [unit.vector(element, lanes), nameOf(element), lanes * bytesOf(element)];
    const store = unit.helper('void', `store_${lane}x${lanes}`, `${lane} *p, ${type} a`, () => {
      if (bytes >= 16) return `__builtin_memcpy(p, &a, ${bytes});`;
      const word = int(bytes * 8);
      return `${nameOf(word)} w = ((${unit.vector(word, 1)})a)[0]; __builtin_memcpy(p, &w, ${bytes});`;
    });
    const first = `&${this.element(buffer, start)}`;
    names.forEach((name, at) => this.writer.line(`${call(store, at > 0 ? `${first} + ${at * lanes}` : first, name)};`));
  }
}
