import { signal } from "@preact/signals";
import { useId, useState } from "preact/hooks";
import { Button, FileButton } from "../parts/controls";
import { Panel, Tabs, Unanswered, useAnswer } from "../parts/Panel";
import { callBusy } from "../state/engine";
import { decide, train } from "../state/runs";
import { current, engineStarts, fail, revision, settings } from "../state/store";
import type { About, Flags, Run } from "../types";
import { Empty } from "./Frame";
import { TakeAway } from "./TakeAway";

const tab = signal("summary");
/** Another table on which one run is being judged, in the engine that read it. */
const second = signal<{ name: string; rows: number; run: number; engine: number } | null>(null);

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

function Decision({ about, body }: { about: About; body: object }) {
  const [threshold, setThreshold] = useState(about.threshold);
  const [confidence, setConfidence] = useState(about.confidence);
  const isSaved = threshold === about.threshold && confidence === about.confidence;
  return (
    <>
      <div class="card row">
        {about.positive !== null && (
          <Slider
            label={`Threshold for '${about.positive}'`}
            low={0.01}
            value={threshold}
            onChange={setThreshold}
          />
        )}
        <Slider label="Confidence floor" low={0} value={confidence} onChange={setConfidence} />
        {about.suggested !== null && (
          <Button onClick={() => setThreshold(about.suggested ?? 0.5)}>
            Use the suggested {about.suggested}
          </Button>
        )}
        <Button disabled={isSaved} onClick={() => decide(threshold, confidence)}>
          {isSaved ? "Saved in the model" : "Save in the model"}
        </Button>
      </div>
      <p class="quiet">
        {about.suggested !== null &&
          "The suggestion balances sensitivity and specificity, and was found without the test rows. "}
        A setting picked to look good on these rows will do a little worse on new ones. Below the
        floor, the model answers “unsure”.
      </p>
      <Panel op="evaluate" body={body} parameters={{ threshold, confidence }} />
    </>
  );
}

function repeat(run: Run, changes: Flags, without: string[] = []): void {
  const kept = Object.entries(run.settings).filter(([name]) => !without.includes(name));
  settings.value = { ...Object.fromEntries(kept), ...changes };
  train({ pace: "fast", stay: true });
}

const STEPWISE = ["learning-rate", "momentum", "batch-size", "epochs", "patience"];

function Resampling({ run, about, body }: { run: Run; about: About; body: object }) {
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

async function openSecond(run: number, file: File, reading: Flags = {}): Promise<void> {
  try {
    const opened = await callBusy<{ name: string; rows: number }>(
      "Reading the table",
      "open_second",
      { run, name: file.name, reading },
      { file },
    );
    second.value = { ...opened, run, engine: engineStarts.value };
    revision.value++;
  } catch (error) {
    fail(error, { reading, retry: (other) => openSecond(run, file, other) });
  }
}

function Judged({ run }: { run: Run }) {
  const { value: about, error } = useAnswer<About>("about", { run: run.id });
  const other =
    second.value?.run === run.id && second.value.engine === engineStarts.value
      ? second.value
      : null;
  if (!about) return <Unanswered error={error} />;
  const tabs: [string, string][] = [
    ["summary", "Summary"],
    ["curves", about.classes ? "Curves" : "Residuals"],
    ["decision", "Threshold"],
    ["coefficients", "Coefficients"],
    ["reliance", "What matters"],
    ["subgroups", "Subgroups"],
    ["scores", "Cross-validation"],
    ["away", "Take it away"],
  ];
  const offered = tabs.filter(
    ([name]) => (name !== "decision" || about.classes) && (name !== "coefficients" || about.linear),
  );
  const view = offered.some(([name]) => name === tab.value) ? tab.value : "summary";
  const scoredOn = other?.name ?? about.other;
  const body = { run: run.id, view, second: Boolean(other) };
  return (
    <section class="stack">
      <div class="title">
        <h2>
          Run {run.id}: {run.title}
        </h2>
        <p class="quiet">
          {run.subject}
          {scoredOn && !["scores", "coefficients"].includes(view) && `, scored on ${scoredOn}`}
        </p>
        <div class="row">
          {other && (
            <Button
              onClick={() => {
                second.value = null;
              }}
            >
              Back to its own rows
            </Button>
          )}
          <FileButton onFile={(file) => openSecond(run.id, file)}>Score on another file</FileButton>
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
          <Button onClick={() => repeat(run, { optimizer: "exact" }, STEPWISE)}>
            Fit exactly, with standard errors
          </Button>
        </div>
      )}
      {view === "decision" ? (
        <Decision about={about} body={body} />
      ) : view === "scores" ? (
        <Resampling run={run} about={about} body={body} />
      ) : view === "away" ? (
        <TakeAway run={run} about={about} second={Boolean(other)} />
      ) : (
        <Panel key={view} op="evaluate" body={body} />
      )}
    </section>
  );
}

export function Evaluate() {
  const run = current.value;
  return run?.model ? <Judged key={run.id} run={run} /> : <Empty needs="model" />;
}
