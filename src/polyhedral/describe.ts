/** A part in words and in isl's notation, for `explain`. */

import type { Operation } from '../core/operations.ts';
import type { Expr } from '../loops/ir.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { print } from '../presburger/printer.ts';
import { Flow, usesOf } from './flow.ts';
import type { Hyperplane } from './dependences.ts';
import { nameOf, type Computation, type Model, type NewArray, type Storage } from './model.ts';
import { computationsIn, type Strip, type Tree } from './tree.ts';
import type { Vector } from './vectors.ts';

/** Finding the exact dependences for a report may take about half a second. */
const stepBudget = 1_000_000;

function sumText(row: Vector, names: readonly string[]): string {
  const terms = [...row.keys()]
    .slice(1)
    .concat(0)
    .flatMap((at) => {
      const size = Math.abs(row[at]);
      return size === 0
        ? []
        : `${row[at] < 0 ? '-' : '+'} ${at === 0 ? size : size === 1 ? names[at] : `${size}${names[at]}`}`;
    });
  return (
    terms
      .toSorted((a, b) => Number(a[0] === '-') - Number(b[0] === '-'))
      .join(' ')
      .replace(/^\+ /, '')
      .replace(/^- /, '-') || '0'
  );
}

function scheduleText(root: Tree, model: Model): string[] {
  const { parameters } = new Flow(model);
  const namesOf = (s: Computation) => ['', ...parameters, ...s.loops.map((it) => it.variable.name)];
  const lines = (tree: Tree, indent: string): string[] => {
    const under = computationsIn(tree);
    const along = (plane: Hyperplane) => {
      const texts = new Map(under.map((s) => [nameOf(s), sumText(plane.get(s) as Vector, namesOf(s))]));
      const distinct = new Set(texts.values());
      return distinct.size === 1
        ? [...distinct][0]
        : `{ ${Array.from(texts, ([name, text]) => `${name}: ${text}`).join('; ')} }`;
    };
    const by = ({ plane, size }: Strip) => `${along(plane)} by ${size}`;
    const over = (head: string, child: Tree) => [indent + head, ...lines(child, `${indent}  `)];
    switch (tree.kind) {
      case 'leaf':
        return [indent + nameOf(tree.computation)];
      case 'sequence':
        return tree.children.flatMap((child) => lines(child, indent));
      case 'loop': {
        const how = [tree.lanes && 'on lanes', tree.chunking && `in parallel with ${tree.chunking} chunks`].filter(
          Boolean,
        );
        return over([`for ${tree.size > 1 ? by(tree) : along(tree.plane)}`, ...how].join(', '), tree.child);
      }
      case 'wavefront':
        return over(`wavefronts of ${tree.strips.map(by).join(' and ')}, in parallel`, tree.child);
      case 'registers': {
        const { jam, lanes, packed, streams } = tree;
        const copies = [...new Set(Array.from(packed, ({ storage }) => storage.name))];
        const how = [
          jam && `${by(jam)} unrolled`,
          lanes && `${by(lanes)} on lanes`,
          copies.length > 0 && `${copies.join(' and ')} packed`,
        ];
        return over(
          `register tile${jam || lanes ? ' of ' : ''}${how.filter(Boolean).join(', ')}: for ${along(tree.inner)}${streams ? ', on lanes' : ''}`,
          tree.child,
        );
      }
    }
  };
  return lines(root, '');
}

function flowText(model: Model, flow: Flow): string[] {
  const storages = new Set(
    model.computations.flatMap(({ references }) => references.flatMap((it) => (it.isWrite ? it.storage : []))),
  );
  const ofStorage = (storage: Storage) => {
    const uses = usesOf(model, storage);
    const writes = uses.filter(({ reference }) => reference.isWrite);
    return uses
      .flatMap((use) => (use.reference.isWrite ? [] : flow.sourcesOf(use, writes).sources))
      .flatMap((source) => (source.isEmpty() ? [] : `${storage.name}: ${print(source.reverse().coalesce())}`));
  };
  try {
    return withBudget(new Budget(stepBudget), () => [...new Set([...storages].flatMap(ofStorage))]);
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return ['too many to list'];
  }
}

const signs: Readonly<Partial<Record<Operation, string>>> = {
  add: '+',
  sub: '-',
  mul: '*',
  ashr: '>>',
  slt: '<',
  sle: '<=',
};

function formulaText(e: Expr, isInner = false): string {
  if (e.kind === 'constant' || e.kind === 'variable') return e.kind === 'variable' ? e.name : String(e.value);
  const name = e.kind === 'operation' ? e.operation : e.kind;
  const sign = e.kind === 'operation' && signs[e.operation];
  if (!sign) return `${name.replace(/^s(?=min|max)/, '')}(${e.operands.map((it) => formulaText(it)).join(', ')})`;
  const text = e.operands
    .map((it) => formulaText(it, true))
    .join(` ${sign} `)
    .replace('+ -', '- ');
  return isInner ? `(${text})` : text;
}

/** The computations, their dependences, their schedule and what that assumes. */
export function partText(model: Model, tree: Tree, arrays: readonly NewArray[]): string {
  const flow = new Flow(model);
  const derived = model.parameters.flatMap(({ value }, at) =>
    value.kind === 'variable' ? [] : `${flow.parameters[at]} = ${formulaText(value)}`,
  );
  const sections = {
    statements: [...model.computations.map((s) => `line ${s.location.line}: ${print(flow.domainOf(s))}`), ...derived],
    dependences: flowText(model, flow),
    schedule: scheduleText(tree, model),
    assumptions: [
      ...model.assumptions.map((it) => formulaText(it)),
      ...arrays.map(({ buffer }) => `there is room for the new array ${buffer.name}`),
    ],
  };
  return Object.entries(sections)
    .flatMap(([title, lines]) =>
      lines.length > 0 ? [`  ${title}:`, ...lines.map((line) => `    ${line}`)] : `  ${title}: none`,
    )
    .join('\n');
}
