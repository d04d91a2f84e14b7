import { CodeBox } from "../parts/CodeBox";
import { Tabs, Unanswered, useAnswer } from "../parts/Panel";
import { MAIN, openScript, scriptOfRun } from "../state/code";
import { runs, scripts } from "../state/store";

const NAMES = [
  ["table", "The open table. table.to_frame() gives its rows, much as pandas would."],
  ["model", "The run that is shown: .evaluate(), .predict(table), .coefficients, .figures(table)"],
  ["project", "Every run: project.runs, project.model(2), project.table(2)"],
  ["display(x)", "Shows a table or a chart. A last line is shown by itself."],
  [
    'pycore.train(table, "y")',
    'A new model. It takes settings too, as in model="mlp", hidden=[8].',
  ],
  ["pycore.plot(x, y)", 'A chart of your own numbers. kind is "line", "points" or "bars".'],
  ["pycore.frame({...})", "A table of your own columns, to show or to train on."],
  ["help(pycore.train)", "Says more, of any of these."],
];

function Script({ name, run }: { name: string; run?: number }) {
  const { value, error } = useAnswer<string>("starter_code", { run });
  if (value === undefined && scripts.value[name] === undefined) return <Unanswered error={error} />;
  return (
    <CodeBox name={name} starter={value ?? ""}>
      <details>
        <summary>What the code can use</summary>
        <dl class="names">
          {NAMES.map(([name, text]) => (
            <div key={name}>
              <dt>
                <code>{name}</code>
              </dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      </details>
    </CodeBox>
  );
}

export function Python() {
  const [asked, open] = openScript();
  const ofRuns = Object.keys({ ...scripts.value, [asked]: "" }).filter((name) =>
    /^run \d+$/.test(name),
  );
  const run = runs.value.find(({ id }) => scriptOfRun(id) === asked)?.id;
  const tabs = ofRuns.map((name): [string, string] => [name, `Script of ${name}`]);
  return (
    <section class="stack">
      <div class="title">
        <h2>Python</h2>
        <p class="quiet">
          NumPy and pycore, in this browser. Each run starts afresh, on a copy of your table and
          runs.
        </p>
      </div>
      {tabs.length > 0 && (
        <Tabs label="Scripts" tabs={[[MAIN, "Your code"], ...tabs]} value={asked} onChange={open} />
      )}
      <Script key={asked} name={asked} run={run} />
    </section>
  );
}
