// The numbers, sizes and arrays that generated programs run on.

export const byteTypes = [Uint8Array, Uint8ClampedArray, Int8Array];
export const integerTypes = [...byteTypes, Int16Array, Uint16Array, Int32Array, Uint32Array];
export const floatTypes = [Float32Array, Float64Array];
export const elementTypes = [...integerTypes, ...floatTypes];

const integerEdges = [0, 1, -1, 127, 128, -128, 255, 256, 32767, -32768, 65535, 2 ** 31 - 1, -(2 ** 31)];
const wideEdges = [2 ** 24 + 1, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1, 2 ** 53, -(2 ** 53), 2 ** 63, 2 ** 64];
const roundingEdges = [0.5, -0.5, 1.5, 2.5, -2.5, 254.5, 255.5, 0.49999999999999994, 0.1, 2 ** 52 - 0.5];
const floatEdges = [-0, NaN, Infinity, -Infinity, 1e300, 5e-324, 1e-40, 3.5e38];
export const edgeValues = [...integerEdges, ...wideEdges, ...roundingEdges, ...floatEdges];

/** JavaScript source for a number, a boolean or `undefined`. */
export function literal(value) {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** A size up to `limit`, often at or beside a multiple of the vector width. */
export function size(random, limit = 70) {
  const nearMultiple = () => random.pick([4, 8, 16, 32, 48, 64]) + random.integer(-1, 1);
  const chosen = random.weighted([
    [1, () => random.integer(0, 3)],
    [3, nearMultiple],
    [4, () => random.integer(0, limit)],
  ]);
  return chosen <= limit ? chosen : random.integer(1, limit);
}

export function scalar(random) {
  return random.weighted([
    [4, () => random.integer(-9, 20)],
    [2, () => (random.fraction() - 0.5) * 20],
    [2, () => random.pick(edgeValues)],
  ]);
}

/** One style fills a whole array, since a NaN in every array would hide most mistakes in a reduction. */
export function filledArray(random, Type, length) {
  const spread = () => (random.fraction() - 0.5) * (floatTypes.includes(Type) ? 600 : 2 ** 32);
  const next = random.pick([
    spread,
    spread,
    () => random.fraction() * 256,
    () => random.integer(0, 9),
    () => random.integer(-40, 40) / 2,
    () => random.pick([0, -0, 0, -0, 1]),
    () => random.pick([0, -0, 0, -0, -1]),
    () => random.pick(integerEdges),
    () => random.pick(edgeValues),
    () => (random.chance(0.04) ? random.pick(floatEdges) : spread()),
  ]);
  return Type.from({ length: Math.max(0, length) }, next);
}
