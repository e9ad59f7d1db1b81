// Runs a script with the addon and the libraries built under AddressSanitizer and UndefinedBehaviorSanitizer.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const flags = '-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer -g1';
const machine = { x64: 'x86_64', arm64: 'aarch64' }[process.arch];

/** The variables to set, or undefined if the compiler or its sanitizers are not installed. */
export function sanitizerVariables(compiler) {
  const isClang = compiler.includes('clang');
  const pathOf = (name) => execFileSync(compiler, [`-print-file-name=${name}`], { encoding: 'utf8' }).trim();
  let runtime;
  try {
    const names = isClang ? ['libclang_rt.asan.so', `libclang_rt.asan-${machine}.so`] : ['libasan.so'];
    runtime = names.map(pathOf).find((path) => path.startsWith('/') && existsSync(path));
  } catch {
    return undefined;
  }
  return (
    runtime && {
      // Node is not built with the sanitizer, so its runtime has to be loaded first. The compiler must not inherit that.
      CC: `env -u LD_PRELOAD ${compiler} ${flags}${isClang ? ' -shared-libasan' : ''}`,
      LD_PRELOAD: runtime,
      ASAN_OPTIONS: 'detect_leaks=0:allocator_may_return_null=1:alloc_dealloc_mismatch=0',
      POLYLOOM_CACHE: 'off',
      POLYLOOM_CC_SECONDS: '600',
    }
  );
}

/** Starts this process again under the sanitizers and exits as it does, unless this is that second process. */
export function restartSanitized(compiler) {
  if (process.env.SANITIZED_LIBRARIES) {
    // A report has names and lines only while the library is on disk.
    process.env.POLYLOOM_CACHE = process.env.SANITIZED_LIBRARIES;
    return;
  }
  const variables = sanitizerVariables(compiler);
  if (!variables) throw new Error(`${compiler} or its sanitizers are not installed`);
  const args = [...process.execArgv, ...process.argv.slice(1)];
  const cache = mkdtempSync(join(tmpdir(), 'polyloom-'));
  const env = { ...process.env, ...variables, SANITIZED_LIBRARIES: cache };
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit', env });
  rmSync(cache, { recursive: true, force: true });
  process.exit(status ?? 1);
}
