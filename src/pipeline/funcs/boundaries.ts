/**
 * Boundary conditions: funcs that extend a region to all coordinates. Each index ends in a clamp, which bounds inference
 * sees, and each test is affine, so that loop partitioning finds the steady state.
 */

import { allOf, apply, applyTo, integer } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call } from '../calls.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { Input } from '../language/arguments.ts';
import { choose } from '../language/arithmetic.ts';
import { describe } from '../language/literals.ts';
import { valueOf, type Operand } from '../language/value.ts';
import type { TypeName } from '../scalar-types.ts';
import { freeVariablesOf, listOf, type Operands } from './define.ts';
import { addStage, counted, listed, newDraft } from './drafts.ts';
import { Func, funcOf, type AnyFunc, type Result } from './func.ts';
import { boundOf, isSpan, spansOf, type Span } from './rdom.ts';
import { variablesFor } from './wrappers.ts';

/** A `[min, extent]` for each dimension. One that is undefined or left out is unbounded. */
export type Region = readonly (Span | readonly [undefined, undefined] | undefined)[];

export interface BoundaryCondition<Extra extends unknown[] = []> {
  <T extends TypeName, Rank extends number>(
    source: Input<T, Rank>,
    ...rest: [...Extra, region?: Region]
  ): Func<T, Rank>;
  <T extends TypeName, Rank extends number, Values extends Result>(
    source: Func<T, Rank, Values>,
    ...rest: [...Extra, region: Region]
  ): Func<T, Rank, Values>;
}

/** Takes an offset from the region's min to one inside the region. */
type Fold = (offset: Expr, extent: Expr) => Expr;

function boundsOf(name: string, source: Input | AnyFunc, region: Region | undefined) {
  const spans = region ?? (source instanceof Input ? spansOf(source) : undefined);
  const help = `write ${name}(${source.name}, ${name === 'constantExterior' ? '0, ' : ''}[[0, width], [0, height]]), with undefined for an unbounded dimension`;
  if (!spans) throw new PipelineError(name, `the func ${source.name} has no bounds of its own`, help);
  if (!Array.isArray(spans) || !spans.every((span) => span === undefined || isSpan(span))) {
    throw new PipelineError(name, 'the region must be a list of [min, extent]', help);
  }
  if (spans.length > source.rank) {
    const problem = `${source.name} has ${counted(source.rank, 'dimension')}, but the region has ${spans.length}`;
    throw new PipelineError(name, problem, help);
  }
  return Array.from(spans as Region, (span) => {
    if (!span || span.every((part) => part === undefined)) return undefined;
    const [min, extent] = span.map((part, at) => boundOf(part as Operand, name, at === 0 ? 'a min' : 'an extent'));
    if (extent.range.max < 1) throw new PipelineError(name, 'the region is empty', 'each extent must be at least 1');
    return { min, extent, max: applyTo('sub', apply('add', min, extent), 1) };
  });
}

function exteriorOf(name: string, { definition }: Input | AnyFunc, given: Operands): Expr[] {
  const { types } = definition;
  const operands = listOf(given);
  if (operands.length !== types.length) {
    const problem = `${definition.name} has ${counted(types.length, 'value')}, but the exterior has ${operands.length}`;
    throw new PipelineError(name, problem, `give (${listed(types)})`);
  }
  const variables = variablesFor(definition);
  return operands.map((operand, at) => {
    const { node, scalarType } = valueOf(operand, types[at], name);
    if (scalarType !== types[at]) {
      const problem = `${definition.name} is ${types[at].name}, but the exterior is ${scalarType.name}`;
      throw new PipelineError(name, problem, `cast it with ${types[at].name}(…)`);
    }
    const free = freeVariablesOf([node]).find((variable) => !variables.includes(variable));
    if (!free) return node;
    throw new PipelineError(
      name,
      `the exterior uses the free variable ${free.name}`,
      `it may use ${listed(variables)}`,
    );
  });
}

function extend(name: string, source: Input | AnyFunc, region?: Region, fold?: Fold, exterior?: [Operands]): AnyFunc {
  if (!(source instanceof Input || source instanceof Func)) {
    throw new PipelineError(name, `expected an input or a func, but got ${describe(source)}`);
  }
  const { definition } = source;
  const bounds = boundsOf(name, source, region);
  const outside = exterior && exteriorOf(name, source, ...exterior);
  const variables = variablesFor(definition);
  const tests: Expr[] = [];
  const indexes = variables.map((x, at) => {
    if (!bounds[at]) return x;
    const { min, max, extent } = bounds[at];
    const isInside = apply('and', apply('sle', min, x), apply('sle', x, max));
    tests.push(isInside);
    const folded = fold ? choose(isInside, x, apply('add', min, fold(apply('sub', x, min), extent))) : x;
    return apply('smax', apply('smin', folded, max), min);
  });
  const values = definition.types.map((_, component) => {
    const value = call(definition, indexes, component);
    return outside ? choose(allOf(tests), value, outside[component]) : value;
  });
  const site = new CallSite();
  const func = newDraft(`${name}_${source.name}`, variables, definition.types, site);
  func.isTuple = source instanceof Func && source.draft.isTuple;
  addStage(func, { indexes: variables, values, domain: undefined, site });
  return funcOf(func);
}

function modulo(offset: Expr, length: Expr): Expr {
  const period = applyTo('smax', length, 1);
  const rest = apply('sub', offset, apply('mul', period, apply('floorDiv', offset, period)));
  return apply('within', rest, integer(0), applyTo('sub', period, 1));
}

/** Goes up from 0 and down again, so that `phase` and `turn - phase` give the same. */
function mirror(offset: Expr, period: Expr, turn: Expr): Expr {
  const phase = modulo(offset, period);
  return apply('smin', phase, apply('sub', turn, phase));
}

const folding = (name: string, fold?: Fold) =>
  ((source: Input | AnyFunc, region?: Region) => extend(name, source, region, fold)) as BoundaryCondition;

/** `v v | a b c | v v` */
export const constantExterior = ((source: Input | AnyFunc, value: Operands, region?: Region) =>
  extend('constantExterior', source, region, undefined, [value])) as BoundaryCondition<[value: Operands]>;

/** `a a | a b c | c c` */
export const repeatEdge = folding('repeatEdge');

/** `b c | a b c | a b` */
export const repeatImage = folding('repeatImage', modulo);

/** `b a | a b c | c b` */
export const mirrorImage = folding('mirrorImage', (offset, extent) => {
  const period = applyTo('mul', extent, 2);
  return mirror(offset, period, applyTo('sub', period, 1));
});

/** `c b | a b c | b a` */
export const mirrorInterior = folding('mirrorInterior', (offset, extent) => {
  const period = applyTo('sub', applyTo('mul', extent, 2), 2);
  return mirror(offset, period, period);
});
