/** `kernel` and `alloc` in Chromium give what plain JavaScript gives, under a policy that forbids `eval`. */
import { expect, test } from 'vitest';
import { describeInChromium, runInChromium, settings } from './chromium.ts';

const body = `const { kernel, alloc } = await import('/polyloom/index.js');
  function blur(target, source, width, height) {
    for (let y = 1; y < height - 1; y++) {
      for (let x = 0; x < width; x++) {
        const i = y * width + x;
        target[i] = (source[i - width] + 2 * source[i] + source[i + width]) / 4;
      }
    }
  }
  const [width, height] = [2001, 1500];
  const source = Uint8ClampedArray.from({ length: width * height }, (_, i) => (i * 7919) % 251);
  const expected = new Uint8ClampedArray(source.length);
  blur(expected, source, width, height);

  const compiled = kernel(blur, { fallback: 'throw' });
  const results = {};
  for (const method of ['async', 'sync']) {
    for (const memory of ['alloc', 'ordinary']) {
      const make = (values) => (memory === 'alloc' ? alloc(Uint8ClampedArray, values) : new Uint8ClampedArray(values));
      const values = [make(source.length), make(source), width, height];
      if (method === 'async') await compiled.async(...values);
      else compiled(...values);
      results[method + ' ' + memory] = values[0].every((value, i) => value === expected[i]);
    }
  }
  return results;`;

describeInChromium('a kernel', () => {
  test.each(settings)('runs compiled when isolated: $isolated, in a worker: $inWorker', async (setting) => {
    const { value } = await runInChromium(body, setting);
    expect(value).toEqual({ 'async alloc': true, 'async ordinary': true, 'sync alloc': true, 'sync ordinary': true });
  });
});
