/** Parses the source of one function, and walks syntax trees. */

import { parse, type AnyNode, type Class, type Function as FunctionNode, type Options } from 'acorn';
import { Declined, type Location } from '../core/diagnostics.ts';
import { linkOf } from './links.ts';

export const sourceLengthLimit = 1 << 20;
export const nestingLimit = 250;
export const loopLimit = 1000;

export type Mode = 'strict' | 'sloppy' | 'unknown';
export type Callable = (this: never, ...args: never[]) => unknown;

export interface Source {
  /** As `toString` gave it. */
  readonly original: string;
  /** The original inside whatever makes it an expression. Offsets of nodes count in this. */
  readonly text: string;
  readonly node: FunctionNode & AnyNode;
  readonly mode: Mode;
  /** Given where the original is a class, and `node` its constructor. */
  readonly className?: string;
  locate(node: { readonly start: number }): Location;
}

const top: Location = { line: 1, column: 1 };

export function childrenOf(node: AnyNode): AnyNode[] {
  const children: AnyNode[] = [];
  for (const field of Object.values(node) as unknown[]) {
    if (typeof field !== 'object' || field === null) continue;
    for (const child of Array.isArray(field) ? (field as unknown[]) : [field]) {
      if (typeof (child as AnyNode | null)?.type === 'string') children.push(child as AnyNode);
    }
  }
  return children;
}

/** Visits a tree in source order. `visit` returns false to skip a node's children. */
export function walk(node: AnyNode, visit: (node: AnyNode) => boolean | void): void {
  if (visit(node) !== false) for (const child of childrenOf(node)) walk(child, visit);
}

export const isFunction = (node: AnyNode): node is FunctionNode & AnyNode =>
  node.type === 'FunctionDeclaration' || node.type === 'FunctionExpression' || node.type === 'ArrowFunctionExpression';

export const isLoop = (node: AnyNode): boolean => /^(For|ForIn|ForOf|While|DoWhile)Statement$/.test(node.type);

/** The loops in a tree, outside any function that it holds. */
export function loopsIn(root: AnyNode): AnyNode[] {
  const loops: AnyNode[] = [];
  walk(root, (node) => {
    if (isLoop(node)) loops.push(node);
    return !isFunction(node) && node.type !== 'ClassBody';
  });
  return loops;
}

export const encloses = (outer: { start: number; end: number }, inner: { start: number; end: number }): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** The `break` and `continue` statements that leave some statements, as text. */
export function jumpsOutOf(statements: readonly AnyNode[]): string[] {
  const targets: AnyNode[] = [];
  const jumps = new Set<string>();
  const visit = (node: AnyNode) => {
    if (isLoop(node) || node.type === 'SwitchStatement' || node.type === 'LabeledStatement') targets.push(node);
    if (node.type !== 'BreakStatement' && node.type !== 'ContinueStatement') return;
    const isBreak = node.type === 'BreakStatement';
    const catches = (target: AnyNode) =>
      node.label
        ? target.type === 'LabeledStatement' && target.label.name === node.label.name
        : isLoop(target) || (isBreak && target.type === 'SwitchStatement');
    if (targets.some((target) => encloses(target, node) && catches(target))) return;
    jumps.add(`${isBreak ? 'break' : 'continue'} ${node.label?.name ?? ''}`.trim());
  };
  for (const statement of statements) walk(statement, visit);
  return [...jumps];
}

const tooDeep = (at: Location) =>
  new Declined(
    at,
    `the source is nested more than ${nestingLimit} levels deep`,
    'split the function into smaller ones',
  );

/** Of a class whose instances get all that they have from it, as those of a plain function do. */
function constructorOf({ superClass, body }: Class): AnyNode | undefined {
  const members = body.body.filter((it) => it.type !== 'StaticBlock');
  const isPlain = members.every(
    (it) => it.static || (it.type === 'MethodDefinition' && it.key.type !== 'PrivateIdentifier'),
  );
  const found = members.find((it) => it.type === 'MethodDefinition' && it.kind === 'constructor');
  return (isPlain && !superClass && found?.value) || undefined;
}

function tryParse(text: string, strict: boolean, takesClass: boolean): Pick<Source, 'node' | 'className'> | undefined {
  const options: Options = {
    ecmaVersion: 'latest',
    sourceType: strict ? 'module' : 'script',
    allowSuperOutsideMethod: true,
    checkPrivateFields: false,
  };
  try {
    const [statement] = parse(text, options).body;
    let node: AnyNode | undefined = statement.type === 'ExpressionStatement' ? statement.expression : undefined;
    if (node?.type === 'ObjectExpression' && node.properties[0].type === 'Property') node = node.properties[0].value;
    const className = takesClass && node?.type === 'ClassExpression' ? (node.id?.name ?? '') : undefined;
    if (className !== undefined) node = constructorOf(node as Class);
    return node && isFunction(node) ? { node, className } : undefined;
  } catch (error) {
    if (error instanceof RangeError || /stack space/.test(String(error))) throw tooDeep(top);
    return undefined;
  }
}

function modeOf(fn: Callable | undefined, node: FunctionNode): Mode {
  const first = node.body.type === 'BlockStatement' ? node.body.body[0] : undefined;
  if (first?.type === 'ExpressionStatement' && first.directive === 'use strict') return 'strict';
  if (!fn || !Object.hasOwn(fn, 'prototype')) return 'unknown';
  try {
    // Only a sloppy function lets its `caller` be read.
    Reflect.get(fn, 'caller');
    return 'sloppy';
  } catch {
    return 'strict';
  }
}

const isNative = (text: string) => /\{\s*\[native code\]\s*\}$/.test(text.slice(-40));
const texts = new WeakMap<object, string | undefined>();

/** The source of a function. One that is built in, bound or a proxy has none. The captures may know it as it was written. */
export function textOf(value: unknown, captures?: unknown): string | undefined {
  if (typeof value !== 'function') return undefined;
  const written = captures === undefined ? undefined : linkOf(captures)?.texts.get(value);
  if (written !== undefined) return written;
  if (!texts.has(value)) {
    const text = Function.prototype.toString.call(value);
    texts.set(value, isNative(text) ? undefined : text);
  }
  return texts.get(value);
}

/** For a function that rebuilt code has made: the source that it had before. */
export const noteText = (fn: object, text: string): unknown => texts.set(fn, text);

export const sourceOf = (fn: Callable, captures?: object): string =>
  textOf(fn, captures) ?? Function.prototype.toString.call(fn);

export const parseFunction = (fn: Callable, captures?: object): Source => parseText(sourceOf(fn, captures), fn);

/** Without `fn`, the mode is known only where the text shows it. */
export function parseText(original: string, fn?: Callable): Source {
  if (original.length > sourceLengthLimit) {
    throw new Declined(top, `the source has more than ${sourceLengthLimit} characters`, 'wrap only the hot loops');
  }
  if (isNative(original)) {
    throw new Declined(
      top,
      'a bound or native function has no source to read',
      'wrap the function first, then bind it',
    );
  }
  for (const strict of [true, false]) {
    for (const [before, after] of [
      ['(', '\n)'],
      ['({', '\n})'],
    ]) {
      const text = before + original + after;
      const { node, className } = tryParse(text, strict, !!fn) ?? {};
      if (!node) continue;
      const locate = locator(original, before.length);
      checkNesting(node, locate);
      const extra = loopsIn(node.body).at(loopLimit);
      if (extra)
        throw new Declined(locate(extra), `the function has more than ${loopLimit} loops`, 'wrap only the hot loops');
      return { original, text, node, mode: strict ? modeOf(fn, node) : 'sloppy', className, locate };
    }
  }
  if (fn && /^class\b/.test(original))
    throw new Declined(
      top,
      'a class needs a constructor, and no base class, fields or private methods',
      'wrap a method',
    );
  throw new Declined(top, 'the source is not a function, an arrow or a public method', 'wrap a plain function');
}

export function locator(original: string, shift: number): Source['locate'] {
  const starts = [0, ...Array.from(original.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (end) => end.index + end[0].length)];
  return ({ start }) => {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= start - shift) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: start - shift - starts[low] + 1 };
  };
}

function checkNesting(root: AnyNode, locate: Source['locate']): void {
  for (let level = [root], depth = 0; level.length > 0; level = level.flatMap(childrenOf)) {
    if (++depth > nestingLimit) throw tooDeep(locate(level[0]));
  }
}
