// An editor, its button, and what the code gave. All of that goes in as text, never as markup.

import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type * as Editing from "../editor/editor";
import { type Output, outputOf, prepare, runCode, running, stopCode } from "../state/code";
import { starters } from "../state/desk";
import { booting, scripts } from "../state/store";
import { Blocks } from "./Blocks";
import { Button } from "./controls";
import { save } from "./save";

let attempts = 0;

/** A browser remembers a module that failed, so another attempt needs another address. */
function loadEditor(): Promise<typeof Editing> {
  const address = new URL(ASSETS.editor, document.baseURI);
  return import(`${address}${attempts ? `#${attempts}` : ""}`);
}

function Editor(props: {
  text: string;
  failedLine: number | null;
  onType(text: string): void;
  onDone(): void;
}) {
  const [holder, latest, help] = [useRef<HTMLDivElement>(null), useRef(props), useId()];
  const [editor, setEditor] = useState<Editing.Editor | null>(null);
  const [hasFailed, setHasFailed] = useState(false);
  latest.current = props;
  useEffect(() => {
    if (hasFailed) return;
    let made: Editing.Editor | undefined;
    const start = ({ createEditor }: typeof Editing) => {
      if (!holder.current) return;
      const attributes = { "aria-label": "Python code", "aria-describedby": help };
      const onType = (text: string) => latest.current.onType(text);
      made = createEditor(holder.current, latest.current.text, attributes, onType, () =>
        latest.current.onDone(),
      );
      setEditor(made);
    };
    loadEditor().then(start, () => {
      attempts++;
      setHasFailed(true);
    });
    return () => made?.destroy();
  }, [hasFailed]);
  // At once: by the next frame another key may have come, which this text would undo.
  useLayoutEffect(() => editor?.show(props.text), [editor, props.text]);
  useEffect(() => editor?.mark(props.failedLine), [editor, props.failedLine]);
  if (hasFailed) {
    return (
      <p class="notice warning">
        The editor could not be downloaded. Check your connection.{" "}
        <Button onClick={() => setHasFailed(false)}>Try again</Button>
      </p>
    );
  }
  return (
    <div class="editor" aria-busy={!editor}>
      <div ref={holder} />
      <small id={help}>
        Tab indents. Ctrl+Enter goes to the button, and Enter then presses it.
      </small>
    </div>
  );
}

function Results({ output, isRunning }: { output: Output; isRunning: boolean }) {
  const { pieces, failure, files = [], ending } = output;
  const isSilent = !(isRunning || pieces.length || failure || files.length || ending);
  return (
    <>
      {pieces.map((piece) =>
        "text" in piece ? (
          <pre class="printed">{piece.text}</pre>
        ) : (
          <Blocks blocks={piece.blocks} />
        ),
      )}
      {failure && <pre class="printed traceback">{failure.text}</pre>}
      {files.length > 0 && (
        <div class="row">
          {files.map((file) => (
            <Button onClick={() => save(file.name, [file], "application/octet-stream")}>
              Download {file.name}
            </Button>
          ))}
        </div>
      )}
      {ending && <p class="notice info">{ending}</p>}
      {isSilent && <p class="quiet">It ran, and showed nothing. Try print() or display().</p>}
    </>
  );
}

/** `task` goes to Python with the code, for a lesson to check it. Children go below the editor. */
export function CodeBox(props: {
  name: string;
  starter: string;
  task?: object;
  children?: ComponentChildren;
}) {
  const { name, task } = props;
  const given = starters.value[name];
  const starter = given ?? props.starter;
  const code = scripts.value[name] ?? starter;
  const button = useRef<HTMLButtonElement>(null);
  const [output] = outputOf(name);
  const mine = running.value?.name === name ? running.value : null;
  const [replaced, setReplaced] = useState<{ name: string; code: string } | null>(null);
  const type = (text: string) => {
    scripts.value = { ...scripts.value, [name]: text };
    setReplaced(null);
  };
  const startAgain = () => {
    const { [name]: _, ...others } = scripts.value;
    scripts.value = given === undefined ? others : { ...others, [name]: given };
    setReplaced({ name, code });
  };
  const run = (event: MouseEvent) => {
    if (event.detail > 1) return; // a double click's second half would undo its first
    if (mine) stopCode();
    else runCode(name, scripts.value[name] ?? starter, task);
  };
  useEffect(() => void (booting.value || prepare()), [booting.value]);
  return (
    <div class="codebox">
      <div class="stack">
        <Editor
          key={name}
          text={code}
          failedLine={(output?.code === code && output.failure?.line) || null}
          onType={type}
          onDone={() => button.current?.focus()}
        />
        <div class="row">
          {/* One button in two roles, so that keyboard focus survives the change. */}
          <button ref={button} type="button" class={mine ? "danger" : "primary"} onClick={run}>
            {mine ? "Stop" : "Run code"}
          </button>
          <span class="quiet" role="status">
            {mine && (mine.isStarting ? "Starting Python…" : "Running…")}
          </span>
          {code !== starter && (
            <Button class="minor" onClick={startAgain}>
              Start again
            </Button>
          )}
          {replaced?.name === name && (
            <Button class="minor" onClick={() => type(replaced.code)}>
              Bring my code back
            </Button>
          )}
        </div>
        {props.children}
      </div>
      <section class="stack" aria-label="Python output" aria-busy={Boolean(mine)}>
        {output ? (
          <Results output={output} isRunning={Boolean(mine)} />
        ) : (
          <p class="quiet">What the code prints and draws appears here.</p>
        )}
      </section>
    </div>
  );
}
