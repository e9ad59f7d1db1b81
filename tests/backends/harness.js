// Runs a body of loop IR in machine types through a back end and in the interpreter, and compares every buffer.

import loadWabt from 'wabt';
import { compileModule } from '../../src/backends/wasm/module.ts';
import { nowhere } from '../../src/core/diagnostics.ts';
import { bool, f64, i32, withLanes } from '../../src/core/types.ts';
import { applyTo, constant, counter, ramp, variable } from '../../src/loops/expressions.ts';
import { interpret } from '../../src/loops/interpreter.ts';
import { verify } from '../../src/loops/verify.ts';
import { heapMargin } from '../../src/runtime/program.ts';
import { show } from '../core/values.js';
import { canRun, hasCompiler, runAsC } from './c-runner.js';

const wabt = await loadWabt();
const memory = new WebAssembly.Memory({ initial: 32, maximum: 65536 });
const views = {
  i8: Uint8Array,
  i16: Uint16Array,
  i32: Uint32Array,
  i64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
};
const frameAddress = 1024;

export const number = (value) => constant(i32, value);
export const strided = (base, stride, lanes) => (lanes === 1 ? base : ramp(base, number(stride), lanes));
const access = (buffer, index, mask = constant(withLanes(bool, index.type.lanes), 1)) => ({
  buffer,
  index,
  mask,
  site: 0,
  location: nowhere,
});

/** Collects a loop of `steps` iterations. A buffer is its element type and its contents. */
export class Loop {
  body = [];
  buffers = [];

  constructor(steps) {
    this.steps = steps;
    this.counter = counter('i', number(0), number(steps));
  }

  buffer(element, cells) {
    this.buffers.push({ name: `buffer${this.buffers.length}`, element, cells });
    return this.buffers.at(-1);
  }

  /** The indexes at which the iterations go through a buffer, `lanes` elements at a time. */
  dense(lanes) {
    return strided(applyTo('mul', this.counter, lanes), 1, lanes);
  }

  load(buffer, index, { mask, range, overruns } = {}) {
    const loaded = variable('x', withLanes(buffer.element, index.type.lanes), range);
    this.body.push({ kind: 'load', variable: loaded, overruns, ...access(buffer, index, mask) });
    return loaded;
  }

  store(buffer, index, value, mask) {
    this.body.push({ kind: 'store', value, ...access(buffer, index, mask) });
  }

  /** Stores a value in a buffer of its own. */
  output(value) {
    const { lanes, kind } = value.type;
    const cells = Array(lanes * this.steps).fill(kind === 'float' ? 0 : 0n);
    this.store(this.buffer(withLanes(value.type, 1), cells), this.dense(lanes), value);
  }

  get whole() {
    const { counter: position, steps } = this;
    return [
      { kind: 'for', variable: position, start: number(0), end: number(steps), body: this.body, location: nowhere },
    ];
  }

  /** How the arrays that a back end has filled differ from the interpreter's, if they do. */
  difference(actual) {
    const { buffers, whole: body } = this;
    verify({ parameters: [], body }, 'building the test');
    const expected = buffers.map(({ cells }) => [...cells]);
    const over = (cells) => ({ length: cells.length, get: (at) => cells[at], set: (at, to) => (cells[at] = to) });
    interpret(body, new Map(), new Map(buffers.map((buffer, at) => [buffer, over(expected[at])])));
    for (const [which, { element, name }] of buffers.entries()) {
      const read = element.kind === 'float' ? Number : BigInt;
      const at = expected[which].findIndex((cell, place) => !Object.is(cell, read(actual[which][place])));
      if (at < 0) continue;
      const row = expected.slice(0, 3).map((cells) => show(cells[at]));
      return `${name}[${at}] is ${show(actual[which][at])}, not ${show(expected[which][at])} (row ${row.join()})`;
    }
    return undefined;
  }
}

function runAsWasm(body, buffers) {
  const { bytes } = compileModule({
    plan: { parameters: [], body: [] },
    run: { parameters: [], body },
    frame: { name: 'frame', element: f64 },
    slotCount: buffers.length + 1,
    planSlot: buffers.length,
    addressSlots: new Map(buffers.map((buffer, slot) => [buffer, slot])),
    frameParts: new Map(),
    sharedMemory: false,
  });
  const parsed = wabt.readWasm(bytes, {});
  parsed.validate();
  parsed.destroy();
  const frame = new Float64Array(memory.buffer, frameAddress, buffers.length);
  let address = heapMargin;
  const arrays = buffers.map(({ element, cells }, slot) => {
    const array = new views[element.name](memory.buffer, (frame[slot] = address), cells.length);
    array.set(element.name === 'i64' ? cells : cells.map(Number));
    address += cells.length * 8;
    return array;
  });
  new WebAssembly.Instance(new WebAssembly.Module(bytes), { env: { memory }, Math }).exports.run(frameAddress);
  return arrays;
}

export function loopOf(name, steps, build) {
  const loop = Object.assign(new Loop(steps), { name });
  build(loop);
  return loop;
}

const faultOf = (loop, actual) => [loop.difference(actual) ?? []].flat().map((fault) => `${loop.name}: ${fault}`);

function inC(description) {
  const [compiler, vectors, lanes] = description.split(':');
  const isMissing = !hasCompiler(compiler);
  if (isMissing && process.env.CI) throw new Error(`${compiler} is not installed`);
  return {
    name: `${compiler} for ${vectors}`,
    lanes: lanes.split(',').map(Number),
    skip: isMissing || !canRun(vectors),
    faultsOf(loops, sanitized = process.env.C_SANITIZE !== undefined) {
      const arrayOf = ({ element, cells }) =>
        views[element.name].from(element.name === 'i64' ? cells : cells.map(Number));
      const arrays = new Map(loops.flatMap(({ buffers }) => buffers.map((buffer) => [buffer, arrayOf(buffer)])));
      runAsC(
        compiler,
        { vectors, fastMath: false },
        loops.map((loop) => loop.whole),
        arrays,
        sanitized,
      );
      return loops.flatMap((loop) =>
        faultOf(
          loop,
          loop.buffers.map((buffer) => arrays.get(buffer)),
        ),
      );
    },
  };
}

/** Each runs a list of loops, and gives a list of their faults. `C_TARGETS` chooses others of the same form. */
export const backEnds = [
  {
    name: 'WebAssembly',
    lanes: [1, 4, 8, 16],
    faultsOf: (loops) => loops.flatMap((loop) => faultOf(loop, runAsWasm(loop.whole, loop.buffers))),
  },
  ...(process.env.C_TARGETS ?? 'gcc:avx2:1,16 clang-22:portable:4').split(' ').map(inC),
];

/** A row for each back end and each of its numbers of lanes. */
export const configurations = backEnds.flatMap((backEnd) => backEnd.lanes.map((lanes) => ({ ...backEnd, lanes })));
