/**
 * The edits that make a function report its statements and its accesses to elements. An array that is indexed is replaced by a
 * proxy for that one access, so every way to read or assign an element keeps its order and its errors.
 */

import type { AnyNode, Identifier, MemberExpression } from 'acorn';
import type { Location } from '../core/diagnostics.ts';
import type { Analysis } from './regions.ts';
import { namesIn, type Span } from './scopes.ts';
import { excerpt } from './supported.ts';
import { childrenOf, isFunction, isLoop, walk } from './syntax.ts';

/** A change to a part of the text. Parts nest, and `inner` is the part with the changes inside it. */
export interface Edit extends Span {
  readonly apply: (inner: string) => string;
}

export interface TracedSite extends Location {
  readonly statement: string;
  readonly counters: readonly string[];
  /** Given for an access. */
  readonly array?: string;
}

/** It is given the values of the site's counters, and for an access the object, for which it returns a stand-in. */
export type Reporter = (site: TracedSite, counters: readonly unknown[], object?: unknown) => unknown;

const reported = /^((Expression|Return|If|Switch|Break|Continue|Throw)Statement|VariableDeclaration)$/;

function targetOf(node: AnyNode): AnyNode | undefined {
  return node.type === 'UpdateExpression'
    ? node.argument
    : node.type === 'AssignmentExpression'
      ? node.left
      : undefined;
}

function picked(root: AnyNode | null | undefined, pick: (node: AnyNode) => AnyNode | undefined): Identifier[] {
  const names: Identifier[] = [];
  if (root)
    walk(root, (node) => {
      const name = pick(node);
      if (name?.type === 'Identifier') names.push(name);
      return !isFunction(node);
    });
  return names;
}

/** What a loop declares for each item, or steps in its head, or else tests and assigns. */
function countersOf(loop: AnyNode): Identifier[] {
  if ('left' in loop)
    return picked(loop.left, (node) =>
      node.type === 'VariableDeclarator' ? node.id : node === loop.left ? node : undefined,
    );
  const stepped = 'update' in loop ? picked(loop.update, targetOf) : [];
  const assigned = new Set(picked(loop, targetOf).map(({ name }) => name));
  const tested = picked('test' in loop ? loop.test : undefined, (node) => node);
  return stepped.length > 0 ? stepped : tested.filter(({ name }) => assigned.has(name));
}

/** The names that mean something else inside a block, a loop or a `catch` than around it. */
function declaredBy(node: AnyNode): string[] {
  const parts = node.type === 'SwitchStatement' ? node.cases.flatMap(childrenOf) : childrenOf(node);
  const patterns = parts.flatMap((part): AnyNode[] => {
    if (part.type === 'VariableDeclaration') return part.kind === 'var' ? [] : part.declarations.map(({ id }) => id);
    return (part.type === 'FunctionDeclaration' || part.type === 'ClassDeclaration') && part.id ? [part.id] : [];
  });
  if (node.type === 'CatchClause' && node.param) patterns.push(node.param);
  return patterns.flatMap(namesIn).map(({ name }) => name);
}

/** Whether its object has to stay as it is: for `this`, for `delete`, or for a chain that may be cut short. */
const isSpared = (node: MemberExpression, parent: AnyNode) =>
  node.optional ||
  node.object.type === 'Super' ||
  ('callee' in parent && parent.callee === node) ||
  (parent.type === 'TaggedTemplateExpression' && parent.tag === node) ||
  (parent.type === 'UnaryExpression' && parent.operator === 'delete');

/** `reporter` is the name under which the text can call one, with the position of a site among `sites`. */
export function tracingEdits({ source, scopes }: Analysis, reporter: string): { edits: Edit[]; sites: TracedSite[] } {
  const [edits, sites]: [Edit[], TracedSite[]] = [[], []];

  const isSet = (counter: Identifier, loop: AnyNode) => {
    const binding = scopes.declaredAs(counter);
    return binding && binding.kind !== 'free' && (binding.declaration?.start ?? 0) < loop.end;
  };

  function report(node: AnyNode, statement: AnyNode, counters: readonly string[], array?: AnyNode): string {
    const text = { statement: excerpt(source, statement), array: array && excerpt(source, array) };
    return `${reporter}(${sites.push({ ...source.locate(node), ...text, counters }) - 1}, [${counters.join()}]`;
  }

  function visit(
    node: AnyNode,
    parent: AnyNode,
    around: AnyNode,
    counters: readonly string[],
    isInChain: boolean,
  ): void {
    const isHead = isLoop(parent) && 'body' in parent && parent.body !== node;
    const isStatement = reported.test(node.type) && !isHead && !('directive' in node && node.directive);
    if (isStatement) {
      const call = `${report(node, node, counters)});`;
      const isListed = /^(BlockStatement|SwitchCase|StaticBlock)$/.test(parent.type);
      edits.push({
        start: node.start,
        end: node.end,
        apply: (inner) => (isListed ? call + inner : `{ ${call}${inner} }`),
      });
    }
    if (node.type === 'MemberExpression' && node.computed && !isInChain && !isSpared(node, parent)) {
      const { start, end } = node.object;
      const call = report(node, around, counters, node.object);
      edits.push({ start, end, apply: (inner) => `(${call}, (${inner})))` });
    }
    const isOwn = isStatement || isLoop(node) || (isFunction(node) && node.expression);
    const hidden = declaredBy(node);
    const outer = isFunction(node) ? [] : counters.filter((name) => !hidden.includes(name));
    const own = isLoop(node) ? countersOf(node).filter((it) => isSet(it, node)) : [];
    const inBody = [...new Set([...outer, ...own.map(({ name }) => name)])];
    for (const child of childrenOf(node)) {
      const staysInChain =
        node.type === 'ChainExpression' ||
        (isInChain && ('object' in node ? node.object : 'callee' in node && node.callee) === child);
      visit(child, node, isOwn ? node : around, 'body' in node && node.body === child ? inBody : outer, staysInChain);
    }
  }
  visit(source.node.body, source.node, source.node.body, [], false);
  return { edits, sites };
}
