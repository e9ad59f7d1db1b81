// Turns a photo into a pencil sketch with the Sobel operator. The allocation stays JavaScript; the loops are compiled.
// polyloom run sketch --input photo.jpg --output out.png

import { kernel } from 'polyloom';

export default kernel(function sketch(src, dst, width, height) {
  const gray = new Uint8Array(width * height);
  dst.fill(255);

  for (let i = 0; i < gray.length; i++) {
    gray[i] = (77 * src[4 * i] + 150 * src[4 * i + 1] + 29 * src[4 * i + 2]) >> 8;
  }

  for (let y = 1; y < height - 1; y++) {
    for (let x = 1; x < width - 1; x++) {
      const i = y * width + x;
      const left = gray[i - width - 1] + 2 * gray[i - 1] + gray[i + width - 1];
      const right = gray[i - width + 1] + 2 * gray[i + 1] + gray[i + width + 1];
      const above = gray[i - width - 1] + 2 * gray[i - width] + gray[i - width + 1];
      const below = gray[i + width - 1] + 2 * gray[i + width] + gray[i + width + 1];
      dst[4 * i] = dst[4 * i + 1] = dst[4 * i + 2] = 255 - Math.abs(right - left) - Math.abs(below - above);
    }
  }
});
