/**
 * Moves strided vector stores down next to each other, past the loads of the other channels, so that a back end can
 * write R, G, B and A with one dense store.
 */

import type { Buffer } from '../../core/types.ts';
import type { Access } from '../dependence.ts';
import { isTrue } from '../expressions.ts';
import type { Body, Statement, Store } from '../ir.ts';
import { difference } from '../polynomials.ts';
import { bodiesOf, mapBodies } from '../traversal.ts';

function strideOf({ index }: Access): bigint | undefined {
  const stride = index.kind === 'ramp' ? index.operands[1] : undefined;
  return stride?.kind === 'constant' ? BigInt(stride.value) : undefined;
}

function areApart(a: Access, b: Access): boolean {
  const stride = strideOf(a);
  if (stride === undefined || stride !== strideOf(b)) return false;
  const gap = difference(a.index.operands[0], b.index.operands[0]).value;
  return gap !== undefined && gap % stride !== 0n;
}

export function sinkStores(body: Body): Body {
  const result: Statement[] = [];
  const delayed = new Map<Buffer, Store[]>();
  const flush = (buffer: Buffer) => {
    result.push(...(delayed.get(buffer) ?? []));
    delayed.delete(buffer);
  };
  for (const s of body) {
    if (s.kind === 'store' && isTrue(s.mask) && (strideOf(s) ?? 0n) ** 2n > 1n) {
      delayed.set(s.buffer, [...(delayed.get(s.buffer) ?? []), s]);
      continue;
    }
    if (s.kind === 'load' || s.kind === 'store') {
      if (delayed.get(s.buffer)?.some((store) => !areApart(store, s))) flush(s.buffer);
    } else if (bodiesOf(s).length > 0 || s.kind === 'exit') [...delayed.keys()].forEach(flush);
    result.push(mapBodies(s, sinkStores));
  }
  [...delayed.keys()].forEach(flush);
  return result;
}
