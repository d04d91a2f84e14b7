import { Blocks } from "../parts/Blocks";
import { Button, FileButton, Input, Select } from "../parts/controls";
import { Answering } from "../parts/Notice";
import { Panel, Unanswered, useAnswer } from "../parts/Panel";
import { isAscii, saveCsv } from "../parts/save";
import { draft } from "../state/drafts";
import { callBusy } from "../state/engine";
import { snapshot } from "../state/snapshot";
import { current, fail } from "../state/store";
import { choosing } from "../state/tables";
import type { About, Block, Choice, Flags, Run } from "../types";
import { Empty } from "./Frame";

function OneCase({ run, fields }: { run: Run; fields: About["case"] }) {
  // What was typed goes to any run with the same fields, so that their answers can be compared.
  const key = JSON.stringify(["case", fields.map(({ name, levels }) => [name, levels])]);
  const [typed, setTyped] = draft<Flags>(key, {});
  const values = {
    ...Object.fromEntries(fields.map(({ name, value }) => [name, value])),
    ...typed,
  };
  return (
    <div class="halves">
      <div class="card stack">
        <h3>A new case</h3>
        <p class="quiet">
          It starts from typical values. Leave a field empty where the value is unknown.
        </p>
        <div class="fields hinted">
          {fields.map(({ name, levels, hint }) => {
            const shared = {
              value: values[name] ?? "",
              onChange: (value: string) => setTyped({ ...typed, [name]: value }),
            };
            const field = {
              name,
              label: name,
              help: hint,
              choices: [],
              usual: "unknown",
              automatic: false,
            };
            return levels ? (
              <Select key={name} label={name} options={[...levels, ["", "Unknown"]]} {...shared} />
            ) : (
              <Input key={name} live field={field} {...shared} />
            );
          })}
        </div>
      </div>
      <div role="status">
        <Panel op="predict_case" body={{ run: run.id, case: values }} />
      </div>
    </div>
  );
}

interface Predicted {
  by: string;
  blocks: Block[];
  download(): void;
  answer(choice: Choice): void;
}

function ManyCases({ run, about }: { run: Run; about: About }) {
  const by = JSON.stringify([run.id, about.threshold, about.confidence]);
  const [latest, setResult] = draft<Predicted | null>("predictions", null);
  const result = latest?.by === by ? latest : null;

  async function predict(file: Blob, name: string, reading: Flags = {}): Promise<void> {
    const parts: string[] = [];
    const copy = snapshot(file);
    const again = async (other: Flags) => predict(await copy, name, other);
    setResult(null);
    try {
      const on = { chunk: (text: string) => parts.push(text) };
      const blocks = await callBusy<Block[]>(
        "Predicting",
        "predict_file",
        { run: run.id, name, reading },
        { file, on },
      );
      setResult({
        by,
        blocks,
        download: () => saveCsv("predictions", parts, parts.every(isAscii)),
        answer: (choice) => choosing(reading, choice).then(again, fail),
      });
    } catch (error) {
      fail(error, { reading, retry: again });
    }
  }

  return (
    <section class="stack">
      <div class="title">
        <h2>Many cases</h2>
        <p class="quiet">
          Columns are matched by name, in any order.
          {result && " The download holds every row and column of your file."}
        </p>
        <div class="row">
          <FileButton class={result ? "" : "primary"} onFile={(file) => predict(file, file.name)}>
            Predict from a file
          </FileButton>
          {result && (
            <Button class="primary" onClick={result.download}>
              Download predictions
            </Button>
          )}
        </div>
      </div>
      {result && (
        <Answering.Provider value={result.answer}>
          <Blocks blocks={result.blocks} />
        </Answering.Provider>
      )}
    </section>
  );
}

function Predictor({ run }: { run: Run }) {
  const { value: about, error } = useAnswer<About>("about", { run: run.id });
  return (
    <>
      <section class="stack">
        <div class="title">
          <h2>
            Run {run.id}: {run.label}
          </h2>
          <p class="quiet">
            {run.subject}. {about?.caution}
          </p>
        </div>
        {about ? <OneCase run={run} fields={about.case} /> : <Unanswered error={error} />}
      </section>
      {about && <ManyCases run={run} about={about} />}
    </>
  );
}

export function Predict() {
  const run = current.value;
  return run?.model ? <Predictor key={run.id} run={run} /> : <Empty needs="model" />;
}
