// The rows of the table. A case gives a scheduled func, its arguments, an image to fill, and what that has to hold.

import { alloc } from 'polyloom';
import { f32, func, image, input, repeatEdge, u16, vars } from 'polyloom/pipeline';
import { canny, guidedFilter, pullPush } from './filters.js';
import { demosaic, nonLocalMeans, opticalFlow } from './more.js';
import { isUnscheduled } from './unscheduled.js';
import { bloom, threshold, topHat } from './unseen.js';

export const [width, height] = [2560, 1920];

let copies = 0;
const example = (name) =>
  import(`../../examples/pipelines/${name}.js${isUnscheduled() ? `?unscheduled${copies++}` : ''}`);
const product = (extents) => extents.reduce((a, b) => a * b);
const blank = (Type, extents, mins) => image(alloc(Type, product(extents)), extents, { mins });

/** Waves with noise on them, from 0 to 255 in integers and from 0 to 1 in floats. The margin lies around the frame. */
function photo(Type, planes, margin = 0) {
  const [columns, rows] = [width + 2 * margin, height + 2 * margin];
  const extents = planes > 1 ? [columns, rows, planes] : [columns, rows];
  const result = blank(Type, extents, [0 - margin, 0 - margin, 0].slice(0, extents.length));
  const white = Type === Float32Array ? 1 : 255;
  const wave = Float64Array.from({ length: columns }, (_, x) => Math.sin(x / 90));
  for (let row = 0, i = 0, noise = 1; row < rows * planes; row++) {
    const swell = 0.35 * Math.cos(row / 70);
    for (let x = 0; x < columns; x++) {
      noise = (Math.imul(noise, 1664525) + 1013904223) | 0;
      result.data[i++] = white * (0.5 + swell * wave[x] + noise / 2 ** 34);
    }
  }
  return result;
}

function filled(reference, inputs, Type, extents) {
  const output = image(new Type(product(extents)), extents);
  reference(inputs, output);
  return output.data;
}

/** A pipeline whose input has the size of the frame. */
function wholeCase({ output, reference, parameters, extents }, Type, planes) {
  const inputs = { photo: photo(Type, planes), ...parameters };
  return { output, inputs, target: blank(Type, extents), expected: () => filled(reference, inputs, Type, extents) };
}

/** A stencil with no boundary condition. The reference repeats the edge, so its result is cut down to the frame. */
function marginCase({ output, reference }, Type, planes, margin) {
  const inputs = { photo: photo(Type, planes, margin) };
  function expected() {
    const [columns, rows] = inputs.photo.extents;
    const whole = filled(reference, inputs, Type, [columns, rows]);
    const frame = new Type(width * height);
    for (let y = 0; y < height; y++) {
      const start = (y + margin) * columns + margin;
      frame.set(whole.subarray(start, start + width), y * width);
    }
    return frame;
  }
  return { output, inputs, target: blank(Type, [width, height]), expected };
}

const exampleCase = (name, Type, planes) => async () => {
  const { default: output, reference, parameters, outputSize } = await example(name);
  const extents = [...(outputSize?.(width, height) ?? [width, height]), ...(planes > 1 ? [planes] : [])];
  return wholeCase({ output, reference, parameters, extents }, Type, planes);
};

/** An example that brings its own inputs. */
const ownCase = (name) => async () => {
  const { default: output, reference, inputs: make } = await example(name);
  const [inputs, extents] = make();
  const target = blank(Float32Array, extents);
  return { output, inputs, target, expected: () => filled(reference, inputs, Float32Array, extents) };
};

async function harris(source) {
  const { cornerResponse, referenceResponse } = await example('harris');
  return { output: cornerResponse(source), reference: referenceResponse, extents: [width, height] };
}

/** Their geometric mean is the headline. As in Halide's own apps, only the unsharp mask has a boundary condition. */
export const mainCases = {
  async blur() {
    const { blur, reference } = await example('blur');
    return marginCase({ output: blur(input('photo', u16, 2)), reference }, Uint16Array, 1, 1);
  },
  unsharp: exampleCase('unsharp', Float32Array, 3),
  harris: async () => marginCase(await harris(input('photo', f32, 3)), Float32Array, 3, 2),
};

export const furtherCases = {
  'blur-edges': exampleCase('blur', Uint16Array, 1),
  'harris-edges': async () => wholeCase(await harris(repeatEdge(input('photo', f32, 3))), Float32Array, 3),
  'histogram-equalization': exampleCase('histogram-equalization', Uint8Array, 3),
  'bilateral-grid': exampleCase('bilateral-grid', Float32Array, 1),
  'local-laplacian': exampleCase('local-laplacian', Float32Array, 3),
  resize: exampleCase('resize', Float32Array, 3),
  'matrix-product': ownCase('matrix-product'),
  convolution: ownCase('convolution'),
};

/** These have no reference in JavaScript. Their twins in Halide stand in for one. */
const twinnedCase = (build, Type, planes, outputPlanes) => () => ({
  output: build(),
  inputs: { photo: photo(Type, planes) },
  target: blank(Type, [width, height, ...outputPlanes]),
});

export const moreCases = {
  demosaic: twinnedCase(demosaic, Uint8Array, 1, [3]),
  'non-local-means': twinnedCase(nonLocalMeans, Float32Array, 1, []),
  'optical-flow': twinnedCase(opticalFlow, Float32Array, 2, [2]),
  'guided-filter': twinnedCase(guidedFilter, Float32Array, 1, []),
  canny: twinnedCase(canny, Uint8Array, 1, []),
  'pull-push': twinnedCase(pullPush, Float32Array, 2, []),
};

export const unseenCases = {
  'top-hat': twinnedCase(topHat, Uint8Array, 1, []),
  threshold: twinnedCase(threshold, Uint8Array, 3, []),
  bloom: twinnedCase(bloom, Float32Array, 3, [3]),
};

const [x, y] = vars('x', 'y');
const [chainLength, chainSize] = [100, 256];

/** Each stage is the mean of a point and its four neighbours. It is here for its compile time, so the image is small. */
function chain(schedule) {
  const neighbours = [
    [-1, 0],
    [1, 0],
    [0, -1],
    [0, 1],
  ];
  let stage = input('photo', f32, 2);
  for (let i = 0; i < chainLength; i++) {
    const before = stage;
    const total = neighbours.reduce((sum, [dx, dy]) => sum.add(before.at(x.add(dx), y.add(dy))), before.at(x, y));
    stage = func(`stage${i}`, [x, y], total.div(5));
    schedule(stage);
  }

  const side = chainSize + 2 * chainLength;
  const source = blank(Float32Array, [side, side], [-chainLength, -chainLength]);
  source.data.forEach((_, i) => (source.data[i] = Math.sin(i / 50)));
  function expected() {
    let values = source.data;
    for (let row = side; row > chainSize; row -= 2) {
      const before = values;
      values = new Float32Array((row - 2) ** 2).map((_, i) => {
        const centre = (Math.floor(i / (row - 2)) + 1) * row + (i % (row - 2)) + 1;
        return (
          neighbours.reduce((sum, [dx, dy]) => Math.fround(sum + before[centre + dy * row + dx]), before[centre]) / 5
        );
      });
    }
    return values;
  }
  return { output: stage, inputs: { photo: source }, target: blank(Float32Array, [chainSize, chainSize]), expected };
}

export const chainCases = {
  'chain-default': () => chain(() => {}),
  'chain-root': () => chain((stage) => stage.computeRoot().vectorize(x, 4).parallel(y)),
};
