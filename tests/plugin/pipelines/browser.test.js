// Pixels from a canvas, through a pipeline that the plugin has built, and back.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as plugin from 'polyloom/plugin';
import { expect, test } from 'vitest';
import { bundlers } from '../../../bench/bundlers/bundlers.js';
import { runtimeBytesIn } from '../../../bench/bundlers/size.js';
import { describeInChromium, resultOfPage } from '../../browser/chromium.ts';
import { project } from '../project.js';

const main = `import { alloc, compile, fromImageData, func, image, input, select, toImageData, u8, vars } from 'polyloom/pipeline';

  const side = 256;
  const context = new OffscreenCanvas(side, side).getContext('2d');
  context.fillStyle = 'rgb(10, 100, 200)';
  context.fillRect(0, 0, side, side);

  const [x, y, c] = vars('x', 'y', 'c');
  const photo = input('photo', u8, 3);
  const invert = compile(func('inverted', [x, y, c], select(c.lt(3), photo.at(x, y, c).xor(255), photo.at(x, y, c))));

  const shown = (picture) => {
    context.putImageData(toImageData(picture), 0, 0);
    return context.getImageData(side - 1, side - 1, 1, 1).data.join();
  };
  globalThis.result = (async () => {
    const pixels = context.getImageData(0, 0, side, side);
    const shared = image(alloc(Uint8Array, 4 * side * side), [side, side, 4], { strides: [4, 4 * side, 1] });
    return [
      shown(invert({ photo: fromImageData(pixels) }, [side, side, 4])),
      shown(await invert.async({ photo: fromImageData(pixels) }, shared)),
      shown(invert({ photo: fromImageData(pixels, { channels: 3 }) }, [side, side, 3])),
      shown(fromImageData(pixels, { type: Float32Array })),
      shown(fromImageData(pixels, { channels: 1, type: Uint16Array })),
    ];
  })();`;

describeInChromium('a built pipeline on a canvas', () => {
  test('runs with and without isolation, and without the compiler', { timeout: 300_000 }, async () => {
    const { folder } = project({
      'main.js': main,
      'out/index.html': '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/main.js"></script>',
    });
    await bundlers.esbuild(folder, 'main.js', join(folder, 'out'), plugin);
    expect(runtimeBytesIn(join(folder, 'out'))).toBeLessThan(40_000);
    const contentOf = (url) => {
      const file = join(folder, 'out', url === '/' ? 'index.html' : url);
      return existsSync(file) ? readFileSync(file) : undefined;
    };
    const [inverted, original, grey] = ['245,155,55,255', '10,100,200,255', '84,84,84,255'];
    for (const isolated of [true, false]) {
      const { value } = await resultOfPage(contentOf, isolated, "script-src 'self' 'wasm-unsafe-eval'");
      expect(value).toEqual([inverted, inverted, inverted, original, grey]);
    }
  });
});
