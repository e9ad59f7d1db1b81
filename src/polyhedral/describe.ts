/** A part in words and in isl's notation, for `explain`. */

import type { Hyperplane } from './dependences.ts';
import { nameOf, type Computation, type Model } from './model.ts';
import { computationsIn, type Strip, type Tree } from './tree.ts';
import type { Vector } from './vectors.ts';

export function sumText(row: Vector, names: readonly string[]): string {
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

export function scheduleText(root: Tree, model: Model): string[] {
  const namesOf = (s: Computation) => [
    '',
    ...model.parameters.map(({ value }, at) => (value.kind === 'variable' ? value.name : `p${at}`)),
    ...s.loops.map((it) => it.variable.name),
  ];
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
