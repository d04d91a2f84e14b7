import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { shortened } from "../state/names";
import type { Field } from "../types";

export function Select(props: {
  label: string;
  options: (string | [string, string])[];
  value: string;
  onChange(value: string): void;
  help?: string;
  class?: string;
}) {
  const id = useId();
  const options = props.options.map((option) =>
    typeof option === "string" ? [option, option] : option,
  );
  const [, chosen = ""] = options.find(([value]) => value === props.value) ?? [];
  const whole = shortened(chosen) === chosen ? undefined : chosen;
  return (
    <div class={props.class ?? "field"} title={props.help}>
      <label for={id}>{props.label}</label>
      <select
        id={id}
        title={whole}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
      >
        {options.map(([value, text = ""]) => (
          <option key={value} value={value} title={shortened(text) === text ? undefined : text}>
            {shortened(text)}
          </option>
        ))}
      </select>
      {whole && <small class="whole-name">{whole}</small>}
    </div>
  );
}

/** `live` reports each keystroke; otherwise a value counts once the person leaves the field. */
export function Input(props: {
  field: Field;
  value: string;
  onChange(value: string): void;
  live?: boolean;
}) {
  const { field, value, onChange } = props;
  const id = useId();
  if (field.choices.length) {
    const usual = field.choices.find(([name]) => name === field.usual)?.[1] ?? field.usual;
    const automatic =
      field.usual === "none" ? "None" : value || !usual ? "Automatic" : `Auto: ${usual}`;
    const options: [string, string][] = field.automatic
      ? [["", automatic], ...field.choices]
      : field.choices;
    const chosen = options.some(([name]) => name === value)
      ? value
      : field.automatic
        ? ""
        : field.usual;
    return (
      <Select
        label={field.label}
        help={field.help}
        options={options}
        value={chosen}
        onChange={onChange}
      />
    );
  }
  const report = (event: { currentTarget: HTMLInputElement }) =>
    onChange(event.currentTarget.value);
  return (
    <div class="field">
      <label for={id}>{field.label}</label>
      <input
        id={id}
        type="text"
        autocomplete="off"
        placeholder={field.usual}
        aria-describedby={`${id}-help`}
        {...(props.live
          ? { value, onInput: report }
          : { key: value, defaultValue: value, onChange: report })}
      />
      <small id={`${id}-help`} class="help">
        {field.help}
      </small>
    </div>
  );
}

export function FileButton(props: { children: string; onFile(file: File): void; class?: string }) {
  return (
    <label class={`button file ${props.class ?? ""}`}>
      {props.children}
      <input
        type="file"
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) props.onFile(file);
          currentTarget.value = ""; // so that the same file can be chosen again
        }}
      />
    </label>
  );
}

export function Button(props: {
  children: ComponentChildren;
  onClick(): unknown;
  class?: string;
  disabled?: boolean;
  title?: string;
  "aria-label"?: string;
  "aria-describedby"?: string;
}) {
  return <button type="button" {...props} onClick={() => props.onClick()} />;
}

/** A table that may be wider than the screen, and so must be scrollable by keyboard. */
export function Scrolling(props: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs focus
    <section class="scrolling" tabIndex={0} aria-label={props.label}>
      {props.children}
    </section>
  );
}

/** A formula, with the part of it that is wrong. */
export function Marked({ pieces: [before, marked, after] }: { pieces: string[] }) {
  return (
    <code class="marked">
      {before}
      <mark>{marked}</mark>
      {after}
    </code>
  );
}

const POINTED_AT = /^(.*)\n {2}(.*)\n {2}( *)(\^+)$/;

/** A message, with its formulas and commands shown as code. */
export function Prose({ text }: { text: string }) {
  // Below a formula's mistake stand the formula, and a line of marks that point into it.
  const [, words, formula = "", indent = "", marks = ""] = text.match(POINTED_AT) ?? [];
  if (words) {
    const [start, end] = [indent.length, indent.length + marks.length];
    const pieces = [formula.slice(0, start), formula.slice(start, end) || " ", formula.slice(end)];
    return (
      <>
        <Prose text={words} /> <Marked pieces={pieces} />
      </>
    );
  }
  const parts = text.split(/`(pycore [^`]*)`/);
  return <>{parts.map((part, place) => (place % 2 ? <code key={part}>{part}</code> : part))}</>;
}

/** Which model and which rows a score, chart or table comes from. */
export function Source({ text }: { text?: string }) {
  return text ? <small class="source">{text}</small> : null;
}
