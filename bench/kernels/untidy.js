// Kernels of the other files, rewritten with running pointers, count-down and `while` loops. Each takes its twin's inputs.

export function grayscale(data) {
  let p = 0;
  let left = data.length >> 2;
  while (left--) {
    const luma = 0.299 * data[p] + 0.587 * data[p + 1] + 0.114 * data[p + 2];
    data[p++] = luma;
    data[p++] = luma;
    data[p++] = luma;
    p++;
  }
}

export function alphaBlend(top, bottom, out) {
  let p = 0;
  const end = top.length;
  while (p !== end) {
    const alpha = top[p + 3];
    let c = 3;
    do {
      out[p] = ((top[p] * alpha + bottom[p] * (255 - alpha) + 127) / 255) | 0;
      p++;
    } while (--c);
    out[p++] = 255;
  }
}

export function sobel(gray, edges, w, h) {
  let i = w + 1;
  let rows = h - 2;
  while (rows-- > 0) {
    for (let left = w - 2; left > 0; left--) {
      const up = i - w;
      const down = i + w;
      const gx = gray[up + 1] - gray[up - 1] + 2 * (gray[i + 1] - gray[i - 1]) + gray[down + 1] - gray[down - 1];
      const gy = gray[down - 1] - gray[up - 1] + 2 * (gray[down] - gray[up]) + gray[down + 1] - gray[up + 1];
      const magnitude = Math.sqrt(gx * gx + gy * gy);
      edges[i++] = magnitude > 255 ? 255 : magnitude;
    }
    i += 2;
  }
}

export function histogram(rgba, bins) {
  let p = 0;
  while (p < rgba.length && p + 2 < rgba.length) {
    bins[(rgba[p++] * 77 + rgba[p++] * 150 + rgba[p++] * 29) >> 8]++;
    p++;
  }
}

export function matmul(a, b, c, n) {
  let q = 0;
  let row = 0;
  while (row < n * n) {
    let column = 0;
    while (column < n) {
      let sum = 0;
      let p = row;
      let r = column++;
      for (let k = n; k; k--, r += n) sum += a[p++] * b[r];
      c[q++] = sum;
    }
    row += n;
  }
}
