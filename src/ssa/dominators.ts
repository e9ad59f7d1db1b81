/**
 * Dominator trees of graphs whose nodes are numbers and whose root is 0 (Lengauer and Tarjan, "A Fast Algorithm for
 * Finding Dominators in a Flowgraph"), and their iterated frontiers. Reversed edges give post-dominators.
 */

type Edges = readonly (readonly number[])[];

/** The nodes in depth-first preorder, with each one's number and its parent's. */
function search(successors: Edges): { nodes: number[]; numbers: Int32Array; parents: number[] } {
  const numbers = new Int32Array(successors.length).fill(-1);
  const nodes: number[] = [];
  const parents: number[] = [];
  const stack = [[0, 0]];
  for (let top = stack.pop(); top; top = stack.pop()) {
    const [node, parent] = top;
    if (numbers[node] >= 0) continue;
    numbers[node] = nodes.length;
    for (const next of successors[node]) stack.push([next, nodes.length]);
    nodes.push(node);
    parents.push(parent);
  }
  return { nodes, numbers, parents };
}

function immediateDominators(successors: Edges): Int32Array {
  const { nodes, numbers, parents } = search(successors);
  const predecessors = nodes.map((): number[] => []);
  nodes.forEach((node, at) => successors[node].forEach((next) => predecessors[numbers[next]].push(at)));
  const semi = Int32Array.from(nodes.keys());
  const best = semi.slice();
  const ancestors = new Int32Array(nodes.length).fill(-1);
  const dominators = new Int32Array(nodes.length);
  const buckets = nodes.map((): number[] => []);
  const path: number[] = [];
  const leastAbove = (node: number): number => {
    for (let at = node; ancestors[at] >= 0 && ancestors[ancestors[at]] >= 0; at = ancestors[at]) path.push(at);
    for (let at = path.pop(); at !== undefined; at = path.pop()) {
      if (semi[best[ancestors[at]]] < semi[best[at]]) best[at] = best[ancestors[at]];
      ancestors[at] = ancestors[ancestors[at]];
    }
    return best[node];
  };
  for (let at = nodes.length - 1; at > 0; at--) {
    for (const from of predecessors[at]) semi[at] = Math.min(semi[at], semi[leastAbove(from)]);
    buckets[semi[at]].push(at);
    ancestors[at] = parents[at];
    for (const waiting of buckets[parents[at]].splice(0)) {
      const least = leastAbove(waiting);
      dominators[waiting] = semi[least] < semi[waiting] ? least : parents[at];
    }
  }
  const result = new Int32Array(nodes.length);
  for (let at = 1; at < nodes.length; at++) {
    if (dominators[at] !== semi[at]) dominators[at] = dominators[dominators[at]];
    result[nodes[at]] = nodes[dominators[at]];
  }
  return result;
}

/** Every node must be reachable from the root. */
export class DominatorTree {
  readonly successors: Edges;
  readonly parents: Int32Array;
  /** In increasing order. */
  readonly children: number[][];
  readonly preorder: number[] = [];
  readonly depths: Int32Array;
  /** A node dominates those whose `entered` lies in [entered, entered + size). */
  readonly entered: Int32Array;
  readonly sizes: Int32Array;
  /** Skew-binary jump pointers, with which any ancestor is a logarithmic number of steps away. */
  private readonly jumps: Int32Array;

  constructor(successors: Edges) {
    const { length } = successors;
    this.successors = successors;
    const parents = (this.parents = immediateDominators(successors));
    const depths = (this.depths = new Int32Array(length));
    const jumps = (this.jumps = new Int32Array(length));
    this.entered = new Int32Array(length);
    this.sizes = new Int32Array(length).fill(1);
    this.children = successors.map(() => []);
    for (let node = 1; node < length; node++) this.children[parents[node]].push(node);
    const stack = [0];
    for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
      this.entered[node] = this.preorder.push(node) - 1;
      for (const child of this.children[node].toReversed()) {
        const far = jumps[node];
        depths[child] = depths[node] + 1;
        jumps[child] = depths[node] - depths[far] === depths[far] - depths[jumps[far]] ? jumps[far] : node;
        stack.push(child);
      }
    }
    for (let at = length - 1; at > 0; at--) this.sizes[parents[this.preorder[at]]] += this.sizes[this.preorder[at]];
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

/**
 * A node's frontier is where edges from its subtree lead that end no deeper than it (Sreedhar and Gao, "A Linear Time
 * Algorithm for Placing φ-Nodes"). Frontiers can be of quadratic size, so the edges are kept in a segment tree instead.
 */
export class Frontiers {
  private readonly tree: DominatorTree;
  private readonly targets: number[] = [];
  /** Where the edges of each node begin, in preorder. */
  private readonly starts: number[] = [];
  private readonly width: number;
  private readonly shallowest: Float64Array;
  private readonly deepest: Float64Array;
  private readonly taken: number[] = [];

  constructor(tree: DominatorTree) {
    this.tree = tree;
    for (const node of tree.preorder) {
      this.starts.push(this.targets.length);
      for (const next of tree.successors[node]) if (tree.parents[next] !== node) this.targets.push(next);
    }
    this.starts.push(this.targets.length);
    this.width = 2 ** Math.ceil(Math.log2(this.targets.length + 1));
    this.shallowest = new Float64Array(2 * this.width).fill(Infinity);
    this.deepest = new Float64Array(2 * this.width).fill(-Infinity);
    for (const edge of this.targets.keys()) this.setPresent(edge, true);
  }

  /** The node's frontier, as far as it is deeper than `floor`. Each edge is followed only once until `restore`. */
  take(node: number, floor = -1): number[] {
    const { entered, sizes, depths } = this.tree;
    const [from, to] = [this.starts[entered[node]], this.starts[entered[node] + sizes[node]]];
    const found: number[] = [];
    const stack = [1];
    for (let at = stack.pop(); at !== undefined; at = stack.pop()) {
      if (this.shallowest[at] > depths[node] || this.deepest[at] <= floor) continue;
      const span = this.width >> (31 - Math.clz32(at));
      const first = at * span - this.width;
      if (first >= to || first + span <= from) continue;
      if (span > 1) stack.push(2 * at + 1, 2 * at);
      else {
        found.push(this.targets[first]);
        this.taken.push(first);
        this.setPresent(first, false);
      }
    }
    return found;
  }

  restore(): void {
    for (const edge of this.taken.splice(0)) this.setPresent(edge, true);
  }

  private setPresent(edge: number, present: boolean): void {
    const { shallowest, deepest, width } = this;
    const depth = this.tree.depths[this.targets[edge]];
    shallowest[width + edge] = present ? depth : Infinity;
    deepest[width + edge] = present ? depth : -Infinity;
    for (let at = (width + edge) >> 1; at > 0; at >>= 1) {
      shallowest[at] = Math.min(shallowest[2 * at], shallowest[2 * at + 1]);
      deepest[at] = Math.max(deepest[2 * at], deepest[2 * at + 1]);
    }
  }
}
