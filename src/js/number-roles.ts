/**
 * Guesses from the text alone what each number is for, where no call shows its value. Variables and properties go by their
 * names, across functions, since a wrong guess only makes another version run.
 */

import type { AnyNode, Function as FunctionNode } from 'acorn';
import { loopsIn, walk } from './syntax.ts';

export interface Roles {
  /** They end up in an index or a loop's bound, and so are likely to be integers. */
  readonly indexes: ReadonlySet<string>;
  /** Of those: multiplied by another there, as a width is. */
  readonly factors: ReadonlySet<string>;
  /** Of those: where a loop ends, unlike a radius or an offset. */
  readonly sizes: ReadonlySet<string>;
  readonly divisors: ReadonlySet<string>;
}

function nameOf(node: AnyNode): string | undefined {
  if (node.type === 'AssignmentPattern') return nameOf(node.left);
  if (node.type === 'MemberExpression' && !node.computed) return nameOf(node.property);
  return node.type === 'Identifier' ? node.name : undefined;
}

const sidePattern = /(width|height)$/i;

const isLiteral = (node: AnyNode) => node.type === 'Literal';

/** `functions` are by the names that they are called by. */
export function rolesIn(functions: ReadonlyMap<string, FunctionNode & AnyNode>): Roles {
  const [indexes, factors, sizes, divisors, negated] = Array.from({ length: 5 }, () => new Set<string>());
  const flows: [target: string | undefined, value: AnyNode][] = [];
  const seeds: AnyNode[] = [];
  const [ends, sides]: AnyNode[][] = [[], []];
  const noteAll = (set: Set<string>, root: AnyNode) => walk(root, (node) => void set.add(nameOf(node) ?? ''));

  for (const [own, root] of functions)
    walk(root, (node) => {
      if (node.type === 'MemberExpression' && node.computed) seeds.push(node.property);
      else if (node.type === 'NewExpression') seeds.push(...node.arguments);
      else if (node.type === 'UpdateExpression') seeds.push(node.argument);
      else if (node.type === 'VariableDeclarator' && node.init) flows.push([nameOf(node.id), node.init]);
      else if (node.type === 'AssignmentExpression') flows.push([nameOf(node.left), node.right]);
      else if (node.type === 'Property' && !node.computed) flows.push([nameOf(node.value), node.key]);
      else if (node.type === 'ReturnStatement' && node.argument) flows.push([own, node.argument]);
      else if (node.type === 'ArrowFunctionExpression' && node === root) flows.push([own, node.body]);
      else if (node.type === 'UnaryExpression' && node.operator === '-') noteAll(negated, node.argument);
      else if (node.type === 'CallExpression') {
        const params = functions.get(nameOf(node.callee) ?? '')?.params ?? [];
        node.arguments.forEach((it, at) => params[at] && flows.push([nameOf(params[at]), it]));
      } else if (node.type === 'BinaryExpression') {
        if (/^[%/]$/.test(node.operator)) divisors.add(nameOf(node.right) ?? '');
        if (/^(<<|>>>?)$/.test(node.operator)) seeds.push(node.right);
        if (/^[<>]=?$/.test(node.operator))
          flows.push([nameOf(node.left), node.right], [nameOf(node.right), node.left]);
      }
      if (node.type === 'Identifier' && sidePattern.test(node.name)) for (const list of [ends, sides]) list.push(node);
      if (node.type !== 'ForStatement' || node.test?.type !== 'BinaryExpression') return;
      ends.push(node.test.right);
      // A pointer that runs through a nest grows as the product of its counts.
      const inner = loopsIn(node.body);
      for (const loop of inner.length > 0 ? [node, ...inner] : [])
        if (loop.type === 'ForStatement' && loop.test?.type === 'BinaryExpression') sides.push(loop.test.right);
    });

  function mark(node: AnyNode, isFactor: boolean): void {
    const name = nameOf(node.type === 'CallExpression' ? node.callee : node);
    if (name !== undefined) for (const set of isFactor ? [indexes, factors] : [indexes]) set.add(name);
    if (node.type === 'BinaryExpression') {
      const { operator, left, right } = node;
      // A float may well be cut down to an index.
      if (/^(\||>>>?)$/.test(operator) && right.type === 'Literal' && right.value === 0 && hasProduct(left)) return;
      const isProduct = isFactor || (operator === '*' && !isLiteral(left) && !isLiteral(right));
      for (const side of [left, right]) mark(side, isProduct);
    } else if (node.type === 'ConditionalExpression')
      for (const it of [node.consequent, node.alternate]) mark(it, isFactor);
    else if (node.type === 'UnaryExpression' && node.operator !== '~') mark(node.argument, isFactor);
    else if (node.type === 'AssignmentExpression') mark(node.left, isFactor);
    else if (node.type === 'CallExpression' && /^(min|max|abs)$/.test(name ?? ''))
      for (const it of node.arguments) mark(it, isFactor);
  }

  for (const seed of seeds) mark(seed, false);
  for (const side of sides) mark(side, true);
  for (let count = 0; count < indexes.size + factors.size;) {
    count = indexes.size + factors.size;
    for (const [target = '', value] of flows) if (target && indexes.has(target)) mark(value, factors.has(target));
  }
  for (let end of ends) {
    while (end.type === 'BinaryExpression' && end.operator !== '*') end = end.left;
    noteAll(sizes, end);
  }
  for (const name of negated) sizes.delete(name);
  return { indexes, factors, sizes, divisors };
}

function hasProduct(root: AnyNode): boolean {
  let found = false;
  walk(root, (node) => void (found ||= node.type === 'BinaryExpression' && /^[*/]$/.test(node.operator)));
  return found;
}
