/** Says what `for…of` goes through: the elements of an array, its entries, or the characters of a string. */

import type { ForOfStatement } from 'acorn';
import { arrayMethods } from './array-methods.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { isString } from './lower-strings.ts';
import type { JsValue, Primitive } from './values.ts';

export interface Iteration {
  readonly list: JsValue;
  readonly itemAt: (position: Primitive) => JsValue;
}

export function iterationOf(expressions: ExpressionLowering, node: ForOfStatement): Iteration {
  const { numbers, builder, properties, storage, environment } = expressions;
  const { right } = node;
  const method = right.type === 'CallExpression' && right.arguments.length === 0 ? right.callee : undefined;
  const isEntries =
    method?.type === 'MemberExpression' && !method.computed && environment.quote(method.property) === '`entries`';
  const list = expressions.evaluate(isEntries ? method.object : right);
  const elementAt = (position: Primitive) => properties.get(list, position, node);
  if (!isEntries && isString(list)) {
    const itemAt = (position: Primitive) => {
      const character = elementAt(position) as JsValue & { kind: 'character' };
      const plane = numbers.binary('>>', numbers.number(character.code), numbers.constant(10));
      const isWhole = builder.apply('not', numbers.equals(plane, numbers.constant(0xd800 >> 10), true));
      storage.require(isWhole, right, 'has a surrogate pair');
      return character;
    };
    return { list, itemAt };
  }
  expressions.checkIterable(list, right);
  if (!isEntries) return { list, itemAt: elementAt };
  const entries = properties.read(list, 'entries', method.object);
  const found = entries.kind === 'exact' ? arrayMethods.get(entries.value) : undefined;
  if (found?.name !== 'entries' || found.plain !== (list.kind !== 'array' || list.array.plain))
    throw expressions.decline(method, entries, 'the built-in `entries`');
  const itemAt = (position: Primitive) =>
    properties.literalOf(
      right,
      new Map([
        ['0', position],
        ['1', elementAt(position)],
      ]),
      true,
    );
  return { list, itemAt };
}
