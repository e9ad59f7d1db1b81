// The C twins of images.js.

#include "twins.h"

void grayscale(u8 *restrict data, int length) {
  for (int i = 0; i < length; i += 4)
    data[i] = data[i + 1] = data[i + 2] = clamped(0.299 * data[i] + 0.587 * data[i + 1] + 0.114 * data[i + 2]);
}

void brightnessContrast(u8 *restrict pixels, double brightness, double contrast, int length) {
  double factor = (259 * (contrast + 255)) / (255 * (259 - contrast));
  for (int i = 0; i < length; i += 4)
    for (int c = 0; c < 3; c++) pixels[i + c] = clamped(factor * (pixels[i + c] - 128) + 128 + brightness);
}

void alphaBlend(const u8 *restrict top, const u8 *restrict bottom, u8 *restrict out, int length) {
  for (int p = 0; p < length; p += 4) {
    int alpha = top[p + 3];
    for (int c = 0; c < 3; c++) out[p + c] = (top[p + c] * alpha + bottom[p + c] * (255 - alpha) + 127) / 255;
    out[p + 3] = 255;
  }
}

void boxBlur(const u8 *restrict src, u8 *restrict dst, int width, int height, int radius) {
  double area = (2 * radius + 1) * (2 * radius + 1);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int sum = 0;
      for (int dy = -radius; dy <= radius; dy++) {
        int row = minInt(height - 1, maxInt(0, y + dy));
        for (int dx = -radius; dx <= radius; dx++) sum += src[row * width + minInt(width - 1, maxInt(0, x + dx))];
      }
      dst[y * width + x] = (int)(sum / area + 0.5);
    }
}

void convolve3x3(const u8 *restrict src, u8 *restrict dst, int w, int h, const float *restrict weights) {
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      double r = 0, g = 0, b = 0;
      for (int ky = 0; ky < 3; ky++)
        for (int kx = 0; kx < 3; kx++) {
          int from = ((y + ky - 1) * w + (x + kx - 1)) * 4;
          double weight = weights[ky * 3 + kx];
          r += src[from] * weight;
          g += src[from + 1] * weight;
          b += src[from + 2] * weight;
        }
      int to = (y * w + x) * 4;
      dst[to] = clamped(r);
      dst[to + 1] = clamped(g);
      dst[to + 2] = clamped(b);
      dst[to + 3] = src[to + 3];
    }
}

void sobel(const u8 *restrict gray, u8 *restrict edges, int w, int h) {
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      int i = y * w + x;
      int gx = gray[i - w + 1] - gray[i - w - 1] + 2 * (gray[i + 1] - gray[i - 1]) + gray[i + w + 1] - gray[i + w - 1];
      int gy = gray[i + w - 1] - gray[i - w - 1] + 2 * (gray[i + w] - gray[i - w]) + gray[i + w + 1] - gray[i - w + 1];
      double magnitude = __builtin_sqrt(gx * gx + gy * gy);
      edges[i] = (int)(magnitude > 255 ? 255 : magnitude);
    }
}

void histogram(const u8 *restrict rgba, uint32_t *restrict bins, int length) {
  for (int i = 0; i < length; i += 4) bins[(rgba[i] * 77 + rgba[i + 1] * 150 + rgba[i + 2] * 29) >> 8]++;
}

void bilinearResize(const u8 *restrict src, int srcWidth, int srcHeight, u8 *restrict dst, int dstWidth,
                    int dstHeight) {
  double scaleX = (srcWidth - 1.0) / dstWidth, scaleY = (srcHeight - 1.0) / dstHeight;
  for (int y = 0; y < dstHeight; y++) {
    int y0 = y * scaleY;
    double fy = y * scaleY - y0;
    for (int x = 0; x < dstWidth; x++) {
      int x0 = x * scaleX;
      double fx = x * scaleX - x0;
      int above = (y0 * srcWidth + x0) * 4, below = above + srcWidth * 4;
      for (int c = 0; c < 4; c++) {
        double top = src[above + c] * (1 - fx) + src[above + 4 + c] * fx;
        double bottom = src[below + c] * (1 - fx) + src[below + 4 + c] * fx;
        *dst++ = clamped(top * (1 - fy) + bottom * fy);
      }
    }
  }
}

void gamma(const u8 *restrict src, u8 *restrict dst, double exponent, int length) {
  for (int i = 0; i < length; i++) dst[i] = clamped(255 * mathPow(src[i] / 255.0, 1 / exponent));
}

void mandelbrot(uint16_t *restrict counts, int width, int height, int maxIterations) {
  for (int py = 0; py < height; py++)
    for (int px = 0; px < width; px++) {
      double cx = ((double)px / width) * 3.5 - 2.5, cy = ((double)py / height) * 2 - 1, x = 0, y = 0;
      int n = 0;
      while (x * x + y * y <= 4 && n < maxIterations) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        n++;
      }
      counts[py * width + px] = n;
    }
}

void gameOfLife(const u8 *restrict cells, u8 *restrict next, int cols, int rows) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < cols; c++) {
      int neighbours = 0;
      for (int dr = -1; dr <= 1; dr++)
        for (int dc = -1; dc <= 1; dc++) {
          if (dr == 0 && dc == 0) continue;
          neighbours += cells[((r + dr + rows) % rows) * cols + (c + dc + cols) % cols];
        }
      int alive = cells[r * cols + c] == 1;
      next[r * cols + c] = neighbours == 3 || (alive && neighbours == 2);
    }
}
