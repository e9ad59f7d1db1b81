/**
 * Lets JavaScript take over from compiled code at an arm of a condition in the middle of a loop's body, and hand back at the end of
 * that iteration. The rest of the iteration is a function of its own, which works on copies of the variables.
 */

import type { AnyNode, DoWhileStatement, ForStatement, WhileStatement } from 'acorn';
import { bindingsIn, isWrittenIn } from './local-functions.ts';
import type { Binding, Scopes, Span } from './scopes.ts';
import { encloses, isLoop, walk, type Source } from './syntax.ts';

type Loop = ForStatement | WhileStatement | DoWhileStatement;

export interface Resumption {
  readonly loop: Loop;
  readonly labels: readonly string[];
  /** The first statement of each arm, or the expression that it is. */
  readonly arms: readonly AnyNode[];
  /** Those that the loop assigns, and those that are declared on the way to an arm. */
  readonly variables: readonly Binding[];
}

/** The parts of some code that run one after the other, if it is a list. */
function listIn(node: AnyNode): readonly AnyNode[] | undefined {
  if (node.type === 'SwitchStatement') return node.cases.flatMap(({ consequent }) => consequent);
  return node.type === 'BlockStatement' ? node.body : node.type === 'SequenceExpression' ? node.expressions : undefined;
}

function armsOf(node: AnyNode): AnyNode[] {
  if (node.type === 'SwitchStatement') return node.cases.flatMap(({ consequent }) => consequent.slice(0, 1));
  if (node.type === 'LogicalExpression') return [node.right];
  if (node.type !== 'IfStatement' && node.type !== 'ConditionalExpression') return [];
  return node.alternate ? [node.consequent, node.alternate] : [node.consequent];
}

/** The parts around which nothing is pending but the rest of the code. */
function partsOf(node: AnyNode): readonly AnyNode[] {
  if (node.type === 'LabeledStatement') return [node.body];
  return node.type === 'ExpressionStatement' ? [node.expression] : (listIn(node) ?? armsOf(node));
}

function declaredBy(node: AnyNode, scopes: Scopes): Binding[] {
  if (node.type !== 'VariableDeclaration' || node.kind === 'var') return [];
  return node.declarations.flatMap((it) => bindingsIn(it.id, scopes).filter(({ declaration }) => declaration === it));
}

/** Whether nothing but the loop itself could tell that it works on copies. */
function mayWorkOnCopies(loop: Loop, span: Span, outside: readonly Binding[], source: Source, scopes: Scopes): boolean {
  let isTied = scopes.usesArguments;
  walk(source.node, (node) => {
    const isWait = node.type === 'AwaitExpression' || (node.type === 'ForOfStatement' && node.await);
    isTied ||= isWait ? encloses(loop, node) : node.type === 'TryStatement' && encloses(node, loop);
  });
  const isPrivate = (binding: Binding) => {
    const shared = binding.references.filter(({ deferred }) => deferred);
    if (shared.length === 0) return true;
    if (isWrittenIn([span])(binding) || shared.some(({ writes }) => writes)) return false;
    // A function that the loop makes may outlive it.
    const mayChange = binding.references.some(
      ({ node, writes }) => writes && (node.start > loop.start || scopes.isInLoop(node)),
    );
    return !mayChange || !shared.some(({ node }) => encloses(loop, node));
  };
  return !isTied && outside.every(isPrivate);
}

/** `statement` is a loop with its labels. An arm is of interest where `mayBeCold` holds for its code. */
export function resumptionOf(
  statement: AnyNode,
  source: Source,
  scopes: Scopes,
  mayBeCold: (node: AnyNode) => boolean,
): Resumption | undefined {
  const labels: string[] = [];
  let loop = statement;
  for (; loop.type === 'LabeledStatement'; loop = loop.body) labels.push(loop.label.name);
  if (loop.type !== 'ForStatement' && loop.type !== 'WhileStatement' && loop.type !== 'DoWhileStatement')
    return undefined;
  const [arms, declared]: [AnyNode[], Binding[]] = [[], []];
  const visit = (node: AnyNode) => {
    if (isLoop(node) || !mayBeCold(node)) return;
    arms.push(...armsOf(node).filter((arm) => node.type === 'SwitchStatement' || mayBeCold(arm)));
    declared.push(...partsOf(node).flatMap((part) => declaredBy(part, scopes)));
    partsOf(node).forEach(visit);
  };
  visit(loop.body);
  if (arms.length === 0) return undefined;
  const span = { start: (loop.type === 'ForStatement' && loop.init?.end) || loop.start, end: loop.end };
  const outside = bindingsIn(loop, scopes).filter(
    (it) => it.kind !== 'free' && scopes.isOutermost(it) && !(it.declaration && encloses(span, it.declaration)),
  );
  if (!mayWorkOnCopies(loop, span, outside, source, scopes)) return undefined;
  return { loop, labels, arms, variables: [...outside.filter(isWrittenIn([span])), ...declared] };
}

/**
 * The text of a function that runs the rest of an iteration from an arm on. It takes the roots, the values of `variables`, and an
 * outcome. Unless the code returns, it puts the roots back, and sets the outcome's `exit` to 'again', or to '' at the loop's end.
 */
export function continuationText(
  { loop, labels, arms, variables }: Resumption,
  arm: number,
  {
    roots,
    scopes,
    prefix,
  }: { readonly roots: readonly (string | undefined)[]; readonly scopes: Scopes; readonly prefix: string },
  text: (node: AnyNode) => string,
): string {
  const [values, saved, outcome, first] = ['values', 'saved', 'outcome', 'first'].map((name) => prefix + name);
  const whole = (node: AnyNode) => (/Statement|Declaration/.test(node.type) ? `${text(node)}\n;` : `(${text(node)});`);
  const restored = (binding: Binding) => `${binding.kind} ${binding.name} = ${saved}[${variables.indexOf(binding)}];`;
  const from = (node: AnyNode): string => {
    if (node === arms[arm]) return whole(node);
    const part = partsOf(node).find((it) => encloses(it, arms[arm])) as AnyNode;
    const list = listIn(node);
    if (!list) return node.type === 'LabeledStatement' ? `${node.label.name}: { ${from(part)} }` : from(part);
    const at = list.indexOf(part);
    const before = list.slice(0, at).flatMap((it) => declaredBy(it, scopes).map(restored));
    const block = `{ ${[...before, from(part), ...list.slice(at + 1).map(whole)].join('\n')} }`;
    return node.type === 'SwitchStatement' ? `switch (0) { default: ${block} }` : block;
  };
  const each = (line: (name: string, at: number) => string) =>
    roots.map((name, at) => (name ? line(name, at) : '')).join(' ');
  const update = loop.type === 'ForStatement' && loop.update ? whole(loop.update) : '';
  const goesOn = loop.type === 'DoWhileStatement' ? text(loop.test) : 'true';
  return `function (${values}, ${saved}, ${outcome}) {
    ${each((name, at) => `var ${name} = ${values}[${at}];`)}
    var ${prefix}again = false;
    ${labels.map((label) => `${label}: `).join('')}for (var ${first} = true; ; ${first} = false) {
      if (!${first}) { ${update} ${prefix}again = (${goesOn}); break; }
      ${from(loop.body)}
    }
    ${each((name, at) => `${values}[${at}] = ${name};`)}
    ${outcome}.exit = ${prefix}again ? 'again' : '';
  }`;
}
