/** The ten comparisons of integers, and comparisons of expressions. */

import type { Scev } from './expression.ts';

export type Predicate = 'eq' | 'ne' | `${'s' | 'u'}${'l' | 'g'}${'t' | 'e'}`;

export interface Comparison {
  readonly predicate: Predicate;
  readonly left: Scev;
  readonly right: Scev;
}

export const isEquality = (predicate: Predicate): predicate is 'eq' | 'ne' => predicate.length === 2;
export const isSigned = (predicate: Predicate): boolean => predicate[0] === 's';
export const isStrict = (predicate: Predicate): boolean => predicate[2] === 't';
export const isLess = (predicate: Predicate): boolean => predicate[1] === 'l';
export const holdsWhenEqual = (predicate: Predicate): boolean => predicate === 'eq' || predicate[2] === 'e';

const orderings = ['uge', 'ugt', 'ule', 'ult', 'sge', 'sgt', 'sle', 'slt'] as const;

export const ordering = (signed: boolean, less: boolean, strict: boolean): Predicate =>
  orderings[(signed ? 4 : 0) + (less ? 2 : 0) + (strict ? 1 : 0)];

export const swapped = (p: Predicate): Predicate =>
  isEquality(p) ? p : ordering(isSigned(p), !isLess(p), isStrict(p));

export const inverse = (p: Predicate): Predicate =>
  isEquality(p) ? (p === 'eq' ? 'ne' : 'eq') : ordering(isSigned(p), !isLess(p), !isStrict(p));

export const comparison = (predicate: Predicate, left: Scev, right: Scev): Comparison => ({ predicate, left, right });

export const mirror = ({ predicate, left, right }: Comparison): Comparison =>
  comparison(swapped(predicate), right, left);

/** The same comparison, as `<`, `<=` or a test of equality. */
export const ascending = (it: Comparison): Comparison => (it.predicate[1] === 'g' ? mirror(it) : it);
