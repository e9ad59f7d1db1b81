/**
 * Prints an SSA function, as `parse.ts` reads it. Blocks and values are numbered afresh, so that the text does not depend
 * on how the function came about. Types and ranges are left out where they follow from the rest.
 */

import { Namer } from '../core/namer.ts';
import { rangeOfType } from '../core/ranges.ts';
import { commonKeywords, impliedType, printConstant, printRangeUnless } from '../core/text.ts';
import type { Buffer } from '../core/types.ts';
import { rangeOfOperands } from './builder.ts';
import { reversePostorder } from './control-flow.ts';
import type { Block, Instruction, Parameter, Phi, SsaFunction, Value } from './ir.ts';

export function printFunction(fn: SsaFunction): string {
  const blocks = [...new Set([...reversePostorder(fn.blocks[0]), ...fn.blocks])];
  const positions = new Map(blocks.map((block, at) => [block, at]));
  const namer = new Namer(commonKeywords);
  const numbers = new Map<Value, number>();
  const buffers = new Set<Buffer>();
  for (const it of blocks.flatMap((block) => block.instructions)) {
    if (it.kind !== 'store' && it.kind !== 'assert') numbers.set(it, numbers.size);
    if ('buffer' in it) buffers.add(it.buffer);
  }

  const label = (block: Block) => `b${positions.get(block) ?? '?'}`;
  const show = (value: Value): string =>
    value.kind === 'constant'
      ? printConstant(value.type, value.value)
      : `%${'name' in value ? namer.nameOf(value) : (numbers.get(value) ?? '?')}`;
  const declared = (it: Value) => show(it) + printRangeUnless(it.range, rangeOfType(it.type));
  const typed = (it: Parameter | Phi) =>
    `${show(it)}: ${it.type.name}${printRangeUnless(it.range, rangeOfType(it.type))}`;

  function printInstruction(it: Instruction): string {
    const operands = it.operands.map(show);
    const [first, second] = operands;
    switch (it.kind) {
      case 'phi': {
        const edges = it.block.predecessors
          .map((from, at) => ({ position: positions.get(from) ?? 0, text: `${label(from)} ${operands[at]}` }))
          .toSorted((a, b) => a.position - b.position);
        return `${typed(it)} = phi ${edges.map(({ text }) => text).join(', ')}`;
      }
      case 'operation': {
        const known = printRangeUnless(it.range, rangeOfOperands(it.operation, it.type, it.operands));
        const implied = impliedType(it.operation, it.operands[it.operands.length - 1].type);
        return `${show(it)}${known} = ${it.operation}${it.type === implied ? '' : `:${it.type.name}`} ${operands.join(', ')}`;
      }
      case 'load':
        return `${declared(it)} = load ${namer.nameOf(it.buffer)}[${first}]${second === 'true' ? '' : ` if ${second}`}`;
      case 'store':
        return `store ${namer.nameOf(it.buffer)}[${first}], ${second}`;
      case 'assert':
        return `assert ${first}`;
      case 'random':
        return `${declared(it)} = random`;
    }
  }

  function printBlock(block: Block): string[] {
    const lines = [...block.phis, ...block.instructions].map(printInstruction);
    const operands = [...block.operands.map(show), ...block.successors.map(label)];
    const terminator = `${['return', 'jump', 'branch'][block.successors.length]} ${operands.join(', ')}`.trim();
    return [`${label(block)}:`, ...[...lines, terminator].map((line) => `  ${line}`)];
  }

  return [
    ...fn.parameters.map((it) => `parameter ${typed(it)}`),
    ...Array.from(buffers, (it) => `buffer ${namer.nameOf(it)}: ${it.element.name}`),
    ...blocks.flatMap(printBlock),
  ].join('\n');
}
