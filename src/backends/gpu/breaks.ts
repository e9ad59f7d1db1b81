/** Leaves only exits that a `break` can spell: each block holds just a loop, and is only left from that loop's own body. */

import { rangeOfType } from '../../core/ranges.ts';
import { bool } from '../../core/types.ts';
import { always, never } from '../../loops/expressions.ts';
import type { Body, Label, Local, Statement } from '../../loops/ir.ts';
import { alwaysExits, declare, exitsOf, isLoop, mapBodies, readInto, when } from '../../loops/traversal.ts';

export function toBreaks(root: Body): Body {
  /** Each says that its block is being left, from a loop further in. */
  const flags = new Map<Label, Local>();

  function leave(label: Label, innermost: Label, { location }: Statement): Statement[] {
    const exit: Statement = { kind: 'exit', label: innermost, location };
    if (label === innermost) return [exit];
    const local = flags.get(label) ?? { name: 'leaving', type: bool, range: rangeOfType(bool) };
    flags.set(label, local);
    return [{ kind: 'assign', local, value: always, location }, exit];
  }

  function visitLoop(loop: Statement, label: Label, outer: Label): Body {
    const { location } = loop;
    const block: Statement = { kind: 'block', label, body: [mapBodies(loop, (it) => visit(it, label))], location };
    const own = flags.get(label);
    const result = [...(own ? declare(own, never, location) : []), block];
    for (const further of exitsOf([loop])) {
      if (further === label) continue;
      const isLeaving = readInto(result, flags.get(further) as Local, location);
      result.push(when(isLeaving, [{ kind: 'exit', label: outer, location }], location));
    }
    return result;
  }

  const visit = (body: Body, innermost: Label): Body =>
    body.flatMap((s) => {
      if (s.kind === 'exit') return leave(s.label, innermost, s);
      if (isLoop(s)) return visitLoop(s, { name: 'loop' }, innermost);
      if (s.kind !== 'block') return mapBodies(s, (it) => visit(it, innermost));
      const { label, location } = s;
      const [before, last] = [s.body.slice(0, -1), s.body.at(-1)];
      if (last && isLoop(last) && !exitsOf(before).has(label))
        return [...visit(before, innermost), ...visitLoop(last, label, innermost)];
      const once: Body = alwaysExits(s.body) ? s.body : [...s.body, { kind: 'exit', label, location }];
      return visitLoop({ kind: 'while', body: once, location }, label, innermost);
    });

  return visit(root, { name: 'kernel' });
}
