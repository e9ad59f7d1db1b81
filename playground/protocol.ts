/** What the page and the worker that runs the user's code say to each other. Lines count from 1, in the editor's text. */

export const languages = ['js', 'spirv', 'llvm'] as const;
export type Language = (typeof languages)[number];

export interface Picture {
  readonly width: number;
  readonly height: number;
  readonly data: Uint8Array | Uint8ClampedArray;
}

export interface Job {
  readonly language: Language;
  readonly source: string;
  /** Without one, the worker paints the sample and sends it back. */
  readonly photo?: Picture;
}

export interface Note {
  readonly line: number;
  readonly kind: string;
  readonly message: string;
  readonly help?: string;
}

export interface Listing {
  readonly name: string;
  readonly lines: readonly { readonly text: string; readonly line?: number }[];
  readonly unavailable?: string;
}

export interface Bar {
  readonly label: string;
  readonly value: number;
  readonly text: string;
}

export interface Summary {
  readonly headline: string;
  readonly caption: string;
  readonly verdict?: { readonly isGood: boolean; readonly text: string };
  readonly bars?: readonly Bar[];
  readonly facts?: readonly (readonly [name: string, value: string])[];
  readonly picture?: Picture;
}

export interface Access {
  /** A place in the trace's `funcs`. */
  readonly func: number;
  readonly x: number;
  readonly y: number;
  /** Tells apart the points of a func, counting all its dimensions. */
  readonly point: number;
  /** Where it lies in the func's storage. */
  readonly index: number;
  readonly value: number;
}

/** The computation of one point. */
export interface Step {
  readonly loads: readonly Access[];
  readonly store: Access;
  readonly counters: string;
}

export interface Trace {
  readonly funcs: readonly string[];
  readonly steps: readonly Step[];
  /** It was too long, and holds only the beginning. */
  readonly isCut: boolean;
}

export type Report =
  | { readonly kind: 'status'; readonly text: string }
  | { readonly kind: 'log'; readonly text: string }
  | { readonly kind: 'sample'; readonly photo: Picture }
  | { readonly kind: 'notes'; readonly notes: readonly Note[]; readonly removedLines?: readonly number[] }
  | { readonly kind: 'summary'; readonly summary: Summary }
  | { readonly kind: 'listings'; readonly listings: readonly Listing[]; readonly hasOrder?: boolean }
  | { readonly kind: 'trace'; readonly trace: Trace | string }
  | { readonly kind: 'failure'; readonly message: string; readonly line?: number }
  | { readonly kind: 'done' };

export type Send = (report: Report) => void;
