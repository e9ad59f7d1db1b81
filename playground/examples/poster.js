// Ordinary JavaScript, compiled to SIMD WebAssembly on all cores.
// Change a number, or drop a photo of your own on the page.

import { kernel } from 'polyloom';

export default kernel(function poster(src, dst, width, height) {
  const band = 24;
  const vivid = 2;

  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const p = (y * width + x) * 4;
      const luma = (77 * src[p] + 150 * src[p + 1] + 29 * src[p + 2]) >> 8;

      // Brightness goes up in steps, and colour moves away from grey.
      const flat = luma - (luma % band) + band;
      for (let c = 0; c < 3; c++) {
        dst[p + c] = flat + (src[p + c] - luma) * vivid;
      }
      dst[p + 3] = src[p + 3];
    }
  }
});
