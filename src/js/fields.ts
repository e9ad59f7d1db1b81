/** Keeps the properties that a region assigns in variables, which are read at its entry and written back at its end. */

import type { FlowState, Slot } from './flow-state.ts';
import { StartAgain, type InputTable } from './input-table.ts';
import type { Input } from './specialization.ts';
import type { JsValue } from './values.ts';

/** The inputs that lead from a root to a property. */
export type Chain = readonly Input[];

export interface Field extends Slot {
  /** Of the object. */
  readonly position: number;
}

export const fieldLimit = 64;

export class Fields {
  readonly all: Field[] = [];
  private readonly table: InputTable;
  private readonly chains: Chain[];

  /** `chains` are what earlier attempts found to be assigned. */
  constructor(table: InputTable, state: FlowState, chains: Chain[]) {
    this.table = table;
    this.chains = chains;
    for (const [{ root }, ...properties] of chains) {
      let value = table.root(root, 'object');
      let position = -1;
      for (const { key, trusted } of properties) {
        position = (value as JsValue & { kind: 'object' }).position;
        value = table.property(position, key, trusted);
      }
      const name = properties[properties.length - 1].key;
      if (this.find(position, name)) continue;
      const field = { position, name };
      this.all.push(field);
      state.variables.set(field, value);
    }
  }

  find(position: number, key: string): Field | undefined {
    return this.all.find((field) => field.position === position && field.name === key);
  }

  /** Whether the property may be inherited from an object in which it is assigned. */
  mayFollowAnother(position: number, key: string): boolean {
    return this.all.some(({ name }) => name === key) && this.kindOf(position, key) === 'inherited';
  }

  /** Undefined if the property cannot be assigned. A capture can be only through an accessor, which stands for the variable. */
  forAssignment(position: number, key: string, isCapture: boolean): Field | undefined {
    if (this.kindOf(position, key) !== (isCapture ? 'accessor' : 'writable')) return undefined;
    const field = this.find(position, key);
    const { inputs } = this.table;
    if (field || this.chains.length >= fieldLimit) return field;
    if (this.table.property(position, key, isCapture).kind !== 'primitive') return undefined;
    const chain = [inputs.find((it) => it.parent === position && it.key === key && !it.aspect) as Input];
    while (chain[0].parent >= 0) chain.unshift(inputs[chain[0].parent]);
    this.chains.push(chain);
    throw new StartAgain();
  }

  private kindOf(position: number, key: string): unknown {
    const kind = this.table.aspect(position, key, 'kind');
    return kind.kind === 'exact' && kind.value;
  }
}
