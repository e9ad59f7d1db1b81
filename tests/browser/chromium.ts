/** Runs scripts against the browser build in the system's Chromium, served from 127.0.0.1 under chosen headers. */
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, vi } from 'vitest';

export interface Setting {
  readonly isolated: boolean;
  readonly inWorker: boolean;
}

export const settings: Setting[] = [true, false].flatMap((isolated) =>
  [false, true].map((inWorker) => ({ isolated, inWorker })),
);

const build = fileURLToPath(new URL('../../dist/browser', import.meta.url));
const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
const executablePath = process.env.CHROMIUM || onPath.find((path) => existsSync(path));
const flags = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  '--js-flags=--expose-gc',
  '--enable-unsafe-webgpu',
];

let browser: Browser | undefined;

/** A suite that is skipped without Chromium, except in CI, where it fails. */
export function describeInChromium(name: string, body: () => void): void {
  vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });
  const skipped = !executablePath && !process.env.CI;
  describe.skipIf(skipped)(skipped ? `${name} (needs chromium on PATH, or $CHROMIUM)` : name, () => {
    beforeAll(async () => {
      if (!executablePath) throw new Error('CI needs chromium on PATH, or its path in $CHROMIUM');
      browser = await chromium.launch({ executablePath, args: flags });
    });
    afterAll(() => browser?.close());
    body();
  });
}

const pageScript = `globalThis.result = import('/test.js').then((module) => module.default());`;
const pageScriptForWorker = `globalThis.result = new Promise((resolve, reject) => {
  const worker = new Worker('/user-worker.js', { type: 'module' });
  worker.onmessage = ({ data }) => ('error' in data ? reject(new Error(data.error)) : resolve(data.value));
  worker.onerror = (event) => reject(new Error(event.message));
});`;
const workerScript = `import('/test.js').then((module) => module.default()).then(
  (value) => postMessage({ value }),
  (error) => postMessage({ error: String(error.stack) }),
);`;

/**
 * Runs `body` as an async function, under a Content Security Policy that allows WebAssembly and forbids `eval`.
 * It can import the build's files from `/polyloom/`, and `modules` by their paths.
 */
export async function runInChromium(
  body: string,
  setting: Setting,
  modules: Record<string, string> = {},
): Promise<{ value: unknown; warnings: string[] }> {
  const files: Record<string, string> = {
    ...modules,
    '/': '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/page.js"></script>',
    '/page.js': setting.inWorker ? pageScriptForWorker : pageScript,
    '/user-worker.js': workerScript,
    '/test.js': `export default async function () {\n${body}\n}`,
  };
  const contentOf = (url: string) => {
    const built = join(build, basename(url));
    return url.startsWith('/polyloom/') && existsSync(built) ? readFileSync(built) : files[url];
  };
  return resultOfPage(contentOf, setting.isolated, "script-src 'self' 'wasm-unsafe-eval'");
}

/** Opens '/', and gives what its `globalThis.result` settles to. */
export async function resultOfPage(
  contentOf: (url: string) => string | Buffer | undefined,
  isolated: boolean,
  policy: string,
): Promise<{ value: unknown; warnings: string[] }> {
  const server = createServer(({ url = '/' }, response) => {
    const content = contentOf(url);
    response.writeHead(content === undefined ? 404 : 200, {
      'Content-Type': url === '/' ? 'text/html' : 'text/javascript',
      'Content-Security-Policy': policy,
      ...(isolated && {
        'Cross-Origin-Opener-Policy': 'same-origin',
        'Cross-Origin-Embedder-Policy': 'require-corp',
      }),
    });
    response.end(content);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  try {
    return await resultAt(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

export const newPage = (options?: BrowserContextOptions): Promise<Page> => browser!.newPage(options);

export async function inPage<Result>(action: (page: Page) => Promise<Result>): Promise<Result> {
  const page = await newPage();
  try {
    return await action(page);
  } finally {
    await page.close();
  }
}

export const resultAt = (url: string): Promise<{ value: unknown; warnings: string[] }> =>
  inPage(async (page) => {
    const warnings: string[] = [];
    page.on('console', (message) => message.type() === 'warning' && warnings.push(message.text()));
    await page.goto(url);
    return { value: await page.evaluate('globalThis.result'), warnings };
  });
