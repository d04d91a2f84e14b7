import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Engine } from "../engine/client";
import { Blocks } from "../parts/Blocks";
import { Button } from "../parts/controls";
import { Panel, useAnswer } from "../parts/Panel";
import { save } from "../parts/save";
import { scriptOfRun, showScript } from "../state/code";
import { copyIsCurrent } from "../state/copy";
import { saveDecision } from "../state/decision";
import { draft } from "../state/drafts";
import { callBusy, handOver, token } from "../state/engine";
import { refit } from "../state/runs";
import { fail } from "../state/store";
import type { About, Block, Run } from "../types";
import { comparedWith } from "./Compare";

const hasTensorFlow = signal<boolean | null>(null);

function Offer(props: { title: string; text: string; children: ComponentChildren }) {
  return (
    <div class="card stack offer">
      <h3>{props.title}</h3>
      <p class="quiet">{props.text}</p>
      {props.children}
    </div>
  );
}

/** Asks the native server, whichever engine is in use. */
async function natively<T>(ask: (native: Engine) => Promise<T>): Promise<T> {
  const native = new Engine(token, { died: (reason) => fail(new Error(reason)) });
  try {
    return await ask(native);
  } finally {
    native.close();
  }
}

function checkNatively(run: Run): Promise<Block[]> {
  return natively(async (native) => {
    await copyIsCurrent();
    await handOver(native);
    return native.call<Block[]>("verify", { run: run.id });
  });
}

function useTensorFlow(): boolean {
  useEffect(() => {
    if (!token || hasTensorFlow.value !== null) return;
    natively((native) => native.call<boolean>("has_tensorflow")).then((found) => {
      hasTensorFlow.value = found;
    }, fail);
  }, []);
  return Boolean(hasTensorFlow.value);
}

export function TakeAway({ run, about }: { run: Run; about: About }) {
  const [rows, setRows] = useState(false);
  const [other] = comparedWith(run);
  const [compares, setCompares] = useState(true);
  const [checked, setChecked] = draft<Block[]>(`checked ${run.id}`, []);
  const canCheck = useTensorFlow();
  const claims = useAnswer<{ plain: string; rows: string }>("report_claims", {}).value;
  const claim = (rows && !about.curves ? claims?.rows : claims?.plain) ?? "";

  async function download(what: string) {
    if (!(await saveDecision())) return;
    // The report carries its own copy of Plotly, so that it opens offline.
    const file = what === "report" ? await (await fetch(ASSETS.plotly)).blob() : undefined;
    const page = await callBusy<string>(
      `Writing the ${what}`,
      "take_away",
      { run: run.id, what, rows, other: compares ? other?.id : null },
      { file },
    );
    save(`${what}.html`, [page], "text/html");
  }

  async function showPython() {
    if (await saveDecision()) showScript(scriptOfRun(run.id));
  }

  async function check() {
    setChecked([{ kind: "text", tone: "quiet", text: "Repeating the run on TensorFlow…" }]);
    setChecked((await checkNatively(run).catch(fail)) ?? []);
  }

  return (
    <>
      <div class="cards">
        <Offer
          title="Report"
          text={`One file with the methods, tables and charts, ready to print. ${claim}`}
        >
          {!about.curves && (
            <label>
              <input type="checkbox" checked={rows} onChange={() => setRows(!rows)} /> Include rows
              as points
            </label>
          )}
          {other && (
            <label>
              <input type="checkbox" checked={compares} onChange={() => setCompares(!compares)} />{" "}
              Include the comparison with run {other.id}
            </label>
          )}
          <Button class="primary" onClick={() => download("report").catch(fail)}>
            Download report
          </Button>
        </Offer>
        <Offer
          title="Calculator"
          text={`A small web page that makes this model's predictions, with nothing to install. ${run.holds}`}
        >
          <Button onClick={() => download("calculator").catch(fail)}>Download calculator</Button>
        </Offer>
        <Offer
          title="Python"
          text="A script that repeats this run, to run and change here or on your computer."
        >
          <Button onClick={showPython}>Show the Python</Button>
        </Offer>
        {about.verifiable && canCheck && (
          <Offer
            title="A second opinion"
            text="Repeat this run on TensorFlow, and see that it gives the same model."
          >
            <Button onClick={check}>Check against TensorFlow</Button>
          </Offer>
        )}
        {about.refittable && (
          <Offer
            title="A final fit"
            text="Once you are content with the scores, let the final model learn from the held-out rows too."
          >
            <Button
              onClick={() => saveDecision().then((isSaved) => (isSaved ? refit(run.id) : null))}
            >
              Refit on all rows
            </Button>
          </Offer>
        )}
      </div>
      <Blocks blocks={checked} />
      <h3>Methods</h3>
      <Panel op="evaluate" body={{ run: run.id, view: "recipe" }} />
    </>
  );
}
