/** Lowers a call of a helper or of a local function by lowering its body in place. */

import type { AnyNode, Function as FunctionNode } from 'acorn';
import { recursionHelp, type Activation } from './environment.ts';
import { helperWith, whyNotInlined, type Code } from './helpers.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { callHelp } from './supported.ts';
import { sourceLengthLimit, walk } from './syntax.ts';
import { describe, type JsValue } from './values.ts';

/** The most syntax nodes that are inlined into one region. */
export const inlinedSizeLimit = 10_000;
export const inlinedDepthLimit = 16;

export interface Call {
  readonly callee: JsValue;
  readonly receiver: JsValue | undefined;
  readonly args: readonly JsValue[];
  /** What names the function. */
  readonly node: AnyNode;
}

export class Inliner {
  private size = 0;
  private readonly expressions: ExpressionLowering;
  private readonly lowerStatement: (node: AnyNode) => void;
  private readonly bases: Map<string, number>;

  /** `bases` gives each chain of calls the same numbers in every attempt at a version. */
  constructor(expressions: ExpressionLowering, lowerStatement: (node: AnyNode) => void, bases: Map<string, number>) {
    this.expressions = expressions;
    this.lowerStatement = lowerStatement;
    this.bases = bases;
  }

  inline(call: Call): JsValue {
    const { environment, state, builder, numbers } = this.expressions;
    const { current: caller } = environment;
    const { location } = builder;
    const activation = this.activate(call);
    const { node, code, result, returns } = activation;
    const locals = code.scopes.localsOf(node);
    environment.current = activation;
    try {
      for (const local of locals) if (local.kind === 'var') state.variables.set(local, numbers.constant(undefined));
      node.params.forEach((parameter, at) => {
        environment.check(parameter);
        this.expressions.bind(parameter, call.args[at] ?? numbers.constant(undefined), parameter);
      });
      const value = this.lowerBody(activation);
      if (state.reachable) state.variables.set(result, value);
    } finally {
      environment.current = caller;
    }
    builder.location = location;
    const ends = [...returns, ...state.leave()];
    for (const { variables } of ends) for (const local of locals) variables.delete(local);
    if (!state.join(ends)) throw this.decline(call, 'it never returns', 'call it under a condition');
    const value = state.get(result) ?? numbers.constant(undefined);
    state.variables.delete(result);
    return value;
  }

  private decline({ node }: Call, reason: string, help: string) {
    const { environment } = this.expressions;
    return environment.decline(node, `a call of ${environment.quote(node)} cannot be compiled: ${reason}`, help);
  }

  private resolve(call: Call): { code: Code; node: FunctionNode & AnyNode; home?: Activation } {
    const { callee } = call;
    this.expressions.variants.miss(callee);
    if (callee.kind === 'closure') {
      if (this.expressions.environment.activations.includes(callee.home)) return { ...callee, code: callee.home.code };
      throw this.decline(call, 'the call that made it has returned', 'make it before the loop');
    }
    if (callee.kind !== 'helper') {
      const what = describe(callee);
      throw this.decline(call, `it is ${what === 'a function' ? 'built in, bound or a proxy' : what}`, callHelp);
    }
    const code = helperWith(callee.text);
    if (typeof code === 'string') throw this.decline(call, code, callHelp);
    return { code, node: code.source.node };
  }

  private activate(call: Call): Activation {
    const { environment } = this.expressions;
    const { current: caller, activations } = environment;
    const { code, node, home } = this.resolve(call);
    const reason = whyNotInlined(node);
    if (reason) throw this.decline(call, reason, callHelp);
    if (activations.some((it) => it.node === node)) throw this.decline(call, 'it is recursive', recursionHelp);
    if (activations.length > inlinedDepthLimit)
      throw this.decline(call, `calls are nested more than ${inlinedDepthLimit} deep`, 'write some of them in place');
    walk(node, () => {
      this.size++;
    });
    if (this.size > inlinedSizeLimit) {
      const excess = `the inlined functions have more than ${inlinedSizeLimit} syntax nodes`;
      throw this.decline(call, excess, 'split the loop into smaller ones');
    }
    const chain = `${caller.base + call.node.start} ${call.node.end}`;
    const base = this.bases.get(chain) ?? (this.bases.size + 1) * 2 * sourceLengthLimit;
    this.bases.set(chain, base);
    const foreign = home ? home.foreign : { name: environment.quote(call.node), at: environment.locate(call.node) };
    const { receiver } = call;
    return { code, node, caller, home, receiver, foreign, base, result: { name: 'result' }, returns: [] };
  }

  /** Gives the value that the function has at its end. */
  private lowerBody(home: Activation): JsValue {
    const { expressions } = this;
    const { body } = home.node;
    if (body.type !== 'BlockStatement') return expressions.evaluate(body);
    for (const local of home.code.scopes.localsOf(home.node)) {
      const node = local.initializer;
      if (node?.type === 'FunctionDeclaration') expressions.state.variables.set(local, { kind: 'closure', node, home });
    }
    for (const statement of body.body) if (statement.type !== 'FunctionDeclaration') this.lowerStatement(statement);
    return expressions.numbers.constant(undefined);
  }
}
