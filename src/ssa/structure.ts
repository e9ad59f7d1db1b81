/**
 * How the constructs of a structured function nest, and what their rules allow (section 2.11 of the SPIR-V specification).
 * A construct is left only for its own merge, the merge or continuation of the innermost loop, or the merge of the
 * innermost switch in that loop. A continue construct is left only by its back edge's block.
 */

import type { Type } from '../core/types.ts';
import { chainOf } from './aliases.ts';
import type { ControlFlow } from './control-flow.ts';
import type { Block, Instruction, SsaFunction, Value } from './ir.ts';
import { IdMap } from './tables.ts';

/** Where a block stands. The blocks directly inside one construct share it. */
export interface Scope {
  /** Of the innermost construct around the block. A header is not inside its own. */
  readonly header: Block | undefined;
  /** The header of the innermost loop, and that of the innermost loop or switch. */
  readonly loop: Block | undefined;
  readonly breakable: Block | undefined;
  /** It is in a continue construct, at any depth. */
  readonly isContinuing: boolean;
  /** It is in a loop that is in a continue construct. That loop's merge has to stay reachable. */
  readonly mustEnd: boolean;
}

const outermost: Scope = {
  header: undefined,
  loop: undefined,
  breakable: undefined,
  isContinuing: false,
  mustEnd: false,
};

export class Nesting {
  private readonly flow: ControlFlow;
  private readonly scopes: IdMap<Block, Scope>;
  private readonly owners: IdMap<Block, Block>;
  /** The headers inside which paths part or meet with no construct of their own. Their shape is left alone. */
  private readonly rigid = new Set<Block | undefined>();

  constructor(fn: SsaFunction, flow: ControlFlow) {
    this.flow = flow;
    this.scopes = new IdMap(fn.blockCount);
    this.owners = new IdMap(fn.blockCount);
    for (const block of flow.order) {
      const scope = this.scopeOf(block);
      const inside = block.construct ? this.open(block, scope) : scope;
      let onward: Block | undefined;
      for (const next of block.successors) {
        if (this.ownerOf(next) || flow.position(next) <= flow.position(block)) continue;
        if (!this.scopes.get(next)) this.scopes.set(next, inside);
        else if (!block.cases && !scope.header?.cases) this.rigid.add(inside.header);
        if (onward && onward !== next && !isSelection(block)) this.rigid.add(inside.header);
        onward = next;
      }
    }
  }

  scopeOf(block: Block): Scope {
    return this.scopes.get(block) ?? outermost;
  }

  /** The header whose merge or continuation the block is. */
  ownerOf(block: Block): Block | undefined {
    return this.owners.get(block);
  }

  /** For a pass that changes a construct and goes on asking. */
  setOwner(block: Block, header: Block | undefined): void {
    this.owners.set(block, header);
  }

  isRigid(header: Block | undefined): boolean {
    return this.rigid.has(header);
  }

  /** Whether the header has a back edge. */
  repeats(header: Block): boolean {
    const { flow } = this;
    return header.predecessors.some((from) => flow.isReachable(from) && flow.position(from) >= flow.position(header));
  }

  /** Whether the loop's body leads to its continuation as to any next block, and not by a `continue`. */
  runsIntoContinuation(header: Block): boolean {
    const continuation = header.construct?.continuation;
    if (continuation === header) return true;
    const entries = continuation?.predecessors ?? [];
    const [from] = entries;
    if (entries.length !== 1) return false;
    const isPlain = from.successors.every((next) => this.ownerOf(next) === header);
    return isPlain && (from === header || (!from.construct && this.scopeOf(from).header === header));
  }

  /** Whether the block's branch may become a jump to `target`. */
  mayFold(block: Block, target: Block): boolean {
    const { mustEnd, loop, isContinuing } = this.scopeOf(block);
    const isLoop = block.construct?.continuation !== undefined;
    if (block.successors.length === 1 || (isSelection(block) && this.isRigid(block))) return false;
    if (block.successors.every((next) => next === target)) return true;
    if (mustEnd || (isLoop && isContinuing && this.repeats(block))) return false;
    const losesBackEdge = loop && target !== loop && block.successors.includes(loop);
    return !losesBackEdge || this.runsIntoContinuation(loop);
  }

  private open(header: Block, scope: Scope): Scope {
    const { merge, continuation } = header.construct ?? { merge: header };
    this.owners.set(merge, header);
    this.scopes.set(merge, scope);
    const { loop, breakable, isContinuing, mustEnd } = scope;
    if (!continuation) return { header, loop, breakable: header.cases ? header : breakable, isContinuing, mustEnd };
    const inside = {
      header,
      loop: header,
      breakable: header,
      isContinuing,
      mustEnd: mustEnd || (isContinuing && this.repeats(header)),
    };
    if (continuation === header) return inside;
    this.owners.set(continuation, header);
    this.scopes.set(continuation, { ...inside, isContinuing: true });
    return inside;
  }
}

/** It heads an `if` or a switch. */
export const isSelection = ({ construct }: Block): boolean => construct !== undefined && !construct.continuation;

/** The first two bits of a construct's control: Flatten and DontFlatten of a selection, or Unroll and DontUnroll. */
export const isAskedToGo = ({ construct }: Block): boolean => ((construct?.control[0] ?? 0) & 1) !== 0;
export const isAskedToStay = ({ construct }: Block): boolean => ((construct?.control[0] ?? 0) & 2) !== 0;

const boundClasses = new Set<string | undefined>(['Uniform', 'StorageBuffer', 'UniformConstant']);

/** Whether the pointer leads into an array of descriptors by an index that varies. All who use it together must agree on that. */
function choosesDescriptor(pointer: Value): boolean {
  if (!boundClasses.has(pointer.type.storageClass)) return false;
  const { base, indexes } = chainOf(pointer);
  return base.type.pointee?.kind === 'array' && indexes.at(0)?.kind !== 'constant';
}

/** What it does may depend on which other invocations run it at the same time. */
export function isConvergent(it: Instruction): boolean {
  if (it.kind === 'read' || it.kind === 'write') return choosesDescriptor(it.operands[0]);
  return it.kind === 'call' || (it.kind === 'foreign' && it.effects !== 'pure');
}

const handles = new WeakMap<Type, boolean>();

/** A physical pointer is an address like any number. */
const isHandle = ({ kind, storageClass }: Type) =>
  kind === 'opaque' || (kind === 'pointer' && storageClass !== 'PhysicalStorageBuffer');

/** Whether the type is or holds a logical pointer or an opaque value. */
function holdsHandle(whole: Type): boolean {
  if (whole.bits > 0) return isHandle(whole);
  const pending = [whole];
  for (let type = pending.at(-1); type; type = pending.at(-1)) {
    const parts = handles.has(type) ? [] : (type.members ?? (type.element ? [type.element] : []));
    const unknown = parts.filter((part) => !handles.has(part));
    for (const part of unknown) pending.push(part);
    if (unknown.length > 0) continue;
    if (!handles.has(type)) handles.set(type, isHandle(type) || parts.some((part) => handles.get(part)));
    pending.pop();
  }
  return handles.get(whole) ?? false;
}

/** Whether a pass may make a phi of this type. */
export const canJoin = (fn: SsaFunction, type: Type): boolean =>
  fn.isStructured ? !holdsHandle(type) : type.kind !== 'opaque';

/** A merge or continuation that no path reaches. */
export function unreachedBlock(fn: SsaFunction, header: Block): Block {
  const block = fn.addBlock(header.location);
  fn.blocks.pop();
  return block;
}

/**
 * An order to write the blocks in: a construct's blocks follow its header, its continue construct last, and then comes its
 * merge. Merges and continuations that no path reaches are among them.
 */
export function structuredOrder(fn: SsaFunction): Block[] {
  const isSeen = new Uint8Array(fn.blockCount);
  const postorder: Block[] = [];
  const stack = [{ block: fn.blocks[0], isDone: false }];
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { block, isDone } = top;
    if (isDone) postorder.push(block);
    if (isSeen[block.id]) continue;
    isSeen[block.id] = 1;
    stack.push({ block, isDone: true });
    const { construct, successors } = block;
    for (const next of construct ? [...successors, construct.continuation, construct.merge] : successors)
      if (next && !isSeen[next.id]) stack.push({ block: next, isDone: false });
  }
  return postorder.toReversed();
}
