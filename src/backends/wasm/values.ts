/** What the parts of the emitter share while they write one function: its code, and the values computed so far. */

import type { Expr } from '../../loops/ir.ts';
import { ScopedMap } from '../scoped-map.ts';
import { Shuffler, type Bytes } from './byte-maps.ts';
import type { Code, ModuleBuilder } from './encoder.ts';
import { simd } from './opcodes.ts';

export class Values {
  readonly code: Code;
  readonly module: ModuleBuilder;
  readonly shuffler: Shuffler;
  /** The wasm local of each scalar expression, and of each register that has a key. */
  readonly locals = new ScopedMap<Expr | string, number>();
  readonly vectors = new ScopedMap<Expr | string, Bytes>();

  constructor(code: Code, module: ModuleBuilder) {
    this.code = code;
    this.module = module;
    this.shuffler = new Shuffler(
      code,
      (key, compute) => this.cached(key, compute),
      (bytes) => code.simd(simd.constant, ...bytes),
    );
  }

  cached(key: Expr | string, compute: () => number): number {
    return this.locals.get(key) ?? this.locals.set(key, compute());
  }

  /** Runs `emit` for code that may be skipped, so that nothing it computes is relied on afterwards. */
  scoped(emit: () => void): void {
    this.locals.scoped(() => this.vectors.scoped(emit));
  }
}
