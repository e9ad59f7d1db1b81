/**
 * Does on a vector what was done to each of its lanes apart (Larsen and Amarasinghe, "Exploiting Superword Level
 * Parallelism"). It starts from each construct of scalars, and keeps the result only if that is fewer instructions.
 */

import { scalarOf, withLanes } from '../../core/types.ts';
import { Builder } from '../builder.ts';
import { rewriteInstructions } from '../debug-records.ts';
import { applyReplacements, isLiteral, resolve, type Instruction, type SsaFunction, type Value } from '../ir.ts';
import { Uses } from '../uses.ts';

/** The most bundles to look at from one construct. */
const bundleLimit = 48;

/** A way to make a vector of some scalars, and how many instructions that adds, less those it makes dead. */
interface Plan {
  readonly cost: number;
  readonly build: () => Value;
}

type Operation = Instruction & { kind: 'operation' };

export function vectorizeLanes(fn: SsaFunction): void {
  const isRoot = (it: Instruction) =>
    it.kind === 'aggregate' &&
    it.operation === 'construct' &&
    it.type.lanes > 1 &&
    it.operands.filter((operand) => operand.kind === 'operation' && operand.type.lanes === 1).length > 1;
  const blocks = fn.blocks.filter((block) => block.instructions.some(isRoot));
  if (blocks.length === 0) return;
  const builder = new Builder(fn, fn.blocks[0]);
  const planner = new Planner(builder, new Uses(fn));
  for (const block of blocks) {
    builder.block = block;
    rewriteInstructions(block, (it, list) => {
      block.instructions = list;
      builder.location = it.location;
      it.replacement = isRoot(it) ? planner.improve(it) : undefined;
      if (!it.replacement) list.push(it);
    });
  }
  applyReplacements(fn);
}

class Planner {
  private readonly builder: Builder;
  private readonly uses: Uses;
  private bundlesLeft = 0;

  constructor(builder: Builder, uses: Uses) {
    this.builder = builder;
    this.uses = uses;
  }

  /** The lanes that are worked on may be followed by others, as in `vec4(x, y, z, 1)`. */
  improve({ type, operands }: Instruction): Value | undefined {
    this.bundlesLeft = bundleLimit;
    const members = operands.map(resolve);
    for (let count = members.length; count > 1; count--) {
      const [lanes, rest] = [members.slice(0, count), members.slice(count)];
      const plan = lanes.every((it) => it.type === scalarOf(type)) && this.operate(lanes);
      if (!plan || plan.cost >= (rest.length > 0 ? 0 : 1)) continue;
      return rest.length > 0 ? this.builder.construct(type, [plan.build(), ...rest]) : plan.build();
    }
    return undefined;
  }

  private plan(lanes: readonly Value[]): Plan {
    const gathered = this.gather(lanes);
    const operated = this.operate(lanes);
    return operated && operated.cost < gathered.cost ? operated : gathered;
  }

  /** The rules make a constant, a shuffle or the vector itself of the construct, where they can. */
  private gather(lanes: readonly Value[]): Plan {
    const type = withLanes(lanes[0].type, lanes.length);
    const build = () => this.builder.construct(type, [...lanes]);
    if (lanes.every(isLiteral)) return { cost: 0, build };
    const wholes = lanes.map((it) => laneOf(it)?.whole);
    if (wholes.includes(undefined) || new Set(wholes).size > 2) return { cost: 1, build };
    const isWhole = lanes.every((it, at) => wholes[at] === wholes[0] && laneOf(it)?.lane === at);
    const dying = lanes.filter((it) => this.uses.countOf(it) === 1).length;
    return { cost: (isWhole && wholes[0]?.type === type ? 0 : 1) - dying, build };
  }

  /** Only what has no other use is taken, and only from this block, so that nothing is computed more often. */
  private operate(lanes: readonly Value[]): Plan | undefined {
    const { builder } = this;
    const parts = lanes.filter((it) => it.kind === 'operation');
    const [first] = parts;
    const isLike = (it: Operation) =>
      it.block === builder.block &&
      this.uses.countOf(it) === 1 &&
      it.operation === first.operation &&
      it.licences === first.licences &&
      it.operands.every((operand, at) => operand.type === first.operands[at].type);
    if (parts.length < lanes.length || !parts.every(isLike) || this.bundlesLeft-- <= 0) return undefined;
    const type = withLanes(first.type, lanes.length);
    const columns = first.operands.map((_, at) => parts.map(({ operands }) => resolve(operands[at])));
    const factor = first.operation === 'fmul' ? columns.findIndex(isOneVariable) : -1;
    const plans = columns.filter((_, at) => at !== factor).map((column) => this.plan(column));
    const build = () => {
      const operands = plans.map((plan) => plan.build());
      builder.location = first.location;
      return factor < 0
        ? builder.operation(first.operation, type, operands, first.licences)
        : builder.aggregate('vectorTimesScalar', type, [...operands, columns[factor][0]], [], first.licences);
    };
    return { cost: plans.reduce((sum, { cost }) => sum + cost, 1 - lanes.length), build };
  }
}

const isOneVariable = (column: readonly Value[]) => !isLiteral(column[0]) && column.every((it) => it === column[0]);

function laneOf(value: Value): { whole: Value; lane: number } | undefined {
  if (value.kind !== 'aggregate' || value.operation !== 'extract') return undefined;
  const whole = resolve(value.operands[0]);
  return whole.type.lanes > 1 ? { whole, lane: value.indexes[0] } : undefined;
}
