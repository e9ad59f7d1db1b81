/** A point in the loop nest that is being built, where funcs may be computed or stored. */

import type { Buffer } from '../../core/types.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import type { Box } from '../binding.ts';
import type { FuncDefinition } from '../definitions.ts';
import type { Region } from './bounds.ts';
import type { Place } from './places.ts';

/** Where the values of a func or an input are. */
export interface Realization {
  /** Holds every coordinate that is used. */
  readonly box: Box;
  /** For each value of a tuple. */
  elementAt(coordinates: readonly Expr[], component: number): { readonly buffer: Buffer; readonly index: Expr };
}

/** Who runs a point of the nest: the host, all the threads of a GPU's block together, or each of them alone. */
export type Scope = 'host' | 'block' | 'thread';

export interface Frame {
  readonly parent: Frame | undefined;
  readonly scope: Scope;
  /** The loop whose body it is. A stage also has a frame around its outermost loop, with none. */
  readonly place: Place | undefined;
  /** One iteration ends before the next starts. */
  readonly isSerial: boolean;
  /** The variables that get a new value each time that control comes here. */
  readonly variables: Expr[];
  readonly realizations: Map<FuncDefinition, Realization>;
  /** Storage that funcs which are computed further in have asked for here. */
  readonly wrappers: ((body: Body) => Body)[];
  /** Of the funcs that are computed here or further in. */
  regions(): ReadonlyMap<FuncDefinition, Region>;
}

export function realizationIn(start: Frame, func: FuncDefinition): Realization | undefined {
  for (let frame: Frame | undefined = start; frame; frame = frame.parent)
    if (frame.realizations.has(func)) return frame.realizations.get(func);
  return undefined;
}
