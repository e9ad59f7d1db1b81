// `npm run test:native`: the tests of kernels and pipelines, with 'native' as the default target.

import { defineConfig } from 'vitest/config';
import { usual } from '../../vitest.config.js';

export default defineConfig({
  test: {
    ...usual,
    include: ['tests/{kernel,pipeline,polyhedral,fuzz}/**/*.test.js'],
    setupFiles: ['tests/native/default-target.js'],
    testTimeout: 600_000,
  },
});
