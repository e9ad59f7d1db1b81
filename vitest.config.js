// A test file has a process of its own where it needs a fresh heap, pool of workers, device or environment. The others share
// one, and so load the compiler once and find it warm.

import { defineConfig } from 'vitest/config';

export const usual = {
  pool: 'forks',
  // The default leaves one core idle.
  maxWorkers: '100%',
  testTimeout: 60_000,
  hookTimeout: 60_000,
  restoreMocks: true,
  // Child processes inherit it. A test that wants a cache names a folder of its own.
  env: { POLYLOOM_CACHE: 'off' },
};

const sharing = [
  'tests/{core,js,llvm,loops,polyhedral,presburger,scev,spirv,ssa,structure}/**/*.test.{js,ts}',
  'tests/pipeline/{auto,funcs,language,lower}/**/*.test.{js,ts}',
  'tests/kernel/*.test.js',
];

export default defineConfig({
  test: {
    projects: [
      { test: { ...usual, name: 'apart', include: ['tests/**/*.test.{js,ts}'], exclude: sharing } },
      { test: { ...usual, name: 'shared', include: sharing, isolate: false } },
    ],
  },
});
