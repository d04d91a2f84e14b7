// Draws what pycore/views describes. All of it goes in as text, never as markup.

import { useState } from "preact/hooks";
import { shortened } from "../state/names";
import type { Block, Stat, TableBlock } from "../types";
import { Button, Prose, Scrolling, Select, Source } from "./controls";
import { Figure } from "./Figure";
import { Fold } from "./Fold";
import { Notice } from "./Notice";
import { fileName, isAscii, saveCsv } from "./save";

type OnChoice = (name: string, value: string) => void;

function Stats({ items, source }: { items: Stat[]; source?: string }) {
  return (
    <div>
      <dl class="stats">
        {items.map((item) => (
          <div key={item.label} title={item.help}>
            <dt>{item.label}</dt>
            <dd class="value">{item.value}</dd>
            {item.interval && <dd>95%: {item.interval}</dd>}
            {item.apparent && <dd>Apparent {item.apparent}</dd>}
            {item.baseline && <dd>Baseline {item.baseline}</dd>}
          </div>
        ))}
      </dl>
      <Source text={source} />
    </div>
  );
}

function Spark({ heights }: { heights: number[] }) {
  const bars = heights.map((height, place) => `M${place + 0.1} 1v${-height}h.8V1z`).join("");
  return (
    <svg
      class="spark"
      viewBox={`0 0 ${Math.max(heights.length, 6)} 1`}
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      <path d={bars} />
    </svg>
  );
}

function Cell({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  const short = shortened(text);
  if (short === text) return <>{text}</>;
  return (
    <button
      type="button"
      class="shortened"
      title={text}
      aria-expanded={isWhole}
      onClick={() => setWhole(!isWhole)}
    >
      {isWhole ? text : short}
    </button>
  );
}

function Table({ table }: { table: TableBlock }) {
  return (
    <div class="card">
      <header>
        <h3>{table.title}</h3>
        {table.csv && (
          <Button
            class="minor"
            title="Download this table as CSV. Unlike the report, it withholds no name, count or row"
            onClick={() => saveCsv(fileName(table.title), [table.csv], isAscii(table.csv))}
          >
            CSV
          </Button>
        )}
      </header>
      <Scrolling label={table.title}>
        <table class={table.wraps ? "wraps" : undefined}>
          <thead>
            <tr>
              {table.columns.map((name) => (
                <th key={name} scope="col">
                  {name}
                </th>
              ))}
              {table.sparks && <th scope="col">Distribution</th>}
            </tr>
          </thead>
          <tbody>
            {table.rows.map((row, place) => (
              <tr>
                {row.map((cell) => (
                  <td>
                    <Cell key={cell} text={cell} />
                  </td>
                ))}
                {table.sparks && (
                  <td>
                    <Spark heights={table.sparks[place] ?? []} />
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
      {table.caption && (
        <p class="quiet">
          <Prose text={table.caption} />
        </p>
      )}
      <Source text={table.source} />
    </div>
  );
}

function One({ block, onChoice }: { block: Block; onChoice?: OnChoice }) {
  switch (block.kind) {
    case "heading":
      return <h2>{block.text}</h2>;
    case "text":
      return <p class={block.tone}>{block.text}</p>;
    case "notice":
      return <Notice notice={block} />;
    case "code":
      return block.folded ? (
        <details>
          <summary>{block.title}</summary>
          <pre>{block.text}</pre>
        </details>
      ) : (
        <div>
          {block.title && <h3>{block.title}</h3>}
          <pre>{block.text}</pre>
        </div>
      );
    case "stats":
      return <Stats items={block.items} source={block.source} />;
    case "table":
      return <Table table={block} />;
    case "figure":
      return <Figure figure={block} />;
    case "choice":
      return (
        <Select
          label={block.label}
          options={block.options}
          value={block.value}
          onChange={(value) => onChoice?.(block.name, value)}
        />
      );
    case "bars":
      return (
        <dl class="bars">
          {block.items.map(({ label, share, text, colour }) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <span style={{ width: `${80 * share}%`, background: colour }} />
                {text}
              </dd>
            </div>
          ))}
        </dl>
      );
  }
}

type Folded = Block & { fold?: string };

/** Neighbouring figures share a grid, neighbouring choices a row, and folded blocks their fold. */
export function Blocks({ blocks, onChoice }: { blocks: Folded[]; onChoice?: OnChoice }) {
  const groups: [Folded, ...Folded[]][] = [];
  for (const block of blocks) {
    const last = groups.at(-1);
    if (last && (last[0].fold ?? last[0].kind) === (block.fold ?? block.kind)) last.push(block);
    else groups.push([block]);
  }
  const layout: Record<string, string> = { figure: "figures", choice: "row" };
  return (
    <>
      {groups.map((group) =>
        group[0].fold ? (
          <Fold title={group[0].fold}>
            <Blocks blocks={group.map(({ fold, ...block }) => block)} onChoice={onChoice} />
          </Fold>
        ) : (
          <div class={layout[group[0].kind] ?? "stack"}>
            {group.map((block) => (
              <One block={block} onChoice={onChoice} />
            ))}
          </div>
        ),
      )}
    </>
  );
}
