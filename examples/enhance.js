// Gives a photo more punch in one pass: it sharpens, deepens the colours, adds contrast and darkens the corners.
// polyloom run enhance --input photo.jpg --output out.png

import { kernel } from 'polyloom';

export default kernel(function enhance(src, dst, width, height) {
  const sharpness = 1.2;
  const saturation = 1.35;
  const contrast = 1.15;

  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let sumR = 0;
      let sumG = 0;
      let sumB = 0;
      for (let dy = -2; dy <= 2; dy++) {
        const row = Math.min(height - 1, Math.max(0, y + dy));
        for (let dx = -2; dx <= 2; dx++) {
          const neighbour = (row * width + Math.min(width - 1, Math.max(0, x + dx))) * 4;
          sumR += src[neighbour];
          sumG += src[neighbour + 1];
          sumB += src[neighbour + 2];
        }
      }

      // An unsharp mask: move each pixel away from the mean of the 25 around it.
      const p = (y * width + x) * 4;
      const r = src[p] + sharpness * (src[p] - sumR * 0.04);
      const g = src[p + 1] + sharpness * (src[p + 1] - sumG * 0.04);
      const b = src[p + 2] + sharpness * (src[p + 2] - sumB * 0.04);

      const luma = 0.299 * r + 0.587 * g + 0.114 * b;
      const tone = (luma - 110) * contrast + 118;
      const u = x / width - 0.5;
      const v = y / height - 0.5;
      const vignette = 1 - 0.8 * (u * u + v * v);

      dst[p] = (tone + (r - luma) * saturation) * vignette;
      dst[p + 1] = (tone + (g - luma) * saturation) * vignette;
      dst[p + 2] = (tone + (b - luma) * saturation) * vignette;
      dst[p + 3] = src[p + 3];
    }
  }
});
