// Runs the example pipelines on WebGPU, in Node or in a browser, and measures how far each is from its reference.

import { compile } from 'polyloom/pipeline';
import * as bilateralGrid from '../../../examples/pipelines/bilateral-grid.js';
import * as blur from '../../../examples/pipelines/blur.js';
import * as convolution from '../../../examples/pipelines/convolution.js';
import * as harris from '../../../examples/pipelines/harris.js';
import * as equalization from '../../../examples/pipelines/histogram-equalization.js';
import * as localLaplacian from '../../../examples/pipelines/local-laplacian.js';
import * as matrixProduct from '../../../examples/pipelines/matrix-product.js';
import * as resize from '../../../examples/pipelines/resize.js';
import * as unsharp from '../../../examples/pipelines/unsharp.js';
import { blank, examples } from '../examples/calls.js';

/** The largest error allowed, as a share of the largest value. Equalization rounds an f32 quotient down to a level. */
export const cases = {
  blur: [blur, 0],
  unsharp: [unsharp, 1e-5],
  harris: [harris, 0],
  'histogram-equalization': [equalization, 1 / 255],
  'bilateral-grid': [bilateralGrid, 1e-5],
  'local-laplacian': [localLaplacian, 1e-5],
  resize: [resize, 1e-5],
  'matrix-product': [matrixProduct, 1e-5],
  convolution: [convolution, 1e-5],
};

export async function outcomeOf(name) {
  const [example] = cases[name];
  const run = compile(example.default, {
    target: 'webgpu',
    math: name === 'blur' ? 'exact' : 'fast',
    fallback: 'throw',
  });
  const [[inputs, extents]] = examples[name](example);
  const { data } = await run.async(inputs, extents);
  const expected = blank(data.constructor, extents);
  example.reference(inputs, expected);
  const largest = (values) => values.reduce((most, it) => Math.max(most, Math.abs(it)), 0);
  const error = largest(Array.from(data, (it, at) => it - expected.data[at])) / largest(expected.data);
  return { target: run.explain().target, error };
}
