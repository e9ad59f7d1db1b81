/** Keeps the properties that a region assigns in variables, which are read at its entry and written back at its end. */

import type { FlowState, Slot } from './flow-state.ts';
import type { InputTable } from './input-table.ts';
import { StartAgain } from './lessons.ts';
import type { JsValue, Numbers, Primitive } from './values.ts';

export interface Field extends Slot {
  /** Of the object. */
  readonly position: number;
  /** It follows a property that the object may not have yet, and is 0, or its place among those that were added. */
  readonly isRank?: boolean;
}

export const fieldLimit = 64;

export class Fields {
  readonly all: Field[] = [];
  private readonly table: InputTable;
  private readonly paths: string[];
  private readonly state: FlowState;
  private readonly numbers: Numbers;

  constructor(table: InputTable, state: FlowState, numbers: Numbers) {
    this.table = table;
    this.state = state;
    this.numbers = numbers;
    this.paths = table.lessons.fields;
    for (const path of this.paths) {
      const { parent: position, key: name } = table.inputs[table.find(path)];
      if (this.find(position, name)) continue;
      const field = { position, name };
      this.all.push(field);
      state.variables.set(field, table.at(path));
      if (this.kindOf(position, name) !== 'absent') continue;
      const rank = { position, name, isRank: true };
      this.all.push(rank);
      state.variables.set(rank, numbers.constant(0));
    }
  }

  set(field: Field, value: JsValue): void {
    const { state, numbers, all } = this;
    const { builder } = numbers;
    state.variables.set(field, value);
    const rank = all.at(all.indexOf(field) + 1);
    if (!rank?.isRank) return;
    const rankOf = (it: Field) => state.get(it) as Primitive;
    const next = all
      .filter((it) => it.isRank && it !== rank)
      .reduce(
        (sum, it) => numbers.binary('+', sum, numbers.boolean(numbers.truthiness(rankOf(it)))),
        numbers.constant(1),
      );
    const before = rankOf(rank);
    state.variables.set(
      rank,
      numbers.number(builder.apply('select', numbers.truthiness(before), before.number, next.number)),
    );
  }

  find(position: number, key: string): Field | undefined {
    return this.all.find((field) => field.position === position && field.name === key);
  }

  /** Whether the property may be inherited from an object in which it is assigned. */
  mayFollowAnother(position: number, key: string): boolean {
    return this.all.some(({ name }) => name === key) && ['inherited', 'absent'].includes(this.kindOf(position, key));
  }

  /** Undefined if the property cannot be assigned. A capture can be only through an accessor, which stands for the variable. */
  forAssignment(position: number, key: string, isCapture: boolean): Field | undefined {
    const kind = this.kindOf(position, key);
    if (isCapture ? kind !== 'accessor' : kind !== 'writable' && kind !== 'absent') return undefined;
    const field = this.find(position, key);
    // One of two objects may be the other's prototype.
    const namesakes = this.all.filter((it) => it.name === key && it.position !== position);
    if (namesakes.some(({ isRank }) => isRank || kind === 'absent')) return undefined;
    if (field || this.paths.length >= fieldLimit) return field;
    this.table.property(position, key, isCapture);
    this.paths.push(`${this.table.inputs[position].path}.${key}`);
    throw new StartAgain();
  }

  private kindOf(position: number, key: string): string {
    const kind = this.table.aspect(position, key, 'kind');
    return kind.kind === 'exact' ? String(kind.value) : '';
  }
}
