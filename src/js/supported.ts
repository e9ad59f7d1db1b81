/** Tells, from syntax alone, what keeps a statement out of a region. Types can still rule it out later. */

import type { AnyNode, Identifier, MemberExpression } from 'acorn';
import { isIteration, isMappedFrom } from './array-methods.ts';
import { arrayClasses } from './arrays.ts';
import { isIntrinsic, otherBuiltIns } from './intrinsics.ts';
import { callsLocalLoops, definitionOf, functionIn, isArguments, reachOf } from './local-functions.ts';
import type { Binding, Scopes, Span } from './scopes.ts';
import { childrenOf, encloses, loopsIn, textOf, walk, type Source } from './syntax.ts';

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
  ThrowStatement: ['`throw`', moveOut],
  TryStatement: ['`try`', 'put the `try` around the loop'],
  ForInStatement: ['`for…in`', 'count with an index, or use `for…of` on a typed array'],
  TemplateLiteral: ['a template string', moveOut],
  ArrowFunctionExpression: ['a nested function', 'write its body in place'],
  FunctionExpression: ['a nested function', 'write its body in place'],
  FunctionDeclaration: ['a function declaration', 'move it before the loop'],
  SpreadElement: ['a spread argument', 'pass the values one by one'],
  AwaitExpression: ['`await`', moveOut],
  AssignmentPattern: ['a default in a pattern', moveOut],
  RestElement: ['a rest element', moveOut],
};

const alwaysSupported = new Set<AnyNode['type']>([
  'BlockStatement',
  'EmptyStatement',
  'ExpressionStatement',
  'ForStatement',
  'WhileStatement',
  'DoWhileStatement',
  'SwitchStatement',
  'ReturnStatement',
  'ObjectPattern',
  'ArrayPattern',
  'ChainExpression',
  'ThisExpression',
  'SequenceExpression',
]);

/** These leave compiled code when they are reached on a rare path. */
const isCall = ({ type }: AnyNode) =>
  type === 'CallExpression' || type === 'NewExpression' || type === 'ThrowStatement';

/**
 * Calls, `throw`, nested functions and the arms of conditions pass on trial inside a loop or a helper, and lowering has the
 * last word. Outside loops they cost nothing as JavaScript, and stay so.
 */
export class ObstacleFinder {
  private readonly source: Source;
  private readonly scopes: Scopes;
  private readonly freeValue: ((name: string) => unknown) | undefined;
  private readonly known = [new Map<AnyNode, Obstacle | undefined>(), new Map<AnyNode, Obstacle | undefined>()];
  private readonly onTrial: AnyNode[] = [];
  /** The calls of `filter` and the literals that are iterated at once. Any other is seldom about numbers. */
  private readonly sources = new Set<AnyNode>();
  private isInlined = false;

  /** `freeValue` gives the value of a free name. */
  constructor(source: Source, scopes: Scopes, freeValue?: (name: string) => unknown) {
    this.source = source;
    this.scopes = scopes;
    this.freeValue = freeValue;
  }

  find(node: AnyNode, isInlined = this.isInlined): Obstacle | undefined {
    const known = this.known[Number(isInlined)];
    if (!known.has(node)) {
      const before = this.isInlined;
      this.isInlined = isInlined;
      known.set(node, this.examine(node));
      this.isInlined = before;
    }
    return known.get(node);
  }

  /** Whether something in `span` has passed only on trial. */
  isOnTrial(span: Span): boolean {
    return this.onTrial.some((node) => encloses(span, node));
  }

  holdsCall(root: AnyNode): boolean {
    let found = false;
    walk(root, (node) => !(found ||= isCall(node)));
    return found;
  }

  /** Whether the code seems to make arrays. */
  makesArrays(root: AnyNode): boolean {
    const isNew = (node: AnyNode): boolean =>
      node.type === 'NewExpression' ||
      node.type === 'ArrayExpression' ||
      (node.type === 'CallExpression' && /\bArray\b|\.slice$/.test(excerpt(this.source, node.callee)));
    let found = false;
    walk(root, (node) => {
      const isSwap = node.type === 'AssignmentExpression' && node.left.type === 'ArrayPattern';
      return !isSwap && !(found ||= isNew(node));
    });
    return found;
  }

  private quote(node: AnyNode): string {
    return `\`${excerpt(this.source, node)}\``;
  }

  private first(nodes: readonly (AnyNode | null | undefined)[], find = (node: AnyNode) => this.find(node)) {
    for (const node of nodes) {
      const obstacle = node && find(node);
      if (obstacle) return obstacle;
    }
    return undefined;
  }

  private admits(node: AnyNode): boolean {
    const isAdmitted = this.isInlined || this.scopes.isInLoop(node) || callsLocalLoops(node, this.scopes);
    if (isAdmitted) this.onTrial.push(node);
    return isAdmitted;
  }

  /** Of code that may never run. A loop in it is better off as a region of its own. */
  private ofArm(node: AnyNode): Obstacle | undefined {
    const obstacle = this.find(node);
    const isExcused = obstacle && (this.isInlined || loopsIn(node).length === 0) && this.admits(node);
    return isExcused ? this.ofNamesIn(node) : obstacle;
  }

  /** The code around a region reads and assigns every variable that it names, also in code that is not compiled. */
  private ofNamesIn(root: AnyNode): Obstacle | undefined {
    let found: Obstacle | undefined;
    walk(root, (node) => {
      if (node.type === 'FunctionDeclaration' && node !== root) found ??= this.unsupported(node);
      const binding = node.type === 'Identifier' && this.scopes.declaredAs(node);
      if (!binding) return;
      const isWritten = binding.references.some((use) => use.node === node && use.writes);
      found ??= isWritten ? this.ofTarget(node) : this.ofName(node);
    });
    return root.type === 'FunctionDeclaration' ? this.unsupported(root) : found;
  }

  private ofName(node: Identifier): Obstacle | undefined {
    const { scopes } = this;
    const binding = scopes.bindingOf(node);
    const { declaration, kind } = binding;
    if (node.name === 'arguments' && kind === 'function')
      return { node, what: '`arguments`', help: 'name the parameters' };
    if (declaration?.type === 'VariableDeclarator' && encloses(declaration.id, node)) return undefined;
    // A function cannot run before the variable that it is declared with has it.
    const isInside = (it: Binding) => encloses(definitionOf(it, scopes) ?? { start: 0, end: 0 }, node);
    const isDeclared = (it: Binding) =>
      !it.declaration ||
      isInside(it) ||
      (it.declaration.end <= node.start && (!it.onlyIn || encloses(it.onlyIn, node)));
    const help = 'declare it earlier';
    if (!isDeclared(binding))
      return { node, what: `a use of ${this.quote(node)} that may come before its declaration`, help };
    if (this.isInlined || !definitionOf(binding, scopes)) return undefined;
    for (const used of reachOf([binding], scopes).shared) {
      const what = `${this.quote(node)}, whose variable \`${used.name}\``;
      if (!isDeclared(used)) return { node, what: `${what} is declared later`, help };
      if (used.kind !== 'free' && !scopes.isVisibleAt(used, node))
        return { node, what: `${what} is hidden by another`, help: 'rename one of the two' };
      if (isConstant(used) && used.references.some(({ writes }) => writes))
        return { node, what: `${what} is constant and is assigned`, help: 'declare it with `let`' };
    }
    return undefined;
  }

  private ofTarget(node: AnyNode): Obstacle | undefined {
    if (node.type === 'MemberExpression' && !node.computed && !this.admits(node)) {
      const help = 'use a local variable, and store it after the loop';
      return { node, what: `an assignment to ${this.quote(node)}`, help };
    }
    if (node.type === 'Identifier' && isConstant(this.scopes.bindingOf(node))) {
      return { node, what: `an assignment to the constant ${this.quote(node)}`, help: 'declare it with `let`' };
    }
    return node.type === 'Identifier' || node.type === 'MemberExpression' ? this.find(node) : this.unsupported(node);
  }

  /** Of one that assigns. Its parts are read before their targets are evaluated, which only variables cannot tell. */
  private ofPattern(node: AnyNode): Obstacle | undefined {
    if (node.type === 'Identifier') return this.ofTarget(node);
    if (node.type === 'Property') return this.find(node) ?? this.ofPattern(node.value);
    const isPattern = node.type === 'ObjectPattern' || node.type === 'ArrayPattern';
    return isPattern && this.admits(node)
      ? this.first(childrenOf(node), (it) => this.ofPattern(it))
      : this.unsupported(node);
  }

  /** What the callee is, or may turn out to be. */
  private kindOf(callee: AnyNode): 'intrinsic' | 'helper' | 'other' {
    // Transpilers write `(0, f)(x)` to call without a receiver.
    if (callee.type === 'SequenceExpression') return this.kindOf(callee.expressions[callee.expressions.length - 1]);
    if (callee.type === 'ConditionalExpression')
      return [callee.consequent, callee.alternate].every((it) => this.kindOf(it) === 'intrinsic')
        ? 'intrinsic'
        : 'helper';
    const root = callee.type === 'MemberExpression' ? callee.object : callee;
    if (root.type !== 'Identifier' || !this.freeValue) return 'helper';
    const binding = this.scopes.bindingOf(root);
    if (binding.kind === 'self' || binding.kind === 'function' || definitionOf(binding, this.scopes)) return 'helper';
    const isFree = binding.kind === 'free';
    if (callee.type !== 'MemberExpression') {
      const value = isFree && this.freeValue(root.name);
      if (arrayClasses.has(value) || otherBuiltIns.has(value)) return 'helper';
      return !isFree || isIntrinsic(value) ? 'intrinsic' : textOf(value) === undefined ? 'other' : 'helper';
    }
    if (callee.computed) return 'helper';
    if (callee.property.type !== 'Identifier') return 'other';
    const owner = isFree ? this.freeValue(root.name) : Math;
    if (arrayClasses.has(owner) || owner === String)
      return otherBuiltIns.has(Reflect.get(owner as object, callee.property.name)) ? 'helper' : 'other';
    if (typeof owner === 'string') return 'helper';
    if (owner !== Math && owner !== Number)
      return (typeof owner === 'object' && owner !== console) || textOf(owner) !== undefined ? 'helper' : 'other';
    return isIntrinsic(Reflect.get(owner, callee.property.name)) ? 'intrinsic' : isFree ? 'other' : 'helper';
  }

  private unsupported(node: AnyNode): Obstacle {
    const [what, help] = constructs[node.type] ?? [this.quote(node), moveOut];
    return { node, what, help };
  }

  private examine(node: AnyNode): Obstacle | undefined {
    const arms = (nodes: readonly (AnyNode | null | undefined)[]) => this.first(nodes, (it) => this.ofArm(it));
    const made = node.type !== 'FunctionDeclaration' && functionIn(node, this.scopes);
    if (made) return this.admits(node) ? this.ofNamesIn(made) : this.unsupported(made);
    switch (node.type) {
      case 'Identifier':
        return this.ofName(node);
      case 'Literal':
        if (node.bigint !== undefined) return { node, what: 'a BigInt', help: 'use numbers' };
        return node.regex ? this.unsupported(node) : undefined;
      case 'BreakStatement':
      case 'ContinueStatement':
        return undefined;
      case 'ThrowStatement':
        return this.admits(node) ? this.ofNamesIn(node) : this.unsupported(node);
      case 'IfStatement':
      case 'ConditionalExpression':
        return this.find(node.test) ?? arms([node.consequent, node.alternate]);
      case 'LogicalExpression':
        return this.find(node.left) ?? this.ofArm(node.right);
      case 'SwitchCase':
        return this.first([node.test]) ?? arms(node.consequent);
      case 'AssignmentPattern':
        return this.admits(node) ? (this.find(node.left) ?? this.ofArm(node.right)) : this.unsupported(node);
      case 'ArrayExpression':
      case 'ObjectExpression':
        return this.sources.has(node) || this.admits(node) ? this.first(childrenOf(node)) : this.unsupported(node);
      case 'NewExpression': {
        const { callee } = node;
        const isFree = callee.type === 'Identifier' && this.scopes.bindingOf(callee).kind === 'free';
        const mayBeArray = !isFree || !this.freeValue || arrayClasses.has(this.freeValue(callee.name));
        return mayBeArray && this.admits(node) ? this.first(childrenOf(node)) : this.unsupported(node);
      }
      case 'LabeledStatement':
        return this.find(node.body);
      case 'VariableDeclaration':
        return node.kind.endsWith('using') ? this.unsupported(node) : this.first(node.declarations);
      case 'VariableDeclarator':
        if (node.id.type !== 'ArrayPattern' || node.init?.type !== 'ArrayExpression')
          return this.first([node.id, node.init]);
        return this.first([node.id, ...node.init.elements]);
      case 'ForOfStatement':
        if (node.await) return { node, what: '`for await`', help: moveOut };
        return (
          (node.left.type === 'VariableDeclaration' ? this.find(node.left) : this.ofTarget(node.left)) ??
          this.first([node.right, node.body])
        );
      case 'Property':
        return node.computed || node.key.type !== 'Identifier' || node.kind !== 'init' || node.key.name === '__proto__'
          ? this.unsupported(node)
          : this.find(node.value);
      case 'MemberExpression':
        if (this.isInlined && isArguments(node.object, this.scopes))
          return this.first([node.computed ? node.property : null]);
        return this.first([node.object, node.computed ? node.property : null]);
      case 'UnaryExpression':
        return node.operator === 'delete' ? this.unsupported(node) : this.find(node.argument);
      case 'BinaryExpression':
        return node.operator === 'in' || (node.operator === 'instanceof' && !this.admits(node))
          ? this.unsupported(node)
          : this.first([node.left, node.right]);
      case 'UpdateExpression':
        return this.ofTarget(node.argument);
      case 'AssignmentExpression': {
        const { left, right } = node;
        if (left.type !== 'ArrayPattern' || right.type !== 'ArrayExpression')
          return (left.type.endsWith('Pattern') ? this.ofPattern(left) : this.ofTarget(left)) ?? this.find(right);
        const elements = [...left.elements, ...right.elements];
        if (left.elements.length !== right.elements.length || elements.includes(null)) return this.unsupported(left);
        return this.first(left.elements, (target) => this.ofTarget(target)) ?? this.first(right.elements);
      }
      case 'CallExpression': {
        if (isIteration(node) || this.sources.has(node)) {
          this.onTrial.push(node);
          const { object } = node.callee as MemberExpression;
          if (isIteration(object, ['filter'])) this.sources.add(object);
          if (isMappedFrom(node) && node.arguments[0].type === 'ObjectExpression') this.sources.add(node.arguments[0]);
          return this.first([node.callee, ...node.arguments], (it) => {
            const callback = functionIn(it, this.scopes);
            return callback ? this.ofNamesIn(callback) : this.find(it);
          });
        }
        const kind = this.kindOf(node.callee);
        if (kind === 'intrinsic' || (kind === 'helper' && this.admits(node)))
          return this.first([
            node.callee,
            ...node.arguments.map((it) => (it.type === 'SpreadElement' && this.admits(it) ? it.argument : it)),
          ]);
        return { node, what: `a call of ${this.quote(node.callee)}`, help: callHelp };
      }
      default:
        return alwaysSupported.has(node.type) ? this.first(childrenOf(node)) : this.unsupported(node);
    }
  }
}

const isConstant = ({ kind }: Binding) => kind === 'const' || kind === 'self';

export const callHelp =
  'call it before or after the loop; what compiles are the functions of `Math` and those written in JavaScript';

/** The source of a node on one short line, for a message. */
export function excerpt(source: Source, node: AnyNode): string {
  const text = source.text.slice(node.start, Math.min(node.end, node.start + 200)).replaceAll(/[\s\p{Cc}]+/gu, ' ');
  return text.length > 48 ? `${text.slice(0, 47)}…` : text;
}
