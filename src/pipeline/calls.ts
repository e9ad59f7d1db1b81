/**
 * A call of a func or an input is a variable of the loop IR that knows its indexes. Equal calls are one variable, so an
 * expression stays a DAG however often it is inlined.
 */

import { expressionMapper, variable } from '../loops/expressions.ts';
import type { Expr, Variable } from '../loops/ir.ts';
import type { Source } from './definitions.ts';

export interface Call {
  readonly source: Source;
  /** Of type i32. */
  readonly indexes: readonly Expr[];
  /** Which value of a tuple. */
  readonly component: number;
}

const calls = new WeakMap<Expr, Call>();
const made = new WeakMap<Source, Map<string, Variable>>();

export const callOf = (e: Expr): Call | undefined => calls.get(e);

export function call(source: Source, indexes: readonly Expr[], component = 0): Variable {
  const known = made.get(source) ?? new Map<string, Variable>();
  const key = `${component} ${indexes.map(({ id }) => id).join()}`;
  let result = known.get(key);
  if (!result) {
    const { value, range } = source.types[component];
    made.set(
      source,
      known.set(
        key,
        (result = variable(
          source.name,
          value,
          range,
          indexes.some(({ isKept }) => isKept),
        )),
      ),
    );
    calls.set(result, { source, indexes, component });
  }
  return result;
}

/** Every node under the roots, each once, the indexes of calls included. */
export function nodesUnder(roots: Iterable<Expr>): Set<Expr> {
  const nodes = new Set(roots);
  for (const node of nodes) for (const operand of calls.get(node)?.indexes ?? node.operands) nodes.add(operand);
  return nodes;
}

export const callsUnder = (roots: Iterable<Expr>): Call[] =>
  [...nodesUnder(roots)].flatMap((node) => calls.get(node) ?? []);

/** A memoized map that replaces variables, also in indexes, and then each call by what `onCall` makes of it. */
export function rewriter(
  variables: ReadonlyMap<Expr, Expr>,
  onCall: (found: Call) => Expr = ({ source, indexes, component }) => call(source, indexes, component),
): (e: Expr) => Expr {
  const map: (e: Expr) => Expr = expressionMapper((e, descend) => {
    const found = calls.get(e);
    return variables.get(e) ?? (found ? onCall({ ...found, indexes: found.indexes.map(map) }) : descend());
  });
  return map;
}
