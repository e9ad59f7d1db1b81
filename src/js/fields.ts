/** Keeps the properties that a region assigns in variables, which are read at its entry and written back at its end. */

import type { FlowState, Slot } from './flow-state.ts';
import type { InputTable } from './input-table.ts';
import { StartAgain } from './lessons.ts';

export interface Field extends Slot {
  /** Of the object. */
  readonly position: number;
}

export const fieldLimit = 64;

export class Fields {
  readonly all: Field[] = [];
  private readonly table: InputTable;
  private readonly paths: string[];

  constructor(table: InputTable, state: FlowState) {
    this.table = table;
    this.paths = table.lessons.fields;
    for (const path of this.paths) {
      const { parent: position, key: name } = table.inputs[table.find(path)];
      if (this.find(position, name)) continue;
      const field = { position, name };
      this.all.push(field);
      state.variables.set(field, table.at(path));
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
    if (field || this.paths.length >= fieldLimit) return field;
    this.table.property(position, key, isCapture);
    this.paths.push(`${this.table.inputs[position].path}.${key}`);
    throw new StartAgain();
  }

  private kindOf(position: number, key: string): unknown {
    const kind = this.table.aspect(position, key, 'kind');
    return kind.kind === 'exact' && kind.value;
  }
}
