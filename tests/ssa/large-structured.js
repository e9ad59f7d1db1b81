// Structured functions of any size, in the shapes that make a careless pass quadratic.

import { bool, i8, i32 } from '../../src/core/types.ts';
import { pruneEdges } from '../../src/ssa/edges.ts';
import { StructuredWriter } from './structured-writer.js';

class LargeWriter extends StructuredWriter {
  emit(...operands) {
    return this.builder.append({ kind: 'foreign', name: 'emit', effects: 'writes', mayNotReturn: false }, i8, operands);
  }

  /** Changes a variable, in a way that cannot be folded or speculated. */
  work() {
    this.write(this.pick(this.variables), this.emit(this.value()));
  }

  /** Goes on in the first arm, and gives the merge. */
  open() {
    const [arm, merge] = [this.block(), this.block()];
    const condition = this.builder.apply('slt', this.emit(), this.value());
    this.builder.block.construct = { merge, control: [0] };
    this.leave([condition], [arm, merge]);
    return merge;
  }

  /** Goes on in the body, and gives what closes the loop. */
  openLoop(trips) {
    const counter = this.declare('i');
    const [header, body, continuation, merge] = Array.from({ length: 4 }, () => this.block());
    this.write(counter, this.number(0));
    this.leave([], [header]);
    header.construct = { merge, continuation, control: [trips ? 1 : 0] };
    this.leave(
      [this.builder.apply('slt', this.read(counter), trips ? this.number(trips) : this.inputs[0])],
      [body, merge],
    );
    const close = () => {
      this.leave([], [continuation]);
      this.write(counter, this.builder.apply('add', this.read(counter), this.number(1)));
      this.leave([], [header], merge);
    };
    return { merge, continuation, close };
  }

  exitIf(operands, successors) {
    const merge = this.open();
    this.leave(operands, successors, merge);
  }

  end() {
    this.builder.block.operands = [this.read(this.variables[0])];
    pruneEdges(this.fn);
    return this.fn;
  }
}

const times = (count, make) => Array.from({ length: count }, make);
const shape = (write) => (count) => {
  const writer = new LargeWriter(1, []);
  write(writer, count);
  return writer.end();
};
const call = (w, callee) =>
  w.write(w.variables[0], w.builder.append({ kind: 'call', callee }, i8, [w.value(), w.value()]));
const returns = shape((w, count) => times(count, () => w.exitIf([w.value()], [])));

function cases(w, count, selector) {
  const [merge, ...arms] = times(count + 1, () => w.block());
  Object.assign(w.builder.block, { construct: { merge, control: [0] }, cases: arms.map((_, at) => BigInt(at)) });
  w.leave([selector], [merge, ...arms], arms[0]);
  arms.forEach((_, at) => {
    if (at % 3 > 0) w.work();
    w.leave([], [(at % 3 === 1 && arms[at + 1]) || merge], arms[at + 1] ?? merge);
  });
}

/** Each takes a number of parts, which are about ten instructions each. */
export const largeShapes = {
  ifs: shape((w, count) =>
    times(count, () => {
      const merge = w.open();
      w.work();
      w.leave([], [merge]);
    }),
  ),
  selects: shape((w, count) =>
    times(count, () => {
      const merge = w.open();
      w.write(w.pick(w.variables), w.value());
      w.leave([], [merge]);
    }),
  ),
  nestedIfs: shape((w, count) => {
    const merges = times(count, () => w.open());
    w.work();
    for (const merge of merges.toReversed()) w.leave([], [merge]);
  }),
  nestedLoops: shape((w, count) => {
    const loops = times(count, () => w.openLoop());
    w.work();
    for (const { close } of loops.toReversed()) close();
  }),
  unrolledLoops: shape((w, count) =>
    times(count, () => {
      const { close } = w.openLoop(2);
      w.work();
      close();
    }),
  ),
  breaks: shape((w, count) => {
    const { merge, continuation, close } = w.openLoop();
    times(count, (_, at) => {
      w.work();
      w.exitIf([], [at % 2 ? merge : continuation]);
    });
    close();
  }),
  cases: shape((w, count) => cases(w, count, w.builder.convert('zext', i32, w.emit()))),
  returns: shape((w, count) => call(w, returns(count))),
  calls: shape((w, count) => {
    const callee = returns(2);
    times(Math.ceil(count / 3), () => call(w, callee));
  }),
  deadArms: shape((w, count) => {
    const merges = times(count, () => {
      const { block } = w.builder;
      const merge = w.open();
      block.operands = [w.fn.constant(bool, 1)];
      return merge;
    });
    for (const merge of merges.toReversed()) w.leave([], [merge]);
  }),
};
