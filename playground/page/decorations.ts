/** Decorations that the page sets as a whole, and that follow their lines through edits. */
import { StateEffect, StateField, type Range } from '@codemirror/state';
import { Decoration, EditorView, type DecorationSet } from '@codemirror/view';

export class Layer {
  private readonly effect = StateEffect.define<DecorationSet>();

  readonly extension = StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update: (value, { effects, changes }) => {
      for (const effect of effects) if (effect.is(this.effect)) return effect.value;
      return value.map(changes);
    },
    provide: (field) => EditorView.decorations.from(field),
  });

  set(view: EditorView, ranges: readonly Range<Decoration>[]): void {
    view.dispatch({ effects: this.effect.of(Decoration.set(ranges, true)) });
  }

  /** Gives a class to those of the lines that exist. */
  mark(view: EditorView, lines: readonly number[], className: string): void {
    const { doc } = view.state;
    const decoration = Decoration.line({ class: className });
    const existing = lines.filter((line) => line >= 1 && line <= doc.lines);
    this.set(
      view,
      existing.map((line) => decoration.range(doc.line(line).from)),
    );
  }
}

/** Scrolls the view alone. CodeMirror's own scrolling would move the page too, on a narrow screen. */
export function reveal(view: EditorView, line: number): void {
  view.requestMeasure({
    read: () => view.lineBlockAt(view.state.doc.line(Math.min(line, view.state.doc.lines)).from).top,
    write(top) {
      const { scrollTop, clientHeight } = view.scrollDOM;
      if (top < scrollTop || top > scrollTop + clientHeight - 40) view.scrollDOM.scrollTop = top - clientHeight / 4;
    },
  });
}

export const cursorLine = ({ state }: EditorView): number => state.doc.lineAt(state.selection.main.head).number;
