// Moving pixels between `ImageData` and images.

import { fromImageData, image, toImageData } from 'polyloom/pipeline';
import { expect, test } from 'vitest';

const bytes = [255, 0, 0, 255, 0, 51, 102, 153];
const pixels = () => ({ data: Uint8ClampedArray.from(bytes), width: 2, height: 1 });

test('without options the image is a view', () => {
  const given = pixels();
  fromImageData(given).set(1, 0, 2, 7);
  expect(given.data[6]).toBe(7);
});

test.for([
  [{ channels: 4 }, [2, 1, 4], [255, 0, 0, 51, 0, 102, 255, 153], bytes],
  [{ channels: 3, type: Float64Array }, [2, 1, 3], [1, 0, 0, 0.2, 0, 0.4], bytes.with(7, 255)],
  [{ type: Uint16Array, white: 65535 }, [2, 1, 4], [65535, 0, 0, 13107, 0, 26214, 65535, 39321], bytes],
  [{ channels: 1, type: Int32Array }, [2, 1], [76, 42], [76, 76, 76, 255, 42, 42, 42, 255]],
])('%o goes there and back', ([options, extents, elements, back]) => {
  const planes = fromImageData(pixels(), options);
  expect([planes.extents, [...planes.data]]).toEqual([extents, elements]);
  expect([...toImageData(planes, { white: options.white }).data]).toEqual(back);
});

test('values are clamped, and strides are followed', () => {
  const mirrored = image(Float32Array.of(-1, 2, NaN), [3, 1], { strides: [-1, 3], mins: [5, 5] });
  expect([...toImageData(mirrored).data].filter((_, at) => at % 4 === 0)).toEqual([0, 255, 0]);
});

test('an image may be written over its own pixels', () => {
  const into = pixels();
  expect(toImageData(image(into.data, [2, 1, 4], { strides: [-4, 8, 1] }), { into })).toBe(into);
  expect([...into.data]).toEqual([...bytes.slice(4), ...bytes.slice(0, 4)]);
});

test.for([
  [() => fromImageData(null), /expected an ImageData/],
  [() => fromImageData({ ...pixels(), width: 3 }), /need 12 elements/],
  [() => fromImageData(pixels(), { channels: 2 }), /channels must be 1, 3 or 4/],
  [() => fromImageData(pixels(), { type: Int8Array }), /Int8Array cannot hold 255/],
  [() => toImageData(image(new Uint8Array(2), [1, 1, 2])), /not those of a picture/],
  [() => toImageData(image(new Uint8Array(1), [1, 1]), { into: pixels() }), /`into` is 2 × 1/],
])('bad input %# is refused', ([call, message]) => expect(call).toThrow(message));
