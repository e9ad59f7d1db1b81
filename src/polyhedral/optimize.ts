/** The polyhedral optimizer as a pass: finds the parts of a body, and replaces each that gains from a new schedule. */

import { remark } from '../core/diagnostics.ts';
import type { PassContext } from '../loops/context.ts';
import type { Body, For, Statement } from '../loops/ir.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { mapBodies } from '../loops/traversal.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { isIrregular, mayGain, partAt } from './detect.ts';
import { NotTaken, TooLarge } from './model.ts';
import { remarksOn } from './remarks.ts';
import { reschedule } from './reschedule.ts';

/** For all parts of a region together. It lasts for at most half a second in a cold process. */
const stepBudget = 700_000;

const tooHard = () => new NotTaken('scheduling it takes too many steps', 'move some of its loops to another function');

export function optimizeNests(root: Body, context: PassContext): Body {
  const budget = new Budget(stepBudget);
  let changed = false;

  function attempt(part: Body, outer: readonly For[]): Body | undefined {
    if (!context.eager && !mayGain(part)) return undefined;
    try {
      const { code, plan, gain } = withBudget(budget, () => reschedule(part, outer, context));
      context.remarks.push(...remarksOn(part, plan, gain, context));
      changed = true;
      return code;
    } catch (error) {
      if (!(error instanceof NotTaken) && !(error instanceof OverBudget)) throw error;
      const starts = [...part.keys()].filter((at) => part[at].kind === 'for');
      if (error instanceof TooLarge && starts.length > 1) {
        const middle = starts[starts.length >> 1];
        return [...visit(part.slice(0, middle), outer), ...visit(part.slice(middle), outer)];
      }
      const { message, help } = error instanceof NotTaken ? error : tooHard();
      context.remarks.push(remark('unscheduled', part[0].location, `this nest keeps its order: ${message}`, help));
      return undefined;
    }
  }

  function visit(body: Body, outer: readonly For[]): Body {
    const within = (s: Statement) => mapBodies(s, (inner) => visit(inner, s.kind === 'for' ? [...outer, s] : outer));
    const result: Statement[] = [];
    for (let at = 0; at < body.length;) {
      const part = partAt(body, at);
      // What is not affine in the counter of an outer loop may well be inside one iteration of it.
      const smaller = () => part.map((s) => (isIrregular(s) ? within(s) : s));
      result.push(...(part.length > 0 ? (attempt(part, outer) ?? smaller()) : [within(body[at])]));
      at += Math.max(1, part.length);
    }
    return result;
  }

  const result = visit(root, []);
  return changed ? simplify(result) : root;
}
