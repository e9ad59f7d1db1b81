/** Lowers a loop once for each of the arrays that its variables may hold, so that the choice is made before the loop. */

import type { AnyNode } from 'acorn';
import type { Environment } from './environment.ts';
import type { Slot } from './flow-state.ts';
import { bindingsIn } from './local-functions.ts';
import type { Choice } from './values.ts';
import type { Variants } from './variants.ts';

/** The most copies of one loop. Past it, each access makes the choice. */
const copyLimit = 8;

export class Unswitcher {
  private copies = 1;
  private readonly environment: Environment;
  private readonly variants: Variants;

  constructor(environment: Environment, variants: Variants) {
    this.environment = environment;
    this.variants = variants;
  }

  lower(loop: AnyNode, lowerLoop: () => void): void {
    const { state } = this.environment;
    const held = this.choicesIn(loop);
    const keyAt = (at: number) => held.map(([, { shapes }]) => shapes[at].key).join('\0');
    const count = new Set(held[0]?.[1].shapes.map((_, at) => keyAt(at))).size;
    if (count === 0 || this.copies * count > copyLimit) return lowerLoop();
    this.copies *= count;
    const ends = this.variants.branch(held[0][1], keyAt).flatMap(({ edges, at }) => {
      if (!state.join(edges)) return [];
      const options = held.map(([, { shapes, parts }]) => this.variants.together(shapes[at], parts));
      held.forEach(([slot], which) => state.variables.set(slot, options[which]));
      this.lower(loop, lowerLoop);
      for (const [which, [slot, choice]] of state.reachable ? held.entries() : [])
        if (state.variables.get(slot) === options[which]) state.variables.set(slot, choice);
      return state.leave();
    });
    this.copies /= count;
    state.join(ends);
  }

  /** Some of the choices that the loop names and leaves alone, with one selector. Code for a primitive would not compile. */
  private choicesIn(loop: AnyNode): [Slot, Choice][] {
    const { environment } = this;
    const { variables } = environment.state;
    if (![...variables.values()].some(({ kind }) => kind === 'choice')) return [];
    const assigned = environment.assignedIn(loop);
    const all = bindingsIn(loop, environment.current.code.scopes).flatMap((slot): [Slot, Choice][] => {
      const value = assigned.has(slot) ? undefined : variables.get(slot);
      return value?.kind === 'choice' && value.shapes.every(({ kind }) => kind !== 'primitive') ? [[slot, value]] : [];
    });
    return all.filter(([, { selector }]) => selector === all[0][1].selector);
  }
}
