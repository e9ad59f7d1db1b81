/** The allocator never hands out a byte twice, keeps the margins, and gets everything back. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Arena, type Block, pageBytes } from '../../src/runtime/arena.ts';
import { heapMargin } from '../../src/runtime/program.ts';

const limit = 16 << 20;
const newMemory = () => new WebAssembly.Memory({ initial: heapMargin / pageBytes, maximum: limit / pageBytes });

test('blocks from two arenas over one memory are disjoint, aligned, zero and inside the margins', () => {
  const size = fc.oneof(fc.nat(300), fc.nat(3 << 20));
  const steps = fc.array(fc.record({ owner: fc.nat(1), size, free: fc.option(fc.nat(), { freq: 2 }) }), {
    size: 'medium',
  });
  const property = fc.property(steps, (steps) => {
    const memory = newMemory();
    const arenas = [new Arena(memory), new Arena(memory)];
    const live: { block: Block; owner: number }[] = [];
    for (const { owner, size, free } of steps) {
      if (free !== null) for (const old of live.splice(free % live.length, 1)) arenas[old.owner].free(old.block);
      const block = arenas[owner].allocate(size, limit, 'zero');
      if (!block) continue;
      expect(block.address % 64).toBe(0);
      expect(block.address).toBeGreaterThanOrEqual(Math.max(block.start, heapMargin));
      expect(block.address + size).toBeLessThanOrEqual(Math.min(block.end, memory.buffer.byteLength - heapMargin));
      expect(live.every((other) => other.block.end <= block.start || block.end <= other.block.start)).toBe(true);
      const bytes = Buffer.from(memory.buffer, block.address, size);
      expect(bytes.includes(1)).toBe(false);
      bytes.fill(1);
      live.push({ block, owner });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
}, 60_000);

test('freed neighbours merge, in any order', () => {
  const arena = new Arena(newMemory());
  const blocks: Block[] = [];
  for (let block; (block = arena.allocate(100_000, limit, 'any'));) blocks.push(block);
  for (const parity of [0, 1]) blocks.forEach((block, index) => index % 2 === parity && arena.free(block));
  expect(arena.allocate(15 << 20, limit, 'any')).toBeDefined();
});
