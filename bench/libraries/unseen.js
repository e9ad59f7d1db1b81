// Cases that were chosen without running Polyloom on them, to show how it does on code that it was not tuned for.

import { audio, codecs, images } from './cases/unseen-media.js';
import { geometry, linearAlgebra } from './cases/unseen-numbers.js';
import { checksums, strings } from './cases/unseen-text.js';

const areas = { images, codecs, audio, 'linear-algebra': linearAlgebra, geometry, strings, checksums };

export const unseen = Object.entries(areas).flatMap(([area, list]) => list.map((it) => ({ area, ...it })));
