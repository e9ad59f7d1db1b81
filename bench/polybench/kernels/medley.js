// The recursive filter and the dynamic programs of PolyBench. The C twins are in medley.c.

function deriche(w, h, alpha, input, output, forward, backward) {
  const decay = Math.exp(-alpha);
  const k = ((1 - decay) * (1 - decay)) / (1 + 2 * alpha * decay - Math.exp(2 * alpha));
  const a1 = k;
  const a2 = k * decay * (alpha - 1);
  const a3 = k * decay * (alpha + 1);
  const a4 = -k * Math.exp(-2 * alpha);
  const b1 = Math.pow(2, -alpha);
  const b2 = -Math.exp(-2 * alpha);
  const gain = 1;

  for (let i = 0; i < w; i++) {
    let y1 = 0;
    let y2 = 0;
    let x1 = 0;
    for (let j = 0; j < h; j++) {
      forward[i * h + j] = a1 * input[i * h + j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = input[i * h + j];
      y2 = y1;
      y1 = forward[i * h + j];
    }
  }
  for (let i = 0; i < w; i++) {
    let y1 = 0;
    let y2 = 0;
    let x1 = 0;
    let x2 = 0;
    for (let j = h - 1; j >= 0; j--) {
      backward[i * h + j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = input[i * h + j];
      y2 = y1;
      y1 = backward[i * h + j];
    }
  }
  for (let i = 0; i < w; i++) {
    for (let j = 0; j < h; j++) output[i * h + j] = gain * (forward[i * h + j] + backward[i * h + j]);
  }

  for (let j = 0; j < h; j++) {
    let x1 = 0;
    let y1 = 0;
    let y2 = 0;
    for (let i = 0; i < w; i++) {
      forward[i * h + j] = a1 * output[i * h + j] + a2 * x1 + b1 * y1 + b2 * y2;
      x1 = output[i * h + j];
      y2 = y1;
      y1 = forward[i * h + j];
    }
  }
  for (let j = 0; j < h; j++) {
    let x1 = 0;
    let x2 = 0;
    let y1 = 0;
    let y2 = 0;
    for (let i = w - 1; i >= 0; i--) {
      backward[i * h + j] = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
      x2 = x1;
      x1 = output[i * h + j];
      y2 = y1;
      y1 = backward[i * h + j];
    }
  }
  for (let i = 0; i < w; i++) {
    for (let j = 0; j < h; j++) output[i * h + j] = gain * (forward[i * h + j] + backward[i * h + j]);
  }
}

function floydWarshall(n, path) {
  for (let k = 0; k < n; k++) {
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) {
        const through = path[i * n + k] + path[k * n + j];
        path[i * n + j] = path[i * n + j] < through ? path[i * n + j] : through;
      }
    }
  }
}

function nussinov(n, bases, table) {
  for (let i = n - 1; i >= 0; i--) {
    for (let j = i + 1; j < n; j++) {
      if (j - 1 >= 0) table[i * n + j] = Math.max(table[i * n + j], table[i * n + j - 1]);
      if (i + 1 < n) table[i * n + j] = Math.max(table[i * n + j], table[(i + 1) * n + j]);
      if (j - 1 >= 0 && i + 1 < n) {
        if (i < j - 1) {
          const bond = bases[i] + bases[j] === 3 ? 1 : 0;
          table[i * n + j] = Math.max(table[i * n + j], table[(i + 1) * n + j - 1] + bond);
        } else {
          table[i * n + j] = Math.max(table[i * n + j], table[(i + 1) * n + j - 1]);
        }
      }
      for (let k = i + 1; k < j; k++) {
        table[i * n + j] = Math.max(table[i * n + j], table[i * n + k] + table[(k + 1) * n + j]);
      }
    }
  }
}

export default [
  {
    name: 'deriche',
    fn: deriche,
    sizes: { w: 1500, h: 800 },
    data: ({ w, h }, make) => [0.25, ...Array.from({ length: 4 }, () => make.uniform(Float32Array, w * h, 0, 1))],
  },
  {
    name: 'floyd-warshall',
    fn: floydWarshall,
    sizes: { n: 400 },
    data: ({ n }, make) => [make.uniform(Int32Array, n * n, 1, 1000)],
  },
  {
    name: 'nussinov',
    fn: nussinov,
    sizes: { n: 600 },
    data: ({ n }, make) => [make.uniform(Int32Array, n, 0, 4), make.zeros(Int32Array, n * n)],
  },
];
