/** Writes the code that reaches a kernel's variables from the place where `kernel` is called. */

import { dirname } from 'node:path';
import type { Identifier } from 'acorn';
import { copyOf } from './copies.ts';
import { isShared, type Use, type Variable } from './linker.ts';
import { relativePath, type Transformation } from './transformation.ts';

export interface Accessor {
  readonly read: string;
  /** Assigns `valueName`. It is given only if some function assigns the variable. */
  readonly write?: string;
}

export const valueName = 'value$polyloom';

/** `site` is an identifier in the call. Undefined for a variable that cannot be reached, or not assigned as it has to be. */
export function accessorOf(changes: Transformation, site: Identifier, variable: Variable): Accessor | undefined {
  const { module } = changes;
  const { origin, uses, isAssigned } = variable;
  const direct = (read: string): Accessor => (isAssigned ? { read, write: `${read} = ${valueName}` } : { read });

  function atHome({ binding, member }: Pick<Use, 'binding' | 'member'>): Accessor | undefined {
    if (!binding) return undefined;
    if (isAssigned && (member || binding.kind === 'const' || binding.kind === 'self')) return undefined;
    const text = [binding.name, member ?? []].flat().join('.');
    const isGlobal = binding.kind === 'free';
    if (module.scopes.bindingAt(binding.name, site) === (isGlobal ? undefined : binding)) return direct(text);
    if (isGlobal ? module.scopes.outermost.get(binding.name) : !module.isOutermost(binding))
      return isGlobal ? direct(`globalThis.${text}`) : undefined;
    // Another variable hides it here.
    const { read, write } = direct(text);
    const getter = changes.declare(`get ${text}`, (name) => `function ${name}() { return ${read}; }`);
    const setter = write && changes.declare(`set ${text}`, (name) => `function ${name}(${valueName}) { ${write}; }`);
    return { read: `${getter}()`, write: setter && `${setter}(${valueName})` };
  }

  const [first] = uses;
  // The `this` of an arrow that is defined elsewhere may be another.
  if (!first.binding)
    return first.module === module && module.receiverAt(first.node) === module.receiverAt(site)
      ? { read: 'this' }
      : undefined;
  if (origin?.module === module) return atHome({ binding: origin.binding, member: undefined });
  const own = uses.find((use) => use.module === module) ?? (isShared(first.binding) ? first : undefined);
  if (own) return atHome(own);
  if (!origin || isAssigned) return undefined;
  const exported = origin.module.exportOf(origin.binding);
  if (exported === undefined) {
    const read = copyOf(changes, origin);
    return read === undefined ? undefined : { read };
  }
  const path = relativePath(dirname(module.file), origin.module.file);
  return { read: changes.imported(path.startsWith('../') ? path : `./${path}`, exported) };
}
