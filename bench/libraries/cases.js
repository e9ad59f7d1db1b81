// The benchmark's functions. Each is where its package spends the time of its main job.
//
// A case has a `name`, the `input` in words, the options of `open` (`file`, `beside`, `replaced`), and `setUp`, which takes
// an instance of the file and returns:
//   hot    the function that goes to `kernel`
//   args   makes the arguments for one run, anew where the run changes them
//   call   runs the function on them, if that is more than one plain call

import { audio } from './cases/audio.js';
import { checksums } from './cases/checksums.js';
import { codecs } from './cases/codecs.js';
import { geometry } from './cases/geometry.js';
import { images } from './cases/images.js';
import { linearAlgebra } from './cases/linear-algebra.js';
import { strings } from './cases/strings.js';
import { unseen } from './unseen.js';

const areas = { images, codecs, audio, 'linear-algebra': linearAlgebra, geometry, strings, checksums };

export const cases = [
  ...Object.entries(areas).flatMap(([area, list]) => list.map((it) => ({ area, ...it }))),
  ...unseen.map((it) => ({ ...it, unseen: true })),
];
