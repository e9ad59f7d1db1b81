/** What the functions of one C file share: its vector types, its helpers and its names. */

import { Namer } from '../../core/namer.ts';
import type { Printed } from '../../core/rows.ts';
import type { Type } from '../../core/types.ts';
import { registerBytesOf, type CTarget } from './target.ts';
import { bytesOf, nameOf } from './types.ts';

const cacheLine = 64;

export class Unit {
  readonly target: CTarget;
  readonly registerBytes: number;
  /** Helpers may name an instruction of AVX, where gcc would not find it in portable code. */
  readonly hasAvx: boolean;
  /** Each stands before its first use. */
  readonly typedefs = new Map<string, string>();
  readonly helpers = new Map<string, string>();
  readonly functions: string[] = [];
  readonly math = new Set<string>();
  frameBytes: number;
  tasks = 0;
  printed: Printed | undefined;
  private readonly namer = new Namer([]);
  private readonly marked = new Map<object, { name: string }>();

  constructor(target: CTarget, frameBytes: number) {
    this.target = target;
    this.registerBytes = registerBytesOf(target);
    this.hasAvx = this.registerBytes > 16;
    this.frameBytes = frameBytes;
  }

  /** It starts with a letter and ends in an underscore, or in two and a number. No keyword, macro or helper does. */
  nameOf(thing: { readonly name: string }): string {
    const marked = this.marked.get(thing) ?? { name: `${thing.name.slice(0, 40).replace(/^[^a-z]+|^$/i, 'v')}_` };
    this.marked.set(thing, marked);
    return this.namer.nameOf(marked);
  }

  /** Sets bytes of the frame aside, and returns their offset. */
  reserve(bytes: number): number {
    const offset = Math.ceil(this.frameBytes / cacheLine) * cacheLine;
    this.frameBytes = offset + bytes;
    return offset;
  }

  /** A vector that holds at least so many lanes. None is shorter than 16 bytes, since compilers handle those poorly. */
  vector(element: Type, lanes: number, isSigned = false): string {
    const bytes = Math.max(16, lanes * bytesOf(element));
    const lane = nameOf(element, isSigned);
    const name = `${lane}x${bytes / bytesOf(element)}`;
    if (!this.typedefs.has(name))
      this.typedefs.set(name, `typedef ${lane} ${name} __attribute__((vector_size(${bytes})));`);
    return name;
  }

  /** Defines a function when it is first asked for, and returns its name. */
  helper(result: string, name: string, parameters: string, body: () => string): string {
    if (!this.helpers.has(name)) this.helpers.set(name, `INLINE ${result} ${name}(${parameters}) { ${body()} }`);
    return name;
  }

  /** The pointer through which a function of `Math` is called, or libm's function. */
  hostFunction(name: string, arity: number): string {
    if (this.target.usesLibm) return `__builtin_${name.replace(/^hypot2$/, 'hypot')}`;
    const pointer = `polyloom_${name}`;
    const parameters = Array<string>(arity).fill('f64').join(', ') || 'void';
    this.math.add(name);
    this.helpers.set(pointer, `EXPORT f64 (*${pointer})(${parameters});`);
    return pointer;
  }

  /** In milliseconds. */
  clock(): string {
    const read = 'struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1e3 + t.tv_nsec * 1e-6;';
    this.helpers.set('milliseconds', `#include <time.h>\nstatic f64 milliseconds(void) { ${read} }`);
    return 'milliseconds';
  }
}
