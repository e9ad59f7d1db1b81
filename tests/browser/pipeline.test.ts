/** A pipeline in Chromium gives what plain JavaScript gives, under a policy that forbids `eval`. */
import { expect, test } from 'vitest';
import { describeInChromium, runInChromium, settings } from './chromium.ts';

const body = `const { vars, input, func, compile, image, u16 } = await import('/polyloom/pipeline.js');
  const [x, y, yi] = vars('x', 'y', 'yi');
  const src = input('src', u16, 2);
  const across = func('across', [x, y], src.at(x, y).add(src.at(x.add(1), y)).div(2));
  const down = func('down', [x, y], across.at(x, y).add(across.at(x, y.add(1))).div(2));
  down.split(y, y, yi, 32).parallel(y).vectorize(x, 16);
  across.storeAt(down, y).computeAt(down, yi).vectorize(x, 16);
  const run = compile(down);

  const [width, height] = [2001, 999];
  const data = Uint16Array.from({ length: (width + 1) * (height + 1) }, (_, i) => (i * 7919) % 30011);
  const mean = (i) => (data[i] + data[i + 1]) >> 1;
  const isRight = (value, at) => {
    const i = at + Math.floor(at / width);
    return value === (mean(i) + mean(i + width + 1)) >> 1;
  };
  const args = [{ src: image(data, [width + 1, height + 1]) }, [width, height]];
  let placed = false;
  try {
    run(args[0], [width + 1, height]);
  } catch (error) {
    placed = /at .*test\\.js:/.test(error.message);
  }
  return { async: (await run.async(...args)).data.every(isRight), sync: run(...args).data.every(isRight), placed };`;

describeInChromium('a pipeline', () => {
  test.each(settings)('runs when isolated: $isolated, in a worker: $inWorker', async (setting) => {
    const { value } = await runInChromium(body, setting);
    expect(value).toEqual({ async: true, sync: true, placed: true });
  });
});
