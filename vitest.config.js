// Test files run in processes of their own, since each has a heap and a pool of workers.

import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.{js,ts}'],
    pool: 'forks',
    // The default leaves one core idle.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    restoreMocks: true,
    // Child processes inherit it. A test that wants a cache names a folder of its own.
    env: { POLYLOOM_CACHE: 'off' },
  },
});
