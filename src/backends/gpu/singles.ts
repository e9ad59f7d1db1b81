/** Computes in f32 what a kernel computes in f64. A float that becomes an integer stays within what f64 would allow. */

import { rangeOfType, type Range } from '../../core/ranges.ts';
import { f32, f64, type Buffer } from '../../core/types.ts';
import { applyTo, constant, convert, expressionMapper, variable } from '../../loops/expressions.ts';
import { UnsupportedOnGpu } from '../../loops/gpu-kernel.ts';
import type { Expr, Local, Procedure, Statement, Variable } from '../../loops/ir.ts';
import { mapExpressions, mapStatements, statementsIn } from '../../loops/traversal.ts';

/** f32 holds every integer up to this. */
const wholeLimit = 2 ** 24;

/** Errors add up, so only the sign is kept of the bounds. */
const loosened = ({ min, max, nan }: Range): Range => ({
  ...rangeOfType(f32),
  min: min >= 0 ? 0 : -Infinity,
  max: max <= 0 ? 0 : Infinity,
  nan,
});

function clamped(x: Expr, { min, max }: Range): Expr {
  const above = Math.abs(min) <= wholeLimit && x.range.min <= Math.trunc(min) - 1;
  const below = Math.abs(max) <= wholeLimit && x.range.max >= Math.trunc(max) + 1;
  const raised = above ? applyTo('greater', x, Math.trunc(min)) : x;
  return below ? applyTo('lesser', raised, Math.trunc(max)) : raised;
}

/** `name` is the kernel's. Its storage buffers stay as they are. */
export function inSingles({ parameters, body }: Procedure, name: string): Procedure {
  const variables = new Map<Expr, Variable>();
  const locals = new Map<Local, Local>();
  const buffers = new Map<Buffer, Buffer>();
  for (const it of parameters) {
    const [min, max] = [it.range.min, it.range.max].map(Math.fround);
    if (it.type === f64) variables.set(it, variable(it.name, f32, { ...loosened(it.range), min, max }));
  }
  for (const s of statementsIn(body)) {
    if ('variable' in s && s.variable.type === f64)
      variables.set(s.variable, variable(s.variable.name, f32, loosened(s.variable.range)));
    if (s.kind === 'declare' && s.local.type === f64)
      locals.set(s.local, { ...s.local, type: f32, range: loosened(s.local.range) });
    if (s.kind === 'allocate' && s.buffer.element === f64) buffers.set(s.buffer, { ...s.buffer, element: f32 });
  }
  const map = expressionMapper((e, descend) => {
    if (e.kind === 'variable') return variables.get(e) ?? e;
    if (e.kind === 'constant') return e.type === f64 ? constant(f32, e.value) : e;
    if (e.kind !== 'operation' || ![e, ...e.operands].some(({ type }) => type === f64)) return descend();
    const { operation, type } = e;
    const operands = e.operands.map(map);
    if (operation === 'bitcast') throw new UnsupportedOnGpu(`${name} cannot run on a GPU: it uses the bits of an f64`);
    if (operation === 'fconvert') return operands[0];
    if (operation === 'toInteger' || operation === 'toInt32')
      return convert(operation, type, clamped(operands[0], e.operands[0].range));
    return convert(operation, type === f64 ? f32 : type, ...operands);
  });
  return {
    parameters: parameters.map((it) => variables.get(it) ?? it),
    body: mapStatements(body, (original) => {
      let s: Statement = mapExpressions(original, map);
      if ('variable' in s) s = { ...s, variable: variables.get(s.variable) ?? s.variable };
      if ('local' in s) s = { ...s, local: locals.get(s.local) ?? s.local };
      return 'buffer' in s ? { ...s, buffer: buffers.get(s.buffer) ?? s.buffer } : s;
    }),
  };
}
