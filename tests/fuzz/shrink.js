// Makes a failing program smaller, one edit of its syntax tree or its inputs at a time, for as long as it still fails.

import { parse } from 'acorn';
import { runInNewContext } from 'node:vm';
import { copyValues } from '../outcome.js';

const maxAttempts = 1500;
const isNode = (value) => typeof value?.type === 'string';
const childrenOf = (node) => Object.values(node).flat().filter(isNode);
const isStatement = (node) => /Statement$|^VariableDeclaration$/.test(node.type);
const isExpression = (node) => /Expression$|^Identifier$|^Literal$/.test(node.type);

/** The texts that might stand in for a node, the boldest first. */
function replacements(node, text) {
  if (node.type === 'SwitchCase') return [''];
  if (isStatement(node)) {
    const nested = childrenOf(node).filter(isStatement);
    return ['', ...(node.type === 'BlockStatement' ? [] : nested.map(text))];
  }
  if (!node.type.endsWith('Expression')) return [];
  if (node.type === 'MemberExpression') return node.computed ? ['0', '1'] : [];
  const operands = node.type === 'CallExpression' ? node.arguments : childrenOf(node).filter(isExpression);
  return [
    ...operands.map((operand) => (childrenOf(operand).length > 0 ? `(${text(operand)})` : text(operand))),
    '0',
    '1',
  ];
}

/** Shorter sources, with the edits to the largest nodes first. */
function shorterSources(source) {
  const text = (node) => source.slice(node.start, node.end);
  const nodes = childrenOf(parse(source, { ecmaVersion: 'latest', preserveParens: true }).body[0].body);
  for (const node of nodes) nodes.push(...childrenOf(node));
  const inside = (node) => (node.type === 'ParenthesizedExpression' ? node.expression : node);
  return nodes
    .flatMap((node) =>
      replacements(inside(node), text).map((edit) => source.slice(0, node.start) + edit + source.slice(node.end)),
    )
    .filter((candidate) => candidate.length < source.length);
}

function* simplerArguments(args) {
  for (const [i, arg] of args.entries()) {
    if (typeof arg === 'number') {
      const simpler = Number.isInteger(arg) ? [0, Math.trunc(arg / 2), arg - Math.sign(arg)] : [0, 1];
      for (const value of simpler) if (!Object.is(value, arg)) yield args.with(i, value);
      continue;
    }
    if (!ArrayBuffer.isView(arg) || arg instanceof DataView) continue;
    for (const length of [arg.length >> 1, arg.length - 1]) {
      if (length >= 0 && length < arg.length)
        yield args.map((other) => (other === arg ? arg.subarray(0, length) : other));
    }
    if (arg.some((value) => !Object.is(value, 0))) {
      const zeroed = copyValues(args);
      zeroed[i].fill(0);
      yield zeroed;
    }
  }
}

/** An edit may break the syntax, drop a declaration or make a loop endless. */
function runsCleanly({ source, calls }) {
  try {
    const script = `'use strict'; for (const { args } of calls) (${source})(...args);`;
    runInNewContext(script, { calls: copyValues(calls) }, { timeout: 50 });
    return true;
  } catch {
    return false;
  }
}

/** `stillFails` is asked only about programs that end, without throwing, as plain JavaScript. */
export function shrink(program, stillFails) {
  let best = program;
  let attempts = 0;

  /** Goes on from the place of the last success, since what failed before it would mostly fail again. */
  function improve(candidatesOf) {
    const before = best;
    let candidates = candidatesOf(best);
    for (let i = 0; i < candidates.length && attempts < maxAttempts; i++) {
      if (!runsCleanly(candidates[i])) continue;
      attempts++;
      if (!stillFails(candidates[i])) continue;
      best = candidates[i--];
      candidates = candidatesOf(best);
    }
    return best !== before;
  }

  const fewerCalls = ({ source, calls }) =>
    calls.length > 1 ? calls.map((_, i) => ({ source, calls: calls.toSpliced(i, 1) })) : [];
  const lessCode = ({ source, calls }) => shorterSources(source).map((shorter) => ({ source: shorter, calls }));
  const simplerInputs = ({ source, calls }) =>
    [...simplerArguments(calls.at(-1).args)].map((args) => ({
      source,
      calls: calls.with(-1, { ...calls.at(-1), args }),
    }));

  while ([fewerCalls, lessCode, simplerInputs].map(improve).includes(true));
  return best;
}
