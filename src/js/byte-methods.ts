/** The methods of `DataView` and of Node's `Buffer` that read or write one number. They are known by identity. */

import { intrinsicNames } from './intrinsics.ts';

export interface ByteMethod {
  readonly owner: 'DataView' | 'Buffer';
  readonly writes: boolean;
  readonly type: 'Int' | 'Uint' | 'Float';
  readonly size: number;
  /** For a `Buffer`. A `DataView` is told by an argument. */
  readonly littleEndian?: boolean;
}

export const byteMethods = new Map<unknown, ByteMethod>();

function define(name: string, method: ByteMethod): void {
  const { prototype } = (Reflect.get(globalThis, method.owner) ?? {}) as { prototype?: object };
  const callee: unknown = prototype && Reflect.get(prototype, name);
  if (!callee) return;
  byteMethods.set(callee, method);
  intrinsicNames.set(callee, `${method.owner}.${name}`);
}

for (const [type, sizes] of [
  ['Int', [1, 2, 4]],
  ['Uint', [1, 2, 4]],
  ['Float', [4, 8]],
] as const) {
  for (const size of sizes) {
    const ofBuffer =
      type === 'Float' ? (size === 4 ? 'Float' : 'Double') : `${type === 'Int' ? 'Int' : 'UInt'}${8 * size}`;
    for (const writes of [false, true]) {
      define(`${writes ? 'set' : 'get'}${type}${8 * size}`, { owner: 'DataView', writes, type, size });
      for (const order of size === 1 ? [''] : ['LE', 'BE']) {
        const method = { owner: 'Buffer', writes, type, size, littleEndian: order === 'LE' } as const;
        define(`${writes ? 'write' : 'read'}${ofBuffer}${order}`, method);
      }
    }
  }
}

export const isBufferMethodName = (key: string): boolean => /^(read|write)(U?[Ii]nt\d|Float|Double)/.test(key);
