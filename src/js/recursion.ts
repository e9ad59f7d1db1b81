/**
 * Lowers a function that calls itself as one loop with a stack. Each iteration either starts a call or goes on after one, and
 * ends at the next call or return. A call inside a loop of the function would need a jump into that loop, and is not done so.
 */

import type { AnyNode } from 'acorn';
import type { Activation } from './environment.ts';
import type { Edge, Slot } from './flow-state.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { isFunction } from './syntax.ts';
import type { ArrayValue, JsValue, Primitive } from './values.ts';
import type { State } from './variants.ts';

/** A power of two. Deeper calls are a cold path, and may well overflow JavaScript's stack. */
export const recursionLimit = 1024;

/** The parts of some code around which nothing is pending but variables and left operands. */
function plainPartsOf(node: AnyNode): (AnyNode | null | undefined)[] {
  switch (node.type) {
    case 'BlockStatement':
      return node.body;
    case 'ExpressionStatement':
      return [node.expression];
    case 'ReturnStatement':
    case 'UnaryExpression':
      return [node.argument];
    case 'IfStatement':
    case 'ConditionalExpression':
      return [node.test, node.consequent, node.alternate];
    case 'VariableDeclaration':
      return node.declarations.map(({ init }) => init);
    case 'AssignmentExpression':
      return node.operator === '=' && node.left.type === 'Identifier' ? [node.right] : [];
    case 'SequenceExpression':
      return node.expressions;
    case 'BinaryExpression':
    case 'LogicalExpression':
      return [node.left, node.right];
    default:
      return [];
  }
}

/** Whether the call of this callee can be left and taken up again. */
export function canResume(code: AnyNode, callee: AnyNode): boolean {
  if (code.type === 'CallExpression') return code.callee === callee;
  return !isFunction(code) && plainPartsOf(code).some((part) => part && canResume(part, callee));
}

export class Recursion {
  /** The left operands whose right ones are being evaluated. */
  readonly pending: Slot[] = [];
  private readonly expressions: ExpressionLowering;
  private readonly activation: Activation;
  private readonly parameters: Slot[];
  /** 0 to start a call, or one more than the index of the call to go on after. */
  private readonly resume: Slot = { name: 'resume' };
  private readonly depth: Slot = { name: 'depth' };
  private readonly resumptions = new Map<number, { readonly code: number; readonly edges: Edge[] }>();
  private readonly repeats: Edge[] = [];

  constructor(expressions: ExpressionLowering, activation: Activation) {
    this.expressions = expressions;
    this.activation = activation;
    this.parameters = activation.node.params.map((_, at) => ({ name: `argument${at}` }));
  }

  /** `sites` are where the callees of its calls end. `start` lowers the function, and leaves its ends among the returns. */
  lower(args: readonly JsValue[], sites: readonly number[], start: (args: readonly JsValue[]) => void): void {
    const { environment, state, numbers, builder, elements } = this.expressions;
    const { activation, resume, depth, parameters } = this;
    const { node, code, result, returns } = activation;
    const zero = numbers.constant(0);
    this.pass(args);
    for (const slot of [resume, depth, result]) state.variables.set(slot, zero);
    const locals: ReadonlySet<Slot> = code.scopes.localsOf(node);
    const outer = [...environment.assignedIn(node.body)].filter((slot) => !locals.has(slot));
    const close = state.enterLoop([resume, depth, result, ...parameters, ...outer], builder.location, activation.base);
    const { number: wanted } = state.get(resume) as Primitive;
    sites.forEach((site, at) => {
      const [edges, others] = state.branch(builder.apply('feq', wanted, numbers.float(at + 1)));
      this.resumptions.set(site, { code: at + 1, edges });
      state.join(others);
    });
    start(parameters.map((slot) => state.get(slot) as JsValue));

    const ends: Edge[] = [];
    if (state.join(returns.splice(0))) {
      const [last, inner] = state.branch(numbers.equals(state.get(depth) as Primitive, zero, true));
      ends.push(...last);
      state.join(inner);
      state.variables.set(depth, numbers.binary('-', state.get(depth) as Primitive, numbers.constant(1)));
      state.variables.set(resume, elements.load(this.stack('resume', node), this.top, node));
      this.repeats.push(...state.leave());
    }
    // No call was lowered for these, so nothing leads there.
    for (const { edges } of this.resumptions.values())
      if (state.join(edges)) this.expressions.storage.bail({ kind: 'bail', reason: undefined });
    for (const { variables } of this.repeats) for (const local of locals) variables.delete(local);
    state.join(this.repeats);
    close();
    returns.push(...ends);
  }

  /** Undefined if the call at this place has been lowered before. */
  call(args: readonly JsValue[], callee: AnyNode): JsValue | undefined {
    const { state, numbers, storage, elements, variants, environment } = this.expressions;
    const { activation, depth } = this;
    const resumption = this.resumptions.get(callee.end);
    if (!resumption) return undefined;
    this.resumptions.delete(callee.end);
    const next = numbers.binary('+', state.get(depth) as Primitive, numbers.constant(1));
    const hasRoom = numbers.truthiness(numbers.binary('<', next, numbers.constant(recursionLimit)));
    storage.require(hasRoom, callee, `is called more than ${recursionLimit} deep`);

    let count = 0;
    const save = (part: Primitive): (() => Primitive) => {
      if (part.number.kind === 'constant' && part.tag.kind === 'constant') return () => part;
      const stack = this.stack(`${callee.end} ${count++}`, callee);
      elements.store(stack, this.top, part, callee);
      return () => elements.load(stack, this.top, callee) as Primitive;
    };
    const later = [...activation.code.scopes.localsOf(activation.node)].filter(({ references }) =>
      references.some(({ node }) => node.start >= callee.end),
    );
    const restorers = [...later, ...this.pending].flatMap((slot): [Slot, () => JsValue][] => {
      const value = state.variables.get(slot);
      if (!value) return [];
      if (value.kind === 'closure' || value.kind === 'helper' || (value.kind === 'opaque' && !value.typeOf))
        return [[slot, () => value]];
      if (!variants.hasShape(value))
        throw environment.decline(
          callee,
          `\`${slot.name}\` cannot be kept during the call`,
          'work it out after the call',
        );
      const states: State[] = [];
      const { selector, parts } = variants.encode([value], states);
      for (const [shape] of states)
        if ('path' in shape && storage.made.includes(shape.path)) environment.lessons.learn('kept', shape.path);
      const [which, ...saved] = [numbers.number(selector), ...parts[0]].map(save);
      return [
        [
          slot,
          () =>
            variants.decode(
              states,
              0,
              which().number,
              saved.map((load) => load()),
            ),
        ],
      ];
    });
    elements.store(this.stack('resume', callee), this.top, numbers.constant(resumption.code), callee);
    this.pass(args);
    state.variables.set(depth, next).set(this.resume, numbers.constant(0));
    this.repeats.push(...state.leave());

    state.join(resumption.edges);
    for (const [slot, restore] of restorers) state.variables.set(slot, restore());
    return state.get(activation.result);
  }

  /** The mask shows that it is in range. */
  private get top(): Primitive {
    const { numbers, state } = this.expressions;
    return numbers.binary('&', state.get(this.depth) as Primitive, numbers.constant(recursionLimit - 1));
  }

  private pass(args: readonly JsValue[]): void {
    const { state, numbers } = this.expressions;
    this.parameters.forEach((slot, at) => state.variables.set(slot, args[at] ?? numbers.constant(undefined)));
  }

  private stack(name: string, node: AnyNode): ArrayValue {
    const { storage, numbers } = this.expressions;
    return storage.allocate(node, undefined, numbers.float(recursionLimit), {
      site: `${this.activation.base} ${name}`,
    });
  }
}
