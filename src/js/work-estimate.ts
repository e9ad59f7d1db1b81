/**
 * Guesses, from the syntax and one call's inputs, how much work a region will do, in syntax nodes evaluated. It runs
 * before anything is compiled and on every call after, and errs toward "a lot" where it cannot tell.
 */

import type { AnyNode, CallExpression, ForStatement, Identifier } from 'acorn';
import { isIteration, isMappedFrom } from './array-methods.ts';
import { Formula, steps, type Cell, type Evaluator, type Path } from './formula.ts';
import { callsLocalLoops, definitionOf } from './local-functions.ts';
import type { Analysis, Region } from './regions.ts';
import type { Binding } from './scopes.ts';
import { childrenOf, isFunction, isLoop, walk } from './syntax.ts';

export type WorkEstimate = Evaluator;

/** The least that is assumed of a loop with no visible bound. */
const leastTrips = 8;

/** What is assumed of a helper, whose body is not known yet. */
const helperWork = 30;

/** The most calls of local functions that are looked into. */
const followedLimit = 64;

const arithmetic: Readonly<Record<string, Parameters<Formula['apply']>[0] | undefined>> = {
  '+': steps.add,
  '|': steps.add,
  '-': steps.subtract,
  '*': steps.multiply,
  '/': steps.divide,
  '<<': steps.multiply,
  '>>': steps.divide,
  '>>>': steps.divide,
};

export function workEstimator({ scopes, captured, obstacles }: Analysis, region: Region): WorkEstimate {
  const formula = new Formula();
  /** The latest value that each variable got inside the region. */
  const definitions = new Map<Binding, Cell | Path>();

  /** The local functions whose calls are being costed. */
  const followed: AnyNode[] = [];
  let followedCount = 0;

  const propertyOf = (object: Cell | Path | undefined, key: string): Path | undefined =>
    typeof object !== 'object'
      ? undefined
      : key === 'length' || key === 'byteLength'
        ? object
        : { ...object, keys: [...object.keys, key] };

  function numeric(node: AnyNode | null | undefined): Cell | undefined {
    const found = node ? value(node) : undefined;
    return typeof found === 'object' ? formula.input(found) : found;
  }

  function named(name: Binding | 'this'): Cell | Path | undefined {
    if (name !== 'this' && definitions.has(name)) return definitions.get(name);
    const isCapture = name !== 'this' && name.kind === 'free' && captured.has(name.name);
    const root = region.roots.indexOf(isCapture ? 'captures' : name);
    return root < 0 ? undefined : { root, keys: isCapture ? [name.name] : [], isCapture };
  }

  function value(node: AnyNode): Cell | Path | undefined {
    switch (node.type) {
      case 'Literal':
        return typeof node.value === 'number' ? formula.constant(node.value) : undefined;
      case 'Identifier':
      case 'ThisExpression':
        return named(node.type === 'Identifier' ? scopes.bindingOf(node) : 'this');
      case 'MemberExpression':
        return !node.computed && node.property.type === 'Identifier'
          ? propertyOf(value(node.object), node.property.name)
          : undefined;
      case 'UnaryExpression': {
        const operand = numeric(node.argument);
        return node.operator === '-' && operand !== undefined
          ? formula.apply(steps.subtract, formula.constant(0), operand)
          : operand;
      }
      case 'ObjectExpression':
        return node.properties[0]?.type === 'Property' ? value(node.properties[0].value) : undefined;
      case 'CallExpression':
        return node.arguments.map(numeric).findLast((cell) => cell !== undefined);
      case 'BinaryExpression': {
        const [step, left, right] = [arithmetic[node.operator], numeric(node.left), numeric(node.right)];
        if (step === undefined || left === undefined || right === undefined) return undefined;
        return formula.apply(step, left, node.operator.length > 1 ? formula.apply(steps.powerOfTwo, right) : right);
      }
      default:
        return undefined;
    }
  }

  function define(target: AnyNode, given: Cell | Path | undefined): void {
    if (target.type === 'Identifier' && given !== undefined) definitions.set(scopes.bindingOf(target), given);
    for (const property of target.type === 'ObjectPattern' ? target.properties : []) {
      if (property.type === 'Property' && property.key.type === 'Identifier')
        define(property.value, propertyOf(given, property.key.name));
    }
  }

  /** The distance between the two sides of the loop's test, over its step. */
  function countedTrips({ test, update }: Pick<ForStatement, 'test' | 'update'>): Cell | undefined {
    for (const node of test?.type === 'LogicalExpression' ? [test.right, test.left] : [test]) {
      if (node?.type !== 'BinaryExpression' || !/^(<|>|!=)=?$/.test(node.operator)) continue;
      const [left, right] = [numeric(node.left), numeric(node.right)];
      if (left === undefined || right === undefined) continue;
      const step = (update?.type === 'AssignmentExpression' ? numeric(update.right) : undefined) ?? formula.constant(1);
      return formula.apply(steps.divide, formula.apply(steps.subtract, right, left), step);
    }
    return undefined;
  }

  /** The largest number or array that the loop names, or inside another loop the square root of that. */
  function unknownTrips(loop: AnyNode, isInner: boolean): Cell {
    let most = formula.constant(leastTrips ** (isInner ? 2 : 1));
    walk(loop, (node) => {
      const isName =
        node.type === 'MemberExpression' ? !node.computed : node.type === 'Identifier' && scopes.declaredAs(node);
      const size = isName ? numeric(node) : undefined;
      if (size !== undefined) most = formula.apply(steps.max, most, size);
      return !isName;
    });
    return isInner ? formula.apply(steps.root, most) : most;
  }

  function trips(loop: AnyNode, isInner: boolean): Cell {
    const counted = loop.type === 'ForOfStatement' ? numeric(loop.right) : countedTrips(loop as ForStatement);
    // A triangular loop may look empty in the first iteration of the loop around it.
    return counted === undefined
      ? unknownTrips(loop, isInner)
      : formula.apply(steps.sizeOr, counted, formula.constant(leastTrips));
  }

  function cost(nodes: readonly AnyNode[], isInner: boolean): Cell {
    let straight = 0;
    const loops: Cell[] = [];
    const visit = (node: AnyNode): boolean => {
      straight += node.type !== 'CallExpression' ? 1 : obstacles.isOnTrial(node) ? helperWork : 4;
      if (node.type === 'VariableDeclarator' && node.init) define(node.id, value(node.init));
      if (node.type === 'AssignmentExpression' && node.operator === '=') define(node.left, value(node.right));
      if (node.type === 'CallExpression' && node.callee.type === 'MemberExpression' && isIteration(node)) {
        const count = formula.apply(
          steps.sizeOr,
          numeric(isMappedFrom(node) ? node.arguments[0] : node.callee.object) ?? formula.constant(0),
          formula.constant(leastTrips),
        );
        loops.push(formula.apply(steps.multiply, count, cost([node.callee, ...node.arguments], true)));
        return false;
      }
      if (node.type === 'CallExpression' && callsLocalLoops(node, scopes)) loops.push(costOfCall(node, isInner));
      if (!isLoop(node)) return !isFunction(node) || isInner;
      const init = node.type === 'ForStatement' ? node.init : undefined;
      if (init && node !== region.withoutInit) walk(init, visit);
      const count = trips(node, isInner);
      const counter = node.type === 'ForStatement' && node.test?.type === 'BinaryExpression' ? node.test : undefined;
      const [first, last] = [numeric(counter?.left), numeric(counter?.right)];
      // The loops inside see the counter half way.
      if (counter && first !== undefined && last !== undefined) {
        define(counter.left, formula.apply(steps.divide, formula.apply(steps.add, last, first), formula.constant(2)));
      }
      loops.push(
        formula.apply(
          steps.multiply,
          count,
          cost(
            childrenOf(node).filter((child) => child !== init),
            true,
          ),
        ),
      );
      return false;
    };
    for (const node of nodes) walk(node, visit);
    return loops.reduce((sum, loop) => formula.apply(steps.add, loop, sum), formula.constant(isInner ? straight : 0));
  }

  function costOfCall({ callee, arguments: args }: CallExpression, isInner: boolean): Cell {
    const fn = definitionOf(scopes.bindingOf(callee as Identifier), scopes);
    if (!fn || followed.includes(fn) || ++followedCount > followedLimit) return formula.constant(0);
    const given = args.map(value);
    fn.params.forEach((parameter, at) => define(parameter, given[at]));
    followed.push(fn);
    const all = cost([fn.body], isInner);
    followed.pop();
    return all;
  }

  const once = cost(region.statements, false);
  if (!region.isRecursive) return formula.evaluator(once);
  const calls = formula.apply(
    steps.multiply,
    unknownTrips(region.statements[0], false),
    formula.constant(4 * helperWork),
  );
  return formula.evaluator(formula.apply(steps.add, calls, once));
}
