/** The polyhedral optimizer as a pass: finds the parts of a body, and replaces each that gains from a new schedule. */

import { remark, type Remark } from '../core/diagnostics.ts';
import type { PassContext } from '../loops/context.ts';
import type { Body, For, Statement } from '../loops/ir.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { isLoop, mapBodies, statementsIn } from '../loops/traversal.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { isIrregular, mayGain, partAt } from './detect.ts';
import { NotTaken } from './model.ts';
import { reschedule, type Rescheduled } from './reschedule.ts';

/** For all parts of a region together. It lasts for about half a second. */
const stepBudget = 700_000;

const tooHard = () => new NotTaken('scheduling it takes too many steps', 'move some of its loops to another function');

/** The report takes some milliseconds to make, which only `explain` should spend. */
function reportOn(loop: Statement, result: Rescheduled): Remark {
  let message: string | undefined;
  return {
    ...remark('scheduled', loop.location, ''),
    get message() {
      return (message ??= `this nest has a new schedule, expected to be ${result.gain.toFixed(1)} times as fast\n${result.describe()}`);
    },
  };
}

export function optimizeNests(root: Body, context: PassContext): Body {
  const budget = new Budget(stepBudget);
  let changed = false;

  function attempt(part: Body, outer: readonly For[]): Body | undefined {
    if (!context.eager && !mayGain(part)) return undefined;
    const [first, ...rest] = statementsIn(part).filter(isLoop);
    try {
      const result = withBudget(budget, () => reschedule(part, outer, context));
      const along = `this loop is scheduled with the nest on line ${first.location.line}`;
      context.remarks.push(reportOn(first, result), ...rest.map((loop) => remark('scheduled', loop.location, along)));
      changed = true;
      return result.code;
    } catch (error) {
      if (!(error instanceof NotTaken) && !(error instanceof OverBudget)) throw error;
      const { message, help } = error instanceof NotTaken ? error : tooHard();
      context.remarks.push(remark('unscheduled', first.location, `this nest keeps its order: ${message}`, help));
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
