/**
 * Writes the report of `opt -passes='print<scalar-evolution>'`. It asks its questions in the same order too, since
 * answering one may prove flags that later lines show.
 */

import { InternalError } from '../core/diagnostics.ts';
import { dispositionOf, isInvariant } from '../scev/dispositions.ts';
import { isAnalyzable, type Scev } from '../scev/expression.ts';
import { countLoop, tripMultiple, type Assumption, type Limit, type LoopCounts } from '../scev/loop-counts.ts';
import { printScev, typeText, type Naming } from '../scev/print.ts';
import { rangeOf } from '../scev/ranges.ts';
import { ScalarEvolution } from '../scev/scalar-evolution.ts';
import { atScope } from '../scev/scopes.ts';
import type { Loop } from '../ssa/control-flow.ts';
import type { Block, Instruction } from '../ssa/ir.ts';
import { IrError } from './errors.ts';
import { Layout } from './layout.ts';
import { plainName } from './lexer.ts';
import { LoopOrder } from './loop-order.ts';
import { LoweredFunction } from './lower.ts';
import { ModuleNumbering } from './numbering.ts';
import { parseModule } from './parse-module.ts';
import { LlvmSource } from './source.ts';

/** Each value's line names all loops around and inside its own, so the report grows with the square of the depth. */
export const loopDepthLimit = 256;

const partNames = { exact: '', constantMax: 'constant max ', symbolicMax: 'symbolic max ' } as const;
type Part = keyof typeof partNames;

class Report {
  private readonly lowered: LoweredFunction;
  private readonly lines: string[];
  private readonly se: ScalarEvolution;
  private readonly order: LoopOrder;
  private readonly numbering: ReturnType<ModuleNumbering['within']>;
  private readonly nameOf: Naming;

  constructor(lowered: LoweredFunction, numbering: ModuleNumbering, lines: string[]) {
    this.lowered = lowered;
    this.lines = lines;
    this.se = new ScalarEvolution(lowered.flow, new LlvmSource(lowered));
    this.order = new LoopOrder(lowered.flow);
    this.numbering = numbering.within(lowered.syntax);
    this.nameOf = (thing) =>
      this.numbering.rename(
        ('kind' in thing ? lowered.spellings.get(thing)?.text : lowered.blocks.get(thing)?.name) ?? '<badref>',
      );
  }

  write(): void {
    const { syntax, statements, flow } = this.lowered;
    for (const loop of flow.loops) {
      if (enclosing(loop).length > loopDepthLimit)
        throw new IrError(loop.header.location, `loops are nested more than ${loopDepthLimit} deep here`);
    }
    this.lines.push(
      `Printing analysis 'Scalar Evolution Analysis' for function '${plainName(syntax.name)}':`,
      `Classifying expressions for: ${syntax.name}`,
    );
    for (const [instruction, statement] of statements) {
      if (!isAnalyzable(instruction.type) || statement.opcode === 'icmp' || statement.opcode === 'fcmp') continue;
      this.lines.push(`  ${this.numbering.print(statement)}`, this.classify(instruction));
    }
    this.lines.push(`Determining loop execution counts for: ${syntax.name}`);
    for (const loop of this.order.within(undefined, 'inner')) this.writeLoop(loop);
  }

  private text(e: Scev): string {
    return printScev(e, this.nameOf);
  }

  private withRanges(e: Scev): string {
    return `  -->  ${this.text(e)} U: ${rangeOf(this.se, e, false).toString()} S: ${rangeOf(this.se, e, true).toString()}`;
  }

  private classify(instruction: Instruction): string {
    const { se } = this;
    if (!se.flow.isReachable(instruction.block)) return '  -->  poison U: full-set S: full-set';
    const [e, loop] = [se.of(instruction), se.flow.loopOf(instruction.block)];
    let line = this.withRanges(e);
    const atUse = atScope(se, e, loop);
    if (atUse !== e) line += this.withRanges(atUse);
    if (!loop) return line;
    const last = atScope(se, e, loop.parent);
    line += `\t\tExits: ${isInvariant(se, last, loop) ? this.text(last) : '<<Unknown>>'}`;
    const dispositions = [...enclosing(loop), ...this.order.within(loop, 'outer')].map(
      (it) => `${this.nameOf(it.header)}: ${dispositionOf(se, e, it)}`,
    );
    return `${line}\t\tLoopDispositions: { ${dispositions.join(', ')} }`;
  }

  private count(e: Scev | undefined): string {
    return !e ? '***COULDNOTCOMPUTE***' : e.kind === 'constant' ? `${typeText(e.type)} ${this.text(e)}` : this.text(e);
  }

  private writeAssumptions(heading: string, limits: readonly Limit[]): void {
    const describe = (it: Assumption) => {
      if (it.kind === 'noWrap') return `    ${this.text(it.recurrence)} Added Flags: <${it.signed ? 'nssw' : 'nusw'}>`;
      if (it.kind === 'equal') return `    Equal predicate: ${this.text(it.left)} == ${this.text(it.right)}`;
      throw new InternalError('an assumption about an index, which LLVM IR does not have');
    };
    this.lines.push(heading);
    for (const { assumptions = [] } of limits)
      for (const line of new Set(assumptions.map(describe))) this.lines.push(line);
  }

  private writeExits(exiting: readonly Block[], part: Part, counts: LoopCounts, predicated: () => LoopCounts): void {
    const limitsOf = ({ exits }: LoopCounts) => new Map(exits.map((exit) => [exit.exiting, exit.limit]));
    const plain = limitsOf(counts);
    let assumed: Map<Block, Limit> | undefined;
    for (const block of exiting) {
      const heading = `${partNames[part]}exit count for ${plainName(this.nameOf(block))}`;
      const count = plain.get(block)?.[part];
      this.lines.push(`  ${heading}: ${this.count(count)}`);
      const limit = count ? undefined : (assumed ??= limitsOf(predicated())).get(block);
      if (!limit?.[part]) continue;
      this.lines.push(`  predicated ${heading}: ${this.count(limit[part])}`);
      this.writeAssumptions('   Predicates:', [limit]);
      this.lines.push('');
    }
  }

  private writeLoop(loop: Loop): void {
    const { se, lines } = this;
    const start = `Loop ${this.nameOf(loop.header)}: `;
    const [exiting, counts] = [this.order.sorted(se.exitingBlocksOf(loop)), se.countsOf(loop)];
    let assumed = counts.exact ? counts : undefined;
    const predicated = () => (assumed ??= countLoop(se, loop, true));
    const parts = Object.keys(partNames) as Part[];
    for (const part of parts) {
      const [what, count, isExact] = [`${partNames[part]}backedge-taken count`, counts[part], part === 'exact'];
      const note = !isExact && counts.maxOrZero ? ', actual taken count either this or zero.' : '';
      const answer = count ? `${what} is ${this.count(count)}${note}` : `Unpredictable ${what}.${isExact ? '' : ' '}`;
      lines.push(start + (isExact && exiting.length !== 1 ? '<multiple exits> ' : '') + answer);
      if (exiting.length > 1 && part !== 'constantMax') this.writeExits(exiting, part, counts, predicated);
    }
    for (const part of parts) {
      const { [part]: count, exits } = predicated();
      const limits = exits.map(({ limit }) => limit);
      if (!count || count === counts[part] || !limits.some(({ assumptions }) => assumptions?.length)) continue;
      lines.push(`${start}Predicated ${partNames[part]}backedge-taken count is ${this.count(count)}`);
      this.writeAssumptions(' Predicates:', limits);
    }
    if (counts.exact) lines.push(`${start}Trip multiple is ${tripMultiple(se, loop)}`);
  }
}

/** The loop and those around it, from the inside out. */
function enclosing(loop: Loop): Loop[] {
  const loops = [loop];
  for (const { parent } of loops) if (parent) loops.push(parent);
  return loops;
}

/** `fileName` is for the message of the `SyntaxError` that bad input gets. */
export function reportScalarEvolution(llvmIr: string, fileName: string): string {
  try {
    const module = parseModule(llvmIr);
    const layout = new Layout(module);
    const numbering = new ModuleNumbering(module, layout);
    const lines: string[] = [];
    for (const global of module.globals.values()) {
      if (global.kind === 'function' && global.blocks.length > 0)
        new Report(new LoweredFunction(module, layout, global), numbering, lines).write();
    }
    return lines.map((line) => `${line}\n`).join('');
  } catch (error) {
    if (error instanceof IrError) error.message = error.describe(fileName, llvmIr);
    throw error;
  }
}
