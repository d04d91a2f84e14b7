import { Blocks } from "../parts/Blocks";
import { Button, Select } from "../parts/controls";
import { control, setPace, train } from "../state/runs";
import {
  activity,
  current,
  frame,
  lesson,
  message,
  pace,
  results,
  table,
  view,
} from "../state/store";
import { Empty } from "./Frame";
import { Lesson } from "./Lesson";
import { Runs } from "./Runs";
import { Settings } from "./Settings";

const PACES: [string, string][] = [
  ["fast", "Full speed"],
  ["watch", "Slow enough to watch"],
  ["slow", "Two epochs a second"],
];

function heading(): string {
  const now = activity.value;
  if (!now)
    return results.value && current.value
      ? `Run ${current.value.id}: ${current.value.label}`
      : "Ready to learn";
  if (now.stopping) return "Stopping…";
  const place = now.progress.stage === "Training" && frame.value?.place;
  return [now.paused ? "Paused" : now.progress.stage, place].filter(Boolean).join(": ");
}

function Controls() {
  const now = activity.value;
  return (
    <div class="stack">
      <div class="title">
        <h2>{heading()}</h2>
        <p class="quiet">{now ? frame.value?.label : results.value && current.value?.subject}</p>
        <div class="row">
          <Select
            class="inline"
            label="Speed"
            options={PACES}
            value={pace.value}
            onChange={setPace}
          />
          {now?.kind === "train" && (
            <Button onClick={() => control(now.paused ? "resume" : "pause")}>
              {now.paused ? "Resume" : "Pause"}
            </Button>
          )}
          <Button
            disabled={now?.kind === "search"}
            onClick={() => (now ? control("step") : train({ paused: true }))}
          >
            Step one epoch
          </Button>
        </div>
      </div>
      {now && <progress value={now.progress.done} aria-label="Progress of the run" />}
    </div>
  );
}

function Results() {
  const shown = results.value;
  return (
    <>
      <div class="stack" role="status">
        {shown && <Blocks blocks={shown.summary} />}
      </div>
      {/* One place for live and final charts, so that they are updated and not made again. */}
      <Blocks blocks={shown?.figures ?? frame.value?.blocks ?? []} />
      <Blocks blocks={shown?.leaderboard ?? []} />
      {shown && current.value?.model && (
        <div class="row">
          <Button
            onClick={() => {
              view.value = "evaluate";
            }}
          >
            Next: evaluate it
          </Button>
          <Button
            onClick={() => {
              view.value = "predict";
            }}
          >
            Predict a case
          </Button>
        </div>
      )}
    </>
  );
}

function Hint() {
  if (activity.value || results.value || message.value?.isError) return null;
  return (
    <div class="empty">
      <p class="quiet">
        The settings already suit this table. Press <strong>Train</strong>, above, and watch it
        learn.
      </p>
    </div>
  );
}

export function Train() {
  return (
    <>
      <Lesson />
      {table.value ? (
        <div class="workspace">
          <div class="stack results">
            <Controls />
            <Hint />
            <Results />
            <Runs />
          </div>
          <Settings />
        </div>
      ) : (
        !lesson.value && (
          <>
            <Empty needs="table" />
            <Runs />
          </>
        )
      )}
    </>
  );
}
