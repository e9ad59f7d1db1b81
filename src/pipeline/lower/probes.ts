/**
 * Makes a loop nest tell what it does. Before each event it stores that event's numbers in a buffer of their own, and last the
 * number of the probe at index 0. So they follow every renaming of the loops' variables, as any index does.
 */

import type { Location } from '../../core/diagnostics.ts';
import { index, type Buffer } from '../../core/types.ts';
import { always, integer } from '../../loops/expressions.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import type { Source } from '../definitions.ts';

/** A statement's numbers are its counters. Those of an access are its value, its index and its coordinates. */
export type Probe =
  | {
      readonly kind: 'statement';
      readonly stage: string;
      readonly counters: readonly string[];
      readonly location: Location;
    }
  | { readonly kind: 'load' | 'store'; readonly source: Source; readonly component: number };

export class Probes {
  readonly buffer: Buffer = { name: 'probe', element: index };
  readonly all: Probe[] = [];

  report(probe: Probe, numbers: readonly Expr[], location: Location, mask: Expr = always): Body {
    const store = (value: Expr, at: number) =>
      ({ kind: 'store', buffer: this.buffer, index: integer(at), value, mask, site: -1, location }) as const;
    return [...numbers.map((it, at) => store(it, at + 1)), store(integer(this.all.push(probe) - 1), 0)];
  }
}
