/** A browser's side of `#native`, which keeps the C back end out of its build. */

import type { Engine } from './engine.ts';
import { Unavailable } from './native-fallback.ts';

function refuse(): never {
  throw new Unavailable('a browser cannot run native code', "use target: 'wasm' there", true);
}

export const nativeEngine: (fastMath: boolean) => Engine = () => ({ target: 'native', machine: refuse, load: refuse });
