// Draws the speed-ups of the table of kernels as SVG. The picture has a background of its own, so it can be read on a page
// of any colour, whichever scheme the reader's system prefers.

const [width, height] = [880, 336];
const plot = { left: 52, right: width - 16, top: 64, bottom: 232 };

const style = `
  text { font: 12px system-ui, sans-serif; fill: #4b5560 }
  .title { font-size: 15px; font-weight: 600 }
  .title { fill: #1c2128 }
  .card { fill: #fff; stroke: #d3d9e0 }
  .grid { stroke: #e4e8ec }
  .plain { stroke: #4b5560 }
  .wasm { fill: #2272d9 }
  .native { fill: #e8a23c }
  @media (prefers-color-scheme: dark) {
    text { fill: #aab4c0 }
    .title { fill: #e6ebf1 }
    .card { fill: #151a21; stroke: #323b46 }
    .grid { stroke: #272f39 }
    .plain { stroke: #aab4c0 }
    .wasm { fill: #4c9aff }
  }`;

const series = [
  { column: 'plain/alloc', name: 'wasm', label: 'WebAssembly on alloc arrays' },
  { column: 'plain/native', name: 'native', label: 'native' },
];

const escaped = (text) => text.replaceAll(/[&<>"]/g, (it) => `&#${it.charCodeAt(0)};`);

function element(name, attributes, text) {
  const spelled = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${typeof value === 'number' ? Number(value.toFixed(1)) : escaped(value)}"`,
  );
  return `<${name}${spelled.join('')}${text === undefined ? '/>' : `>${escaped(text)}</${name}>`}`;
}

/** Takes what `npm run bench -- --json` prints. The scale is logarithmic, and bars start at plain JavaScript's speed. */
export function speedChart({ machine, kernels, geometricMean }) {
  const sorted = kernels.toSorted((a, b) => b.speedUps['plain/alloc'] - a.speedUps['plain/alloc']);
  const powers = kernels.flatMap(({ speedUps }) => series.map(({ column }) => Math.log2(speedUps[column])));
  const [least, most] = [Math.floor(Math.min(0, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const yOf = (ratio) => plot.bottom - ((Math.log2(ratio) - least) / (most - least)) * (plot.bottom - plot.top);
  const step = (plot.right - plot.left) / sorted.length;

  const grid = Array.from({ length: most - least + 1 }, (_, at) => 2 ** (least + at)).flatMap((ratio) => {
    const y = yOf(ratio);
    return [
      element('line', { class: ratio === 1 ? 'plain' : 'grid', x1: plot.left, x2: plot.right, y1: y, y2: y }),
      element('text', { x: plot.left - 8, y: y + 4, 'text-anchor': 'end' }, `${ratio}×`),
    ];
  });
  const bars = sorted.flatMap(({ name, speedUps }, at) => {
    const middle = plot.left + (at + 0.5) * step;
    const turned = `translate(${(middle + 4).toFixed(1)} ${plot.bottom + 12}) rotate(-45)`;
    return [
      ...series.map(({ column, name: kind }, side) => {
        const [end, start] = [yOf(speedUps[column]), yOf(1)];
        const size = { width: 0.38 * step, height: Math.abs(start - end) };
        return element('rect', { class: kind, x: middle + (side - 1) * size.width, y: Math.min(start, end), ...size });
      }),
      element('text', { transform: turned, 'text-anchor': 'end' }, name),
    ];
  });
  const means = series.map(({ column, label }) => `${label}, ${geometricMean[column].toFixed(1)}×`);
  const legend = series.flatMap(({ name }, at) => {
    const x = plot.right - 350 + at * 250;
    return [
      element('rect', { class: name, x, y: 17, width: 11, height: 11 }),
      element('text', { x: x + 16, y: 27 }, means[at]),
    ];
  });
  const title = `Speed-up over plain JavaScript on ${kernels.length} kernels`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    element('title', {}, `${title}. Geometric means: ${means.join('; ')}.`),
    `<style>${style}\n</style>`,
    element('rect', { class: 'card', x: 0.5, y: 0.5, width: width - 1, height: height - 1, rx: 8 }),
    element('text', { class: 'title', x: 16, y: 28 }, title),
    element('text', { x: 16, y: 46 }, machine),
    ...legend,
    element('text', { x: plot.right - 350, y: 46 }, 'Geometric means. The scale is logarithmic.'),
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}
