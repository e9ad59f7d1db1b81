/** Lists what a module exports, also through `export *`. */

import type { Module } from './module.ts';
import type { Modules, Origin } from './modules.ts';

/** By name. What comes from a package is left out. */
export function exportsOf(module: Module, modules: Modules): Map<string, Origin> {
  const passing = new Set([module]);
  for (const it of passing) for (const specifier of it.passedOn) passing.add(modules.moduleFor(specifier, it) ?? it);
  const names = [...passing].flatMap((it) => [...it.exports.keys()]);
  return new Map(
    names.flatMap((name) => {
      const origin = modules.exportOf(module, name);
      return origin ? [[name, origin] as const] : [];
    }),
  );
}
