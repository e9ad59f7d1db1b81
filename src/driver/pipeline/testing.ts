/** Pipelines for the tests: every pass is verified, and the interpreter can stand in for wasm. */

import { interpretingEngine, verifyingEngineFor } from '../testing.ts';
import { compileOn, type compile } from './compile.ts';
import { located } from './misuse.ts';

const on =
  (engine: Parameters<typeof compileOn>[0]): typeof compile =>
  (outputs, options) =>
    located(() => compileOn(engine, outputs, options));

/** Runs on its target, with every loop that may be shared among threads shared, whether that pays or not. */
export const verifiedPipeline = on(verifyingEngineFor);

/** Memory that was never written or asked for holds junk, and an access out of range throws. */
export const interpretedPipeline = on(interpretingEngine);
