import { Grid } from "../grid/Grid";
import { Button, Input, Select } from "../parts/controls";
import { Notice } from "../parts/Notice";
import { Onward } from "../parts/Onward";
import { isExercise } from "../state/desk";
import { goToStep } from "../state/lessons";
import { message, table } from "../state/store";
import { openSample, reread } from "../state/tables";
import type { NoticeBlock, OpenTable } from "../types";
import { FollowUp } from "./FollowUp";
import { ColumnOffers, Shaping } from "./Shaping";

const OFFERED = ["missing", "recode"];
const NOTICES_SHOWN = 5;

const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function Cards(props: {
  title: string;
  cards: typeof CATALOGUE.samples;
  onPick(name: string): void;
}) {
  return (
    <section class="stack">
      <h2>{props.title}</h2>
      <div class="cards">
        {props.cards.map(({ name, title, summary }) => (
          <Button key={name} class="card pick" onClick={() => props.onPick(name)}>
            <strong>{title}</strong>
            <span>{summary}</span>
          </Button>
        ))}
      </div>
    </section>
  );
}

function Reading({ open }: { open: OpenTable }) {
  const chosen = open.asked;
  // An answer to a question stands here, where it can be changed or taken back.
  const shown = open.reading.filter(
    ({ name, usual }) => name !== "sheet" && (usual || name in chosen || OFFERED.includes(name)),
  );
  return (
    <details open={Object.keys(chosen).some((name) => name !== "sheet") || undefined}>
      <summary>How the table was read</summary>
      <div class="fields">
        {shown.map((field) => (
          <Input
            key={field.name}
            field={field}
            value={chosen[field.name] ?? ""}
            onChange={(value) => reread(field.name, value)}
          />
        ))}
      </div>
    </details>
  );
}

function Notices({ notices }: { notices: NoticeBlock[] }) {
  const list = (shown: NoticeBlock[]) =>
    shown.map((notice) => <Notice key={notice.text} notice={notice} />);
  const rest = notices.slice(NOTICES_SHOWN);
  return (
    <>
      {list(notices.slice(0, NOTICES_SHOWN))}
      {rest.length > 0 && (
        <details>
          <summary>{rest.length} more</summary>
          <div class="stack">{list(rest)}</div>
        </details>
      )}
    </>
  );
}

function Opened({ open }: { open: OpenTable }) {
  const sheet = open.reading.find(({ name }) => name === "sheet")?.usual ?? "";
  return (
    <section class="stack">
      <div class="title">
        <h2>{open.name}</h2>
        <p class="quiet">
          {counted(open.rows, "row")}, {counted(open.names.length, "column")}. {open.about}
        </p>
        <Onward to="explore">Next: explore it</Onward>
      </div>
      {open.sheets.length > 1 && (
        <div class="row">
          <Select
            // A sheet that is refused leaves this one open, and the box must go back to its name.
            key={message.value}
            label="Sheet"
            options={open.sheets}
            value={sheet}
            onChange={(name) => reread("sheet", name)}
          />
        </div>
      )}
      <Notices notices={open.notices} />
      <FollowUp />
      <Shaping />
      <Grid menuItems={({ name }, close) => <ColumnOffers column={name} onTaken={close} />} />
      {!open.made && <Reading open={open} />}
    </section>
  );
}

function Offers() {
  return (
    <>
      <Cards
        title={table.value ? "Samples" : "Or start from a sample"}
        cards={CATALOGUE.samples}
        onPick={openSample}
      />
      <Cards title="Lessons" cards={CATALOGUE.lessons} onPick={(name) => goToStep(name, 0)} />
    </>
  );
}

export function Data() {
  return (
    <>
      {table.value ? (
        <Opened open={table.value} />
      ) : (
        <section class="welcome">
          <h2>From a table to a model you can trust</h2>
          <p class="lead">
            Explore your data, watch a model learn, and see honestly how good it is. Everything runs
            on this computer; your data never leaves it.
          </p>
          <button
            type="button"
            class="drop"
            onClick={() => document.querySelector<HTMLElement>(".top input")?.click()}
          >
            <strong>Drop a CSV or spreadsheet here</strong>
            <span>or click to choose one, or paste cells that you copied</span>
          </button>
        </section>
      )}
      {isExercise.value && table.value ? (
        <details>
          <summary>Samples and lessons</summary>
          <div class="stack">
            <Offers />
          </div>
        </details>
      ) : (
        <Offers />
      )}
    </>
  );
}
