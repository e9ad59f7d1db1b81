/** Rewrites expressions in the three types that every GPU has: bool, a word of 32 bits, and f32. */

import { defined, InternalError, nowhere } from '../../core/diagnostics.ts';
import { operations, type Operation } from '../../core/operations.ts';
import { fitsSigned, fitsUnsigned, rangeOfType } from '../../core/ranges.ts';
import { bool, f32, i32, isBool, type Type } from '../../core/types.ts';
import { apply, applyTo, constant, convert, counter, operationOf, variable } from '../../loops/expressions.ts';
import { UnsupportedOnGpu, type GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Body, Expr, Local, Statement, Variable } from '../../loops/ir.ts';
import { declare, readInto } from '../../loops/traversal.ts';
import { ScopedMap } from '../scoped-map.ts';
import { floatOfPair, floatOfWord, onFloats, pairOfFloat, wordOfFloat } from './floats.ts';
import { choosePair, onPairs, type Repeat } from './pairs.ts';
import { boolOfWord, onWords, signExtended, word, wordOfBool, zeroExtended } from './words.ts';

/** One expression, or the two words of a 64-bit integer. */
export type Parts = readonly Expr[];

export class Values {
  /** Where statements go. Some operations need a loop. */
  body: Statement[] = [];
  private readonly kernel: GpuKernel;
  private readonly known = new ScopedMap<Expr, Parts>();

  constructor(kernel: GpuKernel) {
    this.kernel = kernel;
  }

  refuse(problem: string): never {
    throw new UnsupportedOnGpu(`${this.kernel.name} cannot run on a GPU: ${problem}`);
  }

  typesOf(type: Type): readonly Type[] {
    if (type.lanes > 1) throw new InternalError(`${this.kernel.name} has a vector`);
    if (type === f32) return [f32];
    if (type.kind === 'int' && type.bits <= 32) return [isBool(type) ? bool : i32];
    if (type.kind === 'int' && type.bits === 64) return [i32, i32];
    return this.refuse(`it uses ${type.name}, which GPUs lack${type.kind === 'float' ? '; use f32' : ''}`);
  }

  /** What stands for a variable or a local. A range only carries over to the same type. */
  partsOf({ name, type, range }: Local): Local[] {
    return this.typesOf(type).map((it) => ({ name, type: it, range: it === type ? range : rangeOfType(it) }));
  }

  bind(original: Variable, parts: Parts): void {
    this.known.set(original, tightened(original, parts));
  }

  /** The statements that `emit` appends, as a body of their own. */
  nested(emit: () => void): Body {
    const outer = this.body;
    const inner: Statement[] = (this.body = []);
    this.known.scoped(emit);
    this.body = outer;
    return inner;
  }

  one(e: Expr): Expr {
    return this.of(e)[0];
  }

  of(e: Expr): Parts {
    return this.known.get(e) ?? this.known.set(e, tightened(e, this.compute(e)));
  }

  private readonly repeat: Repeat = (times, first, step) => {
    const location = nowhere;
    const locals = first.map(({ type }): Local => ({ name: 'state', type, range: rangeOfType(type) }));
    const body: Statement[] = [];
    const next = step(locals.map((local) => readInto(body, local, location)));
    body.push(...locals.map((local, at): Statement => ({ kind: 'assign', local, value: next[at], location })));
    this.body.push(...locals.flatMap((local, at) => declare(local, first[at], location)));
    this.body.push({
      kind: 'for',
      variable: counter('step', word(0), times),
      start: word(0),
      end: times,
      body,
      location,
    });
    return locals.map((local) => readInto(this.body, local, location));
  };

  private compute(e: Expr): Parts {
    const [a] = e.operands;
    // Narrowing takes a wide integer to f32 by way of f64.
    if (e.type === f32 && operationOf(e) === 'fconvert' && operationOf(a) === 'fromInteger')
      return this.operate('fromInteger', a.operands[0].type, f32, [this.of(a.operands[0])]);
    const types = this.typesOf(e.type);
    if (e.kind === 'constant')
      return types.map((type, at) => constant(type, at === 0 ? e.value : BigInt(e.value) >> 32n));
    if (e.kind !== 'operation') return defined<Parts>(undefined, `value of ${e.kind === 'variable' ? e.name : e.kind}`);
    const operands = e.operands.map((it) => this.of(it));
    return this.operate(e.operation, e.operands[e.operands.length - 1].type, e.type, operands);
  }

  /** `from` is the type of the last operand. */
  operate(operation: Operation, from: Type, to: Type, operands: readonly Parts[]): Parts {
    const firsts = operands.map(([first]) => first);
    const words = () => firsts.map((it) => (isBool(from) ? wordOfBool(it) : it));
    const result = (it: Expr) => [isBool(to) && !isBool(it.type) ? boolOfWord(it) : it];
    const [x] = firsts;
    switch (operations[operation].signature) {
      case 'select':
        return choosePair(x, operands[1], operands[2]);
      case 'logical':
        return [apply(operation, x)];
      case 'integer':
      case 'compareIntegers':
        if (operation === 'within') return operands[0];
        if (from.bits === 64) return onPairs(operation, operands, this.repeat);
        if (isBool(from) && ['and', 'or', 'xor'].includes(operation)) return [apply(operation, ...firsts)];
        return result(onWords(operation, words(), from.bits));
      case 'float':
      case 'compareFloats':
        return [onFloats(operation, firsts, this.repeat)];
      case 'widen': {
        const low = (operation === 'sext' ? signExtended : zeroExtended)(words()[0], from.bits);
        return to.bits <= 32 ? [low] : [low, operation === 'sext' ? applyTo('ashr', low, 31) : word(0)];
      }
      case 'shorten':
        return result(x);
      case 'integerToFloat':
        return [from.bits === 64 ? floatOfPair(operands[0]) : floatOfWord(signExtended(words()[0], from.bits))];
      case 'floatToInteger':
        if (to.bits === 64) return pairOfFloat(x);
        return result(wordOfFloat(operation === 'toInt32' ? operation : 'toInteger', x, to.bits));
      case 'floatToFloat':
        return [x];
      case 'sameBits':
        return [convert(operation, to, x)];
    }
  }
}

/** The high word of a small number follows from the low one. */
function tightened({ range }: Expr, parts: Parts): Parts {
  const [low] = parts;
  if (parts.length === 1) return parts;
  return fitsUnsigned(range, 32) ? [low, word(0)] : fitsSigned(range, 32) ? [low, applyTo('ashr', low, 31)] : parts;
}

export const variableLike = ({ name, type, range }: Local): Variable => variable(name, type, range);
