/** What an instruction's source allows the optimizer to assume, as the bits of one number. */

import type { Operation } from './operations.ts';

export const licences = {
  /** Where one of these does not hold, the result is poison. */
  noSignedWrap: 1,
  noUnsignedWrap: 2,
  /** A division or right shift loses no bits. */
  exact: 4,
  /** The operands of an `or` have no bit in common. */
  disjoint: 8,
  /** On floats, these allow results that differ in the named way. */
  reassociate: 16,
  noNaN: 32,
  noSignedZero: 64,
  reciprocal: 128,
  /** The result, integer or float, may be computed with fewer bits, as SPIR-V's RelaxedPrecision allows. */
  lowPrecision: 256,
} as const;

export type Licence = keyof typeof licences;

export const isLicence = (name: string): name is Licence => Object.hasOwn(licences, name);

export const licenceBits = (names: readonly Licence[]): number =>
  names.reduce((bits, name) => bits | licences[name], 0);

export const licenceNames = (bits: number): Licence[] =>
  Object.keys(licences)
    .filter(isLicence)
    .filter((name) => bits & licences[name]);

/** These are permissions and not facts about the operands, so they pass to whatever replaces an instruction. */
export const floatLicences = licenceBits(['reassociate', 'noNaN', 'noSignedZero', 'reciprocal', 'lowPrecision']);

const noWrap = licenceBits(['noSignedWrap', 'noUnsignedWrap']);
const promises: Readonly<Partial<Record<Operation, number>>> = {
  add: noWrap,
  sub: noWrap,
  mul: noWrap,
  shl: noWrap,
  trunc: noWrap,
  sdiv: licences.exact,
  udiv: licences.exact,
  ashr: licences.exact,
  lshr: licences.exact,
  or: licences.disjoint,
};

/** The integer licences that say nothing about an operation, such as `exact` on a product. A rule does not ask it for them. */
export const vacuousLicences = (operation: Operation): number => ~floatLicences & ~(promises[operation] ?? 0);
