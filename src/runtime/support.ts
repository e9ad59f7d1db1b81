/** What the glue in a built module takes from the runtime. Modules that are already built rely on each of these. */
import { copyBytes, isProxy, unshared, warn } from '#host';
import { isHeapArray, placeResult } from './alloc.ts';

export const support = { copyBytes, isHeapArray, isProxy, placeResult, unshared, warn };
