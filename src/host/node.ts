/** The host in Node. */
import { load } from './built-ins.ts';
import { isTurnedOff } from './disk-cache-folder.ts';
import { readCached, writeCached } from './disk-cache.ts';
import type { Host } from './host.ts';

export { findToolchains } from './toolchain.ts';

/** A container's share of the processor, in cores. Node 20 counts the whole machine's instead. */
function containerQuota(): number {
  try {
    const [quota, period] = load('node:fs').readFileSync('/sys/fs/cgroup/cpu.max', 'utf8').split(' ');
    return Math.ceil(Number(quota) / Number(period)) || Infinity;
  } catch {
    return Infinity;
  }
}

export const coreCount: Host['coreCount'] = () => Math.min(load('node:os').availableParallelism(), containerQuota());

export const whyNoWorkers: Host['whyNoWorkers'] = () => undefined;

export const whyNoBlocking: Host['whyNoBlocking'] = () => undefined;

export const howToGetThreads: Host['howToGetThreads'] = () => '';

export const startWorker: Host['startWorker'] = (events) => {
  // A worker cannot read TypeScript, so a program that runs from the sources uses the built script too.
  const built = import.meta.url.endsWith('.ts') && import.meta.url.replace(/src\/host\/[^/]*$/, 'dist/worker.js');
  // Bundlers recognise exactly the second expression, and copy the script.
  const script = built ? new URL(built) : new URL('./worker.js', import.meta.url);
  // The parent's flags and NODE_OPTIONS (--input-type, --import, --inspect) would break or slow the worker.
  const options = { execArgv: [], env: {}, stdout: true, stderr: true };
  const worker = new (load('node:worker_threads').Worker)(script, options);
  worker.on('message', (data) => events.message(data));
  worker.on('error', (error) => events.stopped(String(error)));
  worker.on('exit', (code) => events.stopped(`it exited with code ${code}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (alive) => (alive ? worker.ref() : worker.unref()),
  };
};

export const connectToParent: Host['connectToParent'] = () => {
  const port = load('node:worker_threads').parentPort;
  if (!port) throw new Error("Polyloom's worker script can only run in a worker");
  return {
    post: (message) => port.postMessage(message),
    onMessage: (listener) => port.on('message', listener),
    onExit: (listener) => process.on('exit', (code) => listener(`it exited with code ${code}`)),
  };
};

/** `set` moves shared memory a word at a time, while `fill` with a pattern as long as the target is one `memcpy`. */
export const copyBytes: Host['copyBytes'] = (target, source) => {
  if (source.length < 4096 || source.length >= 2 ** 31) target.set(source);
  else Buffer.from(target.buffer, target.byteOffset, target.length).fill(source);
};

let testForProxy: Host['isProxy'] | undefined;

export const isProxy: Host['isProxy'] = (value) => (testForProxy ??= load('node:util').types.isProxy)(value);

export const warn: Host['warn'] = (message) => console.warn(message);

/** Another version of V8 may round a function differently, and so give it another range. */
const onThisHost = (key: readonly string[]) => [process.version, process.versions.v8, process.arch, ...key];

export const diskCache: Host['diskCache'] = () =>
  isTurnedOff()
    ? undefined
    : { read: (key) => readCached(onThisHost(key)), write: (key, text) => writeCached(onThisHost(key), text) };

export const readText: Host['readText'] = (place, byteLimit) => {
  const { readFileSync, statSync } = load('node:fs');
  const path = typeof place === 'string' && place.startsWith('file:') ? new URL(place) : place;
  const status = statSync(path, { throwIfNoEntry: false });
  if (!status?.isFile()) throw new Error(status ? 'it is not a file' : 'there is no such file');
  if (status.size > byteLimit) throw new Error(`it is larger than ${byteLimit / 2 ** 20} MB`);
  return new TextDecoder().decode(readFileSync(path));
};

let copies = 0;

/** V8 shares what it has learnt among functions of the same text, so each copy gets a number. */
export const unshared: Host['unshared'] = (fn) =>
  new Proxy(fn, {
    apply(_, __, args: never[]) {
      try {
        // oxlint-disable-next-line no-implied-eval -- the text is Polyloom's own
        return (new Function(`'use strict'; return ${String(fn)}; // ${copies++}`) as () => typeof fn)()(...args);
      } catch {
        // Code from strings is forbidden, or a bundler or a coverage tool has put calls of its own helpers into the text.
        return fn(...args);
      }
    },
  });
