// Image kernels. Their C twins are in images.c.

import { picture, uniform } from '../inputs.js';

function grayscale(data) {
  for (let i = 0; i < data.length; i += 4) {
    const luma = 0.299 * data[i] + 0.587 * data[i + 1] + 0.114 * data[i + 2];
    data[i] = data[i + 1] = data[i + 2] = luma;
  }
}

function brightnessContrast(pixels, brightness, contrast) {
  var factor = (259 * (contrast + 255)) / (255 * (259 - contrast));
  for (var i = 0, n = pixels.length; i < n; i += 4) {
    pixels[i] = factor * (pixels[i] - 128) + 128 + brightness;
    pixels[i + 1] = factor * (pixels[i + 1] - 128) + 128 + brightness;
    pixels[i + 2] = factor * (pixels[i + 2] - 128) + 128 + brightness;
  }
}

function alphaBlend(top, bottom, out) {
  for (let p = 0; p < top.length; p += 4) {
    const alpha = top[p + 3];
    for (let c = 0; c < 3; c++) {
      out[p + c] = ((top[p + c] * alpha + bottom[p + c] * (255 - alpha) + 127) / 255) | 0;
    }
    out[p + 3] = 255;
  }
}

function boxBlur(src, dst, width, height, radius) {
  const area = (2 * radius + 1) * (2 * radius + 1);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let sum = 0;
      for (let dy = -radius; dy <= radius; dy++) {
        const row = Math.min(height - 1, Math.max(0, y + dy));
        for (let dx = -radius; dx <= radius; dx++) {
          sum += src[row * width + Math.min(width - 1, Math.max(0, x + dx))];
        }
      }
      dst[y * width + x] = Math.round(sum / area);
    }
  }
}

function convolve3x3(src, dst, w, h, weights) {
  for (let y = 1; y < h - 1; y++) {
    for (let x = 1; x < w - 1; x++) {
      let r = 0,
        g = 0,
        b = 0;
      for (let ky = 0; ky < 3; ky++) {
        for (let kx = 0; kx < 3; kx++) {
          const from = ((y + ky - 1) * w + (x + kx - 1)) * 4;
          const weight = weights[ky * 3 + kx];
          r += src[from] * weight;
          g += src[from + 1] * weight;
          b += src[from + 2] * weight;
        }
      }
      const to = (y * w + x) * 4;
      dst[to] = r;
      dst[to + 1] = g;
      dst[to + 2] = b;
      dst[to + 3] = src[to + 3];
    }
  }
}

function sobel(gray, edges, w, h) {
  for (let y = 1; y < h - 1; ++y) {
    for (let x = 1; x < w - 1; ++x) {
      const i = y * w + x;
      const gx =
        gray[i - w + 1] - gray[i - w - 1] + 2 * (gray[i + 1] - gray[i - 1]) + gray[i + w + 1] - gray[i + w - 1];
      const gy =
        gray[i + w - 1] - gray[i - w - 1] + 2 * (gray[i + w] - gray[i - w]) + gray[i + w + 1] - gray[i - w + 1];
      const magnitude = Math.sqrt(gx * gx + gy * gy);
      edges[i] = magnitude > 255 ? 255 : magnitude;
    }
  }
}

function histogram(rgba, bins) {
  for (let i = 0; i < rgba.length; i += 4) {
    bins[(rgba[i] * 77 + rgba[i + 1] * 150 + rgba[i + 2] * 29) >> 8]++;
  }
}

function bilinearResize(src, srcWidth, srcHeight, dst, dstWidth, dstHeight) {
  const scaleX = (srcWidth - 1) / dstWidth;
  const scaleY = (srcHeight - 1) / dstHeight;
  let offset = 0;
  for (let y = 0; y < dstHeight; y++) {
    const y0 = Math.floor(y * scaleY);
    const fy = y * scaleY - y0;
    for (let x = 0; x < dstWidth; x++) {
      const x0 = Math.floor(x * scaleX);
      const fx = x * scaleX - x0;
      const above = (y0 * srcWidth + x0) * 4;
      const below = above + srcWidth * 4;
      for (let c = 0; c < 4; c++) {
        const top = src[above + c] * (1 - fx) + src[above + 4 + c] * fx;
        const bottom = src[below + c] * (1 - fx) + src[below + 4 + c] * fx;
        dst[offset++] = top * (1 - fy) + bottom * fy;
      }
    }
  }
}

function gamma(src, dst, exponent) {
  for (let i = 0; i < src.length; i++) dst[i] = 255 * Math.pow(src[i] / 255, 1 / exponent);
}

function mandelbrot(counts, width, height, maxIterations) {
  for (let py = 0; py < height; py++) {
    for (let px = 0; px < width; px++) {
      const cx = (px / width) * 3.5 - 2.5;
      const cy = (py / height) * 2 - 1;
      let x = 0;
      let y = 0;
      let n = 0;
      while (x * x + y * y <= 4 && n < maxIterations) {
        const next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        n++;
      }
      counts[py * width + px] = n;
    }
  }
}

function gameOfLife(cells, next, cols, rows) {
  for (let r = 0; r < rows; r++) {
    for (let c = 0; c < cols; c++) {
      let neighbours = 0;
      for (let dr = -1; dr <= 1; dr++) {
        for (let dc = -1; dc <= 1; dc++) {
          if (dr === 0 && dc === 0) continue;
          neighbours += cells[((r + dr + rows) % rows) * cols + ((c + dc + cols) % cols)];
        }
      }
      const alive = cells[r * cols + c] === 1;
      next[r * cols + c] = neighbours === 3 || (alive && neighbours === 2) ? 1 : 0;
    }
  }
}

const rgba = (width, height, seed) => picture(Uint8ClampedArray, width, height, 4, seed);
const gray = (width, height) => picture(Uint8Array, width, height, 1);
const blank = (width, height) => new Uint8ClampedArray(width * height * 4);
const sharpen = Float32Array.of(-0.1, -0.4, -0.1, -0.4, 3, -0.4, -0.1, -0.4, -0.1);

export default [
  { fn: grayscale, inputs: () => [rgba(1920, 1080)] },
  { fn: brightnessContrast, inputs: () => [rgba(1920, 1080), 10, 40] },
  { fn: alphaBlend, inputs: () => [rgba(1920, 1080), rgba(1920, 1080, 2), blank(1920, 1080)] },
  { fn: boxBlur, inputs: () => [gray(800, 600), new Uint8Array(800 * 600), 800, 600, 2] },
  { fn: convolve3x3, inputs: () => [rgba(800, 600), blank(800, 600), 800, 600, sharpen] },
  { fn: sobel, inputs: () => [gray(1920, 1080), new Uint8Array(1920 * 1080), 1920, 1080] },
  { fn: histogram, inputs: () => [rgba(2560, 1440), new Uint32Array(256)] },
  { fn: bilinearResize, inputs: () => [rgba(1280, 720), 1280, 720, blank(960, 540), 960, 540] },
  { fn: gamma, inputs: () => [gray(640, 480), new Uint8ClampedArray(640 * 480), 2.2] },
  { fn: mandelbrot, inputs: () => [new Uint16Array(480 * 320), 480, 320, 200] },
  {
    fn: gameOfLife,
    inputs: () => [uniform(Uint8Array, 800 * 600, 0, 2), new Uint8Array(800 * 600), 800, 600],
  },
];
