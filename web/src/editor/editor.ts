// CodeMirror, set up for Python. It is a bundle of its own, fetched when an editor is first shown.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { Annotation, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

export interface Editor {
  /** Replaces the text, as one step that can be undone. */
  show(text: string): void;
  /** Marks the line that an error came from, until the text changes. */
  mark(line: number | null): void;
  destroy(): void;
}

const notTyped = Annotation.define<boolean>();
const markLine = StateEffect.define<number | null>();
const failedLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, { effects, docChanged, newDoc }) {
    const asked = effects.find((effect) => effect.is(markLine));
    if (!asked) return docChanged ? Decoration.none : marks;
    if (!asked.value || asked.value > newDoc.lines) return Decoration.none;
    return Decoration.set(
      Decoration.line({ class: "failed" }).range(newDoc.line(asked.value).from),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function createEditor(
  parent: HTMLElement,
  text: string,
  attributes: Record<string, string>,
  onType: (text: string) => void,
  onDone: () => void,
): Editor {
  const done = () => {
    onDone();
    return true;
  };
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      pythonLanguage,
      indentUnit.of("    "),
      indentOnInput(),
      syntaxHighlighting(classHighlighter),
      bracketMatching(),
      lineNumbers(),
      history(),
      failedLine,
      keymap.of([
        { key: "Mod-Enter", run: done },
        { key: "Shift-Enter", run: done },
        ...defaultKeymap,
        ...historyKeymap,
        indentWithTab,
      ]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of(attributes),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        const isTyped = !transactions.some((each) => each.annotation(notTyped));
        if (docChanged && isTyped) onType(state.doc.toString());
      }),
    ],
  });
  return {
    show(wanted) {
      const insert = view.state.toText(wanted);
      if (insert.eq(view.state.doc)) return;
      const changes = { from: 0, to: view.state.doc.length, insert };
      view.dispatch({ changes, annotations: notTyped.of(true) });
    },
    mark: (line) => view.dispatch({ effects: markLine.of(line) }),
    destroy: () => view.destroy(),
  };
}
