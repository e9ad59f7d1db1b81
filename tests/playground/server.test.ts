import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../scratch.js';
import { cli, served } from './site.ts';

const server = served();

const ask = (options: RequestOptions) =>
  new Promise<IncomingMessage>((resolve, reject) =>
    request(server.url, { agent: false, ...options }, (response) => resolve(response.resume()))
      .on('error', reject)
      .end(),
  );

const command = (...args: string[]) => spawnSync(process.execPath, [cli, 'playground', ...args], { encoding: 'utf8' });

test('it prints a loopback address, and isolates the page and its workers', async () => {
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  for (const path of ['/', '/?from=here', '/runner.js', '/worker.js']) {
    const { statusCode, headers } = await ask({ path });
    expect(statusCode).toBe(200);
    expect(headers).toMatchObject({
      'content-type': expect.stringContaining(path.endsWith('.js') ? 'text/javascript' : 'text/html'),
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-embedder-policy': 'require-corp',
    });
  }
});

test.each(['/../cli.js', '/..%2fcli.js', '/%2e%2e/cli.js', '/..\\cli.js', '/../../package.json', '/%', '/constructor'])(
  '%s is not one of its files',
  async (path) => expect((await ask({ path })).statusCode).toBe(404),
);

test.each([
  ['localhost:1234', 200],
  ['other.invalid', 403],
  ['localhost.other.invalid', 403],
])('the Host header %s gets %i', async (host, status) => {
  expect((await ask({ headers: { host } })).statusCode).toBe(status);
});

test('it takes nothing in', async () => expect((await ask({ method: 'POST' })).statusCode).toBe(405));

test('a port that is taken is bad input, and one that cannot be is bad usage', () => {
  const taken = command('--port', new URL(server.url).port);
  expect(taken).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('it is in use') });
  expect(command('--port', '70000').status).toBe(2);
});

test('an output that is not a folder is reported without a stack trace', () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  const { status, stderr } = command('--output', file);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^[^\n]*cannot write[^\n]*\n$/);
});
