/**
 * Finds the regions of a function: the largest runs of statements that hold loops and can be compiled. Each region has
 * smaller ones inside it, which take over when the types of its inputs rule it out.
 */

import type { AnyNode, ForStatement } from 'acorn';
import { Declined, remark, type Remark } from '../core/diagnostics.ts';
import { isIteration } from './array-methods.ts';
import { closuresIn, type Closure } from './closures.ts';
import type { Code } from './helpers.ts';
import { hasCapture, isLinkedText, linkOf } from './links.ts';
import { bindingsIn, callsLocalLoops, nameHelper, reachOf } from './local-functions.ts';
import { resumptionOf, type Resumption } from './resumption.ts';
import { Scopes, type Binding, type Span } from './scopes.ts';
import { ObstacleFinder, type Obstacle } from './supported.ts';
import { childrenOf, encloses, isFunction, isLoop, jumpsOutOf, loopsIn, parseFunction, walk } from './syntax.ts';
import type { Callable, Source } from './syntax.ts';

/** A variable or object from outside that a region uses. The free names are all properties of the root 'captures'. */
export type Root = Binding | 'this' | 'captures';

export interface Region extends Span {
  readonly statements: readonly AnyNode[];
  /** The one statement is this loop, and its initializer runs before the region, as JavaScript. */
  readonly withoutInit?: ForStatement;
  readonly roots: readonly Root[];
  /** The variables that it assigns and that are read later. */
  readonly outputs: readonly Binding[];
  /** The local functions that it may call, and the variables that those name. */
  readonly functions: readonly AnyNode[];
  readonly shared: ReadonlySet<Binding>;
  /** Its syntax alone does not show that it can be compiled for any arguments. */
  readonly isOnTrial: boolean;
  /** It is the whole body of a function that calls itself. */
  readonly isRecursive?: boolean;
  /** The one statement returns a call that stands in a larger expression. */
  readonly isExpression?: boolean;
  /** Given for a loop that JavaScript can take over for the rest of an iteration. */
  readonly resumption?: Resumption;
  readonly inner: readonly Region[];
}

export interface Analysis extends Code {
  /** The whole body as one region, whose roots are the parameters, then `this`, then the captures. */
  readonly whole: Region | undefined;
  /** The outermost regions of the function when it is rebuilt. */
  readonly regions: readonly Region[];
  /** One for each loop that is in no region. */
  readonly remarks: readonly Remark[];
  /** Those of its own free names that the captures have. */
  readonly captured: ReadonlySet<string>;
  readonly closures: readonly Closure[];
  readonly isCaptured: (name: string) => boolean;
  /** Whether a function with this text may have been made where the name is another variable than the captured one. */
  readonly mayBeLocal: (name: string, text: string) => boolean;
}

/** The most syntax nodes in one region. */
export const regionSizeLimit = 10_000;

const globals = new Set(
  `globalThis Infinity NaN undefined isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI
  encodeURIComponent escape unescape AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean
  DataView Date Error EvalError FinalizationRegistry Float16Array Float32Array Float64Array Function Int8Array Int16Array
  Int32Array Intl Iterator JSON Map Math Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set
  SharedArrayBuffer String Symbol SyntaxError TypeError Uint8Array Uint8ClampedArray Uint16Array Uint32Array URIError
  WeakMap WeakRef WeakSet Buffer console`.split(/\s+/),
);

export const isGlobal = (name: string): boolean => globals.has(name);

function checkMovable(source: Source, scopes: Scopes, captured: ReadonlySet<string>): void {
  const decline = (node: AnyNode, message: string, help: string) => new Declined(source.locate(node), message, help);
  if (source.node.generator)
    throw decline(source.node, 'a generator cannot be compiled', 'wrap the loops that do not yield');
  for (const { node, what } of scopes.ties) {
    throw decline(node, `${what} cannot be reached from compiled code`, 'pass what is needed as an argument');
  }
  const missing = [...scopes.free.values()].filter(
    ({ name, references }) =>
      !captured.has(name) && name !== nameHelper && (!globals.has(name) || references.some(({ writes }) => writes)),
  );
  if (missing.length > 0) {
    const names = missing.map(({ name }) => name);
    const message = `${names.map((name) => `\`${name}\``).join(', ')} ${names.length > 1 ? 'are' : 'is'} not in \`captures\``;
    throw decline(missing[0].references[0].node, message, `pass the option \`captures: { ${names.join(', ')} }\``);
  }
  const [inBlock] = scopes.functionsInBlocks;
  if (inBlock && source.mode !== 'strict') {
    const message = 'a function declared in a block means something else in sloppy mode';
    throw decline(inBlock, message, "start the function with 'use strict', or declare it with `const`");
  }
  if (scopes.usesArguments && source.mode === 'unknown') {
    const message = '`arguments` means something else in sloppy mode, and the mode of a method is not known';
    throw decline(source.node, message, "start the method with 'use strict', or name the parameters");
  }
}

/** `caller` is given for a helper whose loops become regions. */
export function analyze(fn: Callable, captures: object, caller?: Analysis): Analysis {
  const source = parseFunction(fn, captures);
  const scopes = new Scopes(source);
  const isCaptured = (name: string) => hasCapture(captures, name);
  const captured = new Set([...scopes.free.keys()].filter(isCaptured));
  checkMovable(source, scopes, captured);
  const valueOf = (name: string): unknown => Reflect.get(captured.has(name) ? captures : globalThis, name);
  const { className = '' } = source;
  if (scopes.free.has(className) && valueOf(className) !== fn)
    throw new Declined(source.locate(source.node), `\`${className}\` in \`captures\` is not the class`, 'rename one');
  const obstacles = new ObstacleFinder(source, scopes, valueOf);
  const finder = new RegionFinder(source, scopes, obstacles);
  const body = bodyOf(source);
  const regions = body.type === 'BlockStatement' ? finder.within(body) : finder.inStatement(body);
  const covered = (loop: AnyNode) => regions.some((region) => encloses(region, loop));
  const loops = loopsIn(body);
  if (regions.length + loops.length === 0)
    walk(body, (node) => (isIteration(node) && obstacles.find(node) ? !loops.push(node) : !isFunction(node)));
  const remarks = loops.flatMap((loop) => (covered(loop) ? [] : finder.whyNot(loop)));
  const isCalled = ({ references }: Binding) => references.some(({ callee, deferred }) => callee && !deferred);
  const callsItself =
    (!!scopes.self && isCalled(scopes.self)) ||
    [...scopes.free.values()].some((it) => captured.has(it.name) && isCalled(it) && valueOf(it.name) === fn);
  const mayBeLocal = (name: string, text: string) =>
    (!isLinkedText(text) && !!linkOf(captures)?.names.has(name)) ||
    (text !== source.original && scopes.declares(name) && source.original.includes(text)) ||
    !!caller?.mayBeLocal(name, text);
  return {
    source,
    scopes,
    obstacles,
    whole: finder.whole(body, regions, callsItself),
    regions,
    remarks,
    captured,
    closures: closuresIn(source, scopes),
    isCaptured,
    mayBeLocal,
  };
}

function bodyOf({ node: { body } }: Source): AnyNode {
  return body.type === 'BlockStatement'
    ? body
    : { type: 'ReturnStatement', argument: body, start: body.start, end: body.end };
}

function unlabelled(statement: AnyNode): AnyNode {
  return statement.type === 'LabeledStatement' ? unlabelled(statement.body) : statement;
}

/** Whether a part of a loop's initializer may choose an array, object or string, or keep one for use after the loop. */
function mayGiveNonNumber(node: AnyNode): boolean {
  const isName = (value: AnyNode | null | undefined) =>
    value?.type === 'Identifier' || value?.type === 'ThisExpression';
  if (node.type === 'VariableDeclaration')
    return node.kind === 'var' && node.declarations.some(({ init }) => isName(init));
  if (node.type === 'AssignmentExpression') return isName(node.right);
  if (node.type === 'Literal') return typeof node.value === 'string';
  return /^(Member|Call|Conditional|Logical)Expression$/.test(node.type);
}

/** Whether a `?.` in it may skip the rest of a chain around it. */
function mayCutShort(node: AnyNode): boolean {
  if (node.type === 'CallExpression') return node.optional || mayCutShort(node.callee);
  return node.type === 'MemberExpression' && (node.optional || mayCutShort(node.object));
}

class RegionFinder {
  private readonly source: Source;
  private readonly scopes: Scopes;
  private readonly obstacles: ObstacleFinder;
  private readonly sizes = new Map<AnyNode, { nodes: number; hasLoop: boolean }>();

  constructor(source: Source, scopes: Scopes, obstacles: ObstacleFinder) {
    this.source = source;
    this.scopes = scopes;
    this.obstacles = obstacles;
  }

  whole(body: AnyNode, inner: readonly Region[], isRecursive: boolean): Region | undefined {
    const { params, async } = this.source.node;
    const parameters = params.flatMap((node) => (node.type === 'Identifier' ? this.scopes.bindingOf(node) : []));
    const simple = new Set(parameters).size === params.length && !async && !this.scopes.usesArguments;
    const roots: Root[] = [...parameters, 'this', 'captures'];
    if (simple && isRecursive)
      return { ...this.region([body], inner), roots, outputs: [], isRecursive, isOnTrial: true };
    if (!simple || inner.length === 0 || this.obstacle(body) || this.scopes.self?.references.length) return undefined;
    return { ...this.region([body], inner), roots };
  }

  whyNot(loop: AnyNode): Remark {
    const obstacle = this.obstacle(loop);
    const at = this.source.locate(obstacle?.node ?? loop);
    const what = obstacle ? `${obstacle.what} (line ${at.line})` : 'a function that refers to its counter';
    const help = obstacle?.help ?? 'declare the function before the loop';
    return remark('declined', this.source.locate(loop), `this loop stays JavaScript because of ${what}`, help);
  }

  /** The outermost regions strictly inside a node. */
  within(node: AnyNode): Region[] {
    if (!this.measure(node).hasLoop) return [];
    if (node.type === 'BlockStatement') return this.inList(node.body);
    if (node.type === 'SwitchCase') return this.inList(node.consequent);
    if (node.type === 'LabeledStatement') return this.within(node.body);
    return childrenOf(node).flatMap((child) => this.inStatement(child));
  }

  private measure(node: AnyNode): { nodes: number; hasLoop: boolean } {
    let size = this.sizes.get(node);
    if (!size) {
      const parts =
        isFunction(node) || node.type === 'ClassBody' ? [] : childrenOf(node).map((child) => this.measure(child));
      const nodes = parts.reduce((sum, part) => sum + part.nodes, 1);
      this.sizes.set(
        node,
        (size = {
          nodes,
          hasLoop:
            isLoop(node) ||
            isIteration(node) ||
            callsLocalLoops(node, this.scopes) ||
            parts.some((part) => part.hasLoop),
        }),
      );
    }
    return size;
  }

  private obstacle(node: AnyNode): Obstacle | undefined {
    if (this.measure(node).nodes <= regionSizeLimit) return this.obstacles.find(node);
    return { node, what: `its size, over ${regionSizeLimit} syntax nodes`, help: 'split it into smaller loops' };
  }

  /** The regions in one statement, which may be all of it. */
  inStatement(statement: AnyNode): Region[] {
    const loop = unlabelled(statement);
    const isSimple = statement.type === 'ExpressionStatement' || statement.type === 'ReturnStatement';
    if (isSimple && this.measure(statement).hasLoop && !this.obstacle(statement)) return [this.region([statement], [])];
    const isLoopingCall = isIteration(statement) || callsLocalLoops(statement, this.scopes);
    if (statement.type === 'CallExpression' && isLoopingCall && !mayCutShort(statement) && !this.obstacle(statement)) {
      const { start, end } = statement;
      return [
        { ...this.region([{ type: 'ReturnStatement', argument: statement, start, end }], []), isExpression: true },
      ];
    }
    let regions = this.within(statement);
    if (!isLoop(loop)) return regions;
    const mayBeCold = (node: AnyNode) => this.obstacles.isOnTrial(node) && this.obstacles.holdsCall(node);
    const hasObstacle = !!this.obstacle(statement);
    const init = loop.type === 'ForStatement' ? loop.init : undefined;
    const resumption =
      jumpsOutOf([statement]).length > 0 ? undefined : resumptionOf(statement, this.source, this.scopes, mayBeCold);
    if (loop.type === 'ForStatement' && init && this.canSplitInit(loop, !!resumption)) {
      const inner = regions.filter(({ start }) => start >= init.end);
      regions = [this.region([statement], inner, loop, resumption)];
    }
    return hasObstacle ? regions : [this.region([statement], regions, undefined, init ? undefined : resumption)];
  }

  /** Minifiers move the statements before a loop into its initializer. A loop that is entered again must not have one. */
  private canSplitInit(loop: ForStatement, isWanted: boolean): boolean {
    const { init, test, update, body } = loop;
    if (!init || this.measure(loop).nodes > regionSizeLimit) return false;
    if ([test, update, body].some((part) => part && this.obstacle(part))) return false;
    let closesOverCounter = false;
    let mayFailAlone = false;
    walk(init, (node) => {
      mayFailAlone ||= mayGiveNonNumber(node);
      if (node.type !== 'Identifier') return;
      const binding = this.scopes.declaredAs(node);
      closesOverCounter ||=
        !!binding?.declaration &&
        encloses(init, binding.declaration) &&
        binding.kind === 'let' &&
        binding.references.some(({ deferred }) => deferred);
    });
    return !closesOverCounter && (isWanted || mayFailAlone || this.obstacle(init) !== undefined);
  }

  private inList(statements: readonly AnyNode[]): Region[] {
    const regions: Region[] = [];
    for (let first = 0; first < statements.length; first++) {
      if (!this.measure(statements[first]).hasLoop) continue;
      const run = statements.slice(first, this.endOfRun(statements, first));
      const parts = run.flatMap((statement) => this.inStatement(statement));
      regions.push(...(run.length > 1 ? [this.region(run, parts)] : parts));
      first += run.length - 1;
    }
    return regions;
  }

  /** A run ends with a loop, and keeps to itself every `let` and `const` that it declares. A loop that makes arrays
   * stands alone, since the loops after it do better with those as inputs. */
  private endOfRun(statements: readonly AnyNode[], first: number): number {
    let end = first + 1;
    let nodes = 0;
    let neededUntil = 0;
    for (let at = first; at < statements.length && !this.obstacle(statements[at]); at++) {
      const statement = statements[at];
      nodes += this.measure(statement).nodes;
      if (nodes > regionSizeLimit || this.obstacles.makesArrays(statement)) break;
      if (statement.type === 'VariableDeclaration' && statement.kind !== 'var') {
        for (const binding of statement.declarations.flatMap(({ id }) => bindingsIn(id, this.scopes))) {
          for (const { node, deferred } of binding.references) {
            neededUntil = Math.max(neededUntil, deferred || node.start < statement.start ? Infinity : node.end);
          }
        }
      }
      if (this.measure(statement).hasLoop && neededUntil <= statement.end) end = at + 1;
    }
    return end;
  }

  private region(
    statements: readonly AnyNode[],
    inner: readonly Region[],
    withoutInit?: ForStatement,
    resumption?: Resumption,
  ): Region {
    const [start, end] = [statements[0].start, statements[statements.length - 1].end];
    const span = { start: withoutInit?.init?.end ?? start, end };
    const { scopes } = this;
    const named = statements
      .flatMap((statement) => bindingsIn(statement, scopes))
      .filter((it) => scopes.isOutermost(it));
    const used = named.filter(({ references }) => references.some(({ node }) => encloses(span, node)));
    const { functions, shared } = reachOf(used, scopes);
    const outside = [...new Set([...used, ...shared])].filter(
      ({ declaration }) => !(declaration && encloses(span, declaration)),
    );
    const outputs = outside.filter(
      (binding) =>
        binding.references.some(
          ({ node, writes }) => writes && [span, ...functions].some((it) => encloses(it, node)),
        ) &&
        (shared.has(binding) || scopes.isReadAfter(binding, span)),
    );
    const variables = outside.filter(
      (binding) =>
        binding.kind !== 'free' &&
        (!!resumption || outputs.includes(binding) || shared.has(binding) || scopes.isReadBy(binding, span)),
    );
    const roots: Root[] = [...variables, 'this', 'captures'];
    const isOnTrial = this.obstacles.isOnTrial(span);
    return { start, end, statements, withoutInit, roots, outputs, functions, shared, isOnTrial, resumption, inner };
  }
}
