// Each pixel loops for as long as it needs.
// Lanes that are done wait under a mask.

import { kernel } from 'polyloom';

export default kernel(function mandelbrot(pixels, width, height) {
  const limit = 48;
  const scale = 2.4 / height;

  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const cr = (x - width * 0.68) * scale;
      const ci = (y - height * 0.5) * scale;
      let zr = 0;
      let zi = 0;
      let n = 0;
      while (n < limit && zr * zr + zi * zi < 4) {
        const next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
        n++;
      }

      // The photo shows through inside the set.
      const p = (y * width + x) * 4;
      if (n < limit) {
        pixels[p] = n * 9;
        pixels[p + 1] = 12 + n * 6;
        pixels[p + 2] = 48 + n * 5;
      }
    }
  }
});
