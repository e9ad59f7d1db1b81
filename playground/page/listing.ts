/** One stage's text, read-only. Its gutter holds the line of the source that each row comes from. */
import { standardKeymap } from '@codemirror/commands';
import { EditorState } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import type { Listing } from '../protocol.ts';
import { cursorLine, Layer, reveal } from './decorations.ts';
import { assemblySyntax, listingSyntax } from './syntax.ts';

export interface ListingEvents {
  /** The cursor is on a row that comes from this line, or from none. */
  pointed(line: number | undefined): void;
  chosen(line: number): void;
}

export class ListingView {
  private readonly view: EditorView;
  private readonly events: ListingEvents;
  private readonly linked = new Layer();
  private rows: Listing['lines'] = [];

  constructor(parent: HTMLElement, events: ListingEvents) {
    this.view = new EditorView({ parent });
    this.events = events;
  }

  show({ name, lines }: Listing, title: string): void {
    const rows = lines.flatMap(({ text, line }) => text.split(/\r\n?|\n/).map((part) => ({ text: part, line })));
    const widest = String(rows.reduce((most, { line = 0 }) => Math.max(most, line), 0));
    const origin = () => rows[cursorLine(this.view) - 1]?.line;
    const choose = () => {
      const line = origin();
      if (line) this.events.chosen(line);
      return true;
    };
    const extensions = [
      name === 'optimized' || name === 'assembled' ? assemblySyntax : listingSyntax,
      ['evolution', 'recurrences', 'schedule'].includes(name) ? EditorView.lineWrapping : [],
      this.linked.extension,
      // The gutter measures itself by a number past the last row.
      lineNumbers({ formatNumber: (row) => (row > rows.length ? widest : String(rows[row - 1].line ?? '')) }),
      EditorState.readOnly.of(true),
      keymap.of([{ key: 'Enter', run: choose }, ...standardKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': title, inputmode: 'none' }),
      EditorView.updateListener.of(({ selectionSet }) => {
        if (selectionSet) queueMicrotask(() => this.events.pointed(origin()));
      }),
    ];
    this.rows = rows;
    this.view.setState(EditorState.create({ doc: rows.map(({ text }) => text).join('\n'), extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  /** Marks the rows that come from the line, and counts them. */
  highlight(line: number | undefined, scrolls: boolean): number {
    const rows = line ? this.rows.flatMap((row, at) => (row.line === line ? at + 1 : [])) : [];
    this.linked.mark(this.view, rows, 'linked');
    if (scrolls && rows.length > 0) reveal(this.view, rows[0]);
    return rows.length;
  }
}
