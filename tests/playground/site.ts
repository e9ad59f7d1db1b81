/** Starts the built command's server, and opens pages in the system's Chromium. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { BrowserContextOptions, Page } from 'playwright-core';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { newPage } from '../browser/chromium.ts';

export const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export const writeSite = (folder: string) =>
  execFileSync(process.execPath, [cli, 'playground', '--output', folder], { stdio: 'pipe' });

/** Serves for the enclosing suite. The address is the one that the command prints. */
export function served(): { url: string } {
  const server = { url: '' };
  beforeAll(async () => {
    const child = spawn(process.execPath, [cli, 'playground', '--port', '0'], { stdio: ['ignore', 'pipe', 'ignore'] });
    [server.url] = (await once(createInterface(child.stdout), 'line')) as [string];
    return () => void child.kill();
  });
  return server;
}

/** The test fails if the page throws. */
export async function open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await newPage({ viewport: { width: 1300, height: 900 }, reducedMotion: 'reduce', ...options });
  const errors: Error[] = [];
  page.on('pageerror', (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Waits for the run to end, and gives the failure that it reports, or ''. */
export async function outcome(page: Page): Promise<string> {
  await page.waitForSelector('body:is([data-state=done], [data-state=failed])');
  return (await page.textContent('#failure'))!;
}

export async function type(page: Page, source: string): Promise<void> {
  await page.getByLabel('Source code').focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(source);
}

export async function run(page: Page, source: string): Promise<string> {
  await type(page, source);
  await page.keyboard.press('ControlOrMeta+Enter');
  return outcome(page);
}

/** Each remark, after the text of the line that it stands under. */
export const notesOf = (page: Page) =>
  page.$$eval('.note-row', (rows) =>
    rows.map((row) => {
      let line = row.previousElementSibling!;
      while (!line.classList.contains('cm-line')) line = line.previousElementSibling!;
      return `${line.textContent.trim()} ⇒ ${row.textContent}`;
    }),
  );

export const pixelOf = (page: Page, id: string) =>
  page.$eval(id, (canvas: HTMLCanvasElement) => [...canvas.getContext('2d')!.getImageData(5, 5, 1, 1).data]);
