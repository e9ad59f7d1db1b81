/** Lowers the expressions of a region to SSA, in f64 and with JavaScript's order of evaluation. */

import type {
  AnyNode,
  AssignmentExpression,
  BinaryOperator,
  Identifier,
  LogicalOperator,
  MemberExpression,
} from 'acorn';
import type { Declined } from '../core/diagnostics.ts';

import { bool } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import type { Value } from '../ssa/ir.ts';
import type { Environment, Place } from './environment.ts';
import type { Edge, FlowState, Slot } from './flow-state.ts';
import type { Call } from './inline-calls.ts';
import type { InputTable } from './input-table.ts';
import { callIntrinsic, charCodeAt, isIntrinsic } from './intrinsics.ts';
import { functionIn, isNaming } from './local-functions.ts';
import type { ElementLowering } from './lower-elements.ts';
import { PropertyLowering } from './lower-properties.ts';

import { describe, tags, typeNames, type ArrayValue, type JsValue, type Numbers, type Primitive } from './values.ts';

const isCallable = ({ kind }: JsValue) => kind === 'helper' || kind === 'closure';
/** Values of different families are never the same. */
const familyOf = ({ kind }: JsValue) => (kind === 'text' ? 'exact' : kind === 'closure' ? 'helper' : kind);
const isAlwaysNullish = (value: JsValue) => value.kind === 'primitive' && value.tag.range.min >= tags.undefined;

export class ExpressionLowering {
  readonly builder: Builder;
  readonly numbers: Numbers;
  readonly state: FlowState;
  readonly elements: ElementLowering;
  readonly environment: Environment;
  readonly properties: PropertyLowering;

  private readonly inline: (call: Call) => JsValue;

  constructor(
    numbers: Numbers,
    environment: Environment,
    table: InputTable,
    elements: ElementLowering,
    inline: (call: Call) => JsValue,
  ) {
    this.builder = numbers.builder;
    this.numbers = numbers;
    this.environment = environment;
    this.state = environment.state;
    this.properties = new PropertyLowering(this, table, inline);
    this.elements = elements;
    this.inline = inline;
  }

  decline(node: AnyNode, value: JsValue, wanted: string): Declined {
    const found = describe(value);
    const message = `${this.environment.quote(node)} is ${found}, where compiled code needs ${wanted}`;
    const wrongType = value.kind !== 'object' && !/holds|function|accessor/.test(found);
    const help =
      wanted === 'a number'
        ? 'pass a number, or work it out before the loop'
        : `use ${wanted}, or keep this out of the loop`;
    return this.environment.decline(node, message, help, wrongType);
  }

  private asPrimitive(value: JsValue, node: AnyNode): Primitive {
    if (value.kind !== 'primitive') throw this.decline(node, value, 'a number');
    return value;
  }

  primitive(node: AnyNode): Primitive {
    return this.asPrimitive(this.evaluate(node), node);
  }

  asArray(value: JsValue, node: AnyNode): ArrayValue {
    if (value.kind !== 'array') throw this.decline(node, value, 'a typed array of numbers');
    return value;
  }

  private truthiness(value: JsValue, node: AnyNode): Value {
    if (value.kind === 'primitive') return this.numbers.truthiness(value);
    if (value.kind === 'text') return this.numbers.truthiness(this.numbers.number(value.codes.length));
    if (value.kind === 'opaque') throw this.decline(node, value, 'a number');
    return this.builder.fn.constant(bool, Number(value.kind !== 'exact' || Boolean(value.value)));
  }

  /** Evaluates a condition, and returns the edges on which it is true and false. */
  condition(node: AnyNode): [Edge[], Edge[]] {
    if (node.type === 'UnaryExpression' && node.operator === '!') {
      const [yes, no] = this.condition(node.argument);
      return [no, yes];
    }
    if (node.type === 'LogicalExpression' && node.operator !== '??') {
      const [yes, no] = this.condition(node.left);
      const goesOn = this.state.join(node.operator === '&&' ? yes : no);
      const [alsoYes, alsoNo] = goesOn ? this.condition(node.right) : [[], []];
      return node.operator === '&&' ? [alsoYes, [...no, ...alsoNo]] : [[...yes, ...alsoYes], alsoNo];
    }
    return this.state.branch(this.truthiness(this.evaluate(node), node));
  }

  /** The value of whichever arm runs. */
  private choose(...arms: [Edge[], () => JsValue][]): JsValue {
    const result: Slot = { name: 'choice' };
    const ends = arms.flatMap(([edges, evaluate]) => {
      if (!this.state.join(edges)) return [];
      const value = evaluate();
      this.state.variables.set(result, value);
      return this.state.leave();
    });
    this.state.join(ends);
    const value = this.state.get(result) ?? this.numbers.constant(undefined);
    this.state.variables.delete(result);
    return value;
  }

  private shortCircuit(operator: LogicalOperator, left: JsValue, node: AnyNode, right: () => JsValue): JsValue {
    if (operator === '??' && left.kind !== 'primitive' && left.kind !== 'opaque') return left;
    const test = operator === '??' ? this.numbers.isNullish(this.asPrimitive(left, node)) : this.truthiness(left, node);
    const [yes, no] = this.state.branch(test);
    const isTested = operator !== '??' && left.kind === 'primitive' && left.truth;
    const kept = (truthy: boolean) => (isTested ? this.numbers.constant(truthy) : left);
    return operator === '||'
      ? this.choose([yes, () => kept(true)], [no, right])
      : this.choose([yes, right], [no, () => kept(false)]);
  }

  equals(a: JsValue, b: JsValue, strict: boolean, node: AnyNode): Value {
    if (a.kind === 'primitive' && b.kind === 'primitive') return this.numbers.equals(a, b, strict);
    const constant = (holds: boolean) => this.builder.fn.constant(bool, Number(holds));
    if (a.kind === 'exact' && b.kind === 'exact' && (strict || typeof a.value === typeof b.value))
      return constant(a.value === b.value);
    if (a.kind === 'array' && b.kind === 'array' && !a.offset && !b.offset) return constant(a === b);
    for (const [type, name] of [
      [a, b],
      [b, a],
    ]) {
      if (type.kind !== 'opaque' || !type.typeOf || name.kind !== 'exact' || typeof name.value !== 'string') continue;
      return this.builder.apply('eq', type.typeOf, this.numbers.integer(typeNames.indexOf(name.value)));
    }
    const comparable = familyOf(a) !== familyOf(b) && a.kind !== 'opaque' && b.kind !== 'opaque';
    if (comparable && (strict || isAlwaysNullish(a) || isAlwaysNullish(b))) return constant(false);
    throw this.decline(node, a.kind === 'primitive' ? b : a, 'a number');
  }

  private binary(operator: BinaryOperator, a: JsValue, b: JsValue, left: AnyNode, right: AnyNode): JsValue {
    if (/^[=!]=/.test(operator)) {
      const equal = this.equals(a, b, operator.length === 3, a.kind === 'primitive' ? right : left);
      return this.numbers.boolean(operator[0] === '!' ? this.builder.apply('not', equal) : equal);
    }
    return this.numbers.binary(operator, this.asPrimitive(a, left), this.asPrimitive(b, right));
  }

  private element(node: MemberExpression, object = this.evaluate(node.object)): Place {
    const { elements } = this;
    const array = object.kind === 'rows' ? object : this.asArray(object, node.object);
    const key = this.primitive(node.property);
    return {
      get: () => (array.kind === 'rows' ? elements.row(array, key, node) : elements.load(array, key, node)),
      set: (value, from) => elements.store(this.asArray(array, node.object), key, this.asPrimitive(value, from), node),
    };
  }

  private place(node: AnyNode): Place {
    if (node.type !== 'MemberExpression') return this.environment.variable(node as Identifier);
    return node.computed ? this.element(node) : this.properties.place(this.evaluate(node.object), node);
  }

  /** Evaluates `from` and assigns it. In `[a, b] = [b, a]` no array is made. */
  initialize(target: AnyNode, from: AnyNode): void {
    if (target.type !== 'ArrayPattern' || from.type !== 'ArrayExpression')
      return this.bind(target, this.evaluate(from), from);
    const values = from.elements.map((element) => (element ? this.evaluate(element) : undefined));
    target.elements.forEach(
      (part, at) => part && this.bind(part, values[at] ?? this.numbers.constant(undefined), from),
    );
  }

  /** Assigns to a variable, an element or a pattern. */
  bind(target: AnyNode, value: JsValue, from: AnyNode): void {
    if (target.type === 'AssignmentPattern') {
      if (value.kind !== 'primitive' && value.kind !== 'opaque') return this.bind(target.left, value, from);
      const [yes, no] = this.state.branch(this.numbers.hasTag(this.asPrimitive(value, from), 'undefined'));
      return this.bind(target.left, this.choose([yes, () => this.evaluate(target.right)], [no, () => value]), from);
    }
    if (target.type === 'ArrayPattern') {
      const list = value.kind === 'literal' && value.isArray ? value : this.asArray(value, from);
      const element = (key: Primitive, part: AnyNode) =>
        list.kind === 'literal' ? this.properties.member(list, key, part) : this.elements.load(list, key, part);
      return target.elements.forEach(
        (part, at) => part && this.bind(part, element(this.numbers.constant(at), part), from),
      );
    }
    if (target.type !== 'ObjectPattern') return this.place(target).set(value, from);
    if (value.kind === 'primitive' || value.kind === 'opaque') throw this.decline(from, value, 'an object');
    for (const property of target.properties) {
      if (property.type !== 'Property' || property.key.type !== 'Identifier') continue;
      this.bind(property.value, this.properties.read(value, property.key.name, from), from);
    }
  }

  private assign({ operator, left, right }: AssignmentExpression): JsValue {
    if (left.type === 'ArrayPattern' && right.type === 'ArrayExpression') {
      this.initialize(left, right);
      return { kind: 'opaque', description: 'an array literal' };
    }
    const place = this.place(left);
    const store = (value: JsValue) => {
      place.set(value, right);
      return value;
    };
    if (operator === '=') return store(this.evaluate(right));
    const inner = operator.slice(0, -1);
    if (inner === '&&' || inner === '||' || inner === '??') {
      return this.shortCircuit(inner, place.get(), left, () => store(this.evaluate(right)));
    }
    return store(this.binary(inner as BinaryOperator, place.get(), this.evaluate(right), left, right));
  }

  private unary(operator: string, argument: AnyNode): JsValue {
    const { numbers, builder } = this;
    const value = this.evaluate(argument);
    if (operator === 'void') return numbers.constant(undefined);
    if (operator === '!') return numbers.boolean(builder.apply('not', this.truthiness(value, argument)));
    if (operator === 'typeof') return this.typeOf(value);
    const operand = this.asPrimitive(value, argument);
    if (operator === '~') return numbers.binary('^', operand, numbers.constant(-1));
    return operator === '-' ? numbers.apply('fneg', operand) : numbers.number(operand.number, operand.single);
  }

  private typeOf(value: JsValue): JsValue {
    if (value.kind === 'exact') return this.environment.known(typeof value.value);
    if (isCallable(value)) return this.environment.known('function');
    if (value.kind === 'text') return this.environment.known('string');
    if (['array', 'object', 'rows', 'literal'].includes(value.kind)) return this.environment.known('object');
    const tag = value.kind === 'primitive' ? value.tag : undefined;
    if (tag?.kind === 'constant') return this.environment.known(typeNames[Number(tag.value)]);
    return { kind: 'opaque', description: 'a `typeof` that varies', typeOf: tag };
  }

  /** A property, element or call, or undefined if a `?.` cuts its chain short. Types settle that, not values. */
  private link(node: AnyNode): JsValue | undefined {
    if (node.type === 'MemberExpression') return this.member(node, this.link(node.object));
    if (node.type !== 'CallExpression' || functionIn(node, this.environment.current.code.scopes))
      return this.evaluate(node);
    if (isNaming(node, this.environment.current.code.scopes)) return this.evaluate(node.arguments[0]);
    const method = node.callee.type === 'MemberExpression' ? node.callee : undefined;
    const receiver = method && this.link(method.object);
    const callee = method ? this.member(method, receiver) : this.link(node.callee);
    if (!callee || (node.optional && isAlwaysNullish(callee))) return undefined;
    if (receiver?.kind === 'text' && callee.kind === 'exact' && callee.value === charCodeAt) {
      const [position = this.numbers.constant(0)] = node.arguments.map((it) => this.primitive(it));
      return this.elements.charCodeAt(receiver.codes, position, node);
    }
    if (callee.kind === 'exact' && isIntrinsic(callee.value))
      return callIntrinsic(
        this.numbers,
        callee.value,
        node.arguments.map((it) => this.primitive(it)),
      );
    return this.inline({ callee, receiver, args: node.arguments.map((it) => this.evaluate(it)), node: node.callee });
  }

  private member(node: MemberExpression, base: JsValue | undefined): JsValue | undefined {
    if (!base || (node.optional && isAlwaysNullish(base))) return undefined;
    if (node.computed && base.kind === 'literal')
      return this.properties.member(base, this.primitive(node.property), node);
    if (node.computed) return this.element(node, base).get();
    return this.properties.read(base, (node.property as Identifier).name, node.object);
  }

  evaluate(node: AnyNode): JsValue {
    const { numbers, environment } = this;
    const made = functionIn(node, environment.current.code.scopes);
    if (made) return { kind: 'closure', node: made, home: environment.current };
    environment.check(node);
    switch (node.type) {
      case 'Literal':
        return this.environment.known(node.value);
      case 'Identifier':
        return this.environment.variable(node).get();
      case 'ThisExpression':
        return this.environment.receiver(node);
      case 'MemberExpression':
      case 'CallExpression':
      case 'ChainExpression':
        return this.link(node.type === 'ChainExpression' ? node.expression : node) ?? numbers.constant(undefined);
      case 'ArrayExpression':
      case 'ObjectExpression':
        return this.properties.literal(node);
      case 'SequenceExpression':
        return node.expressions.map((expression) => this.evaluate(expression))[node.expressions.length - 1];
      case 'UnaryExpression':
        return this.unary(node.operator, node.argument);
      case 'BinaryExpression':
        return this.binary(node.operator, this.evaluate(node.left), this.evaluate(node.right), node.left, node.right);
      case 'LogicalExpression':
        return this.shortCircuit(node.operator, this.evaluate(node.left), node.left, () => this.evaluate(node.right));
      case 'ConditionalExpression': {
        const [yes, no] = this.condition(node.test);
        return this.choose([yes, () => this.evaluate(node.consequent)], [no, () => this.evaluate(node.alternate)]);
      }
      case 'AssignmentExpression':
        return this.assign(node);
      case 'UpdateExpression': {
        const place = this.place(node.argument);
        const before = numbers.number(this.asPrimitive(place.get(), node.argument).number);
        const after = numbers.binary(node.operator === '++' ? '+' : '-', before, numbers.constant(1));
        place.set(after, node);
        return node.prefix ? after : before;
      }
      default:
        throw this.decline(node, { kind: 'opaque', description: `a ${node.type}` }, 'a number');
    }
  }
}
