/**
 * Dominator trees of graphs whose nodes are numbers and whose root is 0 (Lengauer and Tarjan, "A Fast Algorithm for
 * Finding Dominators in a Flowgraph"), and their iterated frontiers. Reversed edges give post-dominators.
 */

/** The edges of node n lead to the `targets` from `starts[n]` up to `starts[n + 1]`. */
export interface Graph {
  readonly starts: Int32Array;
  readonly targets: Int32Array;
}

export function reversed({ starts, targets }: Graph): Graph {
  const ends = new Int32Array(starts.length);
  const sources = new Int32Array(targets.length);
  for (let edge = 0; edge < targets.length; edge++) ends[targets[edge]]++;
  for (let node = 1; node < ends.length; node++) ends[node] += ends[node - 1];
  for (let node = starts.length - 2; node >= 0; node--) {
    for (let edge = starts[node]; edge < starts[node + 1]; edge++) sources[--ends[targets[edge]]] = node;
  }
  return { starts: ends, targets: sources };
}

/** The nodes in depth-first preorder, with each one's number and its parent's. */
function search({ starts, targets }: Graph): { nodes: Int32Array; numbers: Int32Array; parents: Int32Array } {
  const length = starts.length - 1;
  const nodes = new Int32Array(length);
  const numbers = new Int32Array(length).fill(-1, 1);
  const parents = new Int32Array(length).fill(-1);
  const nextEdges = starts.slice();
  for (let at = 0, count = 1; at >= 0;) {
    const node = nodes[at];
    if (nextEdges[node] === starts[node + 1]) {
      at = parents[at];
      continue;
    }
    const next = targets[nextEdges[node]++];
    if (numbers[next] >= 0) continue;
    nodes[count] = next;
    parents[count] = at;
    at = numbers[next] = count++;
  }
  return { nodes, numbers, parents };
}

function immediateDominators(graph: Graph, { starts, targets: sources }: Graph): Int32Array {
  const { nodes, numbers, parents } = search(graph);
  const { length } = nodes;
  const semi = new Int32Array(length);
  for (let at = 0; at < length; at++) semi[at] = at;
  const best = semi.slice();
  const ancestors = new Int32Array(length).fill(-1);
  const dominators = new Int32Array(length);
  // The buckets are linked lists, which end with 0.
  const buckets = new Int32Array(length);
  const links = new Int32Array(length);
  const path = new Int32Array(length);
  const leastAbove = (node: number): number => {
    let top = 0;
    for (let at = node; ancestors[at] >= 0 && ancestors[ancestors[at]] >= 0; at = ancestors[at]) path[top++] = at;
    while (top > 0) {
      const at = path[--top];
      if (semi[best[ancestors[at]]] < semi[best[at]]) best[at] = best[ancestors[at]];
      ancestors[at] = ancestors[ancestors[at]];
    }
    return best[node];
  };
  for (let at = length - 1; at > 0; at--) {
    for (let edge = starts[nodes[at]]; edge < starts[nodes[at] + 1]; edge++)
      semi[at] = Math.min(semi[at], semi[leastAbove(numbers[sources[edge]])]);
    links[at] = buckets[semi[at]];
    buckets[semi[at]] = at;
    ancestors[at] = parents[at];
    for (let waiting = buckets[parents[at]]; waiting > 0; waiting = links[waiting]) {
      const least = leastAbove(waiting);
      dominators[waiting] = semi[least] < semi[waiting] ? least : parents[at];
    }
    buckets[parents[at]] = 0;
  }
  const result = new Int32Array(length);
  for (let at = 1; at < length; at++) {
    if (dominators[at] !== semi[at]) dominators[at] = dominators[dominators[at]];
    result[nodes[at]] = nodes[dominators[at]];
  }
  return result;
}

/** Every node must be reachable from the root. */
export class DominatorTree {
  readonly graph: Graph;
  readonly parents: Int32Array;
  /** With the children of each node in increasing order. */
  readonly preorder: Int32Array;
  readonly depths: Int32Array;
  /** A node dominates those whose `entered` lies in [entered, entered + size). */
  readonly entered: Int32Array;
  readonly sizes: Int32Array;
  /** Skew-binary jump pointers, with which any ancestor is a logarithmic number of steps away. */
  private readonly jumps: Int32Array;

  constructor(graph: Graph, sources = reversed(graph)) {
    this.graph = graph;
    const parents = (this.parents = immediateDominators(graph, sources));
    const { length } = parents;
    const preorder = (this.preorder = new Int32Array(length));
    const depths = (this.depths = new Int32Array(length));
    const jumps = (this.jumps = new Int32Array(length));
    const entered = (this.entered = new Int32Array(length));
    const sizes = (this.sizes = new Int32Array(length).fill(1));
    const firstChildren = new Int32Array(length);
    const siblings = new Int32Array(length);
    for (let node = length - 1; node > 0; node--) {
      siblings[node] = firstChildren[parents[node]];
      firstChildren[parents[node]] = node;
    }
    for (let at = 1, node = 0; at < length; at++) {
      if (firstChildren[node] > 0) node = firstChildren[node];
      else {
        while (siblings[node] === 0) node = parents[node];
        node = siblings[node];
      }
      const parent = parents[node];
      const far = jumps[parent];
      preorder[at] = node;
      entered[node] = at;
      depths[node] = depths[parent] + 1;
      jumps[node] = depths[parent] - depths[far] === depths[far] - depths[jumps[far]] ? jumps[far] : parent;
    }
    for (let at = length - 1; at > 0; at--) sizes[parents[preorder[at]]] += sizes[preorder[at]];
  }

  /** In increasing order. */
  childrenOf(node: number): number[] {
    const { entered, sizes, preorder } = this;
    const children: number[] = [];
    for (let at = entered[node] + 1; at < entered[node] + sizes[node]; at += sizes[preorder[at]])
      children.push(preorder[at]);
    return children;
  }

  dominates(a: number, b: number): boolean {
    return this.entered[a] <= this.entered[b] && this.entered[b] < this.entered[a] + this.sizes[a];
  }

  commonDominator(a: number, b: number): number {
    let node = a;
    while (!this.dominates(node, b)) node = this.dominates(this.jumps[node], b) ? this.parents[node] : this.jumps[node];
    return node;
  }
}

const bottomless = 2 ** 30;

/**
 * A node's frontier is where edges from its subtree lead that end no deeper than it (Sreedhar and Gao, "A Linear Time
 * Algorithm for Placing φ-Nodes"). Frontiers can be of quadratic size, so the edges are kept in a segment tree instead.
 */
export class Frontiers {
  private readonly tree: DominatorTree;
  private readonly targets: Int32Array;
  /** Where the edges of each node begin, in preorder. */
  private readonly starts: Int32Array;
  /** The leaf of the first edge. Segment s has the halves 2s and 2s + 1. */
  private readonly width: number;
  private readonly shallowest: Int32Array;
  private readonly deepest: Int32Array;
  private readonly taken: number[] = [];

  constructor(tree: DominatorTree) {
    const { graph, preorder, parents, depths } = (this.tree = tree);
    const targets = (this.targets = new Int32Array(graph.targets.length));
    this.starts = new Int32Array(preorder.length + 1);
    let count = 0;
    for (let at = 0; at < preorder.length; at++) {
      const node = preorder[at];
      for (let edge = graph.starts[node]; edge < graph.starts[node + 1]; edge++)
        if (parents[graph.targets[edge]] !== node) targets[count++] = graph.targets[edge];
      this.starts[at + 1] = count;
    }
    const width = (this.width = 1 << (32 - Math.clz32(count)));
    this.shallowest = new Int32Array(2 * width).fill(bottomless);
    this.deepest = new Int32Array(2 * width).fill(-1);
    for (let edge = 0; edge < count; edge++)
      this.shallowest[width + edge] = this.deepest[width + edge] = depths[targets[edge]];
    for (let segment = width - 1; segment > 0; segment--) this.summarize(segment);
  }

  /** Adds the node's frontier to `found`, as far as it is deeper than `floor`. An edge is followed once until `restore`. */
  take(node: number, found: number[], floor = -1): void {
    const { entered, sizes, depths } = this.tree;
    let from = this.width + this.starts[entered[node]];
    let to = this.width + this.starts[entered[node] + sizes[node]];
    for (; from < to; from >>= 1, to >>= 1) {
      if (from & 1) this.takeFrom(from++, found, floor, depths[node]);
      if (to & 1) this.takeFrom(--to, found, floor, depths[node]);
    }
  }

  restore(): void {
    for (let leaf = this.taken.pop(); leaf !== undefined; leaf = this.taken.pop()) {
      const depth = this.tree.depths[this.targets[leaf - this.width]];
      this.setLeaf(leaf, depth, depth);
    }
  }

  private takeFrom(segment: number, found: number[], floor: number, depth: number): void {
    if (this.shallowest[segment] > depth || this.deepest[segment] <= floor) return;
    if (segment < this.width) {
      this.takeFrom(2 * segment, found, floor, depth);
      this.takeFrom(2 * segment + 1, found, floor, depth);
      return;
    }
    found.push(this.targets[segment - this.width]);
    this.taken.push(segment);
    this.setLeaf(segment, bottomless, -1);
  }

  private setLeaf(leaf: number, shallowest: number, deepest: number): void {
    this.shallowest[leaf] = shallowest;
    this.deepest[leaf] = deepest;
    for (let segment = leaf >> 1; segment > 0 && this.summarize(segment); segment >>= 1);
  }

  /** Tells whether that changed anything. */
  private summarize(segment: number): boolean {
    const { shallowest, deepest } = this;
    const least = Math.min(shallowest[2 * segment], shallowest[2 * segment + 1]);
    const most = Math.max(deepest[2 * segment], deepest[2 * segment + 1]);
    if (shallowest[segment] === least && deepest[segment] === most) return false;
    shallowest[segment] = least;
    deepest[segment] = most;
    return true;
  }
}
