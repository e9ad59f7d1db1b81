// Adds floats and vectors to the random SSA functions: in variables, in arithmetic, and under the integers that they return.

import { bool, f32, i8, i32, scalarOf, withLanes } from '../../src/core/types.ts';
import { Writer } from './random-function.js';

const types = [f32, withLanes(f32, 4), withLanes(i8, 4)];
const floats = [0, -0, 1, -1, 2, 0.5, 0.1, Infinity, NaN];
const floatOperations = ['fadd', 'fsub', 'fmul', 'fdiv', 'fmin', 'fmax', 'lesser', 'fneg', 'fabs', 'floor'];
const unary = new Set(['fneg', 'fabs', 'floor']);

export class MixedWriter extends Writer {
  homes = new Map(types.map((type) => [type, this.declare('m', type)]));

  aggregate(operation, type, operands, indexes = []) {
    return this.append({ kind: 'aggregate', operation, indexes }, type, operands);
  }

  valueOfType(type, depth) {
    if (type === i8) return this.value(depth);
    const scalar = scalarOf(type);
    const some = (wanted = type) => this.valueOfType(wanted, depth - 1);
    const lanes = (make) => Array.from({ length: type.lanes }, make);
    const constant = (of) => this.fn.constant(of, scalar === f32 ? this.pick(floats) : this.draw(4));
    const choice = this.draw(depth > 0 ? 10 : 4);
    if (choice === 0)
      return type.lanes > 1 && this.draw(2)
        ? this.fn.composite(
            type,
            lanes(() => constant(scalar)),
          )
        : constant(type);
    if (choice === 1 && type === f32) return this.operate('fromInteger', f32, this.value(0));
    if (choice < 4) return this.read(this.homes.get(type));
    if (choice === 4) return this.operate('select', type, this.compare(type, depth - 1), some(), some());
    if (choice < 7) {
      const operation = this.pick(scalar === f32 ? floatOperations : ['add', 'sub', 'mul', 'and', 'smin']);
      return this.operate(operation, type, ...(unary.has(operation) ? [some()] : [some(), some()]));
    }
    if (type === f32) return this.laneOf(f32, depth - 1);
    if (choice === 7)
      return this.aggregate(
        'construct',
        type,
        lanes(() => this.valueOfType(scalar, 0)),
      );
    if (choice === 8) return this.aggregate('insert', type, [some(), some(scalar)], [this.draw(4)]);
    return this.aggregate(
      'shuffle',
      type,
      [some(), some()],
      lanes(() => this.draw(8)),
    );
  }

  laneOf(scalar, depth) {
    return this.aggregate('extract', scalar, [this.valueOfType(withLanes(scalar, 4), depth)], [this.draw(4)]);
  }

  compare(type, depth) {
    const operation = this.pick(scalarOf(type) === f32 ? ['flt', 'fle', 'feq'] : ['slt', 'eq']);
    return this.operate(
      operation,
      withLanes(bool, type.lanes),
      this.valueOfType(type, depth),
      this.valueOfType(type, 0),
    );
  }

  value(depth = 2) {
    const choice = depth > 0 ? this.draw(8) : -1;
    if (choice === 0) return this.laneOf(i8, depth);
    return choice === 1
      ? this.operate('trunc', i8, this.operate('toInt32', i32, this.valueOfType(f32, depth)))
      : super.value(depth);
  }

  condition() {
    return this.draw(4) ? super.condition() : this.compare(f32, 1);
  }

  simple() {
    const type = this.pick(types);
    const choice = this.draw(8);
    if (choice < 2) this.write(this.homes.get(type), this.valueOfType(type, 2));
    else if (choice === 2 && type.lanes > 1) {
      const lane = this.access(this.homes.get(type), [this.constant(this.draw(4))], scalarOf(type));
      this.write(lane, this.valueOfType(scalarOf(type), 1));
    } else super.simple();
  }
}
