/** `polyloom/glue/checks`: what the printed checks of a built kernel call. A bundler takes only those that are used. */

import { isPlainArray } from '../../js/properties.ts';

export { isRecord, readProperty } from '../../js/properties.ts';

export const allAre = (array: ArrayLike<unknown>, test: (element: unknown) => boolean): boolean =>
  Array.prototype.findIndex.call(array, (element) => !test(element)) < 0;

export const isNumbers = (value: unknown): boolean =>
  isPlainArray(value) && allAre(value, (element) => typeof element === 'number');
