/**
 * Turns a reducible SSA function into loop IR by walking its dominator tree (Ramsey, "Beyond Relooper"). A loop that
 * scalar evolution can count becomes a `for`, and its recurrences become closed forms. Other phis become locals.
 */

import { index } from '../core/types.ts';
import { defined, InternalError } from '../core/diagnostics.ts';
import { always, apply, applyTo, constant, convert, counter, integer, variable } from '../loops/expressions.ts';
import type { Expr, Label, Local, Procedure, Statement } from '../loops/ir.ts';
import { normalized, quotientOf } from '../loops/polynomials.ts';
import { declare, readInto, when } from '../loops/traversal.ts';
import { expand } from '../scev/expander.ts';
import type { Scev } from '../scev/expression.ts';
import type { ScalarEvolution } from '../scev/scalar-evolution.ts';
import { ControlFlow, headerEdges, isDefinedIn, type Loop } from '../ssa/control-flow.ts';
import {
  accessesBuffer,
  isInstruction,
  type Block,
  type Instruction,
  type Phi,
  type SsaFunction,
  type Value,
} from '../ssa/ir.ts';

import { countLoops, distanceAndStep, type CountedExit, type Counting, type IsCold } from './counting.ts';

/** A body under construction, with the values that are in scope at its end. */
class Scope {
  readonly body: Statement[] = [];
  private readonly values = new Map<Value, Expr>();
  private readonly parent: Scope | undefined;

  constructor(parent?: Scope) {
    this.parent = parent;
  }

  get(value: Value): Expr | undefined {
    return this.values.get(value) ?? this.parent?.get(value);
  }

  set(value: Value, e: Expr): Expr {
    this.values.set(value, e);
    return e;
  }
}

/** The site of the assertion on which a loop's count rests. Those of accesses are not negative. */
const siteOf = ({ header }: Loop) =>
  -(header.loopLocation?.line ?? 0) * 2 ** 21 - (header.loopLocation?.column ?? 0) - 16;

/** The procedure's parameters are those of the function, in the same order. Nothing is asserted at a `refuted` site. */
export function structure(
  fn: SsaFunction,
  refuted: (site: number) => boolean = () => true,
  isCold: IsCold = () => false,
): Procedure {
  return new Structuring(fn, refuted, isCold).run();
}

class Structuring {
  private readonly fn: SsaFunction;
  private readonly flow: ControlFlow;
  private readonly evolution: ScalarEvolution;
  private readonly countings: ReadonlyMap<Loop, Counting>;
  private readonly iterations = new Map<Loop, Expr>();
  private readonly phiLocals = new Map<Phi, Local>();
  /** For each value that is used after its loop: the local that carries it out, and the outermost loop that it leaves. */
  private readonly escapes = new Map<Instruction, { local: Local; loop: Loop }>();
  /** The label whose exit leads to a block. For a header, that is the next iteration. */
  private readonly labels = new Map<Block, Label>();
  /** The blocks that come after a block's branch, or after a loop, each behind a label. */
  private readonly followers = new Map<Block | Loop, Block[]>();
  private readonly finished = new Set<Loop>();
  /** The branches that a `for` has taken over, with the side on which the loop goes on. */
  private readonly counted = new Map<Block, Block>();
  /** By latch, the values that have to be saved in every iteration because the loop tests last. */
  private readonly lastValues = new Map<Block, Instruction[]>();
  private readonly end: Label = { name: 'region' };

  constructor(fn: SsaFunction, refuted: (site: number) => boolean, isCold: IsCold) {
    this.fn = fn;
    this.flow = new ControlFlow(fn);
    ({ se: this.evolution, countings: this.countings } = countLoops(
      this.flow,
      (loop) => !refuted(siteOf(loop)),
      isCold,
    ));
  }

  run(): Procedure {
    for (const block of this.flow.order) {
      for (const phi of block.phis)
        phi.operands.forEach((operand, at) => this.noteUse(operand, block.predecessors[at]));
      for (const user of [...block.instructions, block])
        for (const operand of user.operands) this.noteUse(operand, block);
    }
    const places = this.flow.order.flatMap((block) => this.flow.dominated(block).map((child) => [block, child]));
    for (const [parent, child] of places.toSorted((a, b) => this.flow.position(a[1]) - this.flow.position(b[1]))) {
      const left = this.loopsLeft(parent, child).at(-1);
      const isMerge = child.predecessors.length > 1 && !this.flow.loopHeadedBy(child);
      if (left ? !this.onlyForwards(child) : isMerge)
        this.followers.set(left ?? parent, [...(this.followers.get(left ?? parent) ?? []), child]);
    }
    const scope = new Scope();
    const parameters = this.fn.parameters.map((it) => variable(it.name, it.type, it.range));
    parameters.forEach((parameter, at) => scope.set(this.fn.parameters[at], parameter));
    const [entry] = this.fn.blocks;
    this.emitBlock(entry, scope);
    return { parameters, body: [{ kind: 'block', label: this.end, body: scope.body, location: entry.location }] };
  }

  /** The loops that hold `from` and not `to`, innermost first. */
  private loopsLeft(from: Block, to: Block): Loop[] {
    const loops: Loop[] = [];
    for (let loop = this.flow.loopOf(from); loop && !loop.blocks.has(to); loop = loop.parent) loops.push(loop);
    return loops;
  }

  /** An exit that does nothing but go on to a meeting point needs no label of its own. */
  private onlyForwards({ predecessors, instructions, successors }: Block): boolean {
    const isPure = instructions.every((instruction) => instruction.kind === 'operation');
    return (
      predecessors.length === 1 &&
      isPure &&
      successors.length === 1 &&
      successors[0].predecessors.length > 1 &&
      !this.flow.loopHeadedBy(successors[0])
    );
  }

  private noteUse(value: Value, block: Block): void {
    const loop = isInstruction(value) ? this.loopsLeft(value.block, block).at(-1) : undefined;
    if (!loop || !isInstruction(value)) return;
    const known = this.escapes.get(value);
    const local = known?.local ?? {
      name: value.kind === 'phi' ? value.name : 'last',
      type: value.type,
      range: value.range,
    };
    this.escapes.set(value, { local, loop: known && known.loop.blocks.size > loop.blocks.size ? known.loop : loop });
  }

  private translate(value: Value, scope: Scope): Expr {
    if (value.kind === 'constant') return constant(value.type, value.value);
    const known = scope.get(value);
    if (known || !isInstruction(value)) return defined(known, 'parameter');
    const loop = this.flow.loopOf(value.block);
    if (loop && this.finished.has(loop)) {
      return scope.set(value, readInto(scope.body, defined(this.escapes.get(value), 'escape').local, value.location));
    }
    const operation = defined(value.kind === 'operation' ? value.operation : undefined, `value of a ${value.kind}`);
    return scope.set(
      value,
      convert(operation, value.type, ...value.operands.map((operand) => this.translate(operand, scope))),
    );
  }

  private expand(e: Scev, scope: Scope): Expr {
    // A count that was found by running the loop is a constant of some other type.
    if (e.kind === 'constant' && e.type !== index) return integer(e.value);
    return normalized(
      expand<Expr>(this.evolution, e, {
        constant,
        value: (value) => this.translate(value, scope),
        operation: (operation, type, a, b) =>
          operation === 'floorDiv' ? quotientOf(a, b) : convert(operation, type, normalized(a), normalized(b)),
        iteration: (loop) => defined(this.iterations.get(loop), 'iteration of a loop'),
      }),
    );
  }

  /** The count, or something negative in place of 0, after an assertion of what it assumes. */
  private endOf({ count, assumptions }: CountedExit, loop: Loop, scope: Scope): Expr {
    for (const assumption of assumptions) {
      if (assumption.kind !== 'wholeSteps') throw new InternalError(`an index needs no ${assumption.kind} assumption`);
      const [distance, step] = [this.expand(assumption.distance, scope), this.expand(assumption.step, scope)];
      const isWhole = applyTo(
        'eq',
        normalized(apply('sub', distance, apply('mul', quotientOf(distance, step), step))),
        0,
      );
      const condition = apply('and', apply('sle', integer(0), distance), isWhole);
      scope.body.push({ kind: 'assert', condition, site: siteOf(loop), location: loop.header.location });
    }
    const [distance, step] = distanceAndStep(count);
    return step ? quotientOf(this.expand(distance, scope), this.expand(step, scope)) : this.expand(distance, scope);
  }

  /** After a `for`, takes the first of the exits whose test says so. */
  private emitExits([{ exiting, exit }, ...later]: readonly CountedExit[], scope: Scope): void {
    if (later.length === 0) return this.emitEdge(exiting, exit, scope);
    const condition = this.translate(exiting.operands[0], scope);
    const [taken, passed] = [new Scope(scope), new Scope(scope)];
    this.emitEdge(exiting, exit, taken);
    this.emitExits(later, passed);
    const [yes, no] = exiting.successors[0] === exit ? [taken, passed] : [passed, taken];
    scope.body.push(when(condition, yes.body, exiting.location, no.body));
  }

  private emitBlock(block: Block, scope: Scope): void {
    const loop = this.flow.loopHeadedBy(block);
    if (!loop) return this.emitContents(block, scope);
    for (const { local, loop: outermost } of this.escapes.values()) {
      if (outermost === loop) scope.body.push({ kind: 'declare', local, location: block.location });
    }
    this.emitWithFollowers(this.followers.get(loop) ?? [], scope, (inner) => this.emitLoop(loop, inner));
  }

  private emitWithFollowers(followers: readonly Block[], scope: Scope, emit: (inner: Scope) => void): void {
    const last = followers.at(-1);
    if (!last) return emit(scope);
    const label = { name: 'skip' };
    const { location } = last;
    this.labels.set(last, label);
    for (const phi of last.phis) scope.body.push({ kind: 'declare', local: this.localOf(phi), location });
    const inner = new Scope(scope);
    this.emitWithFollowers(followers.slice(0, -1), inner, emit);
    scope.body.push({ kind: 'block', label, body: inner.body, location });
    for (const phi of last.phis) scope.set(phi, readInto(scope.body, this.localOf(phi), location));
    this.emitBlock(last, scope);
  }

  private localOf(phi: Phi): Local {
    const local = this.phiLocals.get(phi) ?? { name: phi.name, type: phi.type, range: phi.range };
    this.phiLocals.set(phi, local);
    return local;
  }

  private emitContents(block: Block, scope: Scope): void {
    for (const instruction of block.instructions) this.emitInstruction(instruction, scope);
    for (const value of this.lastValues.get(block) ?? []) this.save(value, scope);
    this.emitWithFollowers(this.followers.get(block) ?? [], scope, (inner) => {
      const { location, successors } = block;
      const only = this.counted.get(block) ?? (successors.length === 1 ? successors[0] : undefined);
      if (successors.length === 0) return void inner.body.push({ kind: 'exit', label: this.end, location });
      if (only) return this.emitEdge(block, only, inner);
      const condition = this.translate(block.operands[0], inner);
      const [yes, no] = [new Scope(inner), new Scope(inner)];
      this.emitEdge(block, successors[0], yes);
      this.emitEdge(block, successors[1], no);
      inner.body.push(when(condition, yes.body, location, no.body));
    });
  }

  private emitInstruction(instruction: Instruction, scope: Scope): void {
    if (instruction.kind === 'operation' || instruction.kind === 'phi') return;
    if (instruction.kind !== 'random' && instruction.kind !== 'assert' && !accessesBuffer(instruction))
      throw new InternalError(`the loop IR has no ${instruction.kind} instructions`);
    const { location } = instruction;
    const [first, second] = instruction.operands.map((operand) => this.translate(operand, scope));
    const result = (name: string) => {
      const made = variable(name, instruction.type, instruction.range);
      scope.set(instruction, made);
      return made;
    };
    if (instruction.kind === 'random')
      return void scope.body.push({ kind: 'random', variable: result('random'), location });
    const { site } = instruction;
    if (instruction.kind === 'assert')
      return void scope.body.push({ kind: 'assert', condition: first, site, location });
    const access = { buffer: instruction.buffer, index: first, site, location };
    if (instruction.kind === 'store') scope.body.push({ kind: 'store', ...access, value: second, mask: always });
    else
      scope.body.push({ kind: 'load', ...access, variable: result(`${instruction.buffer.name}Value`), mask: second });
  }

  private save(value: Instruction, scope: Scope): void {
    const { local } = defined(this.escapes.get(value), 'escape');
    scope.body.push({ kind: 'assign', local, value: this.translate(value, scope), location: value.location });
  }

  private emitEdge(from: Block, to: Block, scope: Scope): void {
    const { location } = from;
    const left = new Set<Loop | undefined>(this.loopsLeft(from, to));
    for (const value of left.size > 0 ? this.escapes.keys() : []) {
      if (left.has(this.flow.loopOf(value.block)) && this.flow.dominates(value.block, from)) this.save(value, scope);
    }
    const label = this.labels.get(to);
    if (!label) return this.emitBlock(to, scope);
    const at = to.predecessors.indexOf(from);
    for (const phi of to.phis) {
      const local = this.phiLocals.get(phi);
      if (local) scope.body.push({ kind: 'assign', local, value: this.translate(phi.operands[at], scope), location });
    }
    scope.body.push({ kind: 'exit', label, location });
  }

  private emitLoop(loop: Loop, scope: Scope): void {
    const { header } = loop;
    const location = header.loopLocation ?? header.location;
    const edges = defined(headerEdges(loop), 'preheader and single latch');
    const counting = this.countings.get(loop);
    const closedForms = new Map<Phi, (iteration: Expr, into: Scope) => Expr>();
    for (const phi of header.phis) {
      const recurrence = counting && phi.type === index ? this.evolution.of(phi) : undefined;
      if (recurrence?.kind === 'addRec' && recurrence.loop === loop) {
        closedForms.set(phi, (iteration, into) => {
          this.iterations.set(loop, iteration);
          return this.expand(recurrence, into);
        });
      } else scope.body.push(...declare(this.localOf(phi), this.translate(phi.operands[edges.entry], scope), location));
    }
    const bindPhis = (into: Scope, iteration: Expr) => {
      for (const phi of header.phis)
        into.set(phi, closedForms.get(phi)?.(iteration, into) ?? readInto(into.body, this.localOf(phi), location));
    };
    const emitBody = (iteration: Expr): Statement[] => {
      const label = { name: 'next' };
      const inner = new Scope(scope);
      this.labels.set(header, label);
      bindPhis(inner, iteration);
      this.emitContents(header, inner);
      return [{ kind: 'block', label, body: inner.body, location }];
    };
    if (!counting) {
      scope.body.push({ kind: 'while', body: emitBody(integer(0)), location });
      return void this.finished.add(loop);
    }
    const { exits, testsFirst } = counting;
    const [{ exiting }] = exits;
    const taken = exits.map((it) => this.endOf(it, loop, scope)).reduce((a, b) => apply('smin', a, b));
    const end = testsFirst ? taken : applyTo('add', applyTo('smax', taken, 0), 1);
    const tested = header.phis.find((phi) => closedForms.has(phi) && exiting.operands.some((it) => dependsOn(it, phi)));
    const position = counter(tested?.name ?? 'k', integer(0), end);
    for (const it of exits) this.counted.set(it.exiting, it.onward);
    const carried = testsFirst ? [] : this.escapesBesidePhis(loop, exiting, edges.back, closedForms);
    this.lastValues.set(loop.latches[0], carried);
    scope.body.push({ kind: 'for', variable: position, start: integer(0), end, body: emitBody(position), location });

    // The exit sees the header's phis as they are in the iteration that takes it.
    const after = new Scope(scope);
    bindPhis(after, applyTo('smax', end, 0));
    if (!testsFirst) {
      const next = header.phis.map((phi) => this.translate(phi, after));
      for (const [phi, form] of closedForms) after.set(phi, form(applyTo('add', end, -1), after));
      header.phis.forEach((phi, at) => {
        const value = phi.operands[edges.back];
        if (!closedForms.has(phi) && isDefinedIn(value, loop) && !header.phis.includes(value as Phi))
          after.set(value, next[at]);
      });
      for (const value of carried)
        after.set(value, readInto(after.body, defined(this.escapes.get(value), 'escape').local, location));
    }
    this.emitExits(exits, after);
    scope.body.push(...after.body);
    this.finished.add(loop);
  }

  /** In a loop that tests last: the values that leave it and that neither a closed form nor a phi's local can supply. */
  private escapesBesidePhis(
    loop: Loop,
    exiting: Block,
    back: number,
    closedForms: ReadonlyMap<Phi, unknown>,
  ): Instruction[] {
    const isClosed = (value: Value): boolean =>
      !isInstruction(value) ||
      !loop.blocks.has(value.block) ||
      (value.kind === 'phi'
        ? closedForms.has(value)
        : value.kind === 'operation' && this.flow.loopOf(value.block) === loop && value.operands.every(isClosed));
    const isNext = (value: Value) =>
      !loop.header.phis.includes(value as Phi) &&
      loop.header.phis.some((phi) => !closedForms.has(phi) && phi.operands[back] === value);
    return [...this.escapes.keys()].filter(
      (value) =>
        this.flow.loopOf(value.block) === loop &&
        this.flow.dominates(value.block, exiting) &&
        !isClosed(value) &&
        !isNext(value),
    );
  }
}

function dependsOn(value: Value, phi: Phi, depth = 0): boolean {
  return (
    value === phi ||
    (value.kind === 'operation' && depth < 4 && value.operands.some((it) => dependsOn(it, phi, depth + 1)))
  );
}
