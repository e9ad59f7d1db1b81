/**
 * Prints loop IR, as `parse.ts` reads it. An expression that is used more than once is printed once, under a name that
 * starts with `%`. Types and ranges are left out where they follow from the rest.
 */

import type { Location } from '../core/diagnostics.ts';
import { Namer } from '../core/namer.ts';
import { rangeOfType, type Range } from '../core/ranges.ts';
import { row, textOf, type Row } from '../core/rows.ts';
import { commonKeywords, impliedType, printConstant, printRangeUnless } from '../core/text.ts';
import { withLanes, type Buffer, type Type } from '../core/types.ts';
import { counter, isTrue, nodesOf } from './expressions.ts';
import type { Body, Expr, For, Local, Procedure, Statement } from './ir.ts';
import { expressionsOf, statementsIn } from './traversal.ts';

const keywords = [
  ...commonKeywords,
  'atomic',
  'barrier',
  ...'let pinned forced overruns var for in parallel on while if else block exit allocate free assert random read'.split(
    ' ',
  ),
];

/** The type of a node that is written without one. */
export const impliedTypeOf = (name: string, operands: readonly Expr[]): Type =>
  name === 'extract' || name === 'any'
    ? withLanes(operands[0].type, 1)
    : impliedType(name, operands[operands.length - 1].type);

const typed = (namer: Namer, it: Local) =>
  `${namer.nameOf(it)}: ${it.type.name}${printRangeUnless(it.range, rangeOfType(it.type))}`;

export const printProcedure = (procedure: Procedure): string => textOf(listProcedure(procedure));
export const printBody = (body: Body, namer = new Namer(keywords)): string => textOf(listBody(body, namer));

export function listProcedure({ parameters, body }: Procedure): Row[] {
  const namer = new Namer(keywords);
  const all = statementsIn(body);
  const buffers = new Set(all.flatMap((s) => ('buffer' in s ? s.buffer : [])));
  for (const s of all) if (s.kind === 'allocate') buffers.delete(s.buffer);
  return [
    ...parameters.map((it) => row(`parameter ${typed(namer, it)}`)),
    ...Array.from(buffers, (it) => row(`buffer ${namer.nameOf(it)}: ${it.element.name}`)),
    ...listBody(body, namer),
  ];
}

function listBody(body: Body, namer: Namer): Row[] {
  const rows: Row[] = [];
  const roots = statementsIn(body).flatMap(expressionsOf);
  const uses = new Map<Expr, number>();
  for (const e of [...roots, ...[...nodesOf(roots)].flatMap((node) => node.operands)])
    uses.set(e, (uses.get(e) ?? 0) + 1);
  let shared = 0;

  const bound = (it: Local, implied: Range) => namer.nameOf(it) + printRangeUnless(it.range, implied);

  function printStatements(statements: Body, indent: string, outer: ReadonlyMap<Expr, string>): void {
    const named = new Map(outer);
    let location: Location | undefined;
    const line = (text: string) => rows.push(row(indent + text, location));
    const show = (e: Expr): string => {
      if (e.kind === 'variable') return namer.nameOf(e);
      if (e.kind === 'constant') return printConstant(e.type, e.value);
      const known = named.get(e);
      if (known) return known;
      const name = e.kind === 'operation' ? e.operation : e.kind;
      const suffix = e.type === impliedTypeOf(name, e.operands) ? '' : `:${e.type.name}`;
      const text = `${name}${suffix}(${e.operands.map(show).join(', ')})`;
      if ((uses.get(e) ?? 0) < 2 || text.length < 24) return text;
      named.set(e, `%${shared}`);
      line(`%${shared} = ${text}`);
      return `%${shared++}`;
    };
    const element = (s: { buffer: Buffer; index: Expr }) => `${namer.nameOf(s.buffer)}[${show(s.index)}]`;
    const masked = (mask: Expr) => (isTrue(mask) ? '' : ` if ${show(mask)}`);
    const nest = (head: string, inner: Body, otherwise: Body = []) => {
      line(`${head} {`);
      printStatements(inner, `${indent}  `, named);
      if (otherwise.length > 0) line('} else {');
      printStatements(otherwise, `${indent}  `, named);
      line('}');
    };
    const headOf = ({ variable, start, end, thread, plan, schedule }: For) => {
      let head = `for ${bound(variable, counter('', start, end).range)} in ${show(start)} .. ${show(end)}`;
      if (thread) head = `parallel ${head} on ${typed(namer, thread)}`;
      if (schedule)
        head += ` scheduled${schedule.lanes ? ' independent' : ''}${schedule.chunking ? ` ${schedule.chunking}` : ''}`;
      if (schedule?.accumulates) head += ' accumulating';
      if (!plan) return head;
      const whole = plan.start === start && plan.end === end ? '' : ` of ${show(plan.start)} .. ${show(plan.end)}`;
      return `${head} lanes ${plan.lanes} gain ${Number(plan.gain.toFixed(1))}${whole}${masked(plan.condition)}`;
    };
    const print = (s: Statement): unknown => {
      switch (s.kind) {
        case 'let':
          return line(
            `let ${s.pinned ? 'pinned ' : ''}${s.forced ? 'forced ' : ''}${bound(s.variable, s.value.range)} = ${show(s.value)}`,
          );
        case 'load':
          return line(
            `let ${bound(s.variable, rangeOfType(s.variable.type))} = ${element(s)}${masked(s.mask)}${s.overruns ? ' overruns' : ''}`,
          );
        case 'random':
          return line(`let ${bound(s.variable, rangeOfType(s.variable.type))} = random`);
        case 'read':
          return line(`let ${bound(s.variable, s.local.range)} = read ${namer.nameOf(s.local)}`);
        case 'declare':
          return line(`var ${typed(namer, s.local)}`);
        case 'assign':
          return line(`${namer.nameOf(s.local)} = ${show(s.value)}`);
        case 'store':
          return line(`${element(s)} = ${show(s.value)}${masked(s.mask)}`);
        case 'atomic':
          return line(`atomic ${s.operation} ${element(s)}, ${show(s.value)}`);
        case 'barrier':
          return line('barrier');
        case 'assert':
          return line(`assert ${show(s.condition)}`);
        case 'free':
          return line(`free ${namer.nameOf(s.buffer)}`);
        case 'exit':
          return line(`exit ${namer.nameOf(s.label)}`);
        case 'if':
          return nest(`if ${show(s.condition)}`, s.then, s.otherwise);
        case 'block':
          return nest(`block ${namer.nameOf(s.label)}`, s.body);
        case 'while':
          return nest('while', s.body);
        case 'allocate': {
          const { buffer, length, storage } = s;
          return nest(
            `allocate ${namer.nameOf(buffer)}: ${buffer.element.name}[${show(length)}] on ${storage}${s.isUncleared ? ' uncleared' : ''}`,
            s.body,
          );
        }
        case 'for':
          return nest(headOf(s), s.body);
      }
    };
    for (const s of statements) {
      ({ location } = s);
      print(s);
    }
  }

  printStatements(body, '', new Map());
  return rows;
}
