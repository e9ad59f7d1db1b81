// Small random control-flow graphs: structured ones with a few branches or merges then changed.

const preamble = `OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%action = OpTypeFunction %void
%c = OpUndef %bool
%n = OpUndef %int
%main = OpFunction %void None %action`;

function structuredBlocks(random) {
  const blocks = [];
  const fresh = () => ({ merges: [], targets: [] });
  /** Fills the block `from`, and goes on to `to` or to one of `exits`. */
  function region(from, to, exits, depth) {
    blocks.push(from);
    const next = fresh();
    const inner = (start, end, more = exits) => region(start, end, more, depth - 1);
    const kind = depth > 0 ? random(6) : 0;
    if (kind === 0) {
      from.targets = [to].filter(Boolean);
      if (exits.length > 0 && random(2)) from.targets.splice(random(2), random(2), exits[random(exits.length)]);
      return;
    }
    const [a, b, c] = [fresh(), fresh(), fresh()];
    if (kind <= 2) {
      Object.assign(from, { merges: [next], targets: [a, kind === 1 ? b : next] });
      for (const arm of from.targets) if (arm !== next) inner(arm, next);
    } else if (kind === 3) {
      Object.assign(from, { merges: [next], targets: [a, b, c], isSwitch: true });
      for (const [arm, after] of [
        [a, b],
        [b, c],
        [c, next],
      ])
        inner(arm, random(2) ? after : next, [next, ...exits.slice(-2)]);
    } else {
      const latch = { merges: [], targets: random(2) ? [a] : [a, next] };
      from.targets = [a];
      blocks.push(Object.assign(a, { merges: [next, c], targets: random(2) ? [b] : [b, next] }));
      inner(b, c, [next, c]);
      region(c, latch, [], random(depth));
      blocks.push(latch);
    }
    region(next, to, exits, random(depth));
  }
  region(fresh(), undefined, [], 2 + random(2));
  return blocks;
}

export function randomFlow(random) {
  const blocks = structuredBlocks(random);
  for (let changes = random(3); changes > 0; changes--) {
    const at = random(blocks.length);
    const list = blocks[at][random(4) ? 'targets' : 'merges'];
    const other = blocks[at + random(9) - 4] ?? blocks[random(blocks.length)];
    list.splice(random(list.length + 1), random(4) ? 1 : 0, ...(random(5) ? [other] : []));
  }
  const name = (block) => `%b${blocks.indexOf(block)}`;
  const lines = blocks.flatMap((block) => {
    const [merges, targets] = [block.merges.slice(0, 2).map(name), block.targets.map(name)];
    const merge = ['', `OpSelectionMerge ${merges[0]} None`, `OpLoopMerge ${merges.join(' ')} None`][merges.length];
    const plain = ['OpReturn', `OpBranch ${targets[0]}`, `OpBranchConditional %c ${targets.join(' ')}`][targets.length];
    const cases = targets.map((target, at) => (at === 0 ? target : `${at} ${target}`));
    const isSwitch = !plain || (block.isSwitch && targets.length > 0);
    return [`${name(block)} = OpLabel`, merge, isSwitch ? `OpSwitch %n ${cases.join(' ')}` : plain];
  });
  return ['; Version: 1.3', preamble, ...lines.filter(Boolean), 'OpFunctionEnd'].join('\n');
}
