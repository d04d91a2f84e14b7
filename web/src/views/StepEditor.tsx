// One step being written. What it would do is shown as it is typed.

import { useEffect, useId, useRef, useState } from "preact/hooks";
import { Button, Input, Marked, Prose, Select } from "../parts/controls";
import { useAnswer } from "../parts/Panel";
import {
  type Draft,
  draftStep,
  makeStep,
  markTyped,
  type Problem,
  shaping,
  type Trial,
  writeStep,
} from "../state/steps";
import { fail, settings } from "../state/store";
import type { Flags } from "../types";

type Vocabulary = Record<"columns" | "functions", [string, string][]>;

const BOXES: Record<string, { label: string; example: string }> = {
  filter: { label: "Keep rows where", example: "Age >= 40 and Sex == 'F'" },
  derive: { label: "New column", example: "BMI = Weight / (Height / 100) ** 2" },
  "drop-duplicates": { label: "Columns that duplicates agree in", example: "all" },
  "date-parts": { label: "Dates to use as features", example: "" },
};

export function Mistake({ problem }: { problem: Problem }) {
  return (
    <span class="mistake">
      <Prose text={problem.text} /> {problem.marked && <Marked pieces={problem.marked} />}
    </span>
  );
}

function Questions(props: {
  offer: NonNullable<Draft["offer"]>;
  onWritten(text: string, problem?: Problem): void;
}) {
  const { offer, onWritten } = props;
  const [fields, setFields] = useState<Flags>({});
  const [levels, setLevels] = useState<string[]>([]);
  useEffect(() => {
    let isCurrent = true;
    writeStep(offer, fields, levels).then(
      (text) => isCurrent && onWritten(text),
      (error) => isCurrent && onWritten("", { text: error.message, marked: null }),
    );
    return () => {
      isCurrent = false;
    };
  }, [fields, levels]);
  const toggle = (level: string) =>
    setLevels(offer.levels.filter((other) => levels.includes(other) !== (other === level)));
  return (
    <fieldset>
      <legend>
        {offer.column}: {offer.label.replace("…", "").toLowerCase()}
      </legend>
      <div class="fields">
        {offer.fields.map((field) => (
          <Input
            key={field.name}
            live
            field={field}
            value={fields[field.name] ?? ""}
            onChange={(value) => setFields({ ...fields, [field.name]: value })}
          />
        ))}
        {offer.levels.map((level) => (
          <label key={level}>
            <input
              type="checkbox"
              checked={levels.includes(level)}
              onChange={() => toggle(level)}
            />{" "}
            {level}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function Inserts({ onInsert }: { onInsert(text: string): void }) {
  const known = useAnswer<Vocabulary>("vocabulary", { settings: shaping.value }).value;
  const menu = (label: string, options: [string, string][] = []) => (
    <Select
      class="inline insert"
      label={label}
      options={[["", "…"], ...options]}
      value=""
      onChange={onInsert}
    />
  );
  return (
    <>
      {menu("Insert a column", known?.columns)}
      {menu("Insert a function", known?.functions)}
    </>
  );
}

export function StepEditor({ draft, onClose }: { draft: Draft; onClose(): void }) {
  const { kind, old, text, offer } = draft;
  const [id, form, box] = [useId(), useRef<HTMLFormElement>(null), useRef<HTMLInputElement>(null)];
  const [unwritten, setUnwritten] = useState<Problem>();
  const trial = useAnswer<Trial>("try_step", { settings: settings.value, kind, old, new: text });
  const setText = (next: string, problem?: Problem) => {
    draftStep.value &&= { ...draftStep.value, text: next };
    setUnwritten(problem);
  };
  useEffect(() => form.current?.querySelector<HTMLElement>("input, select")?.focus(), []);

  function insert(piece: string) {
    const input = box.current;
    if (!input) return;
    input.setRangeText(piece, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
    setText(input.value);
    input.focus();
  }

  async function apply(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    if (draft.isTyped) markTyped(text);
    if (!(await makeStep(kind, old, text))) onClose();
  }

  const problem = unwritten ?? (text.trim() ? trial.value?.problem : undefined);
  return (
    <form
      ref={form}
      class="card stack step-editor"
      aria-label="Step"
      onSubmit={(event) => apply(event).catch(fail)}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      {offer && <Questions offer={offer} onWritten={setText} />}
      <div class="field">
        <label for={id}>{BOXES[kind]?.label}</label>
        <input
          id={id}
          ref={box}
          class="formula"
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          placeholder={offer ? "" : BOXES[kind]?.example}
          value={text}
          aria-invalid={Boolean(problem)}
          aria-describedby={`${id}-effect`}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </div>
      <p id={`${id}-effect`} role="status" aria-busy={trial.stale}>
        {problem ? (
          <Mistake problem={problem} />
        ) : (
          text.trim() && (trial.value?.effect ?? trial.error)
        )}
      </p>
      <div class="row">
        <button type="submit" class="primary" disabled={!text.trim()}>
          Apply
        </button>
        <Button onClick={onClose}>Cancel</Button>
        {!offer && ["filter", "derive"].includes(kind) && <Inserts onInsert={insert} />}
      </div>
    </form>
  );
}
