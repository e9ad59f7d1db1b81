// Calls of each example pipeline, at sizes that no split or vector divides.

import { image } from 'polyloom/pipeline';

const product = (extents) => extents.reduce((a, b) => a * b);
export const blank = (Type, extents) => image(new Type(product(extents)), extents);

function noise(Type, extents) {
  const result = blank(Type, extents);
  const white = Type === Float32Array ? 1 : 2 ** (8 * Type.BYTES_PER_ELEMENT);
  result.data.forEach((_, i) => (result.data[i] = white * ((Math.abs(Math.sin(i)) * 1e4) % 1)));
  return result;
}

const sizes = [
  [37, 71],
  [1, 1],
  [13, 5],
];

/** The calls of an image example, each as its arguments and the output's extents. */
const onPhotos =
  (Type, ...planes) =>
  ({ parameters, outputSize }) =>
    sizes.map((size) => [
      { photo: noise(Type, [...size, ...planes]), ...parameters },
      [...(outputSize?.(...size) ?? size), ...planes],
    ]);

const enlarging = () => [{ photo: noise(Float32Array, [13, 5, 3]), scale: 2.3 }, [29, 11, 3]];

export const examples = {
  blur: onPhotos(Uint16Array),
  unsharp: onPhotos(Float32Array, 3),
  harris: (example) => onPhotos(Float32Array, 3)({ ...example, parameters: { threshold: 1e-3 } }),
  'histogram-equalization': onPhotos(Uint8Array, 3),
  'bilateral-grid': onPhotos(Float32Array),
  'local-laplacian': onPhotos(Float32Array, 3),
  resize: (example) => [...onPhotos(Float32Array, 3)(example), enlarging()],
  'matrix-product': ({ inputs }) => [inputs(13, 7, 19), inputs(1, 1, 1)],
  convolution: ({ inputs }) => [inputs(11, 7, 5), inputs(1, 1, 1)],
};
