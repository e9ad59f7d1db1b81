/** Restates an update as one atomic operation for each value, so that a GPU's threads can make it at once. */

import type { Operation } from '../../core/operations.ts';
import { operationOf, variable } from '../../loops/expressions.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import { mapStatements } from '../../loops/traversal.ts';
import { call, rewriter } from '../calls.ts';
import type { FuncDefinition, StageDefinition } from '../definitions.ts';
import { greatest, least } from '../language/arithmetic.ts';
import { extremeOf, operatorsOf, type Operator } from '../funcs/operators.ts';
import type { ScalarType } from '../scalar-types.ts';

export interface AtomicUpdate {
  /** The stage with what each point contributes in the place of its values. It does not read its own func. */
  readonly terms: StageDefinition;
  /** Turns the stores of one point of `terms` into the updates. */
  applied(body: Body): Body;
}

/** Without an operation, all points store the same value. */
interface Step {
  readonly component: number;
  readonly operation?: Operation;
  readonly identity?: Expr;
}

const unwrapped = (e: Expr): Expr => (/^(trunc|.ext)$/.test(operationOf(e) ?? '') ? unwrapped(e.operands[0]) : e);

/** The operation on elements that a merge comes to, if it is a single one. */
function operationFor(type: ScalarType, merge: (a: Expr, b: Expr) => Expr): Operation | undefined {
  const operands = ['a', 'b'].map((name) => variable(name, type.value, type.range));
  const merged = unwrapped(merge(operands[0], operands[1]));
  const operation = operationOf(merged);
  if (type.bits > 32 || !merged.operands.every((it) => operands.some((own) => own === unwrapped(it)))) return undefined;
  if (type.kind !== 'unsigned') return operation;
  return operation === 'smin' ? 'umin' : operation === 'smax' ? 'umax' : operation;
}

function stepOf(types: readonly ScalarType[], operator: Operator): Step | undefined {
  if (operator.kind === 'overwrite') return operator.varies ? undefined : { component: operator.component };
  if (operator.kind === 'complex' || (operator.kind === 'search' && operator.payloads.length > 0)) return undefined;
  const { identity } = operator;
  const component = operator.kind === 'fold' ? operator.component : operator.key;
  const type = types[component];
  const extremum = (a: Expr, b: Expr) => (identity === extremeOf(type, 'least') ? greatest : least)(type, a, b);
  const operation = operationFor(type, operator.kind === 'fold' ? operator.merge : extremum);
  return operation && { component, operation, identity };
}

/** Undefined if some value needs more than one operation, or more than 32 bits. */
export function atomicUpdateOf(func: FuncDefinition, stage: StageDefinition): AtomicUpdate | undefined {
  const found = operatorsOf(func, stage)?.flatMap((it) => stepOf(func.types, it) ?? []) ?? [];
  if (found.length < func.types.length) return undefined;
  const steps = found.toSorted((a, b) => a.component - b.component);
  const fromIdentity = rewriter(
    new Map(),
    ({ source, indexes, component }) =>
      (source === func ? steps[component].identity : undefined) ?? call(source, indexes, component),
  );
  return {
    terms: { ...stage, values: stage.values.map(fromIdentity) },
    applied(body) {
      let component = 0;
      return mapStatements(body, (s) => {
        const operation = s.kind === 'store' && steps[component++].operation;
        if (s.kind !== 'store' || !operation) return s;
        return { kind: 'atomic', operation, buffer: s.buffer, index: s.index, value: s.value, location: s.location };
      });
    },
  };
}
