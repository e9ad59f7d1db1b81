/** The text of one C function's body, and the values that it has computed so far. */

import type { Expr } from '../../loops/ir.ts';
import { ScopedMap } from '../scoped-map.ts';
import type { Pieces } from './pieces.ts';
import { bare } from './types.ts';
import type { Unit } from './unit.ts';

export class Writer {
  readonly unit: Unit;
  readonly lines: string[] = [];
  /** The C for each scalar expression, and the name of each temporary by its text. */
  readonly scalars = new ScopedMap<Expr | string, string>();
  readonly vectors = new ScopedMap<Expr | string, Pieces>();
  private indent = '  ';
  private temporaries = 0;

  constructor(unit: Unit) {
    this.unit = unit;
  }

  line(text: string): void {
    this.lines.push(this.indent + text);
  }

  freshName(): string {
    return `t${this.temporaries++}`;
  }

  /** Evaluates the text here. */
  define(type: string, text: string, name = this.freshName()): string {
    this.line(`const ${type} ${name} = ${bare(text)};`);
    return name;
  }

  /** A name for text that means the same wherever it stands. */
  pure(type: string, text: string): string {
    const key = `${type} ${text}`;
    return this.scalars.get(key) ?? this.scalars.set(key, this.define(type, text));
  }

  /** Nothing that is computed between the braces is relied on afterwards. */
  block(head: string, emit: () => void): void {
    if (head === 'else') this.lines[this.lines.length - 1] += ' else {';
    else this.line(`${head} {`.trimStart());
    this.indent += '  ';
    this.scalars.scoped(() => this.vectors.scoped(emit));
    this.indent = this.indent.slice(2);
    this.line('}');
  }
}
