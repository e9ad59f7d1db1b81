// Makes 'native' the default target, so that the tests of kernels and pipelines run on it as they are.

import { vi } from 'vitest';

const onNative = vi.hoisted(() => (defaults) => async (importOriginal) => {
  const original = await importOriginal();
  const settingsOf = (options) => {
    const settings = original.settingsOf(options);
    return options?.target ? settings : { ...settings, ...defaults };
  };
  return { ...original, settingsOf };
});

vi.mock('../../src/driver/options.ts', onNative({ target: 'native' }));
vi.mock('../../src/driver/pipeline/options.ts', onNative({ target: 'native', fallback: 'throw' }));
