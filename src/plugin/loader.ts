/** Transforms a module as Node loads it. Kernels are then compiled at run time, for the values that they get. */

import { resolveRelative } from './modules.ts';
import { transformNow } from './transform.ts';

export function transformed(code: string, file: string): string {
  const result = transformNow(code, file, { root: process.cwd(), resolve: resolveRelative });
  if (!result) return code;
  // Lines stay where they are, so a map that another tool left still serves.
  const earlier = /\n\/\/# sourceMappingURL=\S+\s*$/.exec(code)?.[0];
  return result.code + (earlier ?? `\n//# sourceMappingURL=${result.map.toUrl()}`);
}
