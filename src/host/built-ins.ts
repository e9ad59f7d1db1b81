/** Loads Node's modules on first use, since most programs' first call needs few of them. */
import { createRequire } from 'node:module';

interface BuiltIns {
  'node:child_process': typeof import('node:child_process');
  'node:fs': typeof import('node:fs');
  'node:os': typeof import('node:os');
  'node:path': typeof import('node:path');
  'node:util': typeof import('node:util');
  'node:vm': typeof import('node:vm');
  'node:worker_threads': typeof import('node:worker_threads');
}

/** Node has had `getBuiltinModule`, which is quicker to begin with, since 20.16. */
let require: ((name: string) => unknown) | undefined;

export const load = <Name extends keyof BuiltIns>(name: Name): BuiltIns[Name] =>
  (require ??= process.getBuiltinModule?.bind(process) ?? createRequire(process.execPath))(name) as BuiltIns[Name];
