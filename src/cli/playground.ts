/** `polyloom playground`: serves the built site on localhost, or copies it to a folder. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { dirname, extname, join } from 'node:path';
import { InputError, messageOf, UsageError } from './failures.ts';
import { writeOutputs } from './files.ts';

type Site = ReadonlyMap<string, string>;

const address = '127.0.0.1';
const usualPort = 7878;

const mediaTypes: Readonly<Record<string, string>> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.txt': 'text/plain',
  '.svg': 'image/svg+xml',
};

const headers = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cross-Origin-Resource-Policy': 'same-origin',
  // The user's module is a blob, the code around its loops is rebuilt with `new Function`, and the editor adds styles.
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self' blob: 'unsafe-eval'; worker-src 'self'; img-src 'self'; " +
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-cache',
};

/** The site is one flat folder of text. It is read once, so no request ever names a path on the disk. */
function readSite(): Site {
  const folder = join(dirname(createRequire(import.meta.url).resolve('polyloom/package.json')), 'dist/playground');
  if (!existsSync(join(folder, 'index.html'))) throw new InputError('the playground is not built; run `npm run build`');
  const names = readdirSync(folder).filter((name) => extname(name) in mediaTypes);
  return new Map(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

function respond(site: Site, { method, url = '', headers: { host = '' } }: IncomingMessage, response: ServerResponse) {
  const send = (status: number, text: string, type = 'text/plain') =>
    void response.writeHead(status, { ...headers, 'Content-Type': `${type}; charset=utf-8` }).end(text);
  // Another site can point a name of its own at this address. A forwarded port may have any number.
  if (!/^(localhost|127\.0\.0\.1)(:\d+)?$/i.test(host)) return send(403, 'The playground answers only as localhost.\n');
  if (method !== 'GET' && method !== 'HEAD') {
    response.setHeader('Allow', 'GET, HEAD');
    return send(405, 'The playground only serves files.\n');
  }
  const name = url.split('?')[0].slice(1) || 'index.html';
  const text = site.get(name);
  return text === undefined ? send(404, 'There is no such file.\n') : send(200, text, mediaTypes[extname(name)]);
}

function listen(site: Site, port: number): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer((request, response) => respond(site, request, response));
    server.once('error', reject).listen(port, address, () => resolve((server.address() as AddressInfo).port));
  });
}

const isInUse = (error: unknown) => error instanceof Error && 'code' in error && error.code === 'EADDRINUSE';

/** Settles once the server listens, which then keeps the process alive. Port 0 stands for any free one. */
export async function playground({ port, output }: { port?: number; output?: string }): Promise<void> {
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port <= 65535))
    throw new UsageError('--port must be a whole number from 0 to 65535');
  if (output !== undefined && port !== undefined) throw new UsageError('--port has no use with --output');
  if (output === '' || output === '-') throw new UsageError('--output must name a folder');
  const site = readSite();
  if (output !== undefined) {
    writeOutputs(new Map([...site].map(([name, text]) => [join(output, name), text])));
    console.error(`Wrote the playground to ${output}`);
    return;
  }
  const bound = await listen(site, port ?? usualPort)
    .catch((error: unknown) => (port === undefined && isInUse(error) ? listen(site, 0) : Promise.reject(error)))
    .catch((error: unknown) => {
      const reason = isInUse(error) ? 'it is in use; choose another with --port' : messageOf(error);
      throw new InputError(`cannot listen on port ${port ?? usualPort}: ${reason}`);
    });
  console.log(`http://${address}:${bound}/`);
  console.error('The playground is at that address. Press Ctrl+C to stop.');
}
