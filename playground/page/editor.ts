/** The source editor, with remarks under their lines. Tab is left to the browser, so that the keyboard is never trapped. */
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, indentOnInput } from '@codemirror/language';
import { EditorState } from '@codemirror/state';
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers, WidgetType } from '@codemirror/view';
import type { Language, Note } from '../protocol.ts';
import { cursorLine, Layer, reveal } from './decorations.ts';
import { element } from './dom.ts';
import { assemblySyntax, javascriptSyntax } from './syntax.ts';

const tones: Readonly<Record<string, string>> = {
  ...Object.fromEntries(['vectorized', 'parallel', 'scheduled', 'counted'].map((kind) => [kind, 'good'])),
  ...Object.fromEntries(['declined', 'fallback', 'uncounted'].map((kind) => [kind, 'warning'])),
  scalar: 'quiet',
  serial: 'quiet',
  error: 'bad',
};

class NoteWidget extends WidgetType {
  private readonly note: Note;
  private readonly indent: number;

  constructor(note: Note, indent: number) {
    super();
    this.note = note;
    this.indent = indent;
  }

  toDOM(): HTMLElement {
    const { kind, message, help } = this.note;
    const body = element('div', `note ${tones[kind] ?? ''}`, element('b', '', kind), ' ', message);
    if (help) body.append(element('div', 'help', help));
    const row = element('div', 'note-row', body);
    row.style.setProperty('--indent', `${this.indent}ch`);
    return row;
  }
}

export interface EditorEvents {
  edited(): void;
  moved(line: number): void;
}

export class Editor {
  private readonly view: EditorView;
  private readonly events: EditorEvents;
  private readonly notes = new Layer();
  private readonly removed = new Layer();
  private readonly linked = new Layer();

  constructor(parent: HTMLElement, events: EditorEvents) {
    this.view = new EditorView({ parent });
    this.events = events;
  }

  get source(): string {
    return this.view.state.doc.toString();
  }

  load(language: Language, source: string): void {
    const extensions = [
      language === 'js' ? javascriptSyntax : assemblySyntax,
      [this.notes, this.removed, this.linked].map(({ extension }) => extension),
      lineNumbers(),
      history(),
      bracketMatching(),
      indentOnInput(),
      // Code from a link is read before it runs, so none of it may hide off the edge or behind control characters.
      highlightSpecialChars(),
      EditorView.lineWrapping,
      keymap.of([...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'), ...historyKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': 'Source code' }),
      EditorView.updateListener.of(({ docChanged, selectionSet, view }) => {
        if (docChanged) this.events.edited();
        if (selectionSet) queueMicrotask(() => this.events.moved(cursorLine(view)));
      }),
    ];
    this.view.setState(EditorState.create({ doc: source, extensions }));
    this.view.scrollDOM.scrollTop = 0;
  }

  annotate(notes: readonly Note[], removedLines: readonly number[] = []): void {
    const { doc } = this.view.state;
    const widgets = notes.map((note) => {
      const { to, text } = doc.line(Math.max(1, Math.min(note.line, doc.lines)));
      const widget = new NoteWidget(note, Math.min(16, Math.max(0, text.search(/\S/))));
      return Decoration.widget({ widget, block: true, side: 1 }).range(to);
    });
    this.notes.set(this.view, widgets);
    this.removed.mark(this.view, removedLines, 'removed');
  }

  highlight(line: number | undefined, scrolls: boolean): void {
    this.linked.mark(this.view, line ? [line] : [], 'linked');
    if (line && scrolls) reveal(this.view, line);
  }

  goTo(line: number): void {
    const { doc } = this.view.state;
    this.view.focus();
    this.view.dispatch({ selection: { anchor: doc.line(Math.min(line, doc.lines)).from }, scrollIntoView: true });
  }
}
