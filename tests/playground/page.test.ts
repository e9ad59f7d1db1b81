import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { deflateSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { PNG } from 'pngjs';
import { expect, onTestFinished, test } from 'vitest';
import { describeInChromium } from '../browser/chromium.ts';
import { scratchFolder } from '../scratch.js';
import { notesOf, open, outcome, pixelOf, run, served, type, writeSite } from './site.ts';

const example = (name: string) => readFileSync(new URL(`../../playground/examples/${name}`, import.meta.url), 'utf8');
const linkTo = (source: string) => `#language=js&code=${deflateSync(source).toString('base64url')}`;
const tab = (page: Page, name: string) => page.getByRole('tab', { name, exact: true });
const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 20_000 });

function photo(colour: number[]): Buffer {
  const png = new PNG({ width: 320, height: 240 });
  png.data.fill(Buffer.from([...colour, 255]));
  return PNG.sync.write(png);
}

async function drop(page: Page, name: string, bytes: Buffer): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(file.bytes)], file.name));
      return transfer;
    },
    { name, bytes: [...bytes] },
  );
  await page.getByLabel('Source code').dispatchEvent('drop', { dataTransfer });
}

const invert = `import { kernel } from 'polyloom';

export default kernel(function invert(src, dst, width, height) {
  for (let y = 0; y < height; y++) {
    for (let p = y * width * 4; p < (y + 1) * width * 4; p += 4) {
      for (let c = 0; c < 3; c++) dst[p + c] = 255 - src[p + c];
      dst[p + 3] = 255;
    }
  }
}, { fallback: 'throw' });
`;

describeInChromium('the playground', () => {
  const server = served();

  test('a kernel is edited, run on a photo, and followed through its stages', async () => {
    const page = await open(server.url);
    expect(await outcome(page)).toBe('');
    expect(await page.evaluate('crossOriginIsolated')).toBe(true);
    expect(await page.innerText('.verdict')).toContain('Outputs match');
    expect(await page.innerText('.chart')).toMatch(/Plain JavaScript\s+[\d.]+ ms\s+Polyloom\s+[\d.]+ ms/);

    await page.uncheck('#live');
    await type(page, invert);
    await page.setInputFiles('#file', { name: 'a.png', mimeType: 'image/png', buffer: photo([10, 20, 30]) });
    await eventually(() => pixelOf(page, '#result')).toEqual([245, 235, 225, 255]);
    expect(await outcome(page)).toBe('');
    expect(await pixelOf(page, '#original')).toEqual([10, 20, 30, 255]);
    const notes = await notesOf(page);
    expect(notes).toContainEqual(expect.stringMatching(/^for \(let p .* ⇒ vectorized/));
    expect(notes).toContainEqual(expect.stringMatching(/^for \(let y .* ⇒ .*line 5 is vectorized/));

    await tab(page, 'SSA').click();
    await page.locator('#editor .cm-line', { hasText: '255 - src' }).click();
    await eventually(() => page.locator('#listing .linked').allInnerTexts()).toContainEqual(
      expect.stringContaining('load'),
    );
    await page.locator('#editor .cm-line').first().click();
    await page
      .locator('#listing .cm-line', { hasText: /store.*dst/ })
      .first()
      .click();
    await eventually(() => page.locator('#editor .linked').allInnerTexts()).toEqual([expect.stringContaining('dst[')]);
    await page.keyboard.press('Enter');
    expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('Source code');

    await page.locator('#editor .cm-line').first().click();
    await tab(page, 'SSA').focus();
    const stages = {
      Recurrences: ',+,',
      Schedule: 'keep the order',
      'Loop nest': 'for y',
      WebAssembly: '(module',
      C: '#include',
      WGSL: '@compute',
    };
    for (const [name, text] of Object.entries(stages)) {
      await page.keyboard.press('ArrowRight');
      expect(await page.innerText('[role=tab][aria-selected=true]:focus')).toBe(name);
      await eventually(() => page.innerText('#panel')).toContain(text);
    }
    await page.locator('#editor .cm-line', { hasText: '255 - src' }).click();
    for (const name of ['Loop nest', 'WebAssembly', 'C', 'WGSL']) {
      await tab(page, name).click();
      expect(await page.innerText('#origin')).toMatch(/^Line 6: \d+ row/);
      await page.waitForSelector('#listing .linked');
    }

    await page.locator('#zoom').press('Enter');
    const [original, result] = await Promise.all(['#original', '#result'].map((id) => page.locator(id).boundingBox()));
    expect(original!.width).toBeGreaterThan(page.viewportSize()!.width);
    expect(result!.width).toBeCloseTo(original!.width, 0);

    await drop(page, '<i>c</i>.png', Buffer.from('not a picture'));
    await eventually(() => page.innerText('#notice')).toContain('<i>c</i>.png is not a picture');
  });

  test('a pipeline shows its order, follows its schedule, and is really compared', async () => {
    const page = await open(`${server.url}#example=emboss`);
    expect(await outcome(page)).toBe('');
    expect(await page.innerText('.verdict')).toContain('Outputs match');
    expect(await notesOf(page)).toContainEqual(expect.stringMatching(/^const relief .* ⇒ parallel/));
    // Two strips of 12 rows each compute 14, of the 26 that there are, in a ring.
    const smooth = page.locator('#funcs figure', { hasText: 'smooth' });
    expect(await smooth.innerText()).toContain(`${(28 / 26).toFixed(2)} stores a point`);
    expect(await smooth.innerText()).toContain(`${26 * 32} points in ${4 * 32} places`);

    const output = () => page.getByLabel('The points of relief').evaluate((it: HTMLCanvasElement) => it.toDataURL());
    expect(await page.innerText('#play')).toBe('Play');
    await page.locator('#position').press('Home');
    const blank = await output();
    await page.locator('#position').press('ArrowRight');
    expect(await page.innerText('#counters')).toMatch(/^smooth: /);
    expect(await output()).toBe(blank);
    await page.click('#play');
    await eventually(output).not.toBe(blank);
    await page.click('#play');

    const edited = example('emboss.js').replace('storeAt(relief, y).computeAt(relief, yi)', 'computeRoot()');
    await page.uncheck('#live');
    await type(page, edited.replace('Math.min(255,', 'Math.min(25,'));
    await drop(page, 'a.png', photo([10, 20, 30]));
    expect(await outcome(page)).toBe('');
    expect(await page.innerText('.verdict')).toBe('Outputs differ in 76,800 of 230,400 values');
    expect(await smooth.innerText()).toMatch(/1\.00 stores a point$/);
    await tab(page, 'Schedule').click();
    await page.locator('#listing .cm-line', { hasText: 'smooth' }).first().click();
    await eventually(() => page.innerText('#editor .linked')).toContain("func('smooth'");

    expect(await run(page, edited.replace('yi, 12)', 'yi, 0)'))).toMatch(/^Line 16: relief/);
  });

  test('a shader and LLVM IR are edited, run as they are typed, and linked to their reports', async () => {
    const page = await open(`${server.url}#example=shader`);
    expect(await outcome(page)).toBe('');
    expect(await page.innerText('#listing')).not.toContain('OpFunctionCall');
    expect(await notesOf(page)).toContainEqual(expect.stringMatching(/^%dim = OpFunction .* ⇒ removed/));
    await type(page, example('tint.spvasm').replace('0.5', '3'));
    await eventually(() => page.innerText('#listing')).toContain('OpConstant %float 9');
    await page.locator('#listing .cm-line', { hasText: 'OpFAdd' }).click();
    await eventually(() => page.innerText('#editor .linked')).toContain('%blended =');
    expect(await run(page, 'OpCapability Shader\nOpNonsense')).toMatch(/^Line 2: /);

    await page.selectOption('#example', 'llvm');
    await eventually(() => notesOf(page)).toContain('column: ⇒ counted backedge-taken count is i64 159');
    expect(await run(page, example('triangle.ll').replace('%j, 4', '%j, 10'))).toBe('');
    expect(await page.innerText('.facts')).toMatch(/%column\s+i64 63/);
    await page.locator('#editor .cm-line', { hasText: '%j = phi' }).click();
    await eventually(() => page.locator('#listing .linked').last().innerText()).toContain('{0,+,10}');
    expect(await run(page, 'define void @f() {\n  br label %nowhere\n}')).toMatch(/^Line 2: .*nowhere/);

    await page.goBack();
    await eventually(() => page.innerText('#editor')).toContain('OpNonsense');
  });

  test('Stop ends an endless loop, and mistakes are shown as text on their lines', async () => {
    const page = await open(server.url + linkTo('for (;;) console.log("<b>spinning</b>");'));
    await page.click('#allow');
    await eventually(() => page.innerText('#log')).toMatch(/^(<b>spinning<\/b>\n){199}… and more/);
    const [worker] = page.workers();
    const closed = new Promise((resolve) => worker.once('close', resolve));
    await page.click('#stop');
    expect(await page.innerText('#status')).toBe('Stopped');

    const markup = '<img src=x onerror=alert(1)>';
    expect(await run(page, `0;\nthrow new Error('${markup}');`)).toBe(`Line 2: ${markup}`);
    expect(await notesOf(page)).toEqual([`throw new Error('${markup}'); ⇒ error ${markup}`]);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await run(page, '0;\n1;\nlet let;')).toMatch(/^Line 3: /);
    expect(await run(page, "import fs from 'node:fs';")).toContain("cannot import 'node:fs'");
    expect(await run(page, "import { nope } from 'polyloom';")).toMatch(/'polyloom' .* 'nope'/);
    expect(await run(page, 'export default 1;')).toContain('nothing to run');
    await closed;
  });

  test('a link carries the code and the tab, and its code waits for consent', async () => {
    const source = `console.log('ran ✓');\n${invert}export const inputs = () => [new Uint8Array(64), new Uint8Array(64), 4, 4];`;
    const author = await open(server.url + linkTo('// empty'));
    expect(await run(author, source)).toBe('');
    await tab(author, 'WebAssembly').click();
    await author.click('#share');
    await author.waitForSelector('#link');

    const page = await open('about:blank');
    await page.clock.install();
    await page.goto(await author.inputValue('#link'));
    await page.waitForSelector('#consent');
    expect((await page.locator('#editor .cm-line').allTextContents()).join('\n')).toBe(source);
    await type(page, `${source} `);
    await drop(page, 'a.png', photo([1, 2, 3]));
    await eventually(() => page.textContent('#photo-size')).toBe('320 × 240');
    await page.clock.fastForward(5000);
    expect(await page.innerText('#status')).toBe('Not run');
    expect(page.workers()).toEqual([]);
    await page.click('#allow');
    expect(await outcome(page)).toBe('');
    expect(await page.innerText('#log')).toContain('ran ✓');
    expect(await page.innerText('[aria-selected=true]')).toBe('WebAssembly');

    // Consent is for one link, also when the next arrives in the same page.
    await page.goto(server.url + linkTo('console.log("second")'));
    await page.waitForSelector('#consent');
    expect(await page.innerText('#status')).toBe('Not run');
    await page.goto(server.url + linkTo(' '.repeat(2 ** 21)));
    await eventually(() => page.innerText('#notice')).toContain('longer than a megabyte');
    await page.goto(server.url + linkTo(source).slice(0, -20));
    await eventually(() => page.innerText('#notice')).toContain('damaged');
  });

  test('the static site runs from a sub-path without isolation, on a narrow and dark screen', async () => {
    const folder = scratchFolder();
    writeSite(folder);
    const prefix = '/some/dist/place/';
    const types: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };
    const plain = createServer(({ url = '' }, response) => {
      const path = join(folder, url.slice(prefix.length) || 'index.html');
      if (!url.startsWith(prefix) || !existsSync(path)) response.writeHead(404).end();
      else response.writeHead(200, { 'Content-Type': types[extname(path)] ?? 'text/html' }).end(readFileSync(path));
    });
    await new Promise<void>((resolve) => plain.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => plain.close().closeAllConnections());

    const url = `http://127.0.0.1:${(plain.address() as AddressInfo).port}${prefix}#example=blur`;
    const viewport = { width: 360, height: 700 };
    const page = await open(url, { viewport, colorScheme: 'dark', reducedMotion: 'no-preference' });
    expect(await outcome(page)).toBe('');
    expect(await page.innerText('.verdict')).toContain('Outputs match');
    expect(await page.innerText('#threads')).toBe('One thread: this page is not cross-origin isolated');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    await eventually(async () => Number(await page.inputValue('#position'))).toBeGreaterThan(0);

    const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await red()).toBeLessThan(40);
    await page.getByRole('button', { name: 'Light theme' }).press('Enter');
    expect(await red()).toBeGreaterThan(220);
  });
});
