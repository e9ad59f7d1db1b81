/** Tells, from syntax alone, what keeps a statement out of a region. Types can still rule it out later. */

import type { AnyNode, Identifier } from 'acorn';
import { isIntrinsic } from './intrinsics.ts';
import type { Scopes } from './scopes.ts';
import { childrenOf, encloses, type Source } from './syntax.ts';

export interface Obstacle {
  readonly node: AnyNode;
  readonly what: string;
  readonly help: string;
}

const moveOut = 'move it before or after the loop';

const constructs: Readonly<Partial<Record<AnyNode['type'], readonly [string, string]>>> = {
  ArrayExpression: ['an array literal', 'use separate variables, or make a typed array before the loop'],
  ObjectExpression: ['an object literal', 'use separate variables, or write into a typed array'],
  NewExpression: ['`new`', 'allocate before the loop'],
  ThrowStatement: ['`throw`', 'set a flag and `break`, then throw after the loop'],
  TryStatement: ['`try`', 'put the `try` around the loop'],
  ForInStatement: ['`for…in`', 'count with an index, or use `for…of` on a typed array'],
  TemplateLiteral: ['a template string', moveOut],
  ArrowFunctionExpression: ['a nested function', 'write its body in place'],
  FunctionExpression: ['a nested function', 'write its body in place'],
  FunctionDeclaration: ['a nested function', 'write its body in place'],
  SpreadElement: ['a spread argument', 'pass the values one by one'],
  AwaitExpression: ['`await`', moveOut],
  AssignmentPattern: ['a default in a pattern', moveOut],
  RestElement: ['a rest element', moveOut],
};

const alwaysSupported = new Set<AnyNode['type']>([
  'BlockStatement',
  'EmptyStatement',
  'ExpressionStatement',
  'IfStatement',
  'ForStatement',
  'WhileStatement',
  'DoWhileStatement',
  'SwitchStatement',
  'SwitchCase',
  'ReturnStatement',
  'ObjectPattern',
  'ArrayPattern',
  'ChainExpression',
  'ThisExpression',
  'LogicalExpression',
  'ConditionalExpression',
  'SequenceExpression',
]);

/** `valueOf` gives the value of a free name. */
export function obstacleFinder(source: Source, scopes: Scopes, valueOf: (name: string) => unknown) {
  const known = new Map<AnyNode, Obstacle | undefined>();
  const quote = (node: AnyNode) => `\`${excerpt(source, node)}\``;
  const first = (nodes: readonly (AnyNode | null | undefined)[]): Obstacle | undefined => {
    for (const node of nodes) {
      const obstacle = node && find(node);
      if (obstacle) return obstacle;
    }
    return undefined;
  };

  function find(node: AnyNode): Obstacle | undefined {
    if (!known.has(node)) known.set(node, examine(node));
    return known.get(node);
  }

  function ofName(node: Identifier): Obstacle | undefined {
    const { declaration, onlyIn, kind } = scopes.bindingOf(node);
    if (node.name === 'arguments' && kind === 'function')
      return { node, what: '`arguments`', help: 'name the parameters' };
    const declares = declaration?.type === 'VariableDeclarator' && encloses(declaration.id, node);
    if (!declaration || declares || (declaration.end <= node.start && (!onlyIn || encloses(onlyIn, node))))
      return undefined;
    return { node, what: `a use of ${quote(node)} that may come before its declaration`, help: 'declare it earlier' };
  }

  function ofTarget(node: AnyNode): Obstacle | undefined {
    if (node.type === 'MemberExpression' && !node.computed) {
      return {
        node,
        what: `an assignment to ${quote(node)}`,
        help: 'use a local variable, and store it after the loop',
      };
    }
    if (node.type === 'Identifier' && ['const', 'self'].includes(scopes.bindingOf(node).kind)) {
      return { node, what: `an assignment to the constant ${quote(node)}`, help: 'declare it with `let`' };
    }
    return node.type === 'Identifier' || node.type === 'MemberExpression' ? find(node) : unsupported(node);
  }

  /** Whether the callee is, or may turn out to be, a function of `Math`. */
  function mayBeIntrinsic(callee: AnyNode): boolean {
    // Transpilers write `(0, f)(x)` to call without a receiver.
    if (callee.type === 'SequenceExpression') return mayBeIntrinsic(callee.expressions[callee.expressions.length - 1]);
    if (callee.type === 'ConditionalExpression') return [callee.consequent, callee.alternate].every(mayBeIntrinsic);
    const root = callee.type === 'MemberExpression' ? callee.object : callee;
    if (root.type !== 'Identifier') return false;
    const { kind } = scopes.bindingOf(root);
    if (kind === 'function' || kind === 'self') return false;
    if (callee.type !== 'MemberExpression') return kind !== 'free' || isIntrinsic(valueOf(root.name));
    const value = kind === 'free' ? valueOf(root.name) : Math;
    if ((value !== Math && value !== Number) || callee.computed || callee.property.type !== 'Identifier') return false;
    return isIntrinsic(Reflect.get(value, callee.property.name));
  }

  function unsupported(node: AnyNode): Obstacle {
    const [what, help] = constructs[node.type] ?? [quote(node), moveOut];
    return { node, what, help };
  }

  function examine(node: AnyNode): Obstacle | undefined {
    switch (node.type) {
      case 'Identifier':
        return ofName(node);
      case 'Literal':
        if (node.bigint !== undefined) return { node, what: 'a BigInt', help: 'use numbers' };
        return node.regex ? unsupported(node) : undefined;
      case 'BreakStatement':
      case 'ContinueStatement':
        return undefined;
      case 'LabeledStatement':
        return find(node.body);
      case 'VariableDeclaration':
        return node.kind.endsWith('using') ? unsupported(node) : first(node.declarations);
      case 'VariableDeclarator':
        if (node.id.type !== 'ArrayPattern' || node.init?.type !== 'ArrayExpression')
          return first([node.id, node.init]);
        return first([node.id, ...node.init.elements]);
      case 'ForOfStatement':
        if (node.await) return { node, what: '`for await`', help: moveOut };
        return (
          (node.left.type === 'VariableDeclaration' ? find : ofTarget)(node.left) ?? first([node.right, node.body])
        );
      case 'Property':
        return node.computed || node.key.type !== 'Identifier' ? unsupported(node) : find(node.value);
      case 'MemberExpression':
        return first([node.object, node.computed ? node.property : null]);
      case 'UnaryExpression':
        return node.operator === 'delete' ? unsupported(node) : find(node.argument);
      case 'BinaryExpression':
        return node.operator.startsWith('in') ? unsupported(node) : first([node.left, node.right]);
      case 'UpdateExpression':
        return ofTarget(node.argument);
      case 'AssignmentExpression': {
        const { left, right } = node;
        if (left.type !== 'ArrayPattern' || right.type !== 'ArrayExpression') return ofTarget(left) ?? find(right);
        const elements = [...left.elements, ...right.elements];
        if (left.elements.length !== right.elements.length || elements.includes(null)) return unsupported(left);
        return left.elements.map((target) => ofTarget(target ?? left)).find(Boolean) ?? first(right.elements);
      }
      case 'CallExpression':
        if (mayBeIntrinsic(node.callee)) return first([node.callee, ...node.arguments]);
        return { node, what: `a call of ${quote(node.callee)}`, help: callHelp };
      default:
        return alwaysSupported.has(node.type) ? first(childrenOf(node)) : unsupported(node);
    }
  }

  return find;
}

export const callHelp =
  'write its body in place, or call it before or after the loop; only the functions of `Math` compile';

/** The source of a node on one short line, for a message. */
export function excerpt(source: Source, node: AnyNode): string {
  const text = source.text.slice(node.start, Math.min(node.end, node.start + 200)).replaceAll(/[\s\p{Cc}]+/gu, ' ');
  return text.length > 48 ? `${text.slice(0, 47)}…` : text;
}
