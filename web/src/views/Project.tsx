import { Button } from "../parts/controls";
import { heldAside, setAside } from "../state/aside";
import { hasInstructions, hasTyping, isExercise } from "../state/desk";
import { forget, keep, keeping } from "../state/device";
import { discard, goBackTo, saveSetAside } from "../state/files";
import { fail, notes, runs, table, view } from "../state/store";
import { ReportAllRuns } from "./Instructions";

export function EarlierWork() {
  return (
    <>
      {setAside.value.map((work) => (
        <div key={work} class="notice warning">
          <div class="question">
            <p>
              Your earlier work ({work.name}) is not saved. It waits here until this tab{" "}
              {heldAside.value.includes(work) ? "closes" : "reloads or closes"}.
            </p>
            <div class="choices">
              <Button onClick={() => goBackTo(work)}>Go back to it</Button>
              <Button onClick={() => saveSetAside(work)}>Save it</Button>
              <Button onClick={() => discard(work)}>Discard it</Button>
            </div>
          </div>
        </div>
      ))}
    </>
  );
}

export function Notes() {
  if (!table.value && !runs.value.length && !hasTyping.value && !hasInstructions.value) return null;
  // Where there are instructions, the button is with them.
  const offersReport = !isExercise.value && view.value === "train" && runs.value.length > 0;
  return (
    <>
      {offersReport && (
        <div class="row">
          <ReportAllRuns />
        </div>
      )}
      <details class="notes">
        <summary>
          {hasInstructions.value ? "Edit the notes" : "Your notes"}
          {notes.value && ` (${notes.value.length.toLocaleString("en")} characters)`}
        </summary>
        <textarea
          aria-label="Notes"
          rows={6}
          maxLength={CATALOGUE.mostNotes}
          placeholder="What you tried, and why. Whoever opens the project sees these first, as its instructions."
          value={notes.value}
          onInput={(event) => {
            notes.value = event.currentTarget.value;
          }}
        />
      </details>
    </>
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
