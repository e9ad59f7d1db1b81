/** IEEE 754 half precision, which Node 20 has neither a typed array nor a `Math` function for. */

/** The exponent of a finite magnitude as an f16, which is -14 for the subnormals. */
function exponentOf(size: number): number {
  let exponent = -14;
  while (size >= 2 ** (exponent + 1)) exponent++;
  return exponent;
}

/** The nearest f16, with ties to even. */
export function roundToHalf(value: number): number {
  const size = Math.abs(value);
  if (size === 0 || Number.isNaN(size)) return value;
  if (size >= 65520) return value * Infinity;
  // An f64 of this size has the f16's last place as its own, so the addition does the rounding.
  const shifter = 2 ** (exponentOf(size) + 42);
  return Math.sign(value) * (size + shifter - shifter);
}

export function halfToBits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(roundToHalf(value));
  if (size === Infinity) return sign | 0x7c00;
  const exponent = exponentOf(size);
  return sign | (((exponent + 14) << 10) + size * 2 ** (10 - exponent));
}

export function halfFromBits(bits: number): number {
  const [sign, field, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (field === 31) return fraction ? NaN : sign * Infinity;
  return sign * (field === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (field - 25));
}
