/**
 * One call of a region on the GPU. The host goes through its part of the program and notes dispatches, and waits for the
 * device only where it needs a value from there. Arrays stay on the device until the end.
 */

import { packUniforms, type Layout } from '../../backends/gpu/layout.ts';
import { defined, InternalError } from '../../core/diagnostics.ts';
import { normalize, signed, type Buffer, type Scalar } from '../../core/types.ts';
import type { Triple } from '../../loops/gpu-kernel.ts';
import type { GpuProgram, Launch } from '../../loops/gpu/program.ts';
import { evaluator } from '../../loops/interpreter.ts';
import type { Body, Expr, Label, Local, Statement, Variable } from '../../loops/ir.ts';
import { Batch, type Slot } from '../../runtime/gpu/batch.ts';
import { usages, wholeWords } from '../../runtime/gpu/buffer-pool.ts';
import type { Gpu } from '../../runtime/gpu/device.ts';
import { arrayIsGone } from '../../runtime/gpu/errors.ts';
import { checkBufferSize, type Shader } from '../../runtime/gpu/limits.ts';
import { viewTypes, type NumericArray } from '../../runtime/views.ts';

export interface Dispatch extends Launch {
  readonly layout: Layout;
  readonly shader: Shader;
}

export interface Program extends GpuProgram {
  readonly dispatches: ReadonlyMap<Statement, Dispatch>;
  readonly results: Buffer;
  /** What the body asserts of the parameters alone. A call for which one fails needs another version. */
  readonly assumptions: readonly Expr[];
}

/** One of the caller's arrays, up to the last element that is touched. */
export interface Given {
  readonly elements: NumericArray | readonly number[];
  readonly end: number;
  /** What it holds matters. */
  readonly isNeeded: boolean;
}

/** Where the host's code ends early. */
export type Stop = Label | (Statement & { readonly kind: 'assert' });

/** A batch is submitted when it has this many dispatches. */
const batchLimit = 1024;

const bytesOf = ({ element }: Buffer, length: number) => (length * element.bits) / 8;
const viewOf = ({ element }: Buffer) => viewTypes[element.name as 'i32' | 'i64' | 'f32'];

export class GpuCall {
  private readonly gpu: Gpu;
  private readonly program: Program;
  private readonly given: ReadonlyMap<Buffer, Given>;
  private readonly results: Float64Array;
  private readonly variables: Map<Variable, Scalar>;
  private readonly locals = new Map<Local, Scalar>();
  private readonly lengths: Map<Buffer, number>;
  private readonly slots = new Map<Buffer, Slot>();
  private readonly taken: GPUBuffer[] = [];
  /** What the cells held when they were last fetched, unless a kernel has written them since. */
  private readonly cells = new Map<Buffer, NumericArray | undefined>();
  private batch: Batch;
  private noted = 0;
  private evaluate = this.newEvaluator();

  constructor(
    gpu: Gpu,
    program: Program,
    given: ReadonlyMap<Buffer, Given>,
    parameters: Map<Variable, Scalar>,
    results: Float64Array,
  ) {
    this.gpu = gpu;
    this.program = program;
    this.given = given;
    this.variables = parameters;
    this.results = results;
    this.lengths = new Map(program.cells);
    this.batch = new Batch(gpu, '');
  }

  /** `receive` gets the array's bytes at the end of `submit`, if a kernel has had it. */
  download(buffer: Buffer, receive: (bytes: ArrayBuffer) => void): void {
    const slot = this.slots.get(buffer);
    if (slot) this.batch.download(slot, receive);
  }

  /** Submits what is noted, and waits for it. */
  async submit(): Promise<void> {
    const { batch } = this;
    [this.batch, this.noted] = [new Batch(this.gpu, ''), 0];
    await batch.finish();
  }

  /** After a failure the buffers may be invalid, and are not used again. */
  release(hasFailed: boolean): void {
    if (hasFailed) for (const buffer of this.taken) buffer.destroy();
    else this.gpu.pool.give(this.taken);
  }

  async run(body: Body): Promise<Stop | undefined> {
    for (const s of body) {
      const dispatch = this.program.dispatches.get(s);
      const stop = await (dispatch ? this.dispatch(dispatch) : this.execute(s));
      if (stop) return stop;
    }
    return undefined;
  }

  private newEvaluator() {
    return evaluator((it) => [defined(this.variables.get(it), it.name)]);
  }

  private valueOf(e: Expr): Scalar {
    return this.evaluate(e)[0];
  }

  private numberOf(e: Expr): number {
    return Number(signed(e.type, this.valueOf(e)));
  }

  private async execute(s: Statement): Promise<Stop | undefined> {
    const { variables, locals } = this;
    switch (s.kind) {
      case 'let':
        return void variables.set(s.variable, this.valueOf(s.value));
      case 'load': {
        const element = this.valueOf(s.mask) ? (await this.elementsOf(s.buffer))[this.numberOf(s.index)] : 0;
        return void variables.set(s.variable, normalize(s.variable.type, element));
      }
      case 'store':
        if (this.valueOf(s.mask)) this.results[this.numberOf(s.index)] = Number(this.valueOf(s.value));
        return undefined;
      case 'random':
        return void variables.set(s.variable, Math.random());
      case 'declare':
        return void locals.set(s.local, normalize(s.local.type, 0));
      case 'read':
        return void variables.set(s.variable, defined(locals.get(s.local), s.local.name));
      case 'assign':
        return void locals.set(s.local, this.valueOf(s.value));
      case 'assert':
        return this.valueOf(s.condition) ? undefined : s;
      case 'if':
        return this.run(this.valueOf(s.condition) ? s.then : s.otherwise);
      case 'block': {
        const stop = await this.run(s.body);
        return stop === s.label ? undefined : stop;
      }
      case 'exit':
        return s.label;
      case 'allocate':
        this.lengths.set(s.buffer, this.numberOf(s.length));
        return this.run(s.body);
      case 'for':
      case 'while': {
        const [start, end] = s.kind === 'for' ? [this.numberOf(s.start), this.numberOf(s.end)] : [0, Infinity];
        for (let at = start; at < end; at++) {
          this.evaluate = this.newEvaluator();
          if (s.kind === 'for') variables.set(s.variable, normalize(s.variable.type, at));
          const stop = await this.run(s.body);
          if (stop) return stop;
        }
        return undefined;
      }
      case 'free':
      case 'atomic':
      case 'barrier':
        throw new InternalError(`the host has a statement of the kind ${s.kind}`);
    }
  }

  private async elementsOf(buffer: Buffer): Promise<ArrayLike<Scalar>> {
    const { cells } = this;
    if (!this.program.cells.has(buffer))
      return buffer === this.program.results ? this.results : defined(this.given.get(buffer), buffer.name).elements;
    if (!cells.get(buffer)) {
      for (const [stale, held] of cells) {
        const length = this.lengths.get(stale) as number;
        if (!held) this.download(stale, (bytes) => cells.set(stale, new (viewOf(stale))(bytes.slice(0), 0, length)));
      }
      await this.submit();
    }
    return defined(cells.get(buffer), buffer.name);
  }

  private async slotOf(buffer: Buffer): Promise<Slot> {
    const { gpu } = this;
    const original = this.program.twins.get(buffer);
    const given = this.given.get(original ?? buffer);
    const length = given?.end ?? defined(this.lengths.get(buffer), buffer.name);
    const [name, bytes] = [`\`${buffer.name}\``, wholeWords(bytesOf(buffer, length))];
    const known = this.slots.get(buffer);
    if (known && known.bytes >= bytes) return known;
    // An allocation in a loop may grow each time round.
    const room = known
      ? Math.max(bytes, Math.min(2 * known.bytes, gpu.limits.maxStorageBufferBindingSize & -4))
      : bytes;
    checkBufferSize(gpu.limits, name, room);
    await gpu.checked(name, () => this.taken.push(gpu.pool.take(room, usages.storage)));
    const slot = this.batch.borrow(name, this.taken.at(-1) as GPUBuffer, room);
    this.slots.set(buffer, slot);
    if (!given?.isNeeded) return slot;
    if (given.elements.length < length) throw arrayIsGone();
    const part = 'subarray' in given.elements ? given.elements.subarray(0, length) : given.elements.slice(0, length);
    const data = original ? new (viewOf(buffer) as typeof Float32Array)(part as Float64Array) : (part as NumericArray);
    return this.batch.upload(name, data, slot);
  }

  private async dispatch({ kernel, layout, shader, counts }: Dispatch): Promise<undefined> {
    const slots: Slot[] = [];
    for (const { buffer } of kernel.buffers) {
      slots.push(await this.slotOf(buffer));
      if (this.program.cells.has(buffer)) this.cells.set(buffer, undefined);
    }
    const values = kernel.parameters.map((it) => this.valueOf(it));
    const blocks = counts.map((it) => this.numberOf(it)) as unknown as Triple<number>;
    this.batch.dispatch(shader, slots, blocks, (first) => packUniforms(layout, first, values));
    if (++this.noted >= batchLimit) await this.submit();
    return undefined;
  }
}
