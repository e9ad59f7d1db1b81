/**
 * Where a vectorized loop writes R, G and B but not A, writes A back as it is, so that one dense store does for many
 * small ones. This comes before threads are planned, which therefore see the extra accesses. A schedule has not
 * seen them, so loops that have one are left alone.
 */

import { always, applyTo, isTrue, variable, variableFinder } from '../expressions.ts';
import type { Body, For, Statement, Store } from '../ir.ts';
import { sumOf } from '../polynomials.ts';
import { boundIn, mapStatements } from '../traversal.ts';

/** The site of the added accesses. Those of a loop's last iteration may be out of range, so it must leave them out. */
export const fillerSite = -2;

export const isFiller = (s: Statement): boolean => 'site' in s && s.site === fillerSite;

/** In bits, the widest pixel that gains from this. */
const pixelLimit = 64;

export function fillGaps(body: Body): Body {
  return mapStatements(body, (s) => (s.kind === 'for' && s.plan && !s.schedule ? { ...s, body: filled(s) } : s));
}

function filled(loop: For): Body {
  const inside = boundIn([loop]);
  const changes = variableFinder((it) => inside.has(it));
  const stores = loop.body.filter((s) => s.kind === 'store').filter((s) => isTrue(s.mask));
  const offsetFrom = (a: Store, b: Store) =>
    a.buffer === b.buffer ? Number(sumOf(b.index).minus(sumOf(a.index)).value ?? NaN) : NaN;
  return loop.body.flatMap((s) => {
    if (s.kind !== 'store' || !stores.includes(s)) return s;
    const { coefficient, rest } = sumOf(s.index).split(loop.variable);
    const stride = Number(coefficient.value ?? 0);
    const group = stores.filter((other) => !Number.isNaN(offsetFrom(s, other)));
    const offsets = new Set(group.map((other) => offsetFrom(s, other)));
    const least = Math.min(...offsets);
    const isPixel = stride * s.buffer.element.bits <= pixelLimit && Math.max(...offsets) - least < stride;
    const isAffine = rest.atoms.every((atom) => !changes(atom));
    if (s !== group.at(-1) || !isPixel || !isAffine || offsets.size * 2 < stride) return s;
    const gaps = Array.from({ length: stride }, (_, at) => least + at).filter((offset) => !offsets.has(offset));
    const fillers = gaps.flatMap((offset): Statement[] => {
      const access = { ...s, index: applyTo('add', s.index, offset), mask: always, site: fillerSite };
      const value = variable('kept', s.buffer.element);
      return [
        { ...access, kind: 'load', variable: value },
        { ...access, value },
      ];
    });
    return [s, ...fillers];
  });
}
