/** Draws one func of a replay: its points, and below them its storage if that is smaller. */
import type { Access } from '../protocol.ts';
import { element } from './dom.ts';
import type { FuncState } from './replay.ts';

/** They are drawn on a dark ground in both themes. */
const untouched = '#23253a';
const reading = '#ffffff';
const writing = '#ffb347';
const hues = [252, 172, 330, 205, 95];
const widestPitch = 11;

const count = (value: number) => value.toLocaleString('en');

/** Cells are a whole number of the screen's pixels apart, since a scaled grid shows a moiré. */
class Grid {
  readonly canvas = element('canvas', '');
  private readonly context = this.canvas.getContext('2d')!;
  private readonly columns: number;
  private readonly colours: string[];
  private pitch = 1;

  constructor(columns: number, cells: number, label: string) {
    this.columns = columns;
    this.colours = Array.from({ length: cells }, () => untouched);
    Object.assign(this.canvas, { role: 'img', ariaLabel: label });
    this.fit(0);
  }

  fit(cssWidth: number): void {
    const { canvas, columns, colours } = this;
    this.pitch = Math.max(1, Math.floor(Math.min(cssWidth / columns, widestPitch) * devicePixelRatio));
    canvas.width = columns * this.pitch;
    canvas.height = Math.ceil(colours.length / columns) * this.pitch;
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    colours.forEach((_, cell) => this.fill(cell));
  }

  paint(cell: number, colour: string): void {
    if (this.colours[cell] === colour) return;
    this.colours[cell] = colour;
    this.fill(cell);
  }

  private fill(cell: number): void {
    const { context, columns, pitch } = this;
    const side = pitch > 3 ? pitch - 1 : pitch;
    context.fillStyle = this.colours[cell];
    context.fillRect((cell % columns) * pitch, Math.floor(cell / columns) * pitch, side, side);
  }
}

export class FuncPicture {
  readonly figure: HTMLElement;
  private readonly func: FuncState;
  private readonly points: Grid;
  private readonly storage: Grid | undefined;
  private readonly palettes: readonly [dropped: string[], held: string[]];

  constructor(func: FuncState, number: number) {
    const { name, width, height, stores, points, holders } = func;
    const [hue, saturation] = stores > 0 ? [hues[number % hues.length], 75] : [225, 14];
    const palette = (colourfulness: number, darkest: number, span: number) =>
      Array.from({ length: 33 }, (_, at) => `hsl(${hue} ${colourfulness}% ${darkest + (span * at) / 32}%)`);
    this.func = func;
    this.palettes = [palette(saturation / 2.5, 24, 14), palette(saturation, stores > 0 ? 42 : 28, 36)];
    this.points = new Grid(width, width * height, `The points of ${name}`);
    const work = stores > 0 ? `${(stores / points).toFixed(2)} stores a point` : 'input';
    const caption = element('figcaption', '', element('b', '', name), element('span', '', work));
    this.figure = element('figure', '', caption, this.points.canvas);
    if (stores === 0 || holders.length >= points) return;
    this.storage = new Grid(width, holders.length, `The storage of ${name}`);
    const size = `${count(points)} points in ${count(holders.length)} places`;
    this.figure.append(element('p', '', size), this.storage.canvas);
  }

  fit(): void {
    for (const grid of [this.points, this.storage]) grid?.fit(this.figure.clientWidth);
  }

  draw(loads: readonly Access[], stores: readonly Access[]): void {
    const { func, palettes, storage } = this;
    const activeBy = (place: (access: Access) => number) =>
      new Map([
        ...loads.map((it) => [place(it), reading] as const),
        ...stores.map((it) => [place(it), writing] as const),
      ]);
    const colourOf = (cell: number) =>
      cell < 0 || Number.isNaN(func.shades[cell])
        ? untouched
        : palettes[Number(func.held[cell] > 0)][Math.round(32 * func.shades[cell])];
    const cells = activeBy((it) => func.cellOf(it));
    func.shades.forEach((_, cell) => this.points.paint(cell, cells.get(cell) ?? colourOf(cell)));
    if (!storage) return;
    const places = activeBy((it) => func.placeOf(it));
    func.holders.forEach((cell, place) => storage.paint(place, places.get(place) ?? colourOf(cell)));
  }
}
