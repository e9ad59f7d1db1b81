// Each example gives its reference's result bit for bit, at sizes that no split or vector divides.

import { join } from 'node:path';
import { compile } from 'polyloom/pipeline';
import { describe, expect, test } from 'vitest';
import { withoutSchedules } from '../../../bench/pipelines/unscheduled.js';
import { projectRoot } from '../../scratch.js';
import { blank, examples } from './calls.js';

describe.for(['manual', 'auto'])('with the %s schedule', (schedule) => {
  test.for(Object.keys(examples))('%s equals its reference', async (name) => {
    const path = join(projectRoot, `examples/pipelines/${name}.js`);
    const example = await (schedule === 'auto' ? withoutSchedules(() => import(`${path}?unscheduled`)) : import(path));
    const run = compile(example.default, { schedule });
    for (const [inputs, extents] of examples[name](example)) {
      const { data } = run(inputs, extents);
      const expected = blank(data.constructor, extents);
      example.reference(inputs, expected);
      expect(expected.data.every(Number.isFinite)).toBe(true);
      expect([...data], `extents ${extents.join()}`).toEqual([...expected.data]);
    }
  });
});
