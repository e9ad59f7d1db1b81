// Every benchmark kernel, as `{ name, fn, inputs }`, where `inputs()` builds the arguments.

import audio from './kernels/audio.js';
import checksums from './kernels/checksums.js';
import dynamicProgramming from './kernels/dynamic-programming.js';
import geometry from './kernels/geometry.js';
import images from './kernels/images.js';
import learning from './kernels/learning.js';

export const cases = [images, audio, geometry, learning, checksums, dynamicProgramming]
  .flat()
  .map(({ fn, inputs }) => ({ name: fn.name, fn, inputs }));
