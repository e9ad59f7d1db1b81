/** Spells a pipeline's expression in infix, for messages. */

import type { Operation } from '../../core/operations.ts';
import { isBool, signed } from '../../core/types.ts';
import { operationOf } from '../../loops/expressions.ts';
import type { Constant, Expr } from '../../loops/ir.ts';
import { callOf } from '../calls.ts';

/** Each symbol with its operations, from the loosest binding to the tightest. */
const levels: readonly Readonly<Record<string, readonly Operation[]>>[] = [
  { '|': ['or'] },
  { '^': ['xor'] },
  { '&': ['and'] },
  { '==': ['eq', 'feq'], '!=': ['ne'] },
  { '<': ['slt', 'ult', 'flt'], '<=': ['sle', 'ule', 'fle'] },
  { '<<': ['shl'], '>>': ['ashr', 'lshr'] },
  { '+': ['add', 'fadd'], '-': ['sub', 'fsub'] },
  { '*': ['mul', 'fmul'], '/': ['floorDiv', 'udiv', 'fdiv'], '%': ['urem'] },
];

const infix = new Map(
  levels.flatMap((symbols, level) =>
    Object.entries(symbols).flatMap(([symbol, all]) => all.map((operation) => [operation, { symbol, level }] as const)),
  ),
);

const functionNames: Readonly<Partial<Record<Operation, string>>> = {
  smin: 'min',
  umin: 'min',
  fmin: 'min',
  lesser: 'min',
  smax: 'max',
  umax: 'max',
  fmax: 'max',
  greater: 'max',
  fabs: 'abs',
  ftrunc: 'trunc',
  roundEven: 'round',
  sdiv: 'divRoundToZero',
  srem: 'modRoundToZero',
  toInteger: 'int',
  bitcast: 'reinterpret',
};

/** A DAG can be exponentially smaller than its text. */
const mostNodes = 120;

function constantText({ type, value }: Constant): string {
  if (isBool(type)) return String(value === 1n);
  if (typeof value === 'bigint') return String(signed(type, value));
  for (let digits = 1; type.bits === 32 && digits < 10; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

export function expressionText(root: Expr): string {
  let budget = mostNodes;
  const list = (name: string, operands: readonly Expr[]) => `${name}(${operands.map((it) => text(it, 0)).join(', ')})`;

  function text(e: Expr, outerLevel: number): string {
    if (e.kind === 'constant') return constantText(e);
    if (budget-- <= 0) return '…';
    if (e.kind === 'variable') {
      const found = callOf(e);
      if (!found) return e.name;
      return list(e.name, found.indexes) + (found.source.types.length > 1 ? `[${found.component}]` : '');
    }
    if (e.kind !== 'operation') return list(e.kind, e.operands);
    const { operation, type } = e;
    const [a, b] = e.operands;
    const binary = infix.get(operation);
    if (binary) {
      const { level } = binary;
      const subtracts = operation === 'add' && b.kind === 'constant' && b.range.max < 0;
      const symbol =
        isBool(type) && (operation === 'and' || operation === 'or') ? binary.symbol.repeat(2) : binary.symbol;
      const whole = `${text(a, level)} ${subtracts ? `- ${constantText(b).slice(1)}` : `${symbol} ${text(b, level + 1)}`}`;
      return level < outerLevel ? `(${whole})` : whole;
    }
    if (operation === 'not' || operation === 'fneg') return (operation === 'not' ? '!' : '-') + text(a, levels.length);
    if (operation === 'within') return text(a, outerLevel);
    if (operation === 'sext' || operation === 'zext') {
      // Nearly every operation on coordinates wraps to i32, and saying so would bury the rest.
      const name = `${operation === 'sext' ? 'i' : 'u'}${a.type.bits}`;
      const inner = operationOf(a) === 'trunc' ? a.operands[0] : a;
      return name === 'i32' && inner.type === type ? text(inner, outerLevel) : list(name, [inner]);
    }
    const converts = operation === 'trunc' || operation === 'fromInteger' || operation === 'fconvert';
    return list(converts ? type.name : (functionNames[operation] ?? operation), e.operands);
  }

  return text(root, 0);
}
