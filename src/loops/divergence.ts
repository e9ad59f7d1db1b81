/**
 * When iterations of a loop run in lockstep, tells what differs between the lanes and what needs a mask (after Karrenberg
 * and Hack, "Whole-Function Vectorization"). Whatever is uniform stays scalar, control flow included.
 */

import { variableFinder } from './expressions.ts';
import type { Body, Expr, Label, Local, Statement, Variable } from './ir.ts';
import { exitsOf, isLoop, statementsIn } from './traversal.ts';

export interface Divergence {
  isVarying(e: Expr): boolean;
  readonly locals: ReadonlySet<Local>;
  /** The assignments that must spare inactive lanes, and the exits that only some lanes take. */
  readonly masked: ReadonlySet<Statement>;
  /** The labels of such exits. */
  readonly labels: ReadonlySet<Label>;
}

/** What encloses a statement, outermost first. A declaration counts as enclosing the rest of its body. */
type Frame = Statement | 'branch';

export function analyzeDivergence(body: Body, position: Variable, accumulators: readonly Local[]): Divergence {
  const variables = new Set([position]);
  const locals = new Set(accumulators);
  const masked = new Set<Statement>();
  const labels = new Set<Label>();
  const reads = statementsIn(body).filter((s) => s.kind === 'read');
  const outside = exitsOf(body);
  let isVarying = variableFinder(() => false);

  /** All lanes take it together, if any does. */
  const isColdExit = (s: Statement & { kind: 'exit' }) => s.label.isCold === true && outside.has(s.label);

  /** The labels outside the statement to which some of its lanes leave. */
  const leaving = (s: Statement): Label[] => {
    const outer = exitsOf([s]);
    if (outer.size === 0) return [];
    return statementsIn([s]).flatMap((it) =>
      it.kind === 'exit' && masked.has(it) && outer.has(it.label) ? it.label : [],
    );
  };

  /** Lanes that have left a block for good do not mind what becomes of a local that is read only inside it. */
  const isDoneWith = (local: Local, block: Statement, between: readonly Frame[]): boolean => {
    if (accumulators.includes(local) || between.some((frame) => frame !== 'branch' && isLoop(frame))) return false;
    const inside = new Set(statementsIn([block]));
    return reads.every((read) => read.local !== local || inside.has(read));
  };

  function visit(statements: Body, outer: readonly Frame[], left: ReadonlySet<Label>): void {
    const frames = [...outer];
    const pending = new Set(left);
    const isWaiting = (frame: Frame) => frame !== 'branch' && frame.kind === 'block' && pending.has(frame.label);
    const since = (test: (frame: Statement) => boolean) =>
      frames.slice(frames.findIndex((it) => it !== 'branch' && test(it)) + 1);
    for (const s of statements) {
      if (s.kind === 'declare') frames.push(s);
      else if (s.kind === 'let' || s.kind === 'load') {
        if (s.kind === 'let' ? isVarying(s.value) : isVarying(s.index)) variables.add(s.variable);
      } else if (s.kind === 'read') {
        if (locals.has(s.local)) variables.add(s.variable);
      } else if (s.kind === 'assign') {
        const inner = since((frame) => frame.kind === 'declare' && frame.local === s.local);
        const spares = (frame: Frame, at: number) =>
          frame === 'branch' || (isWaiting(frame) && !isDoneWith(s.local, frame, inner.slice(0, at)));
        if (inner.some(spares)) masked.add(s);
        if (masked.has(s) || isVarying(s.value)) locals.add(s.local);
      } else if (s.kind === 'exit' && !isColdExit(s)) {
        const inner = since((frame) => frame.kind === 'block' && frame.label === s.label);
        if (inner.some((frame) => frame === 'branch' || isWaiting(frame))) masked.add(s);
        if (masked.has(s)) labels.add(s.label);
      } else if (s.kind === 'if') {
        for (const arm of [s.then, s.otherwise])
          visit(arm, isVarying(s.condition) ? [...frames, 'branch'] : frames, pending);
      } else if ('body' in s) {
        const ragged = s.kind === 'for' && isVarying(s.end);
        visit(
          s.body,
          ragged ? [...frames, s, 'branch'] : [...frames, s],
          isLoop(s) ? new Set([...pending, ...leaving(s)]) : pending,
        );
      }
      for (const label of leaving(s)) pending.add(label);
    }
  }

  const size = () => variables.size + locals.size + masked.size;
  for (let before = -1; before < size();) {
    before = size();
    isVarying = variableFinder((it) => variables.has(it));
    visit(body, [], new Set());
  }
  return { isVarying, locals, masked, labels };
}
