/** What the C back end knows of the processor, and the flags that its code has to be compiled with. */

export interface CTarget {
  /** 'portable' has 128-bit vectors and assumes nothing of their instructions. SSE means 4.2, and AVX2 comes with FMA. */
  readonly vectors: 'portable' | 'sse' | 'avx2' | 'avx512' | 'neon';
  /** Products may be fused with sums. */
  readonly fastMath: boolean;
  /** There is no JavaScript engine whose `Math` functions have to be matched. */
  readonly usesLibm?: boolean;
}

export const registerBytesOf = ({ vectors }: Pick<CTarget, 'vectors'>): number =>
  vectors === 'avx512' ? 64 : vectors === 'avx2' ? 32 : 16;

const instructionSets: Readonly<Record<CTarget['vectors'], readonly string[]>> = {
  portable: [],
  sse: ['-march=x86-64-v2'],
  avx2: ['-march=x86-64-v3'],
  avx512: ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  neon: [],
};

/** For gcc and clang alike. The code also needs the math library. */
export const flagsOf = ({ vectors }: CTarget): string[] => [
  '-std=gnu11',
  '-O2',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-ffp-contract=off',
  // Loops are vectorized already. The portable helpers spell out their lanes, and need those put together again.
  '-fno-tree-vectorize',
  '-ftree-slp-vectorize',
  ...instructionSets[vectors],
];

export const hasFma = ({ vectors }: Pick<CTarget, 'vectors'>): boolean => vectors !== 'portable' && vectors !== 'sse';
