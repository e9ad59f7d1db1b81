/**
 * Checks structured control flow, as "Structured Control Flow" in the specification has it. Headers get edges to their
 * merge blocks and continue targets. In that graph a block's innermost construct follows from its immediate dominator's,
 * and each branch is then judged by the constructs at its two ends.
 */
import { op } from '../format/grammar.ts';
import { limits } from '../format/limits.ts';
import { terminator } from '../format/operands.ts';
import type { BasicBlock } from '../module.ts';
import { fail } from './fault.ts';
import { type Edges, Flow } from './flow.ts';

/** Blocks are numbers, and -1 is none. */
interface Construct {
  readonly kind: 'function' | 'selection' | 'switch' | 'case' | 'loop' | 'continue';
  /** Of a case, that of its switch, and of a continue construct that of its loop. So with `merge`. */
  readonly header: number;
  readonly merge: number;
  readonly entry: number;
  readonly depth: number;
  /** Where a branch from any depth may lead: out of the innermost switch or loop, or on to the next iteration. */
  readonly switchMerge: number;
  readonly loopMerge: number;
  readonly continueTarget: number;
  /** Whether it is a continue construct, or lies in one. */
  readonly isContinuing: boolean;
  /** The header of the innermost loop, if it is that loop's continue construct or lies in it. */
  readonly continued: number;
}

const wholeFunction: Construct = {
  kind: 'function',
  header: -1,
  merge: -1,
  entry: 0,
  depth: 0,
  switchMerge: -1,
  loopMerge: -1,
  continueTarget: -1,
  isContinuing: false,
  continued: -1,
};

class Structure {
  private readonly flow: Flow;
  /** The innermost construct around each block, and around its terminator, which differ in a header. */
  private readonly outer: Construct[];
  private readonly inner: Construct[];
  /** For each case target, its switch. */
  private readonly switches: Int32Array;
  /** For each loop header, the block with its back edge. */
  private readonly latches: Int32Array;
  /** For each case target, the one that it falls through to. */
  private readonly fallsTo: Int32Array;
  /** The blocks that a merge instruction or a branch with a choice has named so far. */
  private readonly isNamed: Uint8Array;

  constructor(
    private readonly blocks: readonly BasicBlock[],
    private readonly edges: Edges,
    private readonly merges: Edges,
  ) {
    const { length } = blocks;
    this.flow = new Flow(
      edges.map((targets, block) => (merges[block].length ? [...merges[block], ...targets] : targets)),
    );
    this.outer = blocks.map(() => wholeFunction);
    this.inner = this.outer.slice();
    this.switches = new Int32Array(length).fill(-1);
    this.latches = this.switches.slice();
    this.fallsTo = this.switches.slice();
    this.isNamed = new Uint8Array(length);
  }

  check(): void {
    const { order } = this.flow;
    for (const block of order) {
      if (block > 0) this.outer[block] = this.enclosing(block);
      this.inner[block] = this.opened(block);
    }
    for (const block of order) {
      for (const target of this.edges[block]) this.edge(block, target);
      this.choice(block);
    }
    for (const block of order) {
      const { kind, header } = this.inner[block];
      if (kind === 'loop' && header === block && this.latches[block] < 0) this.fail(block, 'the loop has no back edge');
      if (kind === 'switch' && header === block) this.caseOrder(block);
      this.continuation(block);
    }
  }

  private name(block: number): string {
    return `%${this.blocks[block].label}`;
  }

  private fail(block: number, reason: string): never {
    fail(reason, terminator(this.blocks[block]));
  }

  private enclosing(block: number): Construct {
    const dominator = this.flow.immediateDominator(block);
    const construct = this.inner[dominator];
    if (construct.header !== dominator) return construct;
    if (block === construct.merge) return this.outer[dominator];
    if (construct.kind === 'loop' && block === construct.continueTarget)
      return { ...construct, kind: 'continue', entry: block, isContinuing: true, continued: dominator };
    return this.switches[block] === dominator ? { ...construct, kind: 'case', entry: block } : construct;
  }

  private opened(header: number): Construct {
    const around = this.outer[header];
    if (this.merges[header].length === 0) return around;
    const [merge, continueTarget = -1] = this.merges[header];
    const isSwitch = terminator(this.blocks[header]).opcode === op.Switch;
    this.owns(header, merge, 'merge block');
    if (around.depth >= limits.constructDepth)
      this.fail(header, `control flow is nested over the limit of ${limits.constructDepth} deep`);
    const construct: Construct = {
      ...around,
      kind: 'selection',
      header,
      merge,
      entry: header,
      depth: around.depth + 1,
    };
    if (continueTarget >= 0) {
      if (continueTarget !== header) this.owns(header, continueTarget, 'continue target');
      return { ...construct, kind: 'loop', switchMerge: -1, loopMerge: merge, continueTarget, continued: -1 };
    }
    if (!isSwitch) return construct;
    for (const target of this.edges[header]) {
      this.owns(header, target, 'case');
      this.switches[target] = header;
    }
    return { ...construct, kind: 'switch', switchMerge: merge };
  }

  /** With an edge from one to the other, to dominate is to dominate immediately. */
  private owns(header: number, block: number, role: string): void {
    if (block === 0 || this.flow.immediateDominator(block) !== header)
      this.fail(
        header,
        `the header ${this.name(header)} does not structurally dominate its ${role} ${this.name(block)}`,
      );
  }

  private edge(from: number, to: number): void {
    const { ranks } = this.flow;
    if (ranks[to] <= ranks[from]) return this.backEdge(from, to);
    const source = this.inner[from];
    const target = this.outer[to];
    if (source === target) return;
    if (to === source.merge || to === source.switchMerge || to === source.loopMerge || to === source.continueTarget)
      return;
    if (target.kind !== 'case' || target.entry !== to || target.header !== source.header) {
      const [verb, { kind, entry }] = target.depth > source.depth ? ['enters', target] : ['leaves', source];
      this.fail(
        from,
        `the branch to ${this.name(to)} ${verb} the ${kind} construct of ${this.name(entry)} in an unstructured way`,
      );
    }
    if (source.kind !== 'case') return;
    if (this.fallsTo[source.entry] >= 0 && this.fallsTo[source.entry] !== to)
      this.fail(from, `the case ${this.name(source.entry)} falls through to two others`);
    this.fallsTo[source.entry] = to;
  }

  private backEdge(from: number, header: number): void {
    const loop = this.inner[header];
    const source = this.inner[from];
    if (loop.kind !== 'loop' || loop.header !== header)
      this.fail(from, `the back edge leads to ${this.name(header)}, which is not a loop header`);
    if (source.header !== header || (loop.continueTarget === header ? from !== header : source.kind !== 'continue'))
      this.fail(from, `the back edge to ${this.name(header)} is not at the end of that loop's continue construct`);
    if (this.latches[header] >= 0 && this.latches[header] !== from)
      this.fail(from, `the loop ${this.name(header)} has more than one back edge`);
    this.latches[header] = from;
  }

  /** A choice needs a merge instruction, unless one of its targets is already accounted for. */
  private choice(block: number): void {
    const { isNamed } = this;
    const targets = this.edges[block];
    const { opcode } = terminator(this.blocks[block]);
    for (const merge of this.merges[block]) isNamed[merge] = 1;
    if (opcode === op.Branch) return;
    const [a, b] = targets;
    const isOpen = opcode === op.BranchConditional && a !== b && !isNamed[a] && !isNamed[b];
    if ((isOpen || opcode === op.Switch) && this.merges[block].length !== 1)
      this.fail(block, 'the selection is not structured: an OpSelectionMerge must come before it');
    for (const target of targets) isNamed[target] = 1;
  }

  /** Every path from a continue target reaches the back edge. */
  private continuation(block: number): void {
    const { isContinuing, continued, loopMerge } = this.inner[block];
    if (!isContinuing) return;
    const targets = this.edges[block];
    const leavesLoop = continued >= 0 && targets.includes(loopMerge);
    if (targets.length === 0 || (leavesLoop && this.latches[continued] !== block))
      this.fail(block, 'only the block with the back edge may leave a continue construct');
  }

  /** A case comes just before the one that it falls into. A default without a literal of its own has no place. */
  private caseOrder(header: number): void {
    const { fallsTo } = this;
    const [fallback, ...cases] = this.edges[header];
    const entered = [...new Set(this.edges[header])].map((target) => fallsTo[target]).filter((target) => target >= 0);
    if (new Set(entered).size < entered.length) this.fail(header, 'two cases fall through to the same one');
    const isListed = cases.includes(fallback);
    cases.forEach((target, at) => {
      const next = fallsTo[target] === fallback && !isListed ? fallsTo[fallback] : fallsTo[target];
      if (next >= 0 && cases[at + 1] !== target && cases[at + 1] !== next)
        this.fail(
          header,
          `the case ${this.name(target)} falls through to ${this.name(next)}, which must come just after it`,
        );
    });
  }
}

/** `merges` has the merge block of each header, followed by the continue target of a loop. */
export function checkStructure(blocks: readonly BasicBlock[], edges: Edges, merges: Edges): void {
  new Structure(blocks, edges, merges).check();
}
