/** WebGPU in Node: the engine's own if it has one, or else the optional package `webgpu`. */
import { createRequire } from 'node:module';
import type { WebGpu } from './webgpu.ts';

let dawn: GPU | undefined;

/** Dawn lasts as long as what `create` gave, and holds the process only while it has work. */
export const webGpu: WebGpu = () => {
  const known = (globalThis as { navigator?: Partial<Navigator> }).navigator?.gpu ?? dawn;
  if (known) return known;
  try {
    const binding = createRequire(import.meta.url)('webgpu') as { create(flags: string[]): GPU };
    return (dawn = binding.create([]));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'MODULE_NOT_FOUND')
      return { problem: 'the package webgpu is not installed', help: 'run npm install webgpu' };
    const help = code === 'ERR_REQUIRE_ESM' ? 'use Node 20.19, 22.12 or later' : 'install it again';
    return { problem: `the package webgpu does not load: ${message.split('\n')[0]}`, help };
  }
};
