/** Prints expressions as LLVM does. */

import type { Type } from '../core/types.ts';
import type { Block, Value } from '../ssa/ir.ts';
import { has, noSelfWrap, noSignedWrap, noUnsignedWrap, signedValue, type Scev } from './expression.ts';

export type Naming = (thing: Value | Block) => string;

export const typeText = ({ kind, bits, name }: Type): string => (kind === 'int' ? `i${bits}` : name);

const infix: Readonly<Partial<Record<Scev['kind'], string>>> = { add: '+', mul: '*', udiv: '/u' };

export function printScev(e: Scev, nameOf: Naming): string {
  const parts = e.operands.map((operand) => printScev(operand, nameOf));
  const flags = (has(e, noUnsignedWrap) ? '<nuw>' : '') + (has(e, noSignedWrap) ? '<nsw>' : '');
  switch (e.kind) {
    case 'constant':
      return e.bits === 1 ? String(e.value === 1n) : String(signedValue(e));
    case 'unknown':
      return nameOf(e.value);
    case 'trunc':
    case 'zext':
    case 'sext':
    case 'ptrtoint':
      return `(${e.kind} ${typeText(e.operands[0].type)} ${parts[0]} to ${typeText(e.type)})`;
    case 'addRec':
      return `{${parts.join(',+,')}}${flags || (has(e, noSelfWrap) ? '<nw>' : '')}<${nameOf(e.loop.header)}>`;
    default:
      return `(${parts.join(` ${infix[e.kind] ?? e.kind} `)})${flags}`;
  }
}
