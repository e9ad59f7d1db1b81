// Random schedule calls for a random algorithm. Many are illegal, and only those that `compile` accepts are kept.

const tails = [
  'auto',
  'auto',
  'guardWithIf',
  'roundUp',
  'shiftInwards',
  'predicateLoads',
  'predicateStores',
  'roundUpAndBlend',
  'shiftInwardsAndBlend',
];

/** `isLegal` tells whether a list of calls is accepted. */
export function randomSchedule(random, { funcs }, isLegal, onGpu = false) {
  const pick = (list) => random.pick(list);
  const calls = [];
  const attempt = (text) => isLegal([...calls, text]) && calls.push(text);
  let made = 0;
  const fresh = () => `v('v${made++}')`;
  const loopsOf = new Map();

  function transform(stage, loops) {
    const [a, b] = [pick(loops), pick(loops)];
    const factor = pick([2, 2, 3, 4, 4, 5, 8, 16, 'max(count, 1)']);
    const lanes = pick([2, 3, 4, 4, 8, 8, 16, 64]);
    const other = fresh();
    pick([
      ...Array(3).fill(
        () => attempt(`${stage}.split(${a}, ${a}, ${other}, ${factor}, '${pick(tails)}')`) && loops.push(other),
      ),
      ...Array(2).fill(() => a !== b && attempt(`${stage}.reorder(${a}, ${b})`)),
      () =>
        a !== b &&
        attempt(`${stage}.fuse(${a}, ${b}, ${other})`) &&
        loops.splice(0, loops.length, other, ...loops.filter((it) => it !== a && it !== b)),
      ...Array(2).fill(() => attempt(`${stage}.vectorize(${a}, ${lanes})`)),
      () => attempt(`${stage}.vectorize(${a})`),
      () => attempt(`${stage}.unroll(${a}${pick(['', ', 2', ', 3'])})`),
      () => attempt(`${stage}.parallel(${a})`),
      () => attempt(`${stage}.atomic().${pick(['parallel', 'vectorize'])}(${a}, 4)`),
      () => attempt(`${stage}.specialize(shift.lt(1)).${pick(['vectorize', 'unroll'])}(${a}, 4)`),
    ])();
  }

  /** Returns the loops over blocks, where other funcs are most worth computing. */
  function spread(stage, loops, isRoot) {
    const [a, b] = [pick(loops), pick(loops)];
    const [first, second] = [fresh(), fresh()];
    const side = () => pick([2, 3, 4, 4, 8, 8, 'max(count, 1)']);
    const start = random.chance(0.3) ? `${stage}.atomic()` : stage;
    const tile = () =>
      a !== b && attempt(`${start}.gpuTile(${a}, ${b}, ${first}, ${second}, ${side()}, ${side()})`)
        ? loops.push(first, second)
        : attempt(`${start}.gpuTile(${a}, ${first}, ${side()})`) && loops.push(first);
    const threads = () => attempt(`${start}.gpuThreads(${[...new Set([a, b])].join(', ')})`);
    const special = () => attempt(`${start}.specialize(shift.lt(1)).gpuTile(${a}, ${first}, ${side()})`) && tile();
    const blocks = () => attempt(`${start}.gpuBlocks(${a})`);
    pick(
      isRoot ? [tile, tile, tile, tile, tile, special, blocks, threads] : [threads, threads, threads, threads, tile],
    )();
    return [a, a, a, b];
  }

  for (const func of funcs.toReversed()) {
    const { name, rank, updates } = func;
    const own = ['x', 'y', 'c'].slice(0, rank);
    const hosts = [...loopsOf].flatMap(([host, loops]) => loops.map((loop) => `${host}, ${loop}`));
    const kind = func === funcs.at(-1) ? 'output' : pick(['inline', 'root', 'at', 'at', 'at', 'at']);
    if (kind === 'inline') continue;
    const tryPlaces = (verb) => [1, 2, 3, 4].some(() => attempt(`${name}.${verb}At(${pick(hosts)})`));
    const isPlaced = kind === 'at' && tryPlaces('compute');
    if (isPlaced) pick([() => attempt(`${name}.storeRoot()`), () => tryPlaces('store'), () => {}])();
    else if (kind !== 'output') attempt(`${name}.computeRoot()`);
    const stages = [
      [name, [...own]],
      ...updates.map(({ pure, domain }, at) => [`${name}u${at}`, [...pure, ...(domain?.variables ?? [])]]),
    ];
    for (const [stage, loops] of stages)
      for (let left = random.integer(0, onGpu ? 2 : 4); left > 0; left--) transform(stage, loops);
    const likely = stages.flatMap(([stage, loops]) =>
      onGpu && random.chance(0.9) ? spread(stage, loops, !isPlaced) : [],
    );
    loopsOf.set(name, [...new Set(stages.flatMap(([, loops]) => loops)), ...likely]);
    const [stage, loops] = pick(stages);
    pick([
      ...Array(6).fill(() => {}),
      () => attempt(`${name}.reorderStorage(${own.toReversed().join(', ')})`),
      () => attempt(`${name}.alignStorage(${pick(own)}, 4)`),
      () => attempt(`${name}.foldStorage(${pick(own)}, 64)`),
      () => attempt(`${name}.in().computeRoot()`),
      () => attempt(`${name}.cloneIn(${pick(funcs).name}).computeRoot()`),
      () => attempt(`${name}.hoistStorageRoot()`),
      () => attempt(`src.in().computeAt(${name}, ${pick(loops)})`),
      () => attempt(`${name}.computeWith(${pick(funcs).name}, ${pick(own)})`),
      () => stage !== name && attempt(`${stage}.specialize(shift.lt(0)).rfactor(${pick(loops)}, v('w')).computeRoot()`),
      () => stage !== name && attempt(`${stage}.rfactor(${pick(loops)}, v('u')).computeRoot()`),
    ])();
  }
  return calls;
}
