import { Button } from "../parts/controls";
import { MAIN, showScript } from "../state/code";
import { answers, isExercise, linkedPath } from "../state/desk";
import { keeping } from "../state/device";
import { reopenOriginal, returnToExercise } from "../state/exercise";
import { reportAllRuns } from "../state/report";
import { fail, notes, project, scripts, view } from "../state/store";
import { isBehind } from "../state/tab";

export function ReportAllRuns() {
  return (
    <Button
      title="One file with the notes, answers and code as typed, and every run with its test scores"
      onClick={() => reportAllRuns().catch(fail)}
    >
      Report of all runs
    </Button>
  );
}

function HowKept() {
  if (keeping.value === "on") return null;
  if (isBehind.value) {
    return (
      <p class="notice warning">
        A reload would lose your latest work: the tab cannot hold a large table, or one of your own.
        Press <strong>Save project</strong>, or tick <strong>Keep on this device</strong>.
      </p>
    );
  }
  return (
    <p class="quiet">
      {linkedPath.value ? "A reload keeps your work, but closing" : "Reloading or closing"} this tab
      loses {linkedPath.value ? "it" : "your work"}. Press <strong>Save project</strong> first.
    </p>
  );
}

function Sheet() {
  const hasCode = Boolean(scripts.value[MAIN]?.trim());
  return (
    <details class="instructions" open>
      <summary>Instructions</summary>
      <div class="stack">
        <div class="halves">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs focus */}
          <section class="typed" tabIndex={0} aria-label="Instructions">
            {notes.value.trim() || <span class="quiet">This project has no notes.</span>}
          </section>
          <label class="notes">
            Your answers
            <textarea
              rows={3}
              maxLength={CATALOGUE.mostNotes}
              value={answers.value}
              onInput={(event) => {
                answers.value = event.currentTarget.value;
              }}
            />
          </label>
        </div>
        <div class="row">
          {hasCode && view.value !== "python" && (
            <Button onClick={() => showScript(MAIN)}>Open the code</Button>
          )}
          <ReportAllRuns />
          {linkedPath.value && (
            <Button
              class="minor"
              title="Opens the linked project afresh. Unsaved work is set aside."
              onClick={reopenOriginal}
            >
              Reopen the original
            </Button>
          )}
          <HowKept />
        </div>
      </div>
    </details>
  );
}

/** The notes that came with a project, as plain text, and a place to answer them. */
export function Instructions() {
  const { awayFrom } = project.value;
  if (!isExercise.value) return null;
  return (
    <>
      <Sheet />
      {awayFrom && (
        <div class="row">
          <Button onClick={returnToExercise}>Back to {awayFrom}</Button>
          <span class="quiet">
            The instructions came with that table. Your answers and runs stay.
          </span>
        </div>
      )}
    </>
  );
}
