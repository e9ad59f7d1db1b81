/** Lowers named properties: of the objects among the inputs, of arrays and strings, and of literals. */

import type { AnyNode, ArrayExpression, Identifier, MemberExpression, ObjectExpression } from 'acorn';
import { isArrayMethodName } from './array-methods.ts';
import { typedArrayTag } from './arrays.ts';
import type { Place } from './environment.ts';
import type { Call } from './inline-calls.ts';
import type { InputTable } from './input-table.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { readProperty, unreadable } from './specialization.ts';
import { tags, type ArrayValue, type JsValue, type Primitive } from './values.ts';

type Literal = JsValue & { kind: 'literal' };

export class PropertyLowering {
  private readonly expressions: ExpressionLowering;
  private readonly table: InputTable;
  private readonly inline: (call: Call) => JsValue;

  constructor(expressions: ExpressionLowering, table: InputTable, inline: (call: Call) => JsValue) {
    this.expressions = expressions;
    this.table = table;
    this.inline = inline;
  }

  /** `node` is the object's. */
  read(object: JsValue, key: string, node: AnyNode): JsValue {
    const { environment, numbers } = this.expressions;
    if (object.kind === 'object') return this.ofObject(object, key, node);
    if (object.kind === 'array') return this.ofArray(object, key, node);
    if (object.kind === 'literal') return this.ofLiteral(object, key, node);
    if (object.kind === 'rows' && key === 'length') return numbers.number(object.count);
    if (object.kind === 'exact' && (object.value === Math || object.value === Number))
      return environment.global(`${object.value === Math ? 'Math' : 'Number'}.${key}`, readProperty(object.value, key));
    if (key === 'length' || key === 'charCodeAt') {
      if (object.kind === 'exact' && typeof object.value === 'string' && object.position !== undefined)
        this.table.takeAsText(object.position);
      if (object.kind === 'text' && key === 'length') return numbers.number(object.codes.length);
      if (object.kind === 'text') return environment.global('String.charCodeAt', readProperty(String.prototype, key));
    }
    throw this.expressions.decline(node, object, 'a typed array or an object');
  }

  place(object: JsValue, node: MemberExpression): Place {
    const { environment } = this.expressions;
    const { name } = node.property as Identifier;
    const field = object.kind === 'object' && environment.fields.forAssignment(object.position, name, false);
    if (field) return environment.field(field);
    const help = 'assign only numbers that an object from outside the loop already has as writable properties';
    throw environment.decline(node, `an assignment to ${environment.quote(node)} cannot be compiled`, help);
  }

  literal(node: ArrayExpression | ObjectExpression): JsValue {
    const { expressions } = this;
    const members = new Map<string, JsValue>();
    if (node.type === 'ArrayExpression') {
      node.elements.forEach((element, at) => element && members.set(String(at), expressions.evaluate(element)));
      members.set('length', expressions.numbers.constant(node.elements.length));
    } else {
      for (const it of node.properties)
        if (it.type === 'Property') members.set((it.key as Identifier).name, expressions.evaluate(it.value));
    }
    return { kind: 'literal', isArray: node.type === 'ArrayExpression', members };
  }

  member(literal: Literal, { number, tag }: Primitive, node: AnyNode): JsValue {
    const isKnown = number.kind === 'constant' && tag.kind === 'constant' && Number(tag.value) === tags.number;
    return this.ofLiteral(literal, isKnown ? String(number.value) : '', node);
  }

  private ofLiteral({ members }: Literal, key: string, node: AnyNode): JsValue {
    const { environment } = this.expressions;
    const member = members.get(key);
    if (member) return member;
    const message = `${environment.quote(node)} reads a literal by a key that varies, or that it does not have`;
    throw environment.decline(node, message, 'make a typed array before the loop');
  }

  private ofObject(object: JsValue & { kind: 'object' }, key: string, node: AnyNode): JsValue {
    const { environment } = this.expressions;
    const { position } = object;
    const field = environment.fields.find(position, key);
    if (field) return environment.field(field).get();
    const value = this.table.property(position, key);
    if (value.kind === 'opaque' && this.table.values[value.position ?? -1] === unreadable)
      return this.inline({ callee: this.table.aspect(position, key, 'getter'), receiver: object, args: [], node });
    if (!environment.fields.mayFollowAnother(position, key)) return value;
    const message = `${environment.quote(node)} inherits \`${key}\`, which the loop assigns`;
    throw environment.decline(node, message, 'give it a property of its own');
  }

  private isOfOwnClass({ position }: ArrayValue): boolean {
    const found = this.table.property(position, 'constructor');
    return (
      found.kind === 'exact' &&
      found.value === Reflect.get(globalThis, typedArrayTag(this.table.values[position]) ?? '') &&
      !!found.value
    );
  }

  /** The array that `map` fills. It is made before the region runs, so there is one for each place and not for each iteration. */
  blankLike(array: ArrayValue, node: AnyNode): JsValue {
    const { environment, state } = this.expressions;
    if (state.loopDepth === 0 && !array.offset)
      return this.table.aspect(array.position, `mapped${environment.current.base + node.end}`, 'blank');
    throw environment.decline(
      node,
      `${environment.quote(node)} makes an array inside a loop, or from a view`,
      'allocate before the loop',
    );
  }

  private ofArray(array: ArrayValue, key: string, node: AnyNode): JsValue {
    const { environment, numbers } = this.expressions;
    if (key === 'length') return numbers.number(array.length);
    if (!array.array.plain && (key === 'byteLength' || key === 'BYTES_PER_ELEMENT')) {
      const size = numbers.constant(array.array.element.bits / 8);
      return key === 'byteLength' ? numbers.binary('*', numbers.number(array.length), size) : size;
    }
    // Each row may have methods of its own, and a subclass makes new arrays in its own way.
    const hasKnownMethods = isArrayMethodName(key) && array.staging?.shape !== 'rows';
    if (hasKnownMethods && ((key !== 'subarray' && key !== 'map') || this.isOfOwnClass(array)))
      return this.table.property(array.position, key);
    const message = `${environment.quote(node)} is an array, whose \`${key}\` compiled code cannot use`;
    throw environment.decline(node, message, 'use it before or after the loop');
  }
}
