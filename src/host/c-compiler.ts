/** Finds the user's C compiler, and runs it. Finding one starts no process, so that a warm cache needs none. */
import { load } from './built-ins.ts';

export interface Compiler {
  /** The program's full path, and the arguments that `CC` gives it. */
  readonly command: readonly string[];
  /** Changes when the compiler is replaced. */
  readonly identity: string;
}

const usualNames = ['clang', 'cc', 'gcc'];
const defaultSeconds = 60;

/** Splits at spaces, as a shell would, with quotes and backslashes. Nothing is expanded. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\\.|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, '$1$2$3'));
}

function isProgram(path: string): boolean {
  try {
    const stats = load('node:fs').statSync(path, { throwIfNoEntry: false });
    return stats !== undefined && stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}

/** Relative entries of PATH are passed over, since they name whatever folder the program happens to run in. */
function locate(name: string): string | undefined {
  if (name.includes('/')) return isProgram(name) ? load('node:path').resolve(name) : undefined;
  const folders = (process.env.PATH ?? '/usr/bin:/bin').split(':').filter((folder) => folder.startsWith('/'));
  return folders.map((folder) => `${folder}/${name}`).find(isProgram);
}

function compilerOf([name, ...rest]: readonly string[]): Compiler | undefined {
  const program = locate(name);
  if (!program) return undefined;
  // After a launcher such as ccache, a later word is the compiler.
  const programs = [program, ...rest.flatMap((word) => (word.startsWith('-') ? [] : (locate(word) ?? [])))];
  const stamps = programs.map((path) => {
    const { size, mtimeMs, ino } = load('node:fs').statSync(path);
    return [path, size, mtimeMs, ino];
  });
  return { command: [program, ...rest], identity: JSON.stringify([process.platform, process.arch, stamps, rest]) };
}

/** The first choice comes first. Throws if there is none. */
export function findCompilers(): Compiler[] {
  const chosen = process.env.CC?.trim();
  if (chosen) {
    const compiler = compilerOf(chosen.includes('/') && isProgram(chosen) ? [chosen] : wordsOf(chosen));
    if (compiler) return [compiler];
    throw new Error(`CC is '${chosen}', and there is no such program`);
  }
  const compilers = usualNames.flatMap((name) => compilerOf([name]) ?? []);
  if (compilers.length > 0) return compilers;
  throw new Error(`there is no C compiler: none of ${usualNames.join(', ')} is on PATH`);
}

function endGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // None of it is left.
  }
}

/** Throws, with the gist of what the compiler said, unless it has written `output`. */
export function runCompiler({ command }: Compiler, args: readonly string[], output: string): void {
  const given = Number(process.env.POLYLOOM_CC_SECONDS);
  const seconds = given > 0 && given < 1e6 ? given : defaultSeconds;
  const [program, ...rest] = command;
  // In a process group of its own, since a driver that is killed leaves the compiler proper running.
  const options = {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'] satisfies ('ignore' | 'pipe')[],
    encoding: 'utf8',
    timeout: Math.ceil(seconds * 1000),
    killSignal: 'SIGKILL',
    maxBuffer: 1 << 26,
  } as const;
  const words = [...rest, '-o', output, ...args];
  const { pid, error, status, signal, stderr } = load('node:child_process').spawnSync(program, words, options);
  if (error && pid > 0) endGroup(pid);
  if (status === 0 && load('node:fs').existsSync(output)) return;
  const fail = (problem: string) => new Error(`the C compiler ${command.join(' ')} ${problem}`);
  if (error && 'code' in error && error.code === 'ETIMEDOUT') throw fail(`did not finish in ${seconds} s`);
  if (error) throw fail(`did not run: ${error.message}`);
  if (status === 0) throw fail('wrote no file');
  const lines = stderr.trim().split('\n');
  const gist = (lines.find((line) => /error/i.test(line)) ?? lines[0]).slice(0, 300);
  throw fail(`${signal ? `was ended by ${signal}` : `failed with status ${status}`}${gist && `: ${gist}`}`);
}
