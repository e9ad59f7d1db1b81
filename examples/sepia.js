// A filter that works in place, as canvas code often does.
// polyloom run sepia --input photo.jpg --output out.jpg

import { kernel } from 'polyloom';

export default kernel(function sepia(pixels) {
  for (let i = 0; i < pixels.length; i += 4) {
    const r = pixels[i];
    const g = pixels[i + 1];
    const b = pixels[i + 2];
    pixels[i] = 0.393 * r + 0.769 * g + 0.189 * b;
    pixels[i + 1] = 0.349 * r + 0.686 * g + 0.168 * b;
    pixels[i + 2] = 0.272 * r + 0.534 * g + 0.131 * b;
  }
});
