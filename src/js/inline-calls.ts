/** Lowers a call of a helper or of a local function by lowering its body in place. */

import type { AnyNode, Function as FunctionNode } from 'acorn';
import { bool } from '../core/types.ts';
import { lowerArm } from './cold-arms.ts';
import { recursionHelp, type Activation, type Exposed } from './environment.ts';
import type { Slot } from './flow-state.ts';
import { helperWith, whyNotInlined, type Code } from './helpers.ts';
import type { ExpressionLowering } from './lower-expressions.ts';
import { canResume, Recursion } from './recursion.ts';
import { callHelp } from './supported.ts';
import { sourceLengthLimit, walk } from './syntax.ts';
import { describe, type JsValue } from './values.ts';

/** The most syntax nodes that are inlined into one region. */
export const inlinedSizeLimit = 10_000;
export const inlinedDepthLimit = 16;
/** How deep a recursion is inlined that cannot be made a loop. */
export const unrolledRecursionLimit = 3;

export interface Call {
  readonly callee: JsValue;
  readonly receiver: JsValue | undefined;
  readonly args: readonly JsValue[];
  /** What names the function. */
  readonly node: AnyNode;
}

interface Target {
  readonly code: Code;
  readonly node: FunctionNode & AnyNode;
  readonly home?: Activation;
}

/** Lowering has one variable for each name, so a function that one call makes would see the variables of another. */
const hasClosures = ({ code, node }: Target) =>
  [...code.scopes.localsOf(node)].some(
    ({ kind, references }) => kind !== 'free' && references.some(({ deferred }) => deferred),
  );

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
    const target = this.resolve(call);
    const isItself =
      target.node === caller.node &&
      caller !== environment.kernel &&
      target.home === caller.home &&
      (!!target.home || this.exposedBy(call.callee)?.position === caller.exposed?.position) &&
      call.receiver === caller.receiver;
    if (isItself && !hasClosures(target) && canResume(target.node.body, call.node)) {
      environment.lessons.learn('recursive', caller.base, String(call.node.end));
      const value = caller.recursion?.call(call.args, call.node);
      if (value) return value;
    }
    if (environment.activations.filter(({ node }) => node === target.node).length >= unrolledRecursionLimit) {
      // Lowering has to go on with the rest of the expression, so the condition is left for a later pass to fold.
      const never = builder.append({ kind: 'operation', operation: 'not' }, bool, [builder.fn.constant(bool, 1)]);
      const what = `calls itself more than ${unrolledRecursionLimit} deep from inside a loop or a call`;
      this.expressions.storage.require(never, call.node, what, recursionHelp);
      return numbers.constant(undefined);
    }
    const activation = this.activate(call, target);
    const { node, code, result, returns } = activation;
    const locals = code.scopes.localsOf(node);
    const start = (args: readonly JsValue[]) => {
      for (const local of locals) if (local.kind === 'var') state.variables.set(local, numbers.constant(undefined));
      node.params.forEach((parameter, at) => {
        if (parameter.type === 'RestElement' && !activation.recursion) {
          environment.check(parameter.argument);
          const members = new Map(args.slice(at).map((value, key) => [String(key), value]));
          return this.expressions.bind(
            parameter.argument,
            this.expressions.properties.literalOf(parameter, members, true),
            parameter,
          );
        }
        environment.check(parameter);
        this.expressions.bind(parameter, args[at] ?? numbers.constant(undefined), parameter);
      });
      const value = this.lowerBody(activation);
      if (state.reachable) state.variables.set(result, value);
      returns.push(...state.leave());
    };
    // A call inside a call of the same function has variables of its own.
    const hidden = [...locals].flatMap((local) =>
      state.variables.has(local) ? [[local, { name: local.name }] as const] : [],
    );
    const move = (from: Slot, to: Slot) => {
      const value = state.variables.get(from);
      if (value) state.variables.set(to, value).delete(from);
    };
    for (const [local, aside] of hidden) move(local, aside);
    const sites = environment.lessons.details('recursive', activation.base).map(Number);
    environment.current = activation;
    try {
      if (sites.length === 0) start(call.args);
      else (activation.recursion = new Recursion(this.expressions, activation)).lower(call.args, sites, start);
    } finally {
      environment.current = caller;
    }
    builder.location = location;
    for (const { variables } of returns) for (const local of locals) variables.delete(local);
    if (!state.join(returns)) throw this.decline(call, 'it never returns', 'call it under a condition');
    const value = state.get(result) ?? numbers.constant(undefined);
    state.variables.delete(result);
    for (const [local, aside] of hidden) move(aside, local);
    return value;
  }

  private decline({ node }: Call, reason: string, help: string) {
    const { environment } = this.expressions;
    return environment.decline(node, `a call of ${environment.quote(node)} cannot be compiled: ${reason}`, help);
  }

  private resolve(call: Call): Target {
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

  private activate(call: Call, { code, node, home }: Target): Activation {
    const { environment } = this.expressions;
    const { current: caller, activations } = environment;
    const reason = whyNotInlined(node);
    if (reason) throw this.decline(call, reason, callHelp);
    if (activations.some((it) => it.node === node) && hasClosures({ code, node }))
      throw this.decline(call, 'it is recursive, and has functions of its own', recursionHelp);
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
    const { receiver, callee, args } = call;
    const exposed = home ? home.exposed : this.exposedBy(callee);
    return {
      code,
      node,
      caller,
      home,
      receiver,
      args,
      exposed,
      foreign,
      base,
      result: { name: 'result' },
      returns: [],
    };
  }

  private exposedBy(callee: JsValue): Exposed | undefined {
    if (callee.kind !== 'helper' || callee.position < 0) return undefined;
    const { position } = callee;
    const { type } = this.expressions.environment.table.inputs[position];
    const names = type.kind === 'helper' ? type.variables?.split(',') : undefined;
    return names && { position, names };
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
    for (const statement of body.body.filter(({ type }) => type !== 'FunctionDeclaration')) {
      // After an early return, the last one is as good as an `else`.
      const isArm = statement.type === 'ReturnStatement' && home.returns.length > 0 && !home.recursion;
      if (isArm) lowerArm(expressions, [statement], true, () => this.lowerStatement(statement));
      else this.lowerStatement(statement);
    }
    return expressions.numbers.constant(undefined);
  }
}
