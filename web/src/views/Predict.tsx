import { useState } from "preact/hooks";
import { Blocks } from "../parts/Blocks";
import { Button, FileButton, Input, Select } from "../parts/controls";
import { Answering } from "../parts/Notice";
import { Panel, Unanswered, useAnswer } from "../parts/Panel";
import { isAscii, saveCsv } from "../parts/save";
import { callBusy } from "../state/engine";
import { current, fail } from "../state/store";
import { choosing } from "../state/tables";
import type { About, Block, Choice, Flags, Run } from "../types";
import { Empty } from "./Frame";

function OneCase({ run, fields }: { run: Run; fields: About["case"] }) {
  const [values, setValues] = useState<Flags>(
    Object.fromEntries(fields.map(({ name, value }) => [name, value])),
  );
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
              onChange: (value: string) => setValues({ ...values, [name]: value }),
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
  blocks: Block[];
  download(): void;
  answer(choice: Choice): void;
}

function ManyCases({ run }: { run: Run }) {
  const [result, setResult] = useState<Predicted | null>(null);

  async function predict(file: File, reading: Flags = {}) {
    const parts: string[] = [];
    setResult(null);
    try {
      const on = { chunk: (text: string) => parts.push(text) };
      const blocks = await callBusy<Block[]>(
        "Predicting",
        "predict_file",
        { run: run.id, name: file.name, reading },
        { file, on },
      );
      setResult({
        blocks,
        download: () => saveCsv("predictions", parts, parts.every(isAscii)),
        answer: (choice) => choosing(reading, choice).then((other) => predict(file, other), fail),
      });
    } catch (error) {
      fail(error, { reading, retry: (other) => predict(file, other) });
    }
  }

  return (
    <section class="stack">
      <div class="title">
        <h2>Many cases</h2>
        <p class="quiet">Columns are matched by name, in any order.</p>
        <div class="row">
          <FileButton onFile={predict}>Predict from a file</FileButton>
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
            Run {run.id}: {run.title}
          </h2>
          <p class="quiet">
            {run.subject}. {about?.caution}
          </p>
        </div>
        {about ? <OneCase run={run} fields={about.case} /> : <Unanswered error={error} />}
      </section>
      <ManyCases run={run} />
    </>
  );
}

export function Predict() {
  const run = current.value;
  return run?.model ? <Predictor key={run.id} run={run} /> : <Empty needs="model" />;
}
