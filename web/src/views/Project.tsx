import { Button } from "../parts/controls";
import { forget, keep, keeping } from "../state/device";
import { fail, notes, runs, table } from "../state/store";

export function Notes() {
  if (!table.value && !runs.value.length && !notes.value) return null;
  return (
    <details class="notes">
      <summary>
        Your notes{notes.value && ` (${notes.value.length.toLocaleString("en")} characters)`}
      </summary>
      <textarea
        aria-label="Notes"
        rows={6}
        maxLength={CATALOGUE.mostNotes}
        placeholder="What you tried, and why. These are saved with the project."
        value={notes.value}
        onInput={(event) => {
          notes.value = event.currentTarget.value;
        }}
      />
    </details>
  );
}

export function Keeping() {
  const isOn = keeping.value === "on";
  return (
    <div class="row">
      <label class="row">
        <input
          type="checkbox"
          checked={isOn}
          onChange={() => (isOn ? forget() : keep()).catch(fail)}
        />
        Keep on this device
      </label>
      {isOn && (
        <span>This browser stores the project, with its rows, for whoever opens this page.</span>
      )}
      {keeping.value !== "off" && (
        <Button class="minor" onClick={() => forget().catch(fail)}>
          Forget the kept project
        </Button>
      )}
    </div>
  );
}
