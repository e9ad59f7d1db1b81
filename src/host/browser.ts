/** The host in a browser, on a page or in a worker. */
import type { Host } from './host.ts';

export const coreCount: Host['coreCount'] = () => navigator.hardwareConcurrency || 1;

export const whyNoWorkers: Host['whyNoWorkers'] = () => {
  if (!globalThis.crossOriginIsolated) return 'the page is not cross-origin isolated';
  return typeof Worker === 'undefined' ? 'this context cannot start workers' : undefined;
};

export const whyNoBlocking: Host['whyNoBlocking'] = () =>
  'DedicatedWorkerGlobalScope' in globalThis ? undefined : "a page's main thread may not wait for other threads";

export const howToGetThreads: Host['howToGetThreads'] = (synchronous) =>
  !globalThis.crossOriginIsolated
    ? 'serve it with the headers "Cross-Origin-Opener-Policy: same-origin" and "Cross-Origin-Embedder-Policy: require-corp"'
    : synchronous && whyNoBlocking()
      ? 'use .async, or make the call in a worker'
      : '';

export const startWorker: Host['startWorker'] = (events) => {
  // Bundlers recognise exactly this expression, and copy the script.
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.addEventListener('message', (event) => events.message(event.data));
  worker.addEventListener('error', (event) => {
    event.preventDefault();
    worker.terminate();
    events.stopped(event.message || 'its script did not load');
  });
  return { post: (message) => worker.postMessage(message), keepAlive: () => {} };
};

export const connectToParent: Host['connectToParent'] = () => ({
  post: (message) => postMessage(message),
  onMessage: (listener) => addEventListener('message', (event) => listener(event.data)),
  onExit: (listener) => addEventListener('error', (event) => listener(event.message)),
});

export const copyBytes: Host['copyBytes'] = (target, source) => target.set(source);

export const isProxy: Host['isProxy'] = () => false;

export const warn: Host['warn'] = (message) => console.warn(message);

export const diskCache: Host['diskCache'] = () => undefined;

export const readText: Host['readText'] = () => {
  throw new Error('a browser has no files, so fetch or import it, and pass the parsed object');
};

/** A page's policy may forbid `new Function`, and would report the attempt. */
export const unshared: Host['unshared'] = (fn) => fn;
