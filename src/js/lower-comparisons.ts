/** Lowers `===` and its kin on values of any kind, the order of characters, and `instanceof`. */

import type { AnyNode } from 'acorn';
import { bool } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { tags, typeNames, type ArrayValue, type JsValue, type Primitive } from './values.ts';

/** Values of different families are never the same. */
const families: Partial<Record<JsValue['kind'], string>> = {
  text: 'exact',
  character: 'exact',
  characters: 'exact',
  built: 'exact',
  closure: 'helper',
  rows: 'object',
  record: 'object',
  array: 'object',
};
const familyOf = ({ kind }: JsValue) => families[kind] ?? kind;

export const isAlwaysNullish = (value: JsValue): boolean =>
  value.kind === 'primitive' && value.tag.range.min >= tags.undefined;

/** The code of a string of at most one character, as a 'character' has it. */
export function codeOf({ numbers }: ExpressionLowering, value: JsValue): Value | undefined {
  if (value.kind === 'character') return value.code;
  if (value.kind !== 'exact' || typeof value.value !== 'string' || value.value.length > 1) return undefined;
  return numbers.float(value.value ? value.value.charCodeAt(0) : -1);
}

function ofCharacter(expressions: ExpressionLowering, code: Value, other: JsValue, strict: boolean): Value | undefined {
  const { builder, numbers } = expressions;
  const isMissing = (it: Value) => builder.apply('not', builder.apply('feq', it, it));
  const second = codeOf(expressions, other);
  if (second)
    return builder.apply(
      'or',
      builder.apply('feq', code, second),
      builder.apply('and', isMissing(code), isMissing(second)),
    );
  if (other.kind === 'exact' && typeof other.value === 'string') return builder.fn.constant(bool, 0);
  if (other.kind !== 'primitive' || !(strict || isAlwaysNullish(other))) return undefined;
  return builder.apply('and', isMissing(code), strict ? numbers.hasTag(other, 'undefined') : numbers.isNullish(other));
}

/** Arrays and objects, where their identities are known. */
function ofReferences(
  { builder, environment }: ExpressionLowering,
  first: JsValue,
  second: JsValue,
): Value | undefined {
  const [a, b] = [first, second].map((it) => (it.kind === 'record' ? it.row : it));
  if (a.kind === 'array' && b.kind === 'array' && a.id && b.id && a.position === b.position) {
    if (a.staging?.depth) environment.lessons.learn('distinct', environment.table.pathOf(a));
    return builder.apply('feq', a.id, b.id);
  }
  const [x, y] = [a, b].map((it) =>
    (it.kind === 'array' && !it.offset) || (it.kind === 'rows' && !it.id) ? it.position : undefined,
  );
  return x === undefined || y === undefined ? undefined : builder.fn.constant(bool, Number(x === y));
}

export function equals(expressions: ExpressionLowering, a: JsValue, b: JsValue, strict: boolean, node: AnyNode): Value {
  const { numbers, builder } = expressions;
  if (a.kind === 'primitive' && b.kind === 'primitive') return numbers.equals(a, b, strict);
  if (a.kind !== 'choice' && b.kind === 'choice') return equals(expressions, b, a, strict, node);
  if (a.kind === 'choice') {
    const each = (option: JsValue) => numbers.boolean(equals(expressions, option, b, strict, node));
    return numbers.truthiness(expressions.split(a, node, each) as Primitive);
  }
  const constant = (holds: boolean) => builder.fn.constant(bool, Number(holds));
  if (a.kind === 'exact' && b.kind === 'exact' && (strict || typeof a.value === typeof b.value))
    return constant(a.value === b.value);
  for (const [first, other] of [
    [a, b],
    [b, a],
  ]) {
    if (first.kind === 'character') {
      const holds = ofCharacter(expressions, first.code, other, strict);
      if (holds) return holds;
      throw expressions.decline(node, other, 'a character');
    }
    if (first.kind !== 'opaque' || !first.typeOf || other.kind !== 'exact' || typeof other.value !== 'string') continue;
    return builder.apply('eq', first.typeOf, numbers.integer(typeNames.indexOf(other.value)));
  }
  const same = ofReferences(expressions, a, b);
  if (same) return same;
  const comparable = familyOf(a) !== familyOf(b) && a.kind !== 'opaque' && b.kind !== 'opaque';
  if (comparable && (strict || isAlwaysNullish(a) || isAlwaysNullish(b))) return constant(false);
  expressions.variants.miss(b);
  throw expressions.decline(node, a.kind === 'primitive' ? b : a, 'a number');
}

/** The guard asks the question, so it has to be about an input itself. */
export function instanceOf(expressions: ExpressionLowering, value: JsValue, type: JsValue, node: AnyNode): JsValue {
  const { environment } = expressions;
  const { table } = environment;
  const isWhole = value.kind === 'array' && !value.offset && value.staging?.shape !== 'local';
  const name = type.kind === 'exact' && typeof type.value === 'function' ? type.value.name : '';
  const isGlobal = type.kind === 'exact' && name !== '' && Reflect.get(globalThis, name) === type.value;
  const key = isGlobal ? name : type.kind === 'helper' && type.position >= 0 ? String(type.position) : undefined;
  if (key !== undefined && (value.kind === 'primitive' || value.kind === 'object' || isWhole)) {
    // No primitive is an instance, and neither is a constant string.
    const { position } = (value.kind === 'primitive' ? table.aspect(-1, '', 'constant') : value) as ArrayValue;
    const answer = table.aspect(position, key, 'instance');
    if (answer.kind === 'primitive') return answer;
  }
  expressions.variants.miss(value);
  const message = `\`instanceof\` cannot be worked out for ${environment.quote(node)}`;
  throw environment.decline(node, message, 'test it before the loop');
}
