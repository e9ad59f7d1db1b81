// Repeatable input data for the benchmark kernels.

/** Returns a function that gives the same numbers in [0, 1) on every run. */
function sequence(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** An array of values spread evenly over [low, high). */
export function uniform(Type, length, low, high, seed = 1) {
  return fillUniform(new Type(length), low, high, seed);
}

export function fillUniform(values, low, high, seed) {
  const next = sequence(seed);
  const isFloat = values instanceof Float32Array || values instanceof Float64Array;
  for (let i = 0; i < values.length; i++) {
    const value = low + next() * (high - low);
    values[i] = isFloat ? value : Math.floor(value);
  }
  return values;
}

/** Gradients with some grain, so that branches are about as predictable as on a photograph. */
export function picture(Type, width, height, channels, seed = 1) {
  const next = sequence(seed);
  const pixels = new Type(width * height * channels);
  for (let y = 0, p = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      for (let c = 0; c < channels; c++) {
        const wave = Math.sin(x / (70 + 30 * c) + seed) * Math.cos(y / (110 - 20 * c));
        pixels[p++] = Math.floor(116 + 115 * wave + 24 * next());
      }
    }
  }
  return pixels;
}
