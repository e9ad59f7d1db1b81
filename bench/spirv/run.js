/** Starts compare.js, which reads the TypeScript sources so that it needs no build. */
import { register } from 'tsx/esm/api';

register();
await import('./compare.js');
