/** The report of `polyloom explain --html`: one file that needs no other. */

import { createHash } from 'node:crypto';
import type { Remark, RemarkKind } from '../../core/diagnostics.ts';
import type { Row } from '../../core/rows.ts';
import { script, style } from './assets.ts';

export interface View {
  readonly title: string;
  readonly lines: readonly Row[];
  readonly unavailable?: string;
}

/** A kernel or a pipeline. All its lines count from the start of `source`. */
export interface Section {
  readonly name: string;
  readonly verdict: string;
  readonly source: string;
  /** The lines to show. By default, all. */
  readonly span?: readonly [first: number, last: number];
  readonly remarks: readonly Remark[];
  readonly views: readonly View[];
}

/** Text that is already HTML. Whatever else goes into a page is escaped. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = string | number | Markup | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(render).join('');
  return String(content).replaceAll(/[&<>"']/g, (it) => `&#${it.charCodeAt(0)};`);
}

const markup = (parts: TemplateStringsArray, ...values: Content[]) =>
  new Markup(String.raw({ raw: parts }, ...values.map(render)));

const gains: readonly RemarkKind[] = [
  'vectorized',
  'parallel',
  'unrolled',
  'tabulated',
  'scheduled',
  'tuned',
  'removed',
];
const losses: readonly RemarkKind[] = ['declined', 'fallback'];

function remarkOf({ kind, message, help }: Remark): Markup {
  const tone = gains.includes(kind) ? 'gain' : losses.includes(kind) ? 'loss' : 'limit';
  // The rest of a schedule's remark is its stage.
  const [head] = kind === 'scheduled' ? message.split('\n') : [message];
  return markup`<p class="remark ${tone}"><b>${kind}</b> ${head}${help && markup`<br><i>help:</i> ${help}`}</p>`;
}

function sourceOf({ source, span, remarks }: Section): Markup {
  const all = source.trimEnd().split(/\r\n|[\n\r\u2028\u2029]/);
  const [first, last] = span ?? [1, all.length];
  const lines = all.slice(first - 1, last).map((text, at) => {
    const line = first + at;
    const own = remarks.filter((it) => it.line === line).map(remarkOf);
    return markup`<div class="row" data-line="${line}"><button aria-label="Line ${line}">${line}</button><code>${text}</code></div>${own}\n`;
  });
  const elsewhere = remarks.filter(({ line }) => line < first || line > last).map(remarkOf);
  return markup`<div class="pane source" tabindex="0" role="group" aria-label="Source">${elsewhere}${lines}</div>`;
}

const rowOf = ({ text, line }: Row) =>
  line
    ? markup`<div class="row" data-line="${line}"><span>${line}</span><code>${text}</code></div>\n`
    : markup`<div class="row"><span></span><code>${text}</code></div>\n`;

/** The tabs are radio buttons, so they work by keyboard and without the script. */
function viewsOf({ views }: Section, place: number): Markup {
  const isUseful = ({ title, unavailable }: View) => title === 'Loops' && !unavailable;
  const chosen = Math.max(0, views.findIndex(isUseful));
  const tabs = views.map(({ title, lines, unavailable }, at) => {
    const id = `view-${place}-${at}`;
    const rows = unavailable ? markup`<p class="unavailable">${unavailable}</p>` : lines.map(rowOf);
    return markup`<input type="radio" name="views-${place}" id="${id}"${at === chosen ? markup` checked` : ''}><label for="${id}"${unavailable ? markup` class="empty"` : ''}>${title}</label>
<div class="pane" tabindex="0" role="group" aria-label="${title}">${rows}</div>\n`;
  });
  return markup`<div class="views">${tabs}</div>`;
}

const allowing = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function reportPage(file: string, sections: readonly Section[]): string {
  const policy = `default-src 'none'; style-src ${allowing(style)}; script-src ${allowing(script)}`;
  const bodies = sections.map(
    (it, place) => markup`<section>
<h2>${it.name} <small>${it.verdict}</small></h2>
<div class="columns">${sourceOf(it)}${viewsOf(it, place)}</div>
</section>\n`,
  );
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${file} · Polyloom</title>
<style>${new Markup(style)}</style>
<header><h1>${file}</h1><p>What Polyloom makes of it. Choose a line, on either side, to see what belongs to it.</p></header>
<main>${bodies}</main>
<script>${new Markup(script)}</script>
</html>
`.text;
}
