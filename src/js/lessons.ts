/** What the attempts at one version of a region have found out. Lowering assumes the simplest case, and starts again when it learns better. */

import type { Remark } from '../core/diagnostics.ts';
import type { Input } from './specialization.ts';
import type { State } from './variants.ts';

/** Lowering has learnt something that it needed to know earlier, and has to start again. */
export class StartAgain extends Error {}

/** Of an input, by its path. */
export type InputTopic =
  /** The characters of this string are read. */
  | 'text'
  /** This array is written, so its contents are not to be relied on. */
  | 'written'
  /** This plain array is given something other than numbers, than integers, than those of 32 bits, or than signed ones. */
  | 'tagged'
  | 'fractional'
  | 'wide'
  | 'unsigned'
  /** A view of another type overlaps it. */
  | 'overlaps'
  /** It is read far before its start. */
  | 'far'
  | 'farther'
  /** Its length changes. */
  | 'grows'
  /** It is taken element by element, whatever it holds. */
  | 'flat'
  /** It is taken like an object, and each element is an input of its own. */
  | 'listed'
  /** Its rows change places. */
  | 'ordered'
  /** Its rows or objects are compared. */
  | 'distinct'
  /** It is given members of the input whose path is the detail. */
  | 'holds'
  /** The detail is a property of its objects that is read or assigned, or a method that all its members have. */
  | 'key'
  | 'assigned'
  | 'shared'
  /** An array that is made here outlives the next one. */
  | 'kept';

export type Topic =
  | InputTopic
  /** A variable of this name holds one array or object at one time and another at another, or cannot be followed so. */
  | 'varies'
  | 'lost'
  /** The detail is a property that a loop follows from object to object. */
  | 'linked'
  /** The inlined call with this number calls itself, at the place in the detail. */
  | 'recursive'
  /** An access of the region has been out of range, or a count has grown huge. */
  | 'strays'
  | 'huge'
  /** A plain array of integers has given something other than a number. */
  | 'mixed'
  /** A run has reached a cold path in this arm, where JavaScript is to take over, or the variables there cannot be handed to it. */
  | 'resumed'
  | 'unresumable'
  /** The literal at this site has the detail assigned, or has to lie in memory. */
  | 'mutable'
  | 'stored';

/** A lesson as text, in which form a cold path can carry it. */
export const lesson = (topic: Topic, subject: string | number, detail = ''): string =>
  `${topic}\0${subject}\0${detail}`;

export const [strays, huge] = [lesson('strays', ''), lesson('huge', '')];

/** How an input is reached, in terms that hold in every attempt. */
export interface Route extends Pick<Input, 'root' | 'key' | 'trusted' | 'aspect'> {
  readonly parent: string | undefined;
  readonly name: string;
}

export class Lessons {
  /** The sites of the accesses that may be out of range. */
  readonly guarded: Set<number>;
  /** Those of them where that is a cold path. */
  readonly hopeful = new Set<number>();
  /** The paths of the properties that are assigned. */
  readonly fields: string[] = [];
  /** The paths of the views that overlap others, as far as they have been met. */
  readonly views: string[] = [];
  /** The arms of conditions that cannot be compiled, and why. */
  readonly cold = new Map<number, Remark>();
  /** For each loop, what its varying variables may hold at the start of an iteration. */
  readonly states = new Map<string, State[]>();
  readonly routes = new Map<string, Route>();
  readonly bases = new Map<string, number>();
  /** Whether fast math may compute in f32. */
  singlePrecision = false;
  private readonly facts: Set<string>;

  /** `facts` are the lessons of runs that took a cold path. */
  constructor(guarded: Iterable<number>, facts: Iterable<string>) {
    this.guarded = new Set(guarded);
    this.facts = new Set(facts);
  }

  knows(topic: Topic, subject: string | number, detail?: string): boolean {
    return this.facts.has(lesson(topic, subject, detail));
  }

  details(topic: Topic, subject: string | number): string[] {
    const start = lesson(topic, subject);
    return [...this.facts].filter((fact) => fact.startsWith(start)).map((fact) => fact.slice(start.length));
  }

  /** Tells whether it is new. */
  note(topic: Topic, subject: string | number, detail?: string): boolean {
    if (this.knows(topic, subject, detail)) return false;
    this.facts.add(lesson(topic, subject, detail));
    // These change what kind of value something is, and so what was made of it.
    if (!['text', 'varies', 'lost', 'flat', 'listed', 'linked', 'stored', 'kept', 'holds', 'recursive'].includes(topic))
      return true;
    this.states.clear();
    this.cold.clear();
    if (topic === 'linked' || topic === 'flat') this.fields.length = 0;
    return true;
  }

  /** Starts again if it is new. */
  learn(topic: Topic, subject: string | number, detail?: string): void {
    if (this.note(topic, subject, detail)) throw new StartAgain();
  }

  /** The same for several. */
  learnAll(topic: Topic, subjects: Iterable<string | number>, detail?: string): void {
    if ([...subjects].filter((subject) => this.note(topic, subject, detail)).length > 0) throw new StartAgain();
  }
}
