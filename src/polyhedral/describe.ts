/** A part in words and in isl's notation, for `explain`. */

import { Namer } from '../core/namer.ts';
import type { Operation } from '../core/operations.ts';
import type { Expr } from '../loops/ir.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { print } from '../presburger/printer.ts';
import { Relation } from '../presburger/relation.ts';
import { Pairing, type Hyperplane } from './dependences.ts';
import { Flow, usesOf, type Use } from './flow.ts';
import type { Computation, Model, NewArray } from './model.ts';
import { computationsIn, type RegisterTileNode, type Strip, type Tree } from './tree.ts';
import type { Vector } from './vectors.ts';

/** Finding the exact dependences for a report may take about half a second. */
const stepBudget = 1_000_000;
const listedDependences = 32;

const listOf = (...items: (string | false | undefined)[]) => items.filter(Boolean).join(', ');

/** The terms that are added come first, and the constant is the last of its sign. */
function sumText(row: Vector, names: readonly string[]): string {
  const columns = [...names.keys()].map((at) => at + 1).concat(0);
  const termsOf = (sign: number) =>
    columns
      .filter((at) => row[at] * sign > 0)
      .map((at) => {
        const size = Math.abs(row[at]);
        return at === 0 ? `${size}` : `${size === 1 ? '' : size}${names[at - 1]}`;
      });
  const [added, subtracted] = [termsOf(1), termsOf(-1)];
  if (added.length === 0) return subtracted.length === 0 ? '0' : `-${subtracted.join(' - ')}`;
  return [added.join(' + '), ...subtracted].join(' - ');
}

function iteratorsOf({ loops }: Computation, flow: Flow): string[] {
  const namer = new Namer(flow.parameters);
  return loops.map(({ variable }) => namer.nameOf(variable));
}

function scheduleText(root: Tree, flow: Flow): string[] {
  function along(plane: Hyperplane, tree: Tree): string {
    const computations = computationsIn(tree);
    const texts = computations.map((s) =>
      sumText(plane.get(s) as Vector, [...flow.parameters, ...iteratorsOf(s, flow)]),
    );
    if (new Set(texts).size === 1) return texts[0];
    return `{ ${computations.map((s, at) => `${flow.nameOf(s)}: ${texts[at]}`).join('; ')} }`;
  }
  const by = ({ plane, size }: Strip, tree: Tree) => along(plane, tree) + (size > 1 ? ` by ${size}` : '');

  function registerText(node: RegisterTileNode): string {
    const { jam, lanes, packed, streams, inner } = node;
    const copies = [...new Set(Array.from(packed, ({ storage }) => storage.name))];
    const shape = listOf(
      jam && `${by(jam, node)} unrolled`,
      lanes && `${by(lanes, node)} on lanes`,
      copies.length > 0 && `${copies.join(' and ')} packed`,
    );
    return `register tile${shape && ` of ${shape}`}: ${listOf(`for ${along(inner, node)}`, streams && 'on lanes')}`;
  }

  function lines(tree: Tree): string[] {
    const over = (head: string, child: Tree) => [head, ...lines(child).map((line) => `  ${line}`)];
    switch (tree.kind) {
      case 'leaf':
        return [flow.nameOf(tree.computation)];
      case 'sequence':
        return tree.children.flatMap(lines);
      case 'loop': {
        const threads = tree.chunking && `in parallel with ${tree.chunking} chunks`;
        return over(listOf(`for ${by(tree, tree)}`, tree.lanes && 'on lanes', threads), tree.child);
      }
      case 'wavefront':
        return over(`wavefronts of ${tree.strips.map((it) => by(it, tree)).join(' and ')}, in parallel`, tree.child);
      case 'registers':
        return over(registerText(tree), tree.child);
    }
  }
  return lines(root);
}

/** From each write to the reads that get its value, less the bounds that the domains of the two imply. */
function flowText(model: Model, flow: Flow): string[] {
  function intoRead(read: Use): string[] {
    const { computation: target, reference } = read;
    const writes = usesOf(model, reference.storage).filter((use) => use.reference.isWrite);
    if (writes.length === 0) return [];
    return flow.sourcesOf(read, writes).sources.flatMap((backwards, at) => {
      if (backwards.isEmpty()) return [];
      const [source, pairs] = [writes[at].computation, backwards.reverse().coalesce()];
      const equalities = pairs.affineHull();
      const known = equalities.intersect(Relation.of(pairs.space, new Pairing(model, source, target).all));
      const names = [...iteratorsOf(source, flow), ...iteratorsOf(target, flow).map((name) => `${name}'`)];
      return `${reference.storage.name}: ${print(pairs.gist(known).intersect(equalities), names)}`;
    });
  }
  const reads = model.computations.flatMap((computation) =>
    computation.references.flatMap((reference) => (reference.isWrite ? [] : { computation, reference })),
  );
  try {
    const all = withBudget(new Budget(stepBudget), () => [...new Set(reads.flatMap(intoRead))]);
    const more = all.length - listedDependences;
    return more > 0 ? [...all.slice(0, listedDependences), `and ${more} more`] : all;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return ['too many to list'];
  }
}

/** Each with how tightly it binds. */
const infixes: Readonly<Partial<Record<Operation, readonly [string, number]>>> = {
  slt: ['<', 1],
  sle: ['<=', 1],
  ashr: ['>>', 2],
  add: ['+', 3],
  sub: ['-', 3],
  mul: ['*', 4],
};

function formulaText(e: Expr, outer = 0): string {
  if (e.kind === 'variable') return e.name;
  if (e.kind === 'constant') return String(e.value);
  const infix = e.kind === 'operation' && infixes[e.operation];
  if (!infix) {
    const name = e.kind === 'operation' ? e.operation.replace(/^s(?=min|max)/, '') : e.kind;
    return `${name}(${e.operands.map((it) => formulaText(it)).join(', ')})`;
  }
  const [sign, binding] = infix;
  const [left, right] = e.operands;
  const text = `${formulaText(left, binding)} ${sign} ${formulaText(right, binding + 1)}`.replace('+ -', '- ');
  return binding < outer ? `(${text})` : text;
}

/** The computations, their dependences, their schedule and what that assumes. */
export function partText(model: Model, tree: Tree, arrays: readonly NewArray[]): string {
  const flow = new Flow(model);
  const domains = model.computations.map(
    (s) => `line ${s.location.line}: ${print(flow.domainOf(s), iteratorsOf(s, flow))}`,
  );
  const derived = model.parameters.flatMap(({ value }, at) =>
    value.kind === 'variable' ? [] : `${flow.parameters[at]} = ${formulaText(value)}`,
  );
  const sections = {
    statements: [...domains, ...derived],
    dependences: flowText(model, flow),
    schedule: scheduleText(tree, flow),
    assumptions: [
      ...model.assumptions.map(
        ({ buffer, condition }) => `the rows of ${buffer.name} do not overlap: ${formulaText(condition)}`,
      ),
      ...arrays.map(({ buffer }) => `there is room for the new array ${buffer.name}`),
    ],
  };
  return Object.entries(sections)
    .flatMap(([title, lines]) =>
      lines.length > 0 ? [`  ${title}:`, ...lines.map((line) => `    ${line}`)] : `  ${title}: none`,
    )
    .join('\n');
}
