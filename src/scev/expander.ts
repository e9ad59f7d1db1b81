/** Turns an expression back into code, in either IR. */

import type { Operation } from '../core/operations.ts';
import type { Type } from '../core/types.ts';
import type { Loop } from '../ssa/control-flow.ts';
import type { Value } from '../ssa/ir.ts';
import { atIteration } from './recurrences.ts';
import { signedValue, type Scev } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export interface Target<Node> {
  constant(type: Type, value: bigint): Node;
  value(value: Value): Node;
  operation(operation: Operation, type: Type, ...operands: Node[]): Node;
  /** How often the back edge of a loop that is running has been taken. */
  iteration(loop: Loop, type: Type): Node;
}

/** On `index`, only what is not negative is ever divided or compared as unsigned. */
const onIndex: Readonly<Partial<Record<Operation, Operation>>> = { udiv: 'floorDiv', umin: 'smin', umax: 'smax' };

/** For integer expressions. No core operation gives poison, so `umin_seq` is a plain minimum. */
export function expand<Node>(se: ScalarEvolution, root: Scev, target: Target<Node>): Node {
  const done = new Map<Scev, Node>();
  const code = (e: Scev): Node => {
    if (!done.has(e)) done.set(e, make(e));
    return done.get(e) as Node;
  };
  const make = (e: Scev): Node => {
    const { type } = e;
    switch (e.kind) {
      case 'constant':
        return target.constant(type, signedValue(e));
      case 'unknown':
      case 'ptrtoint':
        return e.kind === 'unknown' ? target.value(e.value) : code(e.operands[0]);
      case 'trunc':
      case 'zext':
      case 'sext':
        return target.operation(e.kind, type, code(e.operands[0]));
      case 'addRec': {
        // C(k, n) depends on more low bits of k than it has itself.
        const wide = e.operands.length > 2 && type.kind === 'int' ? se.integerType(e.bits + e.operands.length) : type;
        const k = se.iterationOf(e.loop, wide);
        done.set(k, target.iteration(e.loop, wide));
        return code(atIteration(se, e, k));
      }
      default: {
        const plain = e.kind === 'umin_seq' ? 'umin' : e.kind;
        const operation = (type.kind === 'index' && onIndex[plain]) || plain;
        return e.operands.map(code).reduce((a, b) => target.operation(operation, type, a, b));
      }
    }
  };
  return code(root);
}
