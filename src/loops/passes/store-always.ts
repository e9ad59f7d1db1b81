/**
 * In a serial loop, turns `if (c) a[i] ^= x` into a store of the new value or the old. Where bits of the data decide, as in
 * a bit-parallel edit distance, the branch cannot be predicted and costs far more.
 */

import { index } from '../../core/types.ts';
import { apply, isTrue, nodesOf, operationOf } from '../expressions.ts';
import type { Body, Expr, Load, Statement } from '../ir.ts';
import { bodiesOf, isLoop, mapBodies } from '../traversal.ts';

const bitwise = new Set(['and', 'xor', 'or', 'ashr']);

/** It tests an integer that is put together from bits against a constant. */
function testsBits({ operands }: Expr): boolean {
  const [bits, ...others] = operands.filter(({ kind }) => kind !== 'constant');
  return others.length === 0 && bits?.type === index && bitwise.has(operationOf(bits) ?? '') && bits.range.max <= 1;
}

export function storeAlways(root: Body): Body {
  // Inside a parallel loop, an element that this iteration leaves alone may be another's.
  const visit = (body: Body, isRepeated: boolean): Body =>
    (isRepeated ? converted(body) : body).map((s) =>
      s.kind === 'for' && s.thread ? s : mapBodies(s, (inner) => visit(inner, isRepeated || isLoop(s))),
    );
  return visit(root, false);
}

function converted(body: Body): Body {
  /** Those whose elements have not changed since. */
  let loads: Load[] = [];
  return body.map((original): Statement => {
    let s = original;
    const [store] = s.kind === 'if' && s.then.length === 1 && s.otherwise.length === 0 ? s.then : [];
    if (s.kind === 'if' && store?.kind === 'store' && isTrue(store.mask) && testsBits(s.condition)) {
      const load = loads.find((it) => it.buffer === store.buffer && it.index === store.index);
      if (load && store.value.type.kind === 'int' && nodesOf([store.value]).has(load.variable))
        s = { ...store, value: apply('select', s.condition, store.value, load.variable) };
    }
    if (s.kind === 'load' && isTrue(s.mask) && s.index.type.lanes === 1) loads.push(s);
    const buffer = s.kind === 'store' ? s.buffer : undefined;
    loads = bodiesOf(s).length > 0 ? [] : loads.filter((it) => it.buffer !== buffer);
    return s;
  });
}
