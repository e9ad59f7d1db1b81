/** What scalar evolution finds in each loop of a function, under the names that the SSA's text has. */

import { row, type Row } from '../../core/rows.ts';
import { isAnalyzable, type Scev } from '../../scev/expression.ts';
import { printScev, type Naming } from '../../scev/print.ts';
import { ScalarEvolution } from '../../scev/scalar-evolution.ts';
import { ControlFlow, type Loop } from '../../ssa/control-flow.ts';
import type { Instruction, SsaFunction } from '../../ssa/ir.ts';

export function listRecurrences(fn: SsaFunction, nameOf: Naming): Row[] {
  const flow = new ControlFlow(fn);
  const evolution = new ScalarEvolution(flow);
  // An `index` never wraps, so flags that say so of each part would only be noise.
  const show = (e: Scev) => {
    const text = printScev(e, nameOf);
    return e.type.kind === 'index' ? text.replaceAll(/<n[us]?w>/g, '') : text;
  };

  function describe(it: Instruction, loop: Loop): string | undefined {
    if (it.kind === 'load' || it.kind === 'store')
      return `${it.kind} ${it.buffer.name}[${show(evolution.of(it.operands[0]))}]`;
    if (it.kind !== 'phi' || it.block !== loop.header) return undefined;
    const found = isAnalyzable(it.type) ? evolution.of(it) : undefined;
    const isKnown = found && (found.kind !== 'unknown' || found.value !== it);
    return `${nameOf(it)} ${isKnown ? `= ${show(found)}` : 'has no closed form'}`;
  }

  function countText(loop: Loop): string {
    const { exact, symbolicMax } = evolution.countsOf(loop);
    const count = exact ?? symbolicMax;
    return count ? `goes round ${exact ? '' : 'at most '}${show(count)} times` : 'has no known count';
  }

  return flow.order.flatMap((block) => {
    const loop = flow.loopOf(block);
    if (!loop) return [];
    const indent = '  '.repeat(loop.depth);
    const rows = [...block.phis, ...block.instructions].flatMap((it) => {
      const text = describe(it, loop);
      return text ? row(`${indent}  ${text}`, it.kind === 'phi' ? block.loopLocation : it.location) : [];
    });
    if (block !== loop.header) return rows;
    return [row(`${indent}loop ${nameOf(block)} ${countText(loop)}`, block.loopLocation), ...rows];
  });
}
