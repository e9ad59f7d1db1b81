/**
 * Guesses, from the syntax and one call's inputs, how much work a region will do. It runs before anything is compiled
 * and on every call after, so it is a handful of closures and errs toward "a lot" where it cannot tell.
 */

import type { AnyNode, ForStatement } from 'acorn';
import { typedArrayLength, typedArrayTag } from './arrays.ts';
import type { Analysis, Region } from './regions.ts';
import type { Binding } from './scopes.ts';
import { readProperty } from './specialization.ts';
import { childrenOf, encloses, isLoop, walk } from './syntax.ts';

type Guess<T> = (roots: readonly unknown[]) => T;

/** What is assumed of a loop with no visible bound, inside another loop. */
const innerTrips = 8;

function lengthOf(value: unknown): number {
  return typedArrayTag(value) === undefined ? (Array.isArray(value) ? value.length : NaN) : typedArrayLength(value);
}

const sizeOf = (value: unknown) => (typeof value === 'number' ? Math.abs(value) : lengthOf(value)) || 0;

const arithmetic: Readonly<Record<string, ((a: number, b: number) => number) | undefined>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '<<': (a, b) => a * 2 ** b,
  '>>': (a, b) => a / 2 ** b,
  '>>>': (a, b) => a / 2 ** b,
  '|': (a, b) => a + b,
  '&': (a) => a,
};

export interface WorkEstimator {
  /** In syntax nodes evaluated. */
  readonly estimate: Guess<number>;
  /** Some loop has no bound to go by. */
  readonly isVague: boolean;
}

export function workEstimator({ scopes, captured }: Analysis, region: Region): WorkEstimator {
  let isVague = false;
  /** The first value that each variable gets inside the region. */
  const definitions = new Map<Binding, Guess<unknown>>();
  const capturesAt = region.roots.indexOf('captures');

  const propertyOf = (object: Guess<unknown>, key: string): Guess<unknown> => {
    if (key === 'length') return (roots) => lengthOf(object(roots));
    return (roots) => {
      const holder = object(roots);
      return typeof holder === 'object' && holder !== null ? readProperty(holder, key) : undefined;
    };
  };

  const numeric = (node: AnyNode | null | undefined): Guess<number> | undefined => {
    const guess = node && value(node);
    if (!guess) return undefined;
    return (roots) => {
      const found = guess(roots);
      return typeof found === 'number' ? found : NaN;
    };
  };

  function value(node: AnyNode): Guess<unknown> | undefined {
    if (node.type === 'Literal') return () => node.value;
    if (node.type === 'Identifier' || node.type === 'ThisExpression') {
      const binding = node.type === 'Identifier' ? scopes.bindingOf(node) : 'this';
      if (binding !== 'this' && definitions.has(binding)) return definitions.get(binding);
      if (binding !== 'this' && binding.kind === 'free') {
        return captured.has(binding.name)
          ? (roots) => Reflect.get(roots[capturesAt] as object, binding.name)
          : undefined;
      }
      const at = region.roots.indexOf(binding);
      return at < 0 ? undefined : (roots) => roots[at];
    }
    if (node.type === 'MemberExpression' && !node.computed && node.property.type === 'Identifier') {
      const object = value(node.object);
      return object && propertyOf(object, node.property.name);
    }
    if (node.type === 'UnaryExpression' && node.operator === '-') {
      const operand = numeric(node.argument);
      return operand && ((roots) => -operand(roots));
    }
    if (node.type === 'CallExpression') return node.arguments.map(value).findLast(Boolean);
    if (node.type !== 'BinaryExpression') return undefined;
    const [combine, left, right] = [arithmetic[node.operator], numeric(node.left), numeric(node.right)];
    return combine && left && right && ((roots) => combine(left(roots), right(roots)));
  }

  function define(target: AnyNode, guess: Guess<unknown> | undefined): void {
    if (target.type === 'Identifier' && guess) definitions.set(scopes.bindingOf(target), guess);
    if (target.type !== 'ObjectPattern' || !guess) return;
    for (const property of target.properties) {
      if (property.type === 'Property' && property.key.type === 'Identifier')
        define(property.value, propertyOf(guess, property.key.name));
    }
  }

  /** The distance between the two sides of the loop's test, over its step. */
  function countedTrips({ test, update }: Pick<ForStatement, 'test' | 'update'>): Guess<number> | undefined {
    const comparison = test?.type === 'LogicalExpression' ? [test.right, test.left] : [test];
    for (const node of comparison) {
      if (node?.type !== 'BinaryExpression' || !/^(<|>|!=)=?$/.test(node.operator)) continue;
      const [left, right] = [numeric(node.left), numeric(node.right)];
      if (!left || !right) continue;
      const step = (update?.type === 'AssignmentExpression' && numeric(update.right)) || (() => 1);
      // A triangular loop may look empty in the first iteration of the loop around it.
      return (roots) => Math.abs((right(roots) - left(roots)) / step(roots)) || NaN;
    }
    return undefined;
  }

  const largestInput: Guess<number> = (roots) => {
    let most = innerTrips;
    for (const root of roots) most = Math.max(most, sizeOf(root));
    for (const guess of lengths) most = Math.max(most, sizeOf(guess(roots)));
    return most;
  };
  const lengths: Guess<unknown>[] = [];

  function trips(loop: AnyNode, depth: number): Guess<number> {
    const iterated = loop.type === 'ForOfStatement' ? value(loop.right) : undefined;
    const counted = iterated
      ? (roots: readonly unknown[]) => lengthOf(iterated(roots))
      : countedTrips(loop as ForStatement);
    const otherwise =
      depth === 0 ? largestInput : (roots: readonly unknown[]) => Math.max(innerTrips, Math.sqrt(largestInput(roots)));
    isVague ||= !counted;
    return counted ? (roots) => counted(roots) || otherwise(roots) : otherwise;
  }

  function cost(nodes: readonly AnyNode[], depth: number): Guess<number> {
    let straight = 0;
    const loops: Guess<number>[] = [];
    const visit = (node: AnyNode): boolean => {
      straight += node.type === 'CallExpression' ? 4 : 1;
      if (node.type === 'VariableDeclarator' && node.init) define(node.id, value(node.init));
      if (node.type === 'AssignmentExpression' && node.operator === '=') define(node.left, value(node.right));
      if (
        node.type === 'MemberExpression' &&
        node.computed &&
        node.object.type !== 'Identifier' &&
        lengths.length < 2
      ) {
        lengths.push(value(node.object) ?? (() => 0));
      }
      if (!isLoop(node)) return true;
      const init = node.type === 'ForStatement' ? node.init : undefined;
      if (init && node !== region.withoutInit) walk(init, visit);
      const count = trips(node, depth);
      const body = cost(
        childrenOf(node).filter((child) => !init || !encloses(init, child)),
        depth + 1,
      );
      loops.push((roots) => count(roots) * body(roots));
      return false;
    };
    for (const node of nodes) walk(node, visit);
    if (loops.length === 0) return () => straight;
    return (roots) => {
      let total = straight;
      for (const loop of loops) total += loop(roots);
      return total;
    };
  }

  const estimate = cost(region.statements, 0);
  return { estimate, isVague };
}
