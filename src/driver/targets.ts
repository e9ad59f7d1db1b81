/** The engine behind each value of the option `target`. */

import { nativeEngine } from '#native';
import { wasmEngine, type Engine } from './engine.ts';
import type { Settings } from './options.ts';

export const engineFor = ({ target, math }: Pick<Settings, 'target' | 'math'>): Engine =>
  target === 'native' ? nativeEngine(math === 'fast') : wasmEngine;
