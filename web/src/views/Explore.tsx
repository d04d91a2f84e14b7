import { Blocks } from "../parts/Blocks";
import { Answering } from "../parts/Notice";
import { Panel, Tabs, Unanswered, useAnswer } from "../parts/Panel";
import { draft } from "../state/drafts";
import { settings, table } from "../state/store";
import type { Block } from "../types";
import { answer, FollowUp } from "./FollowUp";
import { Empty } from "./Frame";

const panel = (view: string) => (
  <Panel key={view} op="explore" body={{ view, settings: settings.value }} />
);

function Features() {
  const [spread, setSpread] = draft("spread", "histograms");
  return (
    <>
      <section class="stack">
        <div class="title">
          <h2>Each feature</h2>
          <Tabs
            label="Kind of chart"
            tabs={[
              ["histograms", "Histograms"],
              ["boxes", "Box plots"],
            ]}
            value={spread}
            onChange={setSpread}
          />
        </div>
        {panel(spread)}
      </section>
      <section class="stack">
        <h2>Two at a time</h2>
        <div class="halves">
          {panel("scatter")}
          {panel("correlations")}
        </div>
      </section>
    </>
  );
}

function Explored() {
  const body = { view: "obstacle", settings: settings.value, parameters: {} };
  const { value: obstacle, error } = useAnswer<Block[]>("explore", body);
  const isClear = obstacle?.length === 0;
  return (
    <>
      <section class="stack">
        <h2>What goes with {settings.value.target?.replace(/[?？.:\s]+$/, "")}?</h2>
        <FollowUp />
        <Answering.Provider value={answer}>
          {obstacle ? <Blocks blocks={obstacle} /> : <Unanswered error={error} />}
        </Answering.Provider>
        {isClear && panel("overview")}
        {isClear && settings.value.event && panel("groups")}
      </section>
      {isClear && <Features />}
      {obstacle && <section class="stack">{panel("columns")}</section>}
    </>
  );
}

export function Explore() {
  return table.value ? <Explored /> : <Empty needs="table" />;
}
