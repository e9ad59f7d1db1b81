/** The bodies of the helpers for vector operations that C has no operator for: one instruction with AVX, else portable. */

import type { Operation } from '../../core/operations.ts';
import { int, type Type } from '../../core/types.ts';
import type { Idiom } from '../idioms.ts';
import { capacityOf, instruction, suffixOf, times, type Pieces } from './pieces.ts';
import { builtinOf } from './scalars.ts';
import { literalOf } from './types.ts';
import type { Unit } from './unit.ts';

/** The immediate operands that say which way to round, with no exception raised. */
const roundings: Readonly<Partial<Record<Operation, number>>> = { roundEven: 8, floor: 9, ceil: 10, ftrunc: 11 };

const byLanes = (vector: string, lanes: number, each: (lane: number) => string) =>
  `return (${vector}){${times(lanes, each).join(', ')}};`;

export function helperBody(unit: Unit, operation: Operation, shape: Omit<Pieces, 'names'>): string | undefined {
  const { element, lanes } = shape;
  const [own, bits] = [unit.vector(element, lanes), unit.vector(int(element.bits), lanes)];
  const suffix = suffixOf(element);
  const isWidest = unit.target.vectors === 'avx512';
  const hasInstruction = unit.hasAvx && (suffix !== 'q' || isWidest);
  const sign = literalOf(int(element.bits), 1n << BigInt(element.bits - 1));
  const choice = (condition: string, a: string, b: string) =>
    `${bits} m = (${bits})(${condition}); return (${own})((m & (${bits})${a}) | (~m & (${bits})${b}));`;
  const signed = (name: string) => `(${unit.vector(element, lanes, true)})${name}`;
  switch (operation) {
    case 'fneg':
      return 'return -a;';
    case 'fabs':
      return `return (${own})((${bits})a & ~${sign});`;
    case 'abs':
      return hasInstruction ? instruction(own, `vpabs${suffix}`) : choice(`${signed('a')} < 0`, '-a', 'a');
    case 'smin':
    case 'smax':
    case 'umin':
    case 'umax': {
      if (hasInstruction) return instruction(own, `vp${operation.slice(1)}${operation[0]}${suffix}`, 'ab');
      const less = operation[0] === 's' ? `${signed('a')} < ${signed('b')}` : 'a < b';
      return operation.endsWith('min') ? choice(less, 'a', 'b') : choice(less, 'b', 'a');
    }
    // The instructions give their second operand unless the first is strictly less, or strictly greater.
    case 'lesser':
      return hasInstruction ? instruction(own, `vmin${suffix}`, 'ba') : choice('b < a', 'b', 'a');
    case 'greater':
      return hasInstruction ? instruction(own, `vmax${suffix}`, 'ba') : choice('a < b', 'b', 'a');
    case 'fmin':
    case 'fmax': {
      const lesser = unit.helper(
        own,
        `lesser_${own}`,
        `${own} a, ${own} b`,
        () => helperBody(unit, 'lesser', shape) ?? '',
      );
      // The two orders differ only for NaN and for zeros, where the union of their bits is NaN or -0.
      const least = `(${own})((${bits})${lesser}(a, b) | (${bits})${lesser}(b, a))`;
      return operation === 'fmin' ? `return ${least};` : `a = -a; b = -b; return -${least};`;
    }
    default: {
      const rounding = roundings[operation];
      if (!rounding && operation !== 'sqrt') return undefined;
      if (!unit.hasAvx) return byLanes(own, capacityOf(shape), (at) => `${builtinOf(operation, element)}(a[${at}])`);
      return instruction(
        own,
        rounding ? `${isWidest ? 'vrndscale' : 'vround'}${suffix} $${rounding},` : `vsqrt${suffix}`,
      );
    }
  }
}

/** `name` is fmadd, fnmadd or fmsub. */
export function fusedBody(unit: Unit, name: string, type: Type, vector: string, lanes: number): string {
  if (unit.hasAvx) return `__asm__("v${name}231${suffixOf(type)} %2, %1, %0" : "+v"(c) : "v"(a), "v"(b)); return c;`;
  const [product, addend] = [name === 'fnmadd' ? '-' : '', name === 'fmsub' ? '-' : ''];
  return byLanes(vector, lanes, (at) => `${builtinOf('fma', type)}(${product}a[${at}], b[${at}], ${addend}c[${at}])`);
}

export function idiomInstruction({ kind, operands: [{ type }], extend }: Idiom): string {
  const unsigned = extend === 'zext' ? 'u' : '';
  const stems = {
    saturatingSum: `vpadd${unsigned}s`,
    saturatingDifference: `vpsub${unsigned}s`,
    average: 'vpavg',
    roundedProduct: 'vpmulhrs',
    highProduct: `vpmulh${unsigned}`,
  };
  return stems[kind] + suffixOf(type);
}
