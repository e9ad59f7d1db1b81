/** The largest input that is taken. Anything past a limit is refused before work is spent on it. */

export const limits = {
  /** Of a binary module: 64 MiB. */
  words: 2 ** 24,
  instructions: 2 ** 22,
  /** Of assembly text. */
  characters: 2 ** 28,
  /** Selections and loops inside each other, as in the specification's "Universal Limits". */
  constructDepth: 1023,
  /** Vectors, matrices, arrays, structures and pointers inside each other. */
  typeDepth: 1023,
} as const;
