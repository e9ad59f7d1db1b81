/** The photo beside its result, the chart, and the verdict. */
import type { Bar, Picture, Summary } from '../protocol.ts';
import { byId, element } from './dom.ts';

function draw(id: string, { width, height, data }: Picture): void {
  const canvas = Object.assign(byId<HTMLCanvasElement>(id), { width, height });
  if (width * height > 0)
    canvas.getContext('2d')!.putImageData(new ImageData(new Uint8ClampedArray(data), width), 0, 0);
}

function chartOf(bars: readonly Bar[]): HTMLElement {
  const longest = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.map(({ label, value, text }) => {
    const bar = element('span', 'bar');
    bar.style.width = `${(100 * value) / longest}%`;
    return element('div', '', element('dt', '', label), element('dd', '', element('span', 'track', bar), text));
  });
  return element('dl', 'chart', ...rows);
}

export function showPhoto(photo: Picture): void {
  draw('original', photo);
  byId('photo-size').textContent = `${photo.width} × ${photo.height}`;
}

export function showSummary({ headline, caption, verdict, bars, facts, picture }: Summary): void {
  byId('pictures').hidden = !picture;
  if (picture) draw('result', picture);
  const mark = verdict ? [element('p', `verdict ${verdict.isGood ? 'good' : 'bad'}`, verdict.text)] : [];
  const rows = facts?.map(([name, value]) => element('div', '', element('dt', '', name), element('dd', '', value)));
  byId('summary').replaceChildren(
    element('div', 'headline', element('h2', '', headline), ...mark),
    ...(bars ? [chartOf(bars)] : []),
    element('p', 'caption', caption),
    ...(rows ? [element('dl', 'facts', ...rows)] : []),
  );
}

export function clearResults(placeholder: string): void {
  byId('pictures').hidden = true;
  byId('summary').replaceChildren(element('p', 'empty', placeholder));
}
