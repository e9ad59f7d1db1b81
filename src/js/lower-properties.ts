/** Lowers the properties and elements of whatever has some: objects, literals, arrays and strings. */

import type { AnyNode, ArrayExpression, Identifier, MemberExpression, ObjectExpression } from 'acorn';
import type { Value } from '../ssa/ir.ts';
import { isArrayMethodName } from './array-methods.ts';
import { arrayClasses } from './arrays.ts';
import { isBufferMethodName } from './byte-methods.ts';
import type { Place } from './environment.ts';
import type { Edge, Slot } from './flow-state.ts';
import type { InputTable } from './input-table.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { isStringMethodName } from './intrinsics.ts';
import { isString, stored } from './lower-strings.ts';
import { readProperty, trapped, unreadable } from './properties.ts';
import { isList, listLimit } from './specialization.ts';
import { isColumn, noLinks } from './staged-arrays.ts';
import { tags, type ArrayValue, type JsValue, type Literal, type Primitive } from './values.ts';

/** The most properties of the objects in one array that a region uses. */
export const keyLimit = 32;

const namespaces = new Map<unknown, string>([
  [Math, 'Math'],
  [Number, 'Number'],
  [String, 'String'],
  ...Array.from(arrayClasses, ([type, tag]) => [type, tag ?? 'Array'] as const),
]);

/** The property that a key names, if it is known. */
function nameOf(key: JsValue): string | undefined {
  if (key.kind === 'exact') return typeof key.value === 'string' ? key.value : undefined;
  if (key.kind !== 'primitive' || key.number.kind !== 'constant' || key.tag.kind !== 'constant') return undefined;
  return Number(key.tag.value) === tags.number ? String(key.number.value) : undefined;
}

export class PropertyLowering {
  private readonly expressions: ExpressionLowering;
  private readonly table: InputTable;

  constructor(expressions: ExpressionLowering, table: InputTable) {
    this.expressions = expressions;
    this.table = table;
  }

  /** Evaluates the key, if it is computed. */
  place(object: JsValue, node: MemberExpression): Place {
    const { expressions } = this;
    const key = node.computed
      ? expressions.evaluate(node.property)
      : expressions.environment.known((node.property as Identifier).name);
    return {
      get: () => this.get(object, key, node),
      set: (value, from) =>
        void expressions.splitObject(object, node.object, (it) => this.set(it, key, value, node, from)),
    };
  }

  /** `node` is the access, or what is taken apart. */
  get(object: JsValue, key: JsValue, node: AnyNode): JsValue {
    const { expressions } = this;
    const { elements } = expressions;
    if (object.kind === 'choice') return expressions.splitObject(object, node, (it) => this.get(it, key, node));
    const [owner, keyNode] = node.type === 'MemberExpression' ? [node.object, node.property] : [node, node];
    if (key.kind === 'choice') return expressions.split(key, keyNode, (it) => this.get(object, it, node));
    const name = nameOf(key);
    const isNamed = key.kind === 'exact' || ['object', 'record', 'literal'].includes(object.kind);
    if (name !== undefined && isNamed) return this.read(object, name, owner, node);
    const at = expressions.asPrimitive(key, keyNode);
    if (object.kind === 'rows') return elements.row(object, at, node);
    if (object.kind === 'object') return this.ofTable(object, at, owner);
    if (object.kind === 'literal' && object.isArray) this.table.lessons.learnAll('stored', object.sites);
    const codes = this.codesOf(object);
    if (codes) return { kind: 'character', code: (elements.load(codes, at, node) as Primitive).number };
    return elements.load(expressions.asArray(object, owner), at, node);
  }

  /** `node` is the object's. */
  read(object: JsValue, key: string, node: AnyNode, access = node): JsValue {
    const { expressions } = this;
    const { environment, numbers } = expressions;
    if (object.kind === 'choice')
      return expressions.splitObject(object, node, (it) => this.read(it, key, node, access));
    if (object.kind === 'object') return this.ofObject(object, key, node);
    if (object.kind === 'record') return this.ofRecord(object.row, key, node, access);
    if (object.kind === 'array') return this.ofArray(object, key, node);
    if (object.kind === 'literal') return this.ofLiteral(object, key, node);
    if (object.kind === 'rows' && key === 'length') return numbers.number(object.counts[0]);
    if (object.kind === 'rows' && !object.id) {
      if (key === 'push') this.table.lessons.learn('flat', this.table.pathOf(object));
      if (isArrayMethodName(key)) return this.table.property(object.position, key);
    }
    if (object.kind === 'helper' && object.position >= 0)
      return this.ofObject({ kind: 'object', position: object.position }, key, node);
    const namespace = object.kind === 'exact' && namespaces.get(object.value);
    if (namespace) return environment.global(`${namespace}.${key}`, readProperty(object.value, key));
    const codes = key === 'length' ? this.codesOf(object) : undefined;
    if (codes) return numbers.number(codes.length);
    if (isString(object) && isStringMethodName(key)) return this.inherited('String', key);
    throw expressions.declineObject(node, object, 'a typed array or an object');
  }

  /** A string is a constant until its characters are asked for. */
  codesOf(value: JsValue): ArrayValue | undefined {
    const { table } = this;
    if (value.kind === 'text') return value.codes;
    if (value.kind === 'built') return value.row;
    if (value.kind !== 'exact' || typeof value.value !== 'string') return undefined;
    if (value.position === undefined) return this.codesOf(table.aspect(-1, value.value, 'constant', 'text'));
    table.lessons.learn('text', table.inputs[value.position].path);
    return undefined;
  }

  literal(node: ArrayExpression | ObjectExpression): JsValue {
    const { expressions } = this;
    const { environment } = expressions;
    const members = new Map<string, JsValue>();
    const isArray = node.type === 'ArrayExpression';
    if (isArray) {
      if (node.elements.includes(null))
        throw environment.decline(node, `${environment.quote(node)} has holes`, 'fill them');
      node.elements.forEach((element, at) => element && members.set(String(at), expressions.evaluate(element)));
    } else {
      for (const it of node.properties)
        if (it.type === 'Property') members.set((it.key as Identifier).name, expressions.evaluate(it.value));
    }
    return this.literalOf(node, members, isArray);
  }

  literalOf(node: AnyNode, members: Map<string, JsValue>, isArray: boolean): JsValue {
    const { environment, numbers, storage } = this.expressions;
    const site = environment.siteOf(node.end);
    if (environment.lessons.knows('stored', site)) {
      const row = storage.allocate(node, undefined, numbers.float(members.size), {
        keys: isArray ? undefined : [...members.keys()],
      });
      [...members.values()].forEach((value, at) => this.set(row, numbers.constant(at), value, node, node));
      return storage.asMade(row);
    }
    const cells = new Map<string, Slot>();
    for (const name of environment.lessons.details('mutable', site)) {
      const cell = { name };
      environment.cells.push(cell);
      environment.state.variables.set(cell, members.get(name) ?? numbers.constant(undefined));
      cells.set(name, cell);
    }
    if (isArray) members.set('length', numbers.constant(members.size));
    return { kind: 'literal', isArray, members, cells, sites: [site] };
  }

  /** The tag of the array's type, if the arrays that its methods make are of that type too. */
  classOf(array: ArrayValue, node: AnyNode): string | undefined {
    const { type } = this.table.inputs[array.position];
    const tag = type.kind === 'array' ? type.tag : undefined;
    const found = this.methodOf(array, 'constructor', node);
    if (found.kind === 'exact' && found.value === Reflect.get(globalThis, tag ?? 'Array')) return tag;
    const { environment } = this.expressions;
    throw environment.decline(
      node,
      `${environment.quote(node)} makes an array of a subclass`,
      'use it before or after the loop',
    );
  }

  private set(object: JsValue, key: JsValue, value: JsValue, node: AnyNode, from: AnyNode): void {
    const { expressions } = this;
    const { environment, elements } = expressions;
    const { lessons } = environment;
    const name = nameOf(key);
    const [owner, keyNode] = node.type === 'MemberExpression' ? [node.object, node.property] : [node, node];
    if (object.kind === 'object' && name !== undefined) {
      const field =
        name !== 'length' || !this.isList(object)
          ? environment.fields.forAssignment(object.position, name, false)
          : undefined;
      if (field) return environment.field(field).set(value, from);
      const setter = this.table.aspect(object.position, name, 'setter');
      if (setter.kind === 'helper')
        return void expressions.calls.inline({ callee: setter, receiver: object, args: [value], node });
    } else if (object.kind === 'literal') {
      const cell = name !== undefined && object.cells.get(name);
      if (cell) return void environment.state.variables.set(cell, value);
      const isMember = name !== undefined && object.members.has(name) && !(object.isArray && name === 'length');
      // One that is added is a variable too, as long as nothing can ask which properties there are.
      const isNew = name !== undefined && !object.isArray && !(name in Object.prototype);
      if (isMember || isNew) lessons.learnAll('mutable', object.sites, name);
      if (isMember || object.isArray) lessons.learnAll('stored', object.sites);
    } else if (object.kind === 'array' && !object.array.plain && key.kind !== 'exact') {
      return elements.store(object, expressions.asPrimitive(key, keyNode), expressions.asPrimitive(value, from), node);
    } else if (value.kind === 'choice') {
      return void expressions.split(value, from, (it) => this.set(object, key, it, node, from));
    } else if (object.kind === 'record' && name !== undefined) {
      const column = object.row.staging?.links?.includes(name) ? undefined : this.columnOf(object.row, name);
      if (column && object.row.staging?.depth) lessons.learn('assigned', this.table.pathOf(object.row), name);
      if (column) return elements.store(object.row, column, stored(expressions, value, from), node);
    } else if (object.kind === 'array' && object.array.plain && name === 'length') {
      return elements.setLength(object, expressions.asPrimitive(value, from), node);
    } else if (key.kind !== 'exact' && (object.kind === 'array' || object.kind === 'rows')) {
      const at = expressions.asPrimitive(key, keyNode);
      return object.kind === 'rows'
        ? elements.setRow(object, at, value, node)
        : elements.store(object, at, stored(expressions, value, from), node);
    }
    if (object.kind === 'object' && this.isList(object)) lessons.learn('flat', this.table.pathOf(object));
    if (object.kind === 'primitive' || object.kind === 'opaque')
      throw expressions.declineObject(owner, object, 'a typed array or an object');
    const help = 'assign only writable properties, of an object that was there before the loop';
    throw environment.decline(node, `an assignment to ${environment.quote(node)} cannot be compiled`, help);
  }

  isList({ position }: { readonly position: number }): boolean {
    const { type } = this.table.inputs[position];
    return type.kind === 'object' && type.of === 'list';
  }

  private ofLiteral({ members, cells, isArray, sites }: Literal, key: string, node: AnyNode): JsValue {
    const { environment } = this.expressions;
    const cell = cells.get(key);
    const member = cell ? environment.state.get(cell) : members.get(key);
    if (member) return member;
    if (isArray) environment.lessons.learnAll('stored', sites);
    const message = `${environment.quote(node)} reads a literal by a key that it does not have`;
    throw environment.decline(node, message, 'give it the property from the start');
  }

  private ofObject(object: JsValue & { kind: 'object' }, key: string, node: AnyNode): JsValue {
    const { environment, calls } = this.expressions;
    const { position } = object;
    if (key === 'push' && this.isList(object)) environment.lessons.learn('flat', this.table.pathOf(object));
    const field = environment.fields.find(position, key);
    if (field) return environment.field(field).get();
    const value = this.table.property(position, key);
    if (value.kind === 'opaque' && this.table.values[value.position ?? -1] === unreadable) {
      const callee = this.table.aspect(position, key, 'getter');
      if (callee.kind !== 'opaque' || this.table.values[callee.position ?? -1] !== trapped.get)
        return calls.inline({ callee, receiver: object, args: [], node });
      throw environment.decline(
        node,
        `${environment.quote(node)} is a proxy, or inherits from one`,
        'pass the object itself',
      );
    }
    if (!environment.fields.mayFollowAnother(position, key)) return value;
    const message = `${environment.quote(node)} inherits \`${key}\`, which the loop assigns`;
    throw environment.decline(node, message, 'give it a property of its own');
  }

  /** An object or list whose few entries are told apart by a number. Any other number is a cold path. */
  private ofTable(object: JsValue & { kind: 'object' }, key: Primitive, node: AnyNode): JsValue {
    const { environment, numbers, storage, state } = this.expressions;
    const names = Object.keys(this.table.values[object.position] as object).filter((it) => String(Number(it)) === it);
    if (names.length === 0 || names.length > listLimit) {
      const message = `${environment.quote(node)} is an object that is read by a key that varies`;
      throw environment.decline(node, message, `use an array, or at most ${listLimit} numbers as keys`);
    }
    const arms = names.map((name, at): [Edge[], () => JsValue] => {
      const read = () => this.ofObject(object, name, node);
      if (!state.reachable) return [[], read];
      const isThis = numbers.equals(key, numbers.constant(Number(name)), true);
      if (at === names.length - 1) storage.require(isThis, node, 'has no such entry');
      const [yes, no] = at === names.length - 1 ? [state.leave(), []] : state.branch(isThis);
      state.join(no);
      return [yes, read];
    });
    return state.choose(arms) as JsValue;
  }

  /** Where a property lies in the copy of an object. */
  private columnOf(row: ArrayValue, key: string): Primitive | undefined {
    const { table } = this;
    const { keys = [], depth } = row.staging ?? {};
    if (keys.includes(key)) return this.expressions.numbers.constant(keys.indexOf(key));
    const isLink = table.inputs[row.position].aspect === 'reach' && table.lessons.knows('linked', '', key);
    if (depth && keys.length < keyLimit && isColumn(table.values[row.position] as unknown[], key, isLink))
      table.lessons.learn('key', table.pathOf(row), key);
    return undefined;
  }

  private ofRecord(row: ArrayValue, key: string, node: AnyNode, access: AnyNode): JsValue {
    const { environment, elements } = this.expressions;
    const { table } = this;
    const column = this.columnOf(row, key);
    const value = column && elements.load(row, column, access);
    if (value) return row.staging?.links?.includes(key) ? this.followed(row, (value as Primitive).number) : value;
    const objects = (table.values[row.position] ?? []) as unknown[];
    const shared = objects.length > 0 ? this.sharedBy(row, objects, key) : undefined;
    if (shared) return shared;
    if (table.inputs[row.position].aspect === 'reach') {
      if (isColumn(objects, key, true)) table.lessons.learn('linked', '', key);
    } else if (objects.length > 0 && isList(objects)) table.lessons.learn('listed', table.pathOf(row));
    const message = `${environment.quote(node)} is one of several objects, and \`${key}\` is not a number in each of them`;
    throw environment.decline(node, message, 'keep numbers in their own properties');
  }

  private followed(row: ArrayValue, link: Value): JsValue {
    const { numbers, builder, storage, variants } = this.expressions;
    const id = builder.apply('fmax', link, numbers.float(0));
    if (!row.staging?.gaps) return storage.member(this.table.whole(row), id);
    const isNull = builder.apply('feq', link, numbers.float(noLinks.null));
    const number = builder.apply('select', isNull, numbers.float(0), numbers.float(NaN));
    const tag = builder.apply('select', isNull, numbers.integer(tags.null), numbers.integer(tags.undefined));
    const isMember = builder.apply('fle', numbers.float(0), link);
    return variants.memberOr(isMember, this.table.pathOf(row), id, { kind: 'primitive', number, tag });
  }

  /** A method that is the same in all the rows or objects of an input. */
  private sharedBy(member: ArrayValue, all: readonly unknown[], key: string): JsValue | undefined {
    const { table } = this;
    if (!member.staging?.shared?.includes(key)) {
      const methods = new Set(all.flatMap((it) => (it === undefined ? [] : [readProperty(it, key)])));
      if (member.staging?.depth !== 1 || methods.size > 1 || typeof [...methods][0] !== 'function') return undefined;
      table.lessons.learn('shared', table.pathOf(member), key);
    }
    return table.aspect(member.position, key, 'shared');
  }

  private inherited(owner: string, key: string): JsValue {
    const { prototype } = Reflect.get(globalThis, owner) as { prototype: object };
    return this.expressions.environment.global(`${owner}.prototype.${key}`, readProperty(prototype, key));
  }

  private methodOf(array: ArrayValue, key: string, node: AnyNode): JsValue {
    const { table } = this;
    const { type } = table.inputs[array.position];
    if (array.staging?.shape === 'local' && type.kind === 'array') return this.inherited(type.tag ?? 'Array', key);
    if (!array.staging?.depth) return table.property(array.position, key);
    return this.sharedBy(array, table.values[array.position] as unknown[], key) ?? this.noProperty(key, node);
  }

  private ofArray(array: ArrayValue, key: string, node: AnyNode): JsValue {
    const { numbers, storage } = this.expressions;
    if (key === 'length') return numbers.number(storage.lengthOf(array));
    if (!array.array.plain && (key === 'byteLength' || key === 'BYTES_PER_ELEMENT')) {
      const size = numbers.constant(array.array.element.bits / 8);
      return key === 'byteLength' ? numbers.binary('*', numbers.number(array.length), size) : size;
    }
    const isMethod = isArrayMethodName(key) || isBufferMethodName(key) || key === 'constructor';
    return isMethod ? this.methodOf(array, key, node) : this.noProperty(key, node);
  }

  private noProperty(key: string, node: AnyNode): never {
    const { environment } = this.expressions;
    const message = `${environment.quote(node)} is an array, whose \`${key}\` compiled code cannot use`;
    throw environment.decline(node, message, 'use it before or after the loop');
  }
}
