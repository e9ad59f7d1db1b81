/** Reading and writing whole files, where `-` is a standard stream. */
import { createReadStream, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf, UsageError } from './failures.ts';

const maximumInputMegabytes = 512;

export function nameOfInput(path: string): string {
  return path === '-' ? 'standard input' : path;
}

function reasonOf(error: unknown): string {
  const errno = error instanceof Error && 'errno' in error ? Number(error.errno) : 0;
  return getSystemErrorMap().get(errno)?.[1].replace('illegal operation on', 'it is') ?? messageOf(error);
}

export async function readInput(path: string): Promise<Buffer> {
  if (path === '-' && process.stdin.isTTY) throw new UsageError('- reads standard input, but nothing is piped to it');
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = path === '-' ? process.stdin : createReadStream(path);
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > maximumInputMegabytes * 2 ** 20) throw new Error(`it is larger than ${maximumInputMegabytes} MB`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new InputError(`cannot read ${nameOfInput(path)}: ${reasonOf(error)}`);
  }
  return Buffer.concat(chunks);
}

/** Makes the folder if needed. A file is replaced in one step, so that a failure leaves the old one or none. */
export function writeOutput(path: string, bytes: Uint8Array): void {
  if (path === '-') {
    process.stdout.write(bytes);
    return;
  }
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing === undefined) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, bytes);
    } else if (existing.isFile()) {
      replaceFile(realpathSync(path), bytes, existing.mode);
    } else {
      // A device or a pipe must be written to, not replaced.
      writeFileSync(path, bytes);
    }
  } catch (error) {
    throw new InputError(`cannot write ${path}: ${reasonOf(error)}`);
  }
}

/** All are written before any takes the place of an earlier one. */
export function writeOutputs(files: ReadonlyMap<string, string>): void {
  const temporaryOf = (path: string) => `${path}.${process.pid}.tmp`;
  const attempt = (action: (path: string, text: string) => void) => {
    for (const [path, text] of files) {
      try {
        action(path, text);
      } catch (error) {
        throw new InputError(`cannot write ${path}: ${reasonOf(error)}`);
      }
    }
  };
  const written: string[] = [];
  try {
    attempt((path, text) => {
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(temporaryOf(path), text);
      written.push(path);
    });
    attempt((path) => renameSync(temporaryOf(path), path));
  } finally {
    for (const path of written) rmSync(temporaryOf(path), { force: true });
  }
}

function replaceFile(path: string, bytes: Uint8Array, mode?: number): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, bytes, { mode });
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
