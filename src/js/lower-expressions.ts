/** Lowers the expressions of a region to SSA, in f64 and with JavaScript's order of evaluation. */

import type { AnyNode, AssignmentExpression, BinaryOperator, Identifier, LogicalOperator } from 'acorn';
import { remark, type Declined } from '../core/diagnostics.ts';
import { bool, index } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import type { Value } from '../ssa/ir.ts';
import { lowerArm, Unlikely } from './cold-arms.ts';
import type { Environment, Place } from './environment.ts';
import type { Edge, FlowState } from './flow-state.ts';
import type { Call } from './inline-calls.ts';
import { functionIn } from './local-functions.ts';
import { CallLowering } from './lower-calls.ts';
import { codeOf, equals, instanceOf, isAlwaysNullish } from './lower-comparisons.ts';
import { ElementLowering } from './lower-elements.ts';
import { PropertyLowering } from './lower-properties.ts';
import type { Storage } from './lower-storage.ts';
import { concatenate, isString } from './lower-strings.ts';
import { describe, typeNames, type ArrayValue, type JsValue, type Numbers, type Primitive } from './values.ts';
import { Variants, type Shape } from './variants.ts';

const isCallable = ({ kind }: JsValue) => kind === 'helper' || kind === 'closure';

export class ExpressionLowering {
  readonly builder: Builder;
  readonly numbers: Numbers;
  readonly state: FlowState;
  readonly environment: Environment;
  readonly storage: Storage;
  readonly variants: Variants;
  readonly elements: ElementLowering;
  readonly properties: PropertyLowering;
  readonly calls: CallLowering;

  constructor(numbers: Numbers, environment: Environment, storage: Storage, inline: (call: Call) => JsValue) {
    this.builder = numbers.builder;
    this.numbers = numbers;
    this.environment = environment;
    this.state = environment.state;
    this.storage = storage;
    this.variants = new Variants(numbers, environment, storage);
    this.elements = new ElementLowering(numbers, environment, storage, this.variants);
    this.properties = new PropertyLowering(this, environment.table);
    this.calls = new CallLowering(this, inline);
  }

  decline(node: AnyNode, value: JsValue, wanted: string): Declined {
    this.variants.miss(value);
    const found = describe(value);
    const message = `${this.environment.quote(node)} is ${found}, where compiled code needs ${wanted}`;
    const wrongType = value.kind !== 'object' && !/holds|function|accessor/.test(found);
    const help =
      wanted === 'a number'
        ? 'pass a number, or work it out before the loop'
        : `use ${wanted}, or keep this out of the loop`;
    return this.environment.decline(node, message, help, wrongType);
  }

  /** The same, where an array or object is wanted. */
  declineObject(node: AnyNode, value: JsValue, wanted: string): Declined {
    const declined = this.decline(node, value, wanted);
    const mayBeMissing = value.kind === 'primitive' && (value.tag.kind === 'phi' || isAlwaysNullish(value));
    return mayBeMissing ? new Unlikely(declined.remark, declined.message, declined.remark.help) : declined;
  }

  /** Lowers `use` for each value that a choice may be. Those whose shape is not `wanted` are a cold path. */
  split(
    value: JsValue,
    node: AnyNode,
    use: (option: JsValue) => JsValue | void,
    wanted?: (shape: Shape) => boolean,
  ): JsValue {
    const { variants, environment } = this;
    const nothing = this.numbers.constant(undefined);
    if (value.kind !== 'choice') return use(value) ?? nothing;
    const { shapes, parts } = value;
    const isWanted = (at: number) => wanted?.(shapes[at]) ?? true;
    const bail = () => {
      const message = `${environment.quote(node)} is not of the kind that it is used as`;
      this.storage.bail({ kind: 'bail', reason: remark('declined', environment.locate(node), message, '') });
      return undefined;
    };
    const arms = variants
      .branch(value, (at) => (isWanted(at) ? shapes[at].key : ''))
      .map(
        ({ edges, at }) =>
          [edges, isWanted(at) ? () => use(variants.together(shapes[at], parts)) ?? nothing : bail] as const,
      );
    return this.choose(node, ...arms);
  }

  splitObject(value: JsValue, node: AnyNode, use: (option: JsValue) => JsValue | void): JsValue {
    return this.split(value, node, use, ({ kind }) => kind !== 'primitive');
  }

  asPrimitive(given: JsValue, node: AnyNode): Primitive {
    const mayBeOne = given.kind === 'choice' && given.shapes.some(({ kind }) => kind === 'primitive');
    const value = mayBeOne
      ? this.split(
          given,
          node,
          (it) => it,
          ({ kind }) => kind === 'primitive',
        )
      : given;
    if (value.kind !== 'primitive') throw this.decline(node, value, 'a number');
    return value;
  }

  asArray(value: JsValue, node: AnyNode): ArrayValue {
    if (value.kind !== 'array') throw this.declineObject(node, value, 'a typed array of numbers');
    return value;
  }

  /** A test that is made on each value that a choice may be. */
  private test(value: JsValue, node: AnyNode, holds: (option: JsValue) => Value): Value {
    if (value.kind === 'opaque') throw this.decline(node, value, 'a number');
    if (value.kind !== 'choice') return holds(value);
    const each = (option: JsValue) => this.numbers.boolean(this.test(option, node, holds));
    return this.numbers.truthiness(this.split(value, node, each) as Primitive);
  }

  private truthiness(given: JsValue, node: AnyNode): Value {
    const { numbers, builder } = this;
    return this.test(given, node, (value) => {
      if (value.kind === 'primitive') return numbers.truthiness(value);
      if (value.kind === 'text') return numbers.truthiness(numbers.number(value.codes.length));
      if (value.kind === 'built') return numbers.truthiness(numbers.number(value.row.length));
      if (value.kind === 'characters') return builder.fn.constant(bool, Number(value.codes.length > 0));
      if (value.kind === 'character') return builder.apply('fle', numbers.float(0), value.code);
      return builder.fn.constant(bool, Number(value.kind !== 'exact' || Boolean(value.value)));
    });
  }

  /** Evaluates a condition, and returns the edges on which it is true and false. */
  condition(node: AnyNode): [Edge[], Edge[]] {
    if (node.type === 'UnaryExpression' && node.operator === '!') {
      const [yes, no] = this.condition(node.argument);
      return [no, yes];
    }
    if (node.type === 'LogicalExpression' && node.operator !== '??') {
      const [yes, no] = this.condition(node.left);
      let [alsoYes, alsoNo]: Edge[][] = [[], []];
      this.state.join(node.operator === '&&' ? yes : no);
      lowerArm(
        this,
        [node.right],
        yes.length > 0 && no.length > 0,
        () => ([alsoYes, alsoNo] = this.condition(node.right)),
      );
      return node.operator === '&&' ? [alsoYes, [...no, ...alsoNo]] : [[...yes, ...alsoYes], alsoNo];
    }
    return this.state.branch(this.truthiness(this.evaluate(node), node));
  }

  /** The value of whichever arm runs. */
  private choose(node: AnyNode, ...arms: (readonly [Edge[], () => JsValue | undefined])[]): JsValue {
    const value = this.state.choose(arms);
    if (value) return value;
    throw this.environment.decline(
      node,
      `${this.environment.quote(node)} cannot be compiled, whichever way it goes`,
      'work it out before the loop',
    );
  }

  /** Evaluates one of two arms, which may be a cold path. */
  private arm(node: AnyNode, sides: readonly Edge[][]): JsValue | undefined {
    let value: JsValue | undefined;
    lowerArm(
      this,
      [node],
      sides.every((edges) => edges.length > 0),
      () => (value = this.evaluate(node)),
    );
    return value;
  }

  private shortCircuit(
    operator: LogicalOperator,
    left: JsValue,
    node: AnyNode,
    right: (sides: Edge[][]) => JsValue | undefined,
  ): JsValue {
    const { numbers } = this;
    const test =
      operator === '??' ? equals(this, left, numbers.constant(null), false, node) : this.truthiness(left, node);
    const sides = this.state.branch(test);
    const [yes, no] = sides;
    const isTested = operator !== '??' && left.kind === 'primitive' && left.truth;
    const kept = (truthy: boolean) => (isTested ? numbers.constant(truthy) : left);
    return operator === '||'
      ? this.choose(node, [yes, () => kept(true)], [no, () => right(sides)])
      : this.choose(node, [yes, () => right(sides)], [no, () => kept(false)]);
  }

  private binary(operator: BinaryOperator, a: JsValue, b: JsValue, left: AnyNode, right: AnyNode): JsValue {
    const { numbers } = this;
    if (/^[=!]=/.test(operator)) {
      const equal = equals(this, a, b, operator.length === 3, a.kind === 'primitive' ? right : left);
      return numbers.boolean(operator[0] === '!' ? this.builder.apply('not', equal) : equal);
    }
    if (operator === 'instanceof') return this.split(a, left, (it) => instanceOf(this, it, b, left));
    if (operator === '+' && [a, b].some((it) => this.variants.optionsOf(it).some(isString))) {
      const withFirst = (first: JsValue) =>
        this.splitObject(b, right, (it) => concatenate(this, first, it, left, right));
      return this.splitObject(a, left, withFirst);
    }
    const [first, second] = /^[<>]=?$/.test(operator) ? [codeOf(this, a), codeOf(this, b)] : [];
    if (first && second) return numbers.binary(operator, numbers.number(first), numbers.number(second));
    return numbers.binary(operator, this.asPrimitive(a, left), this.asPrimitive(b, right));
  }

  /** The first is kept in a variable meanwhile, if the second may make a recursive call. */
  private operands(left: AnyNode, right: AnyNode): [JsValue, JsValue] {
    const { recursion } = this.environment.current;
    const first = this.evaluate(left);
    if (!recursion || !this.environment.current.code.obstacles.holdsCall(right)) return [first, this.evaluate(right)];
    const slot = { name: 'operand' };
    this.state.variables.set(slot, first);
    recursion.pending.push(slot);
    const second = this.evaluate(right);
    recursion.pending.pop();
    const kept = this.state.get(slot) as JsValue;
    this.state.variables.delete(slot);
    return [kept, second];
  }

  private place(node: AnyNode): Place {
    if (node.type !== 'MemberExpression') return this.environment.variable(node as Identifier);
    return this.properties.place(this.evaluate(node.object), node);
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

  /** Whether iterating it gives its elements in order. A string gives code points, and not its characters. */
  checkIterable(given: JsValue, node: AnyNode): void {
    for (const value of this.variants.optionsOf(given)) {
      if (given.kind === 'choice' && value.kind === 'primitive') continue;
      const isList = value.kind === 'object' && this.properties.isList(value);
      if (!isList && value.kind !== 'rows' && !(value.kind === 'literal' && value.isArray)) this.asArray(value, node);
    }
  }

  /** Assigns to a variable, an element or a pattern. */
  bind(target: AnyNode, value: JsValue, from: AnyNode): void {
    const { numbers, properties } = this;
    if (target.type === 'AssignmentPattern') {
      const [yes, no] = this.state.branch(equals(this, value, numbers.constant(undefined), true, from));
      return this.bind(
        target.left,
        this.choose(from, [yes, () => this.evaluate(target.right)], [no, () => value]),
        from,
      );
    }
    if (target.type === 'ArrayPattern') {
      this.checkIterable(value, from);
      return target.elements.forEach(
        (part, at) => part && this.bind(part, properties.get(value, numbers.constant(at), part), from),
      );
    }
    if (target.type !== 'ObjectPattern') return this.place(target).set(value, from);
    if (value.kind === 'primitive' || value.kind === 'opaque') throw this.declineObject(from, value, 'an object');
    for (const property of target.properties) {
      if (property.type !== 'Property' || property.key.type !== 'Identifier') continue;
      this.bind(property.value, properties.read(value, property.key.name, from, property), from);
    }
  }

  private assign({ operator, left, right }: AssignmentExpression): JsValue {
    if (left.type === 'ArrayPattern' && right.type === 'ArrayExpression') {
      this.initialize(left, right);
      return { kind: 'opaque', description: 'an array literal' };
    }
    if (left.type.endsWith('Pattern')) {
      const value = this.evaluate(right);
      this.bind(left, value, right);
      return value;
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
    if (operator === 'typeof') return value.kind === 'choice' ? this.typeOfChoice(value, argument) : this.typeOf(value);
    const operand = this.asPrimitive(value, argument);
    if (operator === '~') return numbers.binary('^', operand, numbers.constant(-1));
    return operator === '-' ? numbers.apply('fneg', operand) : numbers.number(operand.number, operand.single);
  }

  private typeOfChoice(value: JsValue, node: AnyNode): JsValue {
    const { numbers, builder } = this;
    const code = this.split(value, node, (option) => {
      const type = this.typeOf(option);
      if (type.kind === 'exact') return numbers.constant(typeNames.indexOf(type.value as string));
      if (type.kind === 'opaque' && type.typeOf) return numbers.fromInteger(type.typeOf);
      throw this.decline(node, option, 'a number');
    }) as Primitive;
    return {
      kind: 'opaque',
      description: 'a `typeof` that varies',
      typeOf: builder.convert('toInteger', index, code.number),
    };
  }

  private typeOf(value: JsValue): JsValue {
    if (value.kind === 'exact') return this.environment.known(typeof value.value);
    if (isCallable(value)) return this.environment.known('function');
    if (isString(value) && value.kind !== 'character') return this.environment.known('string');
    if (['array', 'object', 'rows', 'literal', 'record'].includes(value.kind)) return this.environment.known('object');
    this.variants.miss(value);
    const tag = value.kind === 'primitive' ? value.tag : undefined;
    if (tag?.kind === 'constant') return this.environment.known(typeNames[Number(tag.value)]);
    return { kind: 'opaque', description: 'a `typeof` that varies', typeOf: tag };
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
        return this.calls.link(node.type === 'ChainExpression' ? node.expression : node) ?? numbers.constant(undefined);
      case 'NewExpression':
        return this.calls.construct(node);
      case 'ArrayExpression':
      case 'ObjectExpression':
        return this.properties.literal(node);
      case 'SequenceExpression':
        return node.expressions.map((expression) => this.evaluate(expression))[node.expressions.length - 1];
      case 'UnaryExpression':
        return this.unary(node.operator, node.argument);
      case 'BinaryExpression': {
        const [a, b] = this.operands(node.left, node.right);
        return this.binary(node.operator, a, b, node.left, node.right);
      }
      case 'LogicalExpression':
        return this.shortCircuit(node.operator, this.evaluate(node.left), node.left, (sides) =>
          this.arm(node.right, sides),
        );
      case 'ConditionalExpression': {
        const sides = this.condition(node.test);
        return this.choose(
          node,
          [sides[0], () => this.arm(node.consequent, sides)],
          [sides[1], () => this.arm(node.alternate, sides)],
        );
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
