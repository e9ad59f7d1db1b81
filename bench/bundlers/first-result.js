// Times an application in Chromium on one thread, up to its first result: from the start of its script, and from its arrival.

import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

/** Each load has a browser context of its own, so nothing is cached. */
export async function firstResultTimes(folder, count) {
  const page = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="/main.js"></script>';
  const server = createServer(({ url }, response) => {
    response.setHeader('Content-Type', url === '/' ? 'text/html' : 'text/javascript');
    response.end(
      url === '/' ? page : `globalThis.start = performance.now();${readFileSync(join(folder, 'main.js'), 'utf8')}`,
    );
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
  try {
    const times = [];
    while (times.length < count) {
      const tab = await browser.newPage();
      // A new page's own start would otherwise compete for the cores.
      await tab.waitForTimeout(300);
      await tab.goto(`http://127.0.0.1:${server.address().port}/`);
      times.push(
        await tab.evaluate(
          "[start, performance.getEntriesByType('resource')[0].responseEnd].map((it) => result.time - it)",
        ),
      );
      await tab.close();
    }
    return times;
  } finally {
    await browser.close();
    server.close();
  }
}
