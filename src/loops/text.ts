/** Prints loop IR. An expression that is used more than once is printed once, under a name that starts with `%`. */

import { formatScalar, index as indexType, bool, type Buffer } from '../core/types.ts';
import { isTrue, nodesOf } from './expressions.ts';
import type { Body, Expr, Statement } from './ir.ts';
import { expressionsOf, statementsIn } from './traversal.ts';

const keywords = new Set(
  'let var for in parallel on while if else block exit allocate assert random read true false'.split(' '),
);

/** Gives each thing a name of its own, made only of what an identifier may hold. */
export class Namer {
  private readonly names = new Map<object, string>();
  private readonly taken: Set<string>;
  private readonly counts = new Map<string, number>();

  constructor(reserved: Iterable<string>) {
    this.taken = new Set(reserved);
  }

  nameOf(thing: { readonly name: string }): string {
    let name = this.names.get(thing);
    if (name !== undefined) return name;
    const base = thing.name.replaceAll(/\W/g, '_').replace(/^(?=\d|$)/, '_');
    for (name = base; this.taken.has(name); name = `${base}_${this.counts.get(base)}`) {
      this.counts.set(base, (this.counts.get(base) ?? 0) + 1);
    }
    this.taken.add(name);
    this.names.set(thing, name);
    return name;
  }
}

export function printBody(body: Body): string {
  const namer = new Namer(keywords);
  const lines: string[] = [];
  const roots = statementsIn(body).flatMap(expressionsOf);
  const uses = new Map<Expr, number>();
  for (const e of [...roots, ...[...nodesOf(roots)].flatMap((node) => node.operands)])
    uses.set(e, (uses.get(e) ?? 0) + 1);
  let shared = 0;

  function printStatements(statements: Body, indent: string, outer: ReadonlyMap<Expr, string>): void {
    const named = new Map(outer);
    const line = (text: string) => lines.push(indent + text);
    const show = (e: Expr): string => {
      if (e.kind === 'variable') return namer.nameOf(e);
      if (e.kind === 'constant')
        return formatScalar(e.type, e.value) + (e.type === indexType || e.type === bool ? '' : `:${e.type.name}`);
      const known = named.get(e);
      if (known) return known;
      const suffix = e.type === e.operands.at(-1)?.type || e.type === bool ? '' : `:${e.type.name}`;
      const text = `${e.kind === 'operation' ? e.operation : e.kind}${suffix}(${e.operands.map(show).join(', ')})`;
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
    const print = (s: Statement): unknown => {
      switch (s.kind) {
        case 'let':
          return line(`let ${show(s.variable)} = ${show(s.value)}`);
        case 'load':
          return line(`let ${show(s.variable)} = ${element(s)}${masked(s.mask)}`);
        case 'random':
          return line(`let ${show(s.variable)} = random`);
        case 'read':
          return line(`let ${show(s.variable)} = read ${namer.nameOf(s.local)}`);
        case 'declare':
          return line(`var ${namer.nameOf(s.local)}: ${s.local.type.name}`);
        case 'assign':
          return line(`${namer.nameOf(s.local)} = ${show(s.value)}`);
        case 'store':
          return line(`${element(s)} = ${show(s.value)}${masked(s.mask)}`);
        case 'assert':
          return line(`assert ${show(s.condition)}`);
        case 'exit':
          return line(`exit ${namer.nameOf(s.label)}`);
        case 'if':
          return nest(`if ${show(s.condition)}`, s.then, s.otherwise);
        case 'block':
          return nest(`block ${namer.nameOf(s.label)}`, s.body);
        case 'while':
          return nest('while', s.body);
        case 'allocate':
          return nest(`allocate ${namer.nameOf(s.buffer)}: ${s.buffer.element.name}[${show(s.length)}]`, s.body);
        case 'for': {
          const head = `for ${show(s.variable)} in ${show(s.start)} .. ${show(s.end)}`;
          return nest(s.thread ? `parallel ${head} on ${show(s.thread)}` : head, s.body);
        }
      }
    };
    statements.forEach(print);
  }

  printStatements(body, '', new Map());
  return lines.join('\n');
}
