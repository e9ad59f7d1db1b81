/** Lowers chains of properties and calls, the built-ins that are called on arrays and strings, and `new`. */

import type { AnyNode, CallExpression, MemberExpression, NewExpression } from 'acorn';
import type { Value } from '../ssa/ir.ts';
import { arrayMethods, copy, from, relative, type ArrayMethod } from './array-methods.ts';
import { arrayClasses } from './arrays.ts';
import { codePointAt, indexOfCharacter, parseInteger, partsOfText, sorts } from './built-in-texts.ts';
import { byteMethods } from './byte-methods.ts';
import { helperWith, whyNotInlined } from './helpers.ts';
import type { Call } from './inline-calls.ts';
import { arityOf, callIntrinsic, isIntrinsic, isStringMethodName, otherBuiltIns } from './intrinsics.ts';
import { functionIn, isArguments, isNaming } from './local-functions.ts';
import { callByteMethod } from './lower-bytes.ts';
import { codeOf, isAlwaysNullish } from './lower-comparisons.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { partOf } from './lower-strings.ts';
import { callHelp } from './supported.ts';
import { describe, type ArrayValue, type JsValue, type Primitive } from './values.ts';

const spreadLimit = 64;

export class CallLowering {
  readonly inline: (call: Call) => JsValue;
  private readonly expressions: ExpressionLowering;
  /** The arrays that are filled as soon as they are made. */
  private readonly filled = new Set<AnyNode>();

  constructor(expressions: ExpressionLowering, inline: (call: Call) => JsValue) {
    this.expressions = expressions;
    this.inline = inline;
  }

  /** A property, element or call, or undefined if a `?.` cuts its chain short. Types settle that, not values. */
  link(node: AnyNode): JsValue | undefined {
    const { expressions } = this;
    const { scopes } = expressions.environment.current.code;
    if (node.type === 'MemberExpression') return this.member(node, this.link(node.object));
    if (node.type === 'Identifier' && isArguments(node, scopes)) return expressions.environment.variable(node).get();
    if (node.type !== 'CallExpression' || functionIn(node, scopes)) return expressions.evaluate(node);
    if (isNaming(node, scopes)) return expressions.evaluate(node.arguments[0]);
    const method = node.callee.type === 'MemberExpression' ? node.callee : undefined;
    if (!method) return this.call(node, this.link(node.callee), undefined);
    const isFill = !method.computed && method.property.type === 'Identifier' && method.property.name === 'fill';
    if (isFill && node.arguments.length === 1 && node.arguments[0].type !== 'SpreadElement')
      this.filled.add(method.object);
    const receiver = this.link(method.object);
    if (receiver?.kind !== 'choice') return this.call(node, this.member(method, receiver), receiver);
    return expressions.splitObject(
      receiver,
      method.object,
      (it) => this.call(node, this.member(method, it), it) ?? this.refuse(node.callee, 'it may be missing'),
    );
  }

  construct(node: NewExpression): JsValue {
    const { expressions } = this;
    const callee = expressions.evaluate(node.callee);
    if (callee.kind !== 'exact' || !arrayClasses.has(callee.value)) {
      const { environment } = expressions;
      throw environment.decline(
        node,
        `${environment.quote(node)} makes something other than an array`,
        'make it before the loop',
      );
    }
    return this.newArray(
      node,
      arrayClasses.get(callee.value),
      node.arguments.map((it) => expressions.evaluate(it)),
    );
  }

  private member(node: MemberExpression, base: JsValue | undefined): JsValue | undefined {
    if (!base || (node.optional && isAlwaysNullish(base))) return undefined;
    return this.expressions.properties.place(base, node).get();
  }

  private refuse(node: AnyNode, reason: string, help = callHelp): never {
    const { environment } = this.expressions;
    throw environment.decline(node, `a call of ${environment.quote(node)} cannot be compiled: ${reason}`, help);
  }

  private call(node: CallExpression, callee: JsValue | undefined, receiver: JsValue | undefined): JsValue | undefined {
    const { expressions } = this;
    if (!callee || (node.optional && isAlwaysNullish(callee))) return undefined;
    expressions.variants.miss(callee);
    const args = node.arguments.flatMap((it) =>
      it.type === 'SpreadElement' ? this.spread(it.argument) : expressions.evaluate(it),
    );
    return expressions.splitObject(callee, node.callee, (it) =>
      this.apply(node, { callee: it, receiver, args, node: node.callee }),
    );
  }

  /** The number of arguments has to be known. */
  private spread(node: AnyNode): JsValue[] {
    const { properties, numbers, environment } = this.expressions;
    const list = this.expressions.evaluate(node);
    this.expressions.checkIterable(list, node);
    const { min, max } = this.expressions.asPrimitive(properties.read(list, 'length', node), node).number.range;
    if (min === max && max <= spreadLimit)
      return Array.from({ length: max }, (_, at) => properties.get(list, numbers.constant(at), node));
    const message = `${environment.quote(node)} is spread, and its length is over ${spreadLimit} or not known`;
    throw environment.decline(node, message, 'write a loop');
  }

  private apply(node: CallExpression, call: Call): JsValue {
    const { expressions } = this;
    const { numbers, environment } = expressions;
    const { callee, receiver, args } = call;
    if (callee.kind !== 'exact') return this.inline(call);
    const { value } = callee;
    const primitives = (most?: number) =>
      args.slice(0, most).map((it, at) => expressions.asPrimitive(it, node.arguments[at] ?? node));
    if (isIntrinsic(value)) return callIntrinsic(numbers, value, primitives(arityOf(value))) as Primitive;
    if (arrayClasses.has(value) && !arrayClasses.get(value)) return this.newArray(node, undefined, args);
    const [ofArray, ofBytes] = [arrayMethods.get(value), byteMethods.get(value)];
    if (ofArray) return this.callArrayMethod(ofArray, call);
    if (ofBytes) {
      const type = receiver?.kind === 'object' ? environment.table.inputs[receiver.position].type : undefined;
      const isView =
        ofBytes.owner === 'DataView' &&
        receiver?.kind === 'object' &&
        type?.kind === 'object' &&
        type.of === 'DataView';
      const bytes = isView
        ? environment.table.aspect(receiver.position, 'bytes', 'bytes')
        : ofBytes.owner === 'Buffer' && receiver;
      if (bytes && bytes.kind === 'array' && bytes.array.name === 'u8')
        return callByteMethod(expressions, ofBytes, bytes, primitives(), node);
      return this.refuse(call.node, `it is not called on a ${ofBytes.owner}`);
    }
    const name = otherBuiltIns.get(value);
    if (name === 'isArray' && args.length > 0)
      return expressions.split(args[0], node, (it) => this.isArray(it, node.arguments[0]));
    if (name === 'fromCharCode' && args.length === 1)
      return { kind: 'character', code: numbers.binary('&', primitives()[0], numbers.constant(0xffff)).number };
    if (name?.endsWith('.from')) return this.from(name === 'Array.from', call, node);
    if (name === 'parseInt') return this.run(parseInteger, { ...call, args: primitives(2) });
    if (name === 'call' && receiver?.kind === 'helper')
      return this.inline({ ...call, callee: receiver, receiver: args[0], args: args.slice(1) });
    if (!name || !isStringMethodName(name) || !receiver) return this.inline(call);
    if (name !== 'charCodeAt' && name !== 'charAt') return this.callStringMethod(name, receiver, call, node);
    const code = this.codeAt(receiver, primitives()[0] ?? numbers.constant(0), node);
    const { builder } = numbers;
    if (name === 'charCodeAt') return numbers.number(code);
    return {
      kind: 'character',
      code: builder.apply('select', builder.apply('feq', code, code), code, numbers.float(-1)),
    };
  }

  private from(isPlain: boolean, call: Call, node: CallExpression): JsValue {
    const { expressions } = this;
    const { storage, properties, builder } = expressions;
    const { receiver, args } = call;
    const [source, map] = args;
    const type = receiver?.kind === 'exact' ? receiver.value : undefined;
    const tag = arrayClasses.get(type);
    if (!arrayClasses.has(type) || isPlain !== !tag || !source || args.length > 2)
      return this.refuse(call.node, 'it is not called on a class of arrays, or is given a `this`');
    const isLength = source.kind === 'literal' && !source.isArray && [...source.members.keys()].join() === 'length';
    const list = source.kind === 'rows' ? source.all : source.kind === 'array' ? source : undefined;
    if (!list && !isLength) return this.refuse(call.node, 'its source is neither an array nor just a length');
    const count = expressions.asPrimitive(properties.read(source, 'length', node), node);
    storage.require(storage.isCount(count), node, 'is given no length');
    const made = storage.allocate(node, tag, builder.apply('fabs', count.number));
    const result = this.run(from(!!list), { ...call, receiver: undefined, args: [made, ...args] });
    // A typed array's source is read before the first call, and that of a plain one may get longer.
    const changes =
      list && (storage.written.has(list.buffer) || list.isShared || list.staging?.grows || list.staging?.ordered);
    return map && changes ? this.refuse(call.node, 'its callback may change its source') : result;
  }

  private callStringMethod(name: string, text: JsValue, call: Call, node: CallExpression): JsValue {
    const { expressions } = this;
    const { numbers, properties } = expressions;
    const codes = properties.codesOf(text) ?? this.refuse(call.node, `it is called on ${describe(text)}`);
    if (name === 'indexOf') {
      const [wanted] = call.args;
      if (wanted) expressions.variants.miss(wanted);
      const code = call.args.length === 1 ? codeOf(expressions, wanted) : undefined;
      if (!code) return this.refuse(call.node, 'it looks for something other than one character');
      return this.run(indexOfCharacter, { ...call, args: [text, { kind: 'character', code }] });
    }
    const args = call.args.map((it, at) => expressions.asPrimitive(it, node.arguments[at] ?? node));
    const source = partsOfText[name];
    if (!source) return this.run(codePointAt, { ...call, args: [text, ...args] });
    const part = this.run(source, { ...call, args: [numbers.number(codes.length), ...args] });
    const [start, length] = ['0', '1'].map((key) => (properties.read(part, key, node) as Primitive).number);
    return partOf(expressions, codes, start, length, node);
  }

  /** Which calls a sort makes is up to the engine, so the comparison has to be one whose order is known. */
  private sortFor(compare: JsValue | undefined, plain: boolean, node: AnyNode): string {
    if (!compare && !plain) return sorts.typed;
    const code = compare?.kind === 'helper' ? helperWith(compare.text) : undefined;
    const fn = compare?.kind === 'closure' ? compare.node : typeof code === 'object' ? code.source.node : undefined;
    const last = fn?.body.type === 'BlockStatement' && fn.body.body.length === 1 ? fn.body.body[0] : undefined;
    const result = last?.type === 'ReturnStatement' ? last.argument : fn?.body;
    const names = (nodes: readonly AnyNode[]) => nodes.map((it) => (it.type === 'Identifier' ? it.name : '?')).join();
    if (fn && !whyNotInlined(fn) && result?.type === 'BinaryExpression' && result.operator === '-') {
      const [given, forward, backward] = [fn.params, [result.left, result.right], [result.right, result.left]].map(
        names,
      );
      if (!given.includes('?') && forward !== backward && (given === forward || given === backward))
        return given === forward ? sorts.ascending : sorts.descending;
    }
    return this.refuse(node, 'its order is not known', 'compare with `(a, b) => a - b` or `(a, b) => b - a`');
  }

  private isArray(value: JsValue, node: AnyNode): Primitive {
    const { numbers, environment } = this.expressions;
    if (value.kind === 'opaque') throw this.expressions.decline(node, value, 'a number');
    const type = value.kind === 'object' ? environment.table.inputs[value.position].type : undefined;
    const isOne =
      value.kind === 'array' ? value.array.plain : value.kind === 'literal' ? value.isArray : value.kind === 'rows';
    return numbers.constant(isOne || (type?.kind === 'object' && type.of === 'list'));
  }

  /** NaN past the end. */
  private codeAt(text: JsValue, { number }: Primitive, node: CallExpression): Value {
    const { numbers, builder, elements, properties, storage } = this.expressions;
    const [zero, missing] = [numbers.float(0), numbers.float(NaN)];
    const at = builder.apply('select', builder.apply('feq', number, number), builder.apply('ftrunc', number), zero);
    if (text.kind === 'character') {
      storage.require(builder.apply('fle', zero, text.code), node.callee, 'is called on no character');
      return builder.apply('select', builder.apply('feq', at, zero), text.code, missing);
    }
    const codes = properties.codesOf(text) ?? this.refuse(node.callee, `it is called on ${describe(text)}`);
    return (elements.load(codes, numbers.number(at), node) as Primitive).number;
  }

  private run(text: string, call: Omit<Call, 'callee'>): JsValue {
    return this.inline({ ...call, callee: { kind: 'helper', position: -1, text } });
  }

  private newArray(node: NewExpression | CallExpression, tag: string | undefined, args: readonly JsValue[]): JsValue {
    const { expressions } = this;
    const { numbers, builder, storage, environment } = expressions;
    const [given = numbers.constant(0)] = args;
    if (args.length > 1)
      throw environment.decline(
        node,
        `${environment.quote(node)} has more than one argument`,
        'make it before the loop',
      );
    if (tag && (given.kind === 'array' || (given.kind === 'literal' && given.isArray))) {
      const length = expressions.properties.read(given, 'length', node) as Primitive;
      const made = storage.allocate(node, tag, length.number);
      if (given.kind === 'array') return this.run(copy, { receiver: given, args: [made, numbers.constant(0)], node });
      for (let at = 0; given.members.has(String(at)); at++) {
        const member = expressions.asPrimitive(expressions.properties.read(given, String(at), node), node);
        storage.write(made, storage.place(made, numbers.float(at)), member.number);
      }
      return made;
    }
    const count = expressions.asPrimitive(given, node.arguments[0] ?? node);
    storage.require(storage.isCount(count), node, 'is given no length');
    const [zero, length] = [numbers.float(0), builder.apply('fabs', count.number)];
    const made = storage.allocate(node, tag, length);
    if (length === zero || this.filled.has(node)) return made;
    if (tag) storage.repeat(zero, length, (at) => storage.write(made, storage.place(made, at), zero));
    else storage.makeHoles(made, zero, length);
    return made;
  }

  private callArrayMethod(method: ArrayMethod, call: Call): JsValue {
    const { name, plain, text } = method;
    const { numbers, builder, storage, elements, properties, state, environment } = this.expressions;
    const { receiver: array, args, node } = call;
    const source = text(args.length);
    if (name === 'entries' || (name === 'filter' && !plain))
      return this.refuse(node, 'it makes an iterator, or an array of unknown length');
    const isMaking = name === 'map' || name === 'filter';
    if (array?.kind === 'rows' && plain && source && name !== 'push' && name !== 'pop') {
      if (!isMaking) return this.run(source, call);
      const type = array.id ? undefined : environment.table.property(array.position, 'constructor');
      if (type?.kind !== 'exact' || type.value !== Array) this.refuse(node, 'it may make an array of a subclass');
      const result = storage.allocate(node, undefined, name === 'map' ? array.counts[0] : numbers.float(0));
      return this.run(source, { ...call, args: [result, ...args] });
    }
    if (array?.kind !== 'array' || array.array.plain !== plain)
      return this.refuse(node, 'it is not called on an array of its own kind');
    if (name === 'set') {
      const [first, ...others] = args;
      if (first?.kind === 'choice')
        return this.expressions.splitObject(first, node, (it) =>
          this.callArrayMethod(method, { ...call, args: [it, ...others] }),
        );
      if (first?.kind === 'literal') environment.lessons.learnAll('stored', first.sites);
      if (first) this.expressions.variants.miss(first);
      if (first?.kind !== 'array') return this.refuse(node, 'its source is not an array');
      const { type } = environment.table.inputs[first.position];
      if (type.kind === 'array' && (first.buffer === array.buffer || (first.isShared && array.isShared))) {
        // The source is read whole before anything is written.
        const aside = [storage.allocate(node, type.tag, first.length), numbers.constant(0)];
        const copied = this.run(copy, { receiver: first, args: aside, node });
        return this.run(source as string, { ...call, args: [copied, ...others] });
      }
    }
    if (name === 'sort') return this.run(this.sortFor(args[0], plain, node), call);
    if (name === 'push' || name === 'pop') elements.letGrow(array, node);
    if (source && !isMaking) return this.run(source, call);
    const tag = properties.classOf(array, node);
    const whole = numbers.number(storage.lengthOf(array));
    if (source) {
      // Outside loops, the result can be made before the region runs.
      const isOnce = tag && state.loopDepth === 0 && !array.offset && !array.staging;
      const result = isOnce
        ? environment.table.aspect(array.position, `mapped${environment.siteOf(node.end)}`, 'blank')
        : storage.allocate(node, tag, name === 'map' ? whole.number : numbers.float(0));
      return this.run(source, { ...call, args: [result, ...args] });
    }
    const [start, end] = [numbers.constant(0), whole].map(
      (otherwise, at) =>
        this.run(relative, { ...call, args: [whole, otherwise, ...args.slice(at, at + 1)] }) as Primitive,
    );
    const length = builder.apply('fmax', builder.apply('fsub', end.number, start.number), numbers.float(0));
    if (name === 'slice') return this.run(copy, { ...call, args: [storage.allocate(node, tag, length), start] });
    return { ...array, id: undefined, offset: storage.place(array, start.number), length } satisfies ArrayValue;
  }
}
