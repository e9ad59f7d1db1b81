/** What `polyloom/pipeline` exports for defining and scheduling funcs. */

export { constantExterior, mirrorImage, mirrorInterior, repeatEdge, repeatImage, type Region } from './boundaries.ts';
export { Func, func, type AnyFunc, type Stage } from './func.ts';
export { funcsOf } from './lookup.ts';
export { argmax, argmin, maximum, minimum, product, sum } from './inline-reductions.ts';
export type { Tail } from './loop-nest.ts';
export { rdom, type RDom } from './rdom.ts';
