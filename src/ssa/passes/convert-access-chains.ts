/**
 * Reads and writes a local whole, with extracts and inserts, where constants name all the parts of it that are accessed.
 * `constructSsa` can then promote it. A lane of a vector may also be named by a variable.
 */

import { bool, typeAt, type Type } from '../../core/types.ts';
import { Aliases, chainOf, constantIndex, type Variable } from '../aliases.ts';
import { Builder } from '../builder.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { pruneEdges } from '../edges.ts';
import { applyReplacements, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { variablesOf } from '../uses.ts';
import { removeDeadCode } from './remove-dead-code.ts';

interface Part {
  readonly path: readonly number[];
  /** Of what `path` leads to. */
  readonly type: Type;
  readonly lane?: Value;
}

function partOf(pointer: Value, variable: Variable): Part | undefined {
  const { base, indexes } = chainOf(pointer);
  const last = indexes.at(-1);
  const lane = last && constantIndex(last) === undefined ? indexes.pop() : undefined;
  const path = indexes.map((index) => constantIndex(index) ?? -1);
  const type = base === variable ? typeAt(variable.held, path) : undefined;
  return type && (!lane || type.lanes > 1) ? { path, type, lane } : undefined;
}

export function convertAccessChains(fn: SsaFunction): void {
  if (variablesOf(fn.blocks).length === 0) return;
  const aliases = new Aliases(fn, pruneEdges(fn));
  const variableOf = ({ kind, operands }: Instruction) =>
    (kind === 'read' || kind === 'write') && operands[0].kind === 'access'
      ? aliases.privateVariable(operands[0])
      : undefined;
  const isConvertible = new Map<Variable, boolean>();
  for (const block of fn.blocks) {
    for (const it of block.instructions) {
      const variable = variableOf(it);
      if (variable && isConvertible.get(variable) !== false)
        isConvertible.set(variable, partOf(it.operands[0], variable) !== undefined);
    }
  }
  if (![...isConvertible.values()].includes(true)) return;
  const builder = new Builder(fn, fn.blocks[0]);
  for (const block of fn.blocks) {
    builder.block = block;
    rewriteInstructions(block, (it, list) => {
      const variable = variableOf(it);
      const part = variable && isConvertible.get(variable) && partOf(it.operands[0], variable);
      if (!part) return void list.push(it);
      block.instructions = list;
      builder.location = it.location;
      convert(builder, it, variable, part);
    });
  }
  applyReplacements(fn);
  removeDeadCode(fn);
}

function convert(builder: Builder, it: Instruction, variable: Variable, { path, type, lane }: Part): void {
  const whole = builder.append({ kind: 'read' }, variable.held, [variable]);
  if (it.kind === 'read') {
    const part = builder.extract(whole, path);
    it.replacement = lane ? builder.aggregate('extractDynamic', it.type, [part, lane]) : part;
    return;
  }
  const [, value] = it.operands;
  const part = lane ? builder.aggregate('insertDynamic', type, [builder.extract(whole, path), value, lane]) : value;
  builder.append({ kind: 'write' }, bool, [variable, builder.insert(whole, part, path)]);
}
