import { signal } from "@preact/signals";
import { useEffect, useId, useState } from "preact/hooks";
import { Button, FileButton } from "../parts/controls";
import { Fold } from "../parts/Fold";
import { Onward } from "../parts/Onward";
import { Panel, Tabs, Unanswered, useAnswer } from "../parts/Panel";
import { decision, saveDecision } from "../state/decision";
import { draft } from "../state/drafts";
import { change, changeBusy } from "../state/project";
import { recalibrate, restore, train } from "../state/runs";
import { snapshot } from "../state/snapshot";
import { current, fail } from "../state/store";
import type { About, Flags, Run } from "../types";
import { Compare, othersOf } from "./Compare";
import { Empty } from "./Frame";
import { TakeAway } from "./TakeAway";

const tab = signal("summary");

type Body = { run: number; view: string };

function Slider(props: {
  label: string;
  value: number;
  low: number;
  onChange(value: number): void;
}) {
  const id = useId();
  return (
    <div class="field slider">
      <label for={id}>
        {props.label}: <strong>{props.value}</strong>
      </label>
      <input
        id={id}
        type="range"
        min={props.low}
        max={0.99}
        step={0.01}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.valueAsNumber)}
      />
    </div>
  );
}

function Decision({ about, body }: { about: About; body: Body }) {
  // Without its own table a model's scores cannot follow, so the sliders are only tried.
  const [tried, setTried] = draft<typeof decision.value>(`sliders ${body.run}`, null);
  const pending = decision.value?.run === body.run ? decision.value : null;
  const { threshold, confidence } = (about.own ? pending : tried) ?? about;
  const isSaved = !pending;
  const [hasMoved, setHasMoved] = useState(false);
  const move = (changes: { threshold: number } | { confidence: number }) => {
    const moved = { run: body.run, threshold, confidence, ...changes };
    setHasMoved(true);
    if (about.own) decision.value = moved;
    else setTried(moved);
  };
  const setThreshold = (value: number) => move({ threshold: value });
  const setConfidence = (value: number) => move({ confidence: value });
  useEffect(() => () => void saveDecision(), []);
  const parameters = { threshold, confidence };
  const saving = about.own && (hasMoved || pending) && (
    <Button disabled={isSaved} onClick={saveDecision}>
      {isSaved ? "Saved in the model" : "Save in the model"}
    </Button>
  );
  const hasThreshold = about.positive !== null;
  const floor = (
    <div class="card row">
      <Slider label="Confidence floor" low={0} value={confidence} onChange={setConfidence} />
      {!hasThreshold && saving}
    </div>
  );
  const coverage = (
    <Panel op="evaluate" body={{ ...body, view: "floor" }} parameters={parameters} />
  );
  return (
    <>
      {hasThreshold ? (
        <div class="card row">
          <Slider
            label={`Threshold for '${about.positive}'`}
            low={0.01}
            value={threshold}
            onChange={setThreshold}
          />
          {about.suggested !== null && (
            <Button onClick={() => setThreshold(about.suggested ?? 0.5)}>
              Use the suggested {about.suggested}
            </Button>
          )}
          {saving}
        </div>
      ) : (
        floor
      )}
      <p class="quiet">
        {about.suggested !== null &&
          "The suggestion balances sensitivity and specificity, and was found without the test rows. "}
        A setting picked to look good on these rows will do a little worse on new ones.{" "}
        {about.own
          ? "What you set here is also saved in the model when you move on or download it."
          : "This is only a trial: to save it in the model, open the model's own table."}
      </p>
      {hasThreshold && (
        <Fold title="Answer “unsure” when in doubt" startsOpen={confidence > 0}>
          {floor}
          {coverage}
        </Fold>
      )}
      <Panel op="evaluate" body={body} parameters={parameters} />
      {!hasThreshold && confidence > 0 && coverage}
    </>
  );
}

async function repeat(run: Run, changes: Flags): Promise<void> {
  if ((await saveDecision()) && (await restore(run.id, changes)))
    train({ pace: "fast", stay: true });
}

function Resampling({ run, about, body }: { run: Run; about: About; body: Body }) {
  const again = (changes: Flags) => repeat(run, changes);
  return (
    <>
      <Panel op="evaluate" body={body} />
      {about.own && (
        <div class="row">
          <Button onClick={() => again({ folds: "5", repeats: "3" })}>
            Cross-validate (3 × 5 folds)
          </Button>
          <Button onClick={() => again({ bootstrap: "200" })}>
            Correct for optimism (200 resamples)
          </Button>
          <p class="quiet">
            Each repeats the run with this added. Other numbers are under Settings, Checks.
          </p>
        </div>
      )}
    </>
  );
}

/** With no file, the run goes back to its own rows. */
async function scoreOn(run: number, file?: Blob, name = "", reading: Flags = {}): Promise<void> {
  try {
    await changeBusy("Reading the table", "score_on", { run, name, reading }, file);
  } catch (error) {
    const copy = file && snapshot(file);
    fail(error, { reading, retry: async (other) => scoreOn(run, await copy, name, other) });
  }
}

function Judged({ run }: { run: Run }) {
  const { value: about, error } = useAnswer<About>("about", { run: run.id });
  if (!about) return <Unanswered error={error} />;
  const tabs: [string, string][] = [
    ["summary", "Summary"],
    ["curves", about.curves ? "Curves" : "Residuals"],
    ["decision", "Threshold"],
    ["coefficients", "Coefficients"],
    ["hazards", "Proportional hazards"],
    ["reliance", "What matters"],
    ["subgroups", "Subgroups"],
    ["scores", "Cross-validation"],
    ["away", "Take it away"],
  ];
  if (othersOf(run).length) tabs.splice(-1, 0, ["compare", "Compare"]);
  const absent: Record<string, boolean> = {
    decision: !about.classes,
    coefficients: !about.linear,
    hazards: !about.hazards,
    scores: about.recalibrated,
  };
  const offered = tabs.filter(([name]) => !absent[name]);
  const view = offered.some(([name]) => name === tab.value) ? tab.value : "summary";
  const body = { run: run.id, view };
  return (
    <section class="stack">
      <div class="title">
        <h2>
          Run {run.id}: {run.label}
        </h2>
        <p class="quiet">
          {run.subject}
          {run.second && !["scores", "coefficients"].includes(view) && `, scored on ${run.second}`}
        </p>
        <div class="row">
          {run.second && about.own && (
            <Button onClick={() => scoreOn(run.id)}>Back to its own rows</Button>
          )}
          {run.second && about.recalibratable && (
            <Button
              title={`Make a new run whose risks are corrected for ${run.second}`}
              onClick={() =>
                saveDecision().then((isSaved) => (isSaved ? recalibrate(run.id) : null))
              }
            >
              Recalibrate
            </Button>
          )}
          <FileButton onFile={(file) => scoreOn(run.id, file, file.name)}>
            Score on another file
          </FileButton>
          <Onward to="predict" isNext={view !== "away"}>
            Next: predict a case
          </Onward>
        </div>
      </div>
      <Tabs
        label="Ways to evaluate"
        tabs={offered}
        value={view}
        onChange={(name) => {
          tab.value = name;
        }}
      />
      {view === "coefficients" && about.own && !about.exact && (
        <div class="row">
          <Button onClick={() => repeat(run, { optimizer: "exact" })}>
            Fit exactly, with standard errors
          </Button>
        </div>
      )}
      {view === "decision" ? (
        <Decision about={about} body={body} />
      ) : view === "scores" ? (
        <Resampling run={run} about={about} body={body} />
      ) : view === "compare" ? (
        <Compare run={run} />
      ) : view === "away" ? (
        <TakeAway run={run} about={about} />
      ) : (
        <Panel key={view} op="evaluate" body={body} />
      )}
    </section>
  );
}

/** The project notes that a run's test scores were seen, and only then are they shown. */
function Counted({ run }: { run: Run }) {
  const [isCounted, setCounted] = useState(false);
  useEffect(() => {
    change("see_test_rows", { run: run.id })
      .catch(fail)
      .then(() => setCounted(true));
  }, []);
  return isCounted ? <Judged run={run} /> : <Unanswered />;
}

export function Evaluate() {
  const run = current.value;
  return run?.model ? <Counted key={run.id} run={run} /> : <Empty needs="model" />;
}
