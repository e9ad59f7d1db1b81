/** Runs loop IR directly from the operation table. It is the reference for the back ends, and is strict where they trust. */

import { defined, InternalError } from '../core/diagnostics.ts';
import { evaluate } from '../core/operations.ts';
import { normalize, signed, type Buffer, type Scalar } from '../core/types.ts';
import type { Body, Expr, Label, Load, Local, Statement, Variable } from './ir.ts';

/** Elements in the representation of `Scalar`. */
export interface Memory {
  readonly length: number;
  get(at: number): Scalar;
  set(at: number, value: Scalar): void;
}

type Lanes = readonly Scalar[];

/** Stands in memory that may hold anything. */
export const junk = 77;

/** A memoized evaluator. An operation that leaves its result open gives 0. */
export function evaluator(valueOf: (variable: Variable) => Lanes): (e: Expr) => Lanes {
  const done = new Map<Expr, Lanes>();
  const compute = (e: Expr): Lanes => {
    const operands = e.operands.map(value);
    const lanes = (each: (lane: number) => Scalar) => Array.from({ length: e.type.lanes }, (_, lane) => each(lane));
    switch (e.kind) {
      case 'constant':
        return lanes(() => e.value);
      case 'variable':
        return valueOf(e);
      case 'operation': {
        const from = e.operands[e.operands.length - 1].type;
        return lanes(
          (lane) =>
            evaluate(
              e.operation,
              operands.map((operand) => operand[lane]),
              from,
              e.type,
            ) ?? 0n,
        );
      }
      case 'broadcast':
        return lanes(() => operands[0][0]);
      case 'ramp':
        return lanes((lane) => normalize(e.type, BigInt(operands[0][0]) + BigInt(lane) * BigInt(operands[1][0])));
      case 'extract':
        return [operands[0][Number(operands[1][0])]];
      case 'any':
        return [BigInt(operands[0].includes(1n))];
    }
  };
  const value = (e: Expr): Lanes => {
    let result = done.get(e);
    if (!result) done.set(e, (result = compute(e)));
    return result;
  };
  return value;
}

/** Parallel loops run their iterations last to first, on changing threads, so that a wrong claim of independence shows. */
export function interpret(
  body: Body,
  parameters: ReadonlyMap<Variable, Scalar>,
  buffers: ReadonlyMap<Buffer, Memory>,
  threads = 1,
): void {
  const variables = new Map<Variable, Lanes>(Array.from(parameters, ([name, value]) => [name, [value]]));
  const locals = new Map<Local, Lanes>();
  const memories = new Map(buffers);
  const freeable = new Set<Buffer>();
  const memoryOf = (buffer: Buffer): Memory => {
    const memory = memories.get(buffer);
    if (!memory && freeable.has(buffer)) throw new InternalError(`use of ${buffer.name} after it was freed`);
    return defined(memory, buffer.name);
  };
  const fresh = () => evaluator((name) => defined(variables.get(name), `value of ${name.name}`));
  let value = fresh();
  const numbers = (e: Expr) => value(e).map((lane) => Number(signed(e.type, lane)));
  const zero = (name: Variable | Local) => normalize(name.type, 0);

  function load({ variable, buffer, index, mask, overruns }: Load): Lanes {
    const memory = memoryOf(buffer);
    const has = (at: number) => at >= 0 && at < memory.length;
    const [positions, active] = [numbers(index), value(mask)];
    const mayOverrun = overruns && positions.some((at, lane) => active[lane] && has(at));
    return positions.map((at, lane) => {
      if (active[lane] && !has(at) && !mayOverrun) throw new InternalError(`read of ${buffer.name}[${at}]`);
      return active[lane] && has(at) ? memory.get(at) : zero(variable);
    });
  }

  /** Returns the label that the statement exits, if it does. */
  function execute(s: Statement): Label | undefined {
    switch (s.kind) {
      case 'let':
        return void variables.set(s.variable, value(s.value));
      case 'load':
        return void variables.set(s.variable, load(s));
      case 'random':
        return void variables.set(s.variable, [s.isClock ? performance.now() : Math.random()]);
      case 'declare':
        return void locals.set(
          s.local,
          Array.from({ length: s.local.type.lanes }, () => zero(s.local)),
        );
      case 'read':
        return void variables.set(s.variable, defined(locals.get(s.local), s.local.name));
      case 'assign':
        return void locals.set(s.local, value(s.value));
      case 'store': {
        const memory = memoryOf(s.buffer);
        numbers(s.index).forEach((at, lane) => {
          if (!value(s.mask)[lane]) return;
          if (!(at >= 0 && at < memory.length)) throw new InternalError(`write to ${s.buffer.name}[${at}]`);
          memory.set(at, value(s.value)[lane]);
        });
        return undefined;
      }
      case 'atomic':
      case 'barrier':
        throw new InternalError(`a ${s.kind} outside a GPU kernel`);
      case 'assert':
        if (!value(s.condition)[0]) throw new InternalError('an assertion failed');
        return undefined;
      case 'if':
        return run(value(s.condition)[0] ? s.then : s.otherwise);
      case 'block': {
        const exited = run(s.body);
        return exited === s.label ? undefined : exited;
      }
      case 'exit':
        return s.label;
      case 'allocate': {
        const first = normalize(s.buffer.element, s.storage === 'frame' || s.isUncleared ? junk : 0);
        const cells = Array.from({ length: numbers(s.length)[0] }, () => first);
        if (s.storage === 'heap') freeable.add(s.buffer);
        memories.set(s.buffer, {
          length: cells.length,
          get: (at) => cells[at],
          set: (at, to) => void (cells[at] = to),
        });
        return run(s.body);
      }
      case 'free':
        if (freeable.has(s.buffer)) memories.delete(s.buffer);
        return undefined;
      case 'while':
        for (;;) {
          value = fresh();
          const exited = run(s.body);
          if (exited) return exited;
        }
      case 'for': {
        const [[start], [end]] = [numbers(s.start), numbers(s.end)];
        for (let at = start; at < end; at++) {
          value = fresh();
          variables.set(s.variable, [normalize(s.variable.type, s.thread ? start + end - 1 - at : at)]);
          if (s.thread) variables.set(s.thread, [BigInt((at - start) % threads)]);
          const exited = run(s.body);
          if (exited) return exited;
        }
        return undefined;
      }
    }
  }

  function run(statements: Body): Label | undefined {
    for (const s of statements) {
      const exited = execute(s);
      if (exited) return exited;
    }
    return undefined;
  }

  run(body);
}
