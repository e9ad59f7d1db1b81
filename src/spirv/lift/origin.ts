/** Where a lifted instruction came from. It is the instruction's location, which passes hand on to whatever they make of it. */
import type { Location } from '../../core/diagnostics.ts';
import type { Id, Instruction } from '../module.ts';
import type { Code } from './forms.ts';

/** The debug instructions that are in force at some point of a function. */
export interface Place {
  readonly line?: Instruction;
  readonly debugLine?: Instruction;
  readonly scope?: Instruction;
  /** Where the function is inlined. */
  readonly site?: CallSite;
}

export interface CallSite {
  readonly place: Place;
  /** For each DebugInlinedAt in the callee, or 0 for none, the one that goes on through this call. */
  readonly chains: Map<Id, Id>;
}

export class Origin implements Location {
  readonly line = 0;
  readonly column = 0;

  constructor(
    readonly source: Instruction,
    readonly code: Code,
    readonly place: Place,
    /** It is of the function that is being rewritten, and not of a callee, so its id may be used again. */
    readonly isOwn: boolean,
  ) {}
}

export const originOf = ({ location }: { readonly location: Location }): Origin | undefined =>
  location instanceof Origin ? location : undefined;
