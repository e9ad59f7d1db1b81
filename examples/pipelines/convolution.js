// A convolution layer of a neural network, with a bias and a rectifier. Eight channels of four pixels stay in registers.
// polyloom explain convolution
// polyloom bench convolution

import { alloc } from 'polyloom';
import { f32, func, image, input, max, rdom, vars } from 'polyloom/pipeline';

const [c, x, y, ci, xi] = vars('c', 'x', 'y', 'ci', 'xi');
/** By channel, column and row. */
const features = input('features', f32, 3);
/** By output channel, input channel, column and row. */
const weights = input('weights', f32, 4);
const bias = input('bias', f32, 1);

const r = rdom([1, 2, 3].map((dimension) => [0, weights.dim(dimension).extent]));
const term = weights.at(c, r.x, r.y, r.z).mul(features.at(r.x, x.add(r.y), y.add(r.z)));
const total = func('total', [c, x, y], bias.at(c));
const accumulate = total.update([c, x, y], total.at(c, x, y).add(term));
const activated = func('activated', [c, x, y], max(total.at(c, x, y), 0));

activated.tile(c, x, c, x, ci, xi, 8, 4).reorder(ci, xi, x, c, y).parallel(y).vectorize(ci).unroll(xi);
total.computeAt(activated, x).vectorize(c, 8).unroll(x);
accumulate.reorder(c, x, r.x, r.y, r.z).vectorize(c, 8).unroll(x);

export default activated;

function waves(...extents) {
  const length = extents.reduce((a, b) => a * b);
  return image(
    alloc(
      Float32Array,
      Array.from({ length }, (_, i) => Math.sin(i * length)),
    ),
    extents,
  );
}

export function inputs(channels = 64, width = 56, height = 56) {
  const features = waves(channels, width + 2, height + 2);
  return [{ features, weights: waves(channels, channels, 3, 3), bias: waves(channels) }, [channels, width, height]];
}

export function reference({ features, weights, bias }, output) {
  const [channels, width, height] = output.extents;
  const [, inputChannels, columns, rows] = weights.extents;
  const total = new Float32Array(channels);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      total.set(bias.data);
      for (let dy = 0, weight = 0; dy < rows; dy++) {
        // The channels of neighbouring columns lie end to end.
        const start = ((y + dy) * features.extents[1] + x) * inputChannels;
        for (let i = start; i < start + columns * inputChannels; i++) {
          for (let c = 0; c < channels; c++) total[c] += Math.fround(weights.data[weight++] * features.data[i]);
        }
      }
      for (let c = 0; c < channels; c++) output.data[(y * width + x) * channels + c] = Math.max(total[c], 0);
    }
  }
}
