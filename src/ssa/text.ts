/**
 * Prints an SSA function, as `parse.ts` reads it. Blocks and values are numbered afresh, so that the text does not depend
 * on how the function came about. Types and ranges are left out where they follow from the rest.
 */

import { licenceNames } from '../core/licences.ts';
import { Namer } from '../core/namer.ts';
import { rangeOfType } from '../core/ranges.ts';
import { row, textOf, type Row } from '../core/rows.ts';
import { commonKeywords, impliedType, printConstant, printRangeUnless } from '../core/text.ts';
import type { Buffer } from '../core/types.ts';
import { rangeOfOperands } from './builder.ts';
import { controlFlowOf } from './control-flow.ts';
import { isLiteral } from './ir.ts';
import type { Block, Instruction, Literal, Parameter, Phi, SsaFunction, Value } from './ir.ts';

function printLiteral(it: Literal): string {
  if (it.kind === 'constant') return printConstant(it.type, it.value);
  if (it.kind !== 'composite') return `${it.kind}:${it.type.name}`;
  return `composite:${it.type.name}(${it.members.map(printLiteral).join(', ')})`;
}

const printLicences = (it: Instruction): string =>
  licenceNames(it.licences)
    .map((name) => ` ${name}`)
    .join('');

export const printFunction = (fn: SsaFunction): string => textOf(listFunction(fn).rows);

export interface Listing {
  readonly rows: Row[];
  /** As the rows spell it. */
  readonly nameOf: (thing: Value | Block) => string;
}

export function listFunction(fn: SsaFunction): Listing {
  const blocks = [...new Set([...controlFlowOf(fn).order, ...fn.blocks])];
  const positions = new Map(blocks.map((block, at) => [block, at]));
  const namer = new Namer(commonKeywords);
  const numbers = new Map<Value, number>();
  const buffers = new Set<Buffer>();
  for (const it of blocks.flatMap((block) => block.instructions)) {
    if (it.kind !== 'store' && it.kind !== 'assert' && it.kind !== 'write' && it.kind !== 'variable')
      numbers.set(it, numbers.size);
    if (it.kind === 'load' || it.kind === 'store') buffers.add(it.buffer);
  }

  const label = (block: Block) => `b${positions.get(block) ?? '?'}`;
  const show = (value: Value): string =>
    isLiteral(value)
      ? printLiteral(value)
      : `%${value.kind === 'parameter' || value.kind === 'phi' || value.kind === 'variable' ? namer.nameOf(value) : (numbers.get(value) ?? '?')}`;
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
        return `${show(it)}${known} = ${it.operation}${it.type === implied ? '' : `:${it.type.name}`}${printLicences(it)} ${operands.join(', ')}`;
      }
      case 'aggregate': {
        const indexes = it.indexes.length > 0 ? ` [${it.indexes.join(', ')}]` : '';
        return `${declared(it)} = ${it.operation}:${it.type.name}${printLicences(it)} ${operands.join(', ')}${indexes}`;
      }
      case 'load':
        return `${declared(it)} = load ${namer.nameOf(it.buffer)}[${first}]${second === 'true' ? '' : ` if ${second}`}`;
      case 'store':
        return `store ${namer.nameOf(it.buffer)}[${first}], ${second}`;
      case 'assert':
        return `assert ${first}`;
      case 'offset':
        return `${declared(it)} = offset${printLicences(it)} ${first}, ${second}`;
      case 'foreign':
        return `${declared(it)} = foreign:${it.type.name} ${it.effects}${it.mayNotReturn ? ' mayNotReturn' : ''} ${[it.name, ...operands].join(', ')}`;
      case 'variable':
        return `${show(it)} = variable:${it.type.name} ${it.held.name}`;
      case 'access':
        return `${show(it)} = access:${it.type.name} ${operands.join(', ')}`;
      case 'read':
        return `${declared(it)} = read:${it.type.name} ${first}`;
      case 'write':
        return `write ${first}, ${second}`;
      case 'call':
        return `${declared(it)} = call:${it.type.name} ${[namer.nameOf(it.callee), ...operands].join(', ')}`;
      case 'random':
        return `${declared(it)} = random`;
    }
  }

  function printRecords({ records = [] }: Instruction | Block): string[] {
    return records.map(({ name, piece, value, inMemory }) => {
      const part = name + piece.map((at) => `[${at}]`).join('');
      return `debug ${part}${value ? ` ${inMemory ? 'at' : '='} ${show(value)}` : ''}`;
    });
  }

  function printBlock(block: Block): Row[] {
    const body = [...block.phis, ...block.instructions].flatMap((it) =>
      [...printRecords(it), printInstruction(it)].map((text) => row(`  ${text}`, it.location)),
    );
    const lines = printRecords(block);
    const { cases, successors, construct, ending } = block;
    const targets = successors.map((next, at) => (cases && at > 0 ? `${cases[at - 1]} ${label(next)}` : label(next)));
    const operands = [...block.operands.map(show), ...targets];
    const keyword = ending ? `end ${ending.name} ${ending.opcode}` : ['return', 'jump', 'branch'][successors.length];
    const terminator = `${cases ? 'switch' : keyword} ${operands.join(', ')}`.trim();
    if (construct) {
      const { merge, continuation, control } = construct;
      const named = (continuation ? [merge, continuation] : [merge]).map((it) =>
        positions.has(it) ? label(it) : 'none',
      );
      lines.push(
        `${continuation ? 'loop' : 'selection'} ${named.join(', ')}${control.join() === '0' ? '' : ` [${control.join(', ')}]`}`,
      );
    }
    const tail = [...lines, terminator].map((text) => row(`  ${text}`, block.location));
    return [row(`${label(block)}:`, block.loopLocation), ...body, ...tail];
  }

  const head = [
    ...(fn.isStructured ? ['structured'] : []),
    ...fn.parameters.map((it) => `parameter ${typed(it)}${it.memory ? ` ${it.memory}` : ''}`),
    ...Array.from(buffers, (it) => `buffer ${namer.nameOf(it)}: ${it.element.name}`),
  ];
  return {
    rows: [...head.map((text) => row(text)), ...blocks.flatMap(printBlock)],
    nameOf: (thing) => ('phis' in thing ? label(thing) : show(thing)),
  };
}
