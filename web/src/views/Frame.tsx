// What surrounds every view: the header, the steps with their actions, and messages.

import { useState } from "preact/hooks";
import { Button, FileButton, Input, Prose, Select } from "../parts/controls";
import { Choices } from "../parts/Notice";
import { Onward } from "../parts/Onward";
import { useAnswer } from "../parts/Panel";
import { copyIsCurrent, fileBody } from "../state/copy";
import { saveDecision } from "../state/decision";
import { hasTyping } from "../state/desk";
import { startEngine, token } from "../state/engine";
import { askToDownloadModel, openModel, openProject, saveProject } from "../state/files";
import { isTrainNext } from "../state/next";
import { abandon, control, findModel, train } from "../state/runs";
import { type StepList, shaping } from "../state/steps";
import {
  activity,
  bootFailure,
  booting,
  busy,
  current,
  engineName,
  fail,
  isNative,
  type Message,
  message,
  runs,
  settings,
  table,
  VIEWS,
  view,
  withFlag,
} from "../state/store";
import { choose, choosing, openFile, setTarget } from "../state/tables";
import type { Choice, Flags } from "../types";

async function switchEngine(): Promise<void> {
  await abandon();
  await saveDecision();
  await copyIsCurrent();
  startEngine(!isNative.value);
}

function Outcome({ names }: { names: string[] }) {
  const { value: listed, stale } = useAnswer<StepList>("steps", { settings: shaping.value });
  const target = settings.value.target ?? "";
  const derived = stale ? [target] : (listed?.names ?? []);
  const options = [...new Set([...names, ...derived.filter(Boolean)])];
  return (
    <Select class="inline" label="Outcome" options={options} value={target} onChange={setTarget} />
  );
}

export function Header() {
  return (
    <header class="top">
      <h1>Pycore Lab</h1>
      <p class="engine">
        {!booting.value && `Engine: ${engineName.value}`}
        {token && (
          <Button class="minor" onClick={switchEngine}>
            {isNative.value ? "Switch to Pyodide" : "Switch to native"}
          </Button>
        )}
      </p>
      <FileButton onFile={(file) => openFile(file, file.name)}>Open a table</FileButton>
      <FileButton onFile={openModel}>Open a model</FileButton>
      <FileButton onFile={openProject}>Open a project</FileButton>
      <Button
        disabled={!table.value && !runs.value.length && !hasTyping.value}
        title="One file with the runs, notes and code, and all the rows of your tables"
        onClick={saveProject}
      >
        Save project
      </Button>
      {current.value?.model && (
        <div class="hinted">
          <Button
            disabled={Boolean(activity.value)}
            aria-describedby="model-holds"
            onClick={askToDownloadModel}
          >
            Download model
          </Button>
          <p id="model-holds" class="card" role="tooltip">
            {current.value.holds}
          </p>
        </div>
      )}
    </header>
  );
}

function trainOrStop(event: MouseEvent): void {
  if (event.detail > 1) return; // a double click's second half would undo its first
  if (activity.value) control("stop");
  else train();
}

function Actions() {
  const isActive = Boolean(activity.value);
  const resting = isTrainNext.value ? "primary" : "secondary";
  return (
    <div class="actions">
      {table.value && (
        <>
          <Outcome names={table.value.names} />
          <Button
            disabled={isActive}
            title="Compares regressions, splines, trees and networks, and keeps the most accurate"
            onClick={findModel}
          >
            Find a good model
          </Button>
          {/* One button in two roles, so that keyboard focus survives the change. */}
          <button type="button" class={isActive ? "danger" : resting} onClick={trainOrStop}>
            {isActive ? "Stop" : "Train"}
          </button>
        </>
      )}
    </div>
  );
}

export function Steps() {
  return (
    <div class="steps">
      <nav aria-label="Steps">
        {VIEWS.map((name, place) => (
          <a
            key={name}
            href={`#view=${name}`}
            aria-current={view.value === name ? "step" : undefined}
            onClick={(event) => {
              event.preventDefault();
              view.value = name;
            }}
          >
            {name !== "python" && <span aria-hidden="true">{place + 1}</span>}
            {name.charAt(0).toUpperCase() + name.slice(1)}
          </a>
        ))}
      </nav>
      <Actions />
    </div>
  );
}

function Retry({ refused }: { refused: NonNullable<Message["refused"]> }) {
  const [reading, setReading] = useState<Flags>(refused.reading);
  return (
    <details>
      <summary>Read it another way</summary>
      <div class="fields">
        {CATALOGUE.reading
          .filter(
            ({ name }) => !["kinds", "units", "accept"].includes(name) || name in refused.reading,
          )
          .map((field) => (
            <Input
              key={field.name}
              live
              field={field}
              value={reading[field.name] ?? ""}
              onChange={(value) => setReading(withFlag(reading, field.name, value))}
            />
          ))}
      </div>
      <p class="quiet">
        This reads the file as it was when you chose it. If you have mended it since, open it again.
      </p>
      <Button onClick={() => refused.retry(reading)}>Try again</Button>
    </details>
  );
}

async function answer({ refused }: Message, choice: Choice): Promise<void> {
  if (choice.changes) {
    settings.value = { ...settings.value, ...choice.changes };
    message.value = null;
  } else if (refused) {
    await choosing(refused.reading, choice).then(refused.retry, fail);
  } else {
    await choose(choice);
  }
}

export function Messages() {
  const shown = message.value;
  if (bootFailure.value) {
    return (
      <div class="message error" role="alert">
        <div class="stack">
          <p>
            <strong>
              {engineName.value ? "Python is not running." : "Python could not start."}
            </strong>{" "}
            <Prose text={bootFailure.value} />
          </p>
          {fileBody.value && (
            <p>
              Your work is still in this tab. To go on, press <strong>Save project</strong>.{" "}
              {token ? (
                <>
                  Then run <code>pycore serve --native</code> again, open the address that it
                  prints,
                </>
              ) : (
                "Then reload the page,"
              )}{" "}
              and choose <strong>Open a project</strong>.
            </p>
          )}
          {shown && <p>{shown.text}</p>}
          {!isNative.value && (
            <p>
              If this browser cannot run it, the same page runs natively: in a clone of Pycore Lab,
              run <code>pip install .</code> and then <code>pycore serve --native</code>.
            </p>
          )}
        </div>
        <Button class="primary" onClick={() => startEngine(isNative.value)}>
          Retry
        </Button>
      </div>
    );
  }
  return (
    shown && (
      <div
        key={shown.text}
        class={`message ${shown.isError ? "error" : ""}`}
        role="alert"
        ref={(box) => box?.scrollIntoView({ block: "nearest" })}
      >
        <div class="stack">
          <p>
            <Prose text={shown.text} />
          </p>
          <Choices choices={shown.choices ?? []} onChoose={(choice) => answer(shown, choice)} />
          {shown.undo && (
            <div class="choices">
              <Button onClick={shown.undo}>Undo</Button>
            </div>
          )}
          {shown.proceed && (
            <div class="choices">
              <Button onClick={shown.proceed.run}>{shown.proceed.label}</Button>
            </div>
          )}
          {shown.refused && <Retry refused={shown.refused} />}
        </div>
        <Button
          class="minor"
          onClick={() => {
            message.value = null;
          }}
        >
          Dismiss
        </Button>
      </div>
    )
  );
}

export function Status() {
  const elsewhere = view.value === "train" ? undefined : activity.value?.progress;
  const progress = booting.value ?? busy.value ?? elsewhere;
  if (!progress || bootFailure.value) return null;
  return (
    <div class="status">
      <span role="status">
        {progress.stage}
        {booting.value && busy.value && ", then opening your choice"}…
      </span>
      <progress value={progress.done} aria-label="Progress" />
      {progress === busy.value && (
        <Button class="minor" onClick={busy.value.cancel}>
          Cancel
        </Button>
      )}
    </div>
  );
}

export function Empty({ needs }: { needs: "table" | "model" }) {
  const wantsTable = needs === "table" || !table.value;
  return (
    <div class="empty">
      <p class="lead">{needs === "table" ? "There is no table yet." : "There is no model yet."}</p>
      <p class="quiet">
        {wantsTable
          ? "Open a table of your own, or start from a sample."
          : "Press Train, above, or open a model that you saved."}
      </p>
      {wantsTable && <Onward to="data">Choose a sample</Onward>}
    </div>
  );
}
