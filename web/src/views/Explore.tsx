import { Panel, Tabs } from "../parts/Panel";
import { draft } from "../state/drafts";
import { settings, table } from "../state/store";
import { FollowUp } from "./FollowUp";
import { Empty } from "./Frame";

export function Explore() {
  const [spread, setSpread] = draft("spread", "histograms");
  if (!table.value) return <Empty needs="table" />;
  const panel = (view: string) => (
    <Panel key={view} op="explore" body={{ view, settings: settings.value }} />
  );
  return (
    <>
      <section class="stack">
        <h2>What goes with {settings.value.target}?</h2>
        <FollowUp />
        {panel("overview")}
        {settings.value.event && panel("groups")}
      </section>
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
      <section class="stack">{panel("columns")}</section>
    </>
  );
}
