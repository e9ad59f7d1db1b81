/** Ways for tests to call a program: here, or in a Node process of its own that uses the built package. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Executable } from '../../src/runtime/executable.ts';
import type { Program } from '../../src/runtime/program.ts';

function planned(program: Program | Executable, values: unknown[]): Executable {
  const executable = program instanceof Executable ? program : new Executable(program);
  if (executable.plan(values) < 0) throw new Error('an assumption failed');
  return executable;
}

export const call = (program: Program | Executable, values: unknown[], threads = 1) =>
  planned(program, values).run(values, threads);

export const callAsync = (program: Program | Executable, values: unknown[], threads = 1) =>
  planned(program, values).runAsync(values, threads);

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The text that gives a script `alloc`, `Executable`, `call` and `callAsync`, from the module at `specifier`. */
export function prelude(specifier = new URL('../../dist/runtime.js', import.meta.url).href): string {
  return `const { alloc, availableThreads, Executable } = await import(${JSON.stringify(specifier)});
    const invoke = (method) => (program, values, threads = 1) => {
      const executable = program instanceof Executable ? program : new Executable(program);
      executable.plan(values);
      return executable[method](values, threads);
    };
    const call = invoke('run'), callAsync = invoke('runAsync');`;
}

/** Runs a module and returns what it printed. It must exit by itself, with status 0. */
export function runNode(script: string, flags: string[] = []): { stdout: string; stderr: string } {
  const options = { cwd: root, encoding: 'utf8', timeout: 100_000 } as const;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...flags, '--input-type=module', '-e', script],
    options,
  );
  if (status !== 0) throw new Error(`node ended with status ${status}\n${stderr}`);
  return { stdout: stdout.trim(), stderr };
}
