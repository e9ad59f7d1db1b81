/** The engine behind each value of the option `target`. */

import { nativeEngine } from '#native';
import { wasmEngine, type Engine } from './engine.ts';
import type { Settings } from './options.ts';

/** A region for the GPU is compiled by `gpu/compile.ts`, at its first call that is not tiny, and is not kept on disk. */
const gpuEngine: Engine = { ...wasmEngine, compileCost: 0, leastWorkInLoop: 2e6, storage: undefined };

export const engineFor = ({ target, math }: Pick<Settings, 'target' | 'math'>): Engine =>
  target === 'native' ? nativeEngine(math === 'fast') : target === 'webgpu' ? gpuEngine : wasmEngine;
