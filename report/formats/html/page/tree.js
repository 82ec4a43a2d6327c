// Call trees. Node 0 is the root, which has no symbol, and a caller's number is below its callees'.

export const ROOT = 0;

export class Tree {
  /** `parents` and `symbols` are by node, and `siteNodes` gives each site's leaf. */
  constructor(parents, symbols, siteNodes) {
    Object.assign(this, { parents, symbols, siteNodes });
    // Each node's callees, as linked lists that end in 0.
    this.firstCallee = new Int32Array(parents.length);
    this.nextSibling = new Int32Array(parents.length);
    for (let node = parents.length - 1; node > ROOT; node--) {
      this.nextSibling[node] = this.firstCallee[parents[node]];
      this.firstCallee[parents[node]] = node;
    }
  }

  static of(part) {
    const parents = new Int32Array(part.node_symbol.length + 1).fill(-1);
    part.node_parent_back.forEach((back, i) => parents[i + 1] = i + 1 - back);
    let node = 0;
    const siteNodes = Int32Array.from(part.site_node_step, (step) => node += step);
    return new Tree(parents, [-1].concat(part.node_symbol), siteNodes);
  }

  callees(node) {
    const callees = [];
    for (let next = this.firstCallee[node]; next; next = this.nextSibling[next]) callees.push(next);
    return callees;
  }

  /** From the root's callee down to the node. */
  path(node) {
    const nodes = [];
    for (; node > ROOT; node = this.parents[node]) nodes.push(node);
    return nodes.reverse();
  }

  /** Each node's sum over the sites below it. Losses are left out. */
  sums(siteBytes) {
    const sums = new Float64Array(this.parents.length);
    this.siteNodes.forEach((node, site) => sums[node] += Math.max(siteBytes[site], 0));
    for (let node = sums.length - 1; node > ROOT; node--) sums[this.parents[node]] += sums[node];
    return sums;
  }

  /** The tree of the symbols for which `isKept[symbol]`. Other stacks keep their outermost. */
  keeping(isKept) {
    const [parents, symbols, nodes] = [[-1], [-1], new Map()];
    const callee = (parent, symbol) => {
      const key = parent * isKept.length + symbol;
      if (!nodes.has(key)) {
        nodes.set(key, parents.length);
        parents.push(parent);
        symbols.push(symbol);
      }
      return nodes.get(key);
    };
    const kept = new Int32Array(this.parents.length);
    for (let node = 1; node < kept.length; node++) {
      const [parent, symbol] = [kept[this.parents[node]], this.symbols[node]];
      kept[node] = isKept[symbol] ? callee(parent, symbol) : parent;
    }
    const siteNodes = this.siteNodes.map((leaf) =>
      kept[leaf] || (leaf && callee(ROOT, this.symbols[this.path(leaf)[0]]))
    );
    return new Tree(parents, symbols, siteNodes);
  }
}
