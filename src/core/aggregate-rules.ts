/** The rules for aggregate operations, by topic. None gives more instructions than it replaces. */

import { evaluateAggregate, type Datum } from './aggregate-evaluation.ts';
import { origin, startsWith, walkLimit } from './aggregate-rewriting.ts';
import type { Aggregate, AggregateAdapter, AggregateRule } from './aggregate-rewriting.ts';
import { aggregateOperations, type AggregateOperation } from './aggregates.ts';
import { gatherLanes } from './lane-gathering.ts';
import { floatLicences, licenceBits } from './licences.ts';
import { memberCount, membersOf, typeAt, type Type } from './types.ts';

const ignoringZeros = licenceBits(['noNaN', 'noSignedZero']);
const products: AggregateOperation[] = [
  'dot',
  'vectorTimesScalar',
  'matrixTimesScalar',
  'matrixTimesVector',
  'vectorTimesMatrix',
  'matrixTimesMatrix',
];

/** The members of a literal or of a construct, if they are few. */
function knownMembers<Node>(ir: AggregateAdapter<Node>, node: Node): Node[] | undefined {
  const [length, made] = [memberCount(ir.type(node)), ir.aggregate(node)];
  if (length === 0 || length > walkLimit) return undefined;
  if (made?.operation === 'construct') return made.operands.length === length ? [...made.operands] : undefined;
  return ir.isLiteral(node) ? Array.from({ length }, (_, at) => ir.member(node, at) ?? node) : undefined;
}

/** The value of a scalar, vector or matrix, with undefined for what is not constant. */
function datumOf<Node>(ir: AggregateAdapter<Node>, node: Node): Datum {
  if (memberCount(ir.type(node)) === 0) return ir.constant(node);
  return ir.isLiteral(node) ? knownMembers(ir, node)?.map((member) => datumOf(ir, member)) : undefined;
}

const leavesOf = (datum: Datum): Datum[] => (typeof datum === 'object' ? datum.flatMap(leavesOf) : [datum]);

function literalOf<Node>(ir: AggregateAdapter<Node>, type: Type, datum: Datum): Node {
  if (typeof datum !== 'object') return datum === undefined ? ir.makeUndef(type) : ir.makeConstant(type, datum);
  return ir.makeComposite(
    type,
    membersOf(type).map((member, at) => literalOf(ir, member, datum[at])),
  );
}

function insertLiteral<Node>(
  ir: AggregateAdapter<Node>,
  whole: Node,
  [at, ...rest]: readonly number[],
  part: Node,
): Node | undefined {
  const members = knownMembers(ir, whole);
  const member = members && rest.length > 0 ? insertLiteral(ir, members[at], rest, part) : part;
  return members && member !== undefined ? ir.makeComposite(ir.type(whole), members.with(at, member)) : undefined;
}

const constants: AggregateRule[] = [
  {
    name: 'arithmetic on constants',
    operations: [...products, 'transpose', 'repack'],
    apply(ir, { operation, type, operands, indexes }) {
      const data = operands.map((operand) => datumOf(ir, operand));
      if (leavesOf(data).includes(undefined)) return undefined;
      const result = evaluateAggregate(
        operation,
        data,
        operands.map((it) => ir.type(it)),
        type,
        indexes,
      );
      // A constant cannot hold the payload of a NaN.
      if (operation === 'repack' && leavesOf(result).some(Number.isNaN)) return undefined;
      return literalOf(ir, type, result);
    },
  },
  {
    name: 'a construct of constants',
    operations: ['construct'],
    apply: (ir, { type, operands }) =>
      type.lanes === 1 && operands.every((it) => ir.isLiteral(it)) ? ir.makeComposite(type, [...operands]) : undefined,
  },
  {
    name: 'an insert of a constant into a constant',
    operations: ['insert'],
    apply: (ir, { operands: [whole, part], indexes }) =>
      ir.isLiteral(whole) && ir.isLiteral(part) ? insertLiteral(ir, whole, indexes, part) : undefined,
  },
];

const members: AggregateRule[] = [
  {
    name: 'an extract of what was put together',
    operations: ['extract'],
    apply(ir, { type, operands: [whole], indexes }) {
      const place = origin(ir, { node: whole, path: indexes });
      if (!place || place.node === whole) return undefined;
      return place.path.length === 0 ? place.node : ir.makeAggregate('extract', type, [place.node], place.path);
    },
  },
  {
    name: 'an extract of a known member that an insert changed in part',
    operations: ['extract'],
    apply(ir, { type, operands: [whole], indexes }) {
      const made = ir.aggregate(whole);
      if (made?.operation !== 'insert' || !startsWith(made.indexes, indexes)) return undefined;
      const before = origin(ir, { node: made.operands[0], path: indexes });
      if (before?.path.length !== 0 || made.indexes.length === indexes.length) return undefined;
      return ir.makeAggregate('insert', type, [before.node, made.operands[1]], made.indexes.slice(indexes.length));
    },
  },
  {
    name: 'an insert of undef or of what is there',
    operations: ['insert'],
    apply(ir, { operands: [whole, part], indexes }) {
      const [made, present] = [ir.aggregate(part), origin(ir, { node: whole, path: indexes })];
      const given =
        made?.operation === 'extract' ? { node: made.operands[0], path: made.indexes } : { node: part, path: [] };
      const isThere = present?.node === given.node && present.path.join() === given.path.join();
      return isThere || ir.isUndef(part) ? whole : undefined;
    },
  },
  { name: 'lanes from few places', operations: ['insert', 'construct', 'shuffle'], apply: gatherLanes },
  {
    name: 'an insert that overwrites the one before',
    operations: ['insert'],
    apply(ir, { type, operands: [whole, part], indexes }) {
      const before = ir.aggregate(whole);
      if (before?.operation !== 'insert' || !startsWith(before.indexes, indexes)) return undefined;
      return ir.makeAggregate('insert', type, [before.operands[0], part], indexes);
    },
  },
  {
    name: 'inserts that leave no member unknown',
    operations: ['insert'],
    apply(ir, { type, operands: [whole, part], indexes }) {
      const count = memberCount(type);
      if (type.lanes > 1 || indexes.length > 1 || count === 0 || count > 16) return undefined;
      const places = membersOf(type).map((_, at) =>
        at === indexes[0] ? { node: part, path: [] } : origin(ir, { node: whole, path: [at] }),
      );
      const known = places.flatMap((place) => (place?.path.length === 0 ? [place.node] : []));
      return known.length === count ? ir.makeAggregate('construct', type, known) : undefined;
    },
  },
  {
    name: 'a construct of all the members of one value',
    operations: ['construct'],
    apply(ir, { type, operands }) {
      const parts = operands.map((operand) => ir.aggregate(operand));
      const [first] = parts;
      if (first?.operation !== 'extract') return undefined;
      const [[whole], path] = [first.operands, first.indexes.slice(0, -1)];
      const isInPlace = (part: typeof first | undefined, at: number) =>
        part?.operation === 'extract' && part.operands[0] === whole && part.indexes.join() === [...path, at].join();
      if (typeAt(ir.type(whole), path) !== type || !parts.every(isInPlace)) return undefined;
      return path.length === 0 ? whole : ir.makeAggregate('extract', type, [whole], path);
    },
  },
  {
    name: 'a dynamic lane that is constant',
    operations: ['extractDynamic', 'insertDynamic'],
    apply(ir, { operation, type, operands }) {
      const lane = ir.constant(operands[operands.length - 1]);
      if (lane === undefined) return undefined;
      if (lane >= ir.type(operands[0]).lanes) return ir.makeUndef(type);
      return ir.makeAggregate(operation === 'extractDynamic' ? 'extract' : 'insert', type, operands.slice(0, -1), [
        Number(lane),
      ]);
    },
  },
  {
    name: 'a dynamic extract of equal lanes, or of the lane just inserted',
    operations: ['extractDynamic'],
    apply(ir, { operands: [whole, lane] }) {
      if (ir.constant(whole) !== undefined) return ir.member(whole, 0);
      const made = ir.aggregate(whole);
      return made?.operation === 'insertDynamic' && made.operands[2] === lane ? made.operands[1] : undefined;
    },
  },
  {
    name: 'a repack of a repack, or to the same type',
    operations: ['repack'],
    apply(ir, { type, operands: [value] }) {
      if (ir.type(value) === type) return value;
      const isCast = ir.aggregate(value)?.operation === 'repack' || ir.operation(value) === 'bitcast';
      return isCast ? ir.makeAggregate('repack', type, [ir.operands(value)[0]]) : undefined;
    },
  },
];

/** The lane that is 1 in a vector whose other lanes are 0, or else -1. */
function unitLane(datum: Datum): number {
  const lanes = leavesOf(datum);
  return lanes.filter((lane) => lane !== 0).length === 1 ? lanes.indexOf(1) : -1;
}

const linearAlgebra: AggregateRule[] = [
  {
    name: 'a product with zero',
    operations: products,
    needs: ignoringZeros,
    apply: (ir, { type, operands }) =>
      operands.some((it) => leavesOf(datumOf(ir, it)).every((leaf) => leaf === 0)) ? ir.makeNull(type) : undefined,
  },
  {
    name: 'a dot product with a unit vector',
    operations: ['dot'],
    needs: ignoringZeros,
    apply(ir, { type, operands }) {
      const lanes = operands.map((operand) => unitLane(datumOf(ir, operand)));
      const unit = lanes.findIndex((lane) => lane >= 0);
      return unit < 0 ? undefined : ir.makeAggregate('extract', type, [operands[1 - unit]], [lanes[unit]]);
    },
  },
  {
    name: 'a product with the identity matrix',
    operations: ['matrixTimesVector', 'vectorTimesMatrix', 'matrixTimesMatrix'],
    needs: ignoringZeros,
    apply(ir, { type, operands }) {
      const isIdentity = (datum: Datum) =>
        typeof datum === 'object' &&
        datum.every((column, at) => leavesOf(column).length === datum.length && unitLane(column) === at);
      return operands.find((other, at) => ir.type(other) === type && isIdentity(datumOf(ir, operands[1 - at])));
    },
  },
  {
    name: 'a vector times a constant is a lane-wise product, whose rules then apply',
    operations: ['vectorTimesScalar'],
    apply(ir, { type, operands: [vector, scalar], licences }) {
      const factor = ir.constant(scalar);
      if (factor === undefined) return undefined;
      return ir.makeOperation('fmul', type, [vector, ir.makeConstant(type, factor)], licences & floatLicences);
    },
  },
  {
    name: 'ones times a scalar',
    operations: ['vectorTimesScalar'],
    apply: (ir, { type, operands: [vector, scalar] }) =>
      ir.constant(vector) === 1
        ? ir.makeAggregate(
            'construct',
            type,
            membersOf(type).map(() => scalar),
          )
        : undefined,
  },
  {
    name: 'a matrix times one',
    operations: ['matrixTimesScalar'],
    apply: (ir, { operands: [matrix, scalar] }) => (ir.constant(scalar) === 1 ? matrix : undefined),
  },
  {
    name: 'a transpose of a transpose',
    operations: ['transpose'],
    apply(ir, { type, operands: [matrix] }) {
      const made = ir.aggregate(matrix);
      return made?.operation === 'transpose' && ir.type(made.operands[0]) === type ? made.operands[0] : undefined;
    },
  },
];

export const aggregateRules = [constants, members, linearAlgebra].flat();

export function applyAggregateRule<Node>(
  ir: AggregateAdapter<Node>,
  rule: AggregateRule,
  it: Aggregate<Node>,
): Node | undefined {
  const { operations, needs = 0, apply } = rule;
  return operations.includes(it.operation) && (it.licences & needs) === needs ? apply(ir, it) : undefined;
}

const rulesByOperation = new Map(
  Object.keys(aggregateOperations).map((name) => [
    name,
    aggregateRules.filter(({ operations }) => operations.some((it) => it === name)),
  ]),
);

/** Something simpler than the operation, by the first rule that applies. */
export function rewriteAggregate<Node>(ir: AggregateAdapter<Node>, it: Aggregate<Node>): Node | undefined {
  for (const rule of rulesByOperation.get(it.operation) ?? []) {
    const result = applyAggregateRule(ir, rule, it);
    if (result !== undefined) return result;
  }
  return undefined;
}

/** What patterns cannot say of a select: an undefined operand takes the convenient value, and a constant mask shuffles. */
export function rewriteSelect<Node>(
  ir: AggregateAdapter<Node>,
  type: Type,
  [condition, a, b]: readonly Node[],
): Node | undefined {
  if (ir.isUndef(a)) return b;
  if (ir.isUndef(b) || ir.isUndef(condition)) return a;
  const mask = ir.lanes?.(condition);
  return (
    mask &&
    ir.makeAggregate(
      'shuffle',
      type,
      [a, b],
      mask.map((lane, at) => (lane ? at : at + type.lanes)),
    )
  );
}
