// One report of the whole project.

import { save } from "../parts/save";
import type { Changed } from "../types";
import { saveDecision } from "./decision";
import { desk } from "./desk";
import { callBusy } from "./engine";
import { workName } from "./files";
import { adopt } from "./project";
import { activity, message } from "./store";

export async function reportAllRuns(): Promise<void> {
  if (!(await saveDecision())) return;
  // The report carries its own copy of Plotly, so that it opens offline.
  const file = await (await fetch(ASSETS.plotly)).blob();
  const answer = await callBusy<Changed & { page: string; claim: string }>(
    "Writing the report",
    "report_project",
    { desk: desk() },
    { file },
  );
  adopt(answer);
  const name = `${workName()}-report.html`;
  save(name, [answer.page], "text/html");
  const leftOut = activity.value ? " The run in progress is not in it." : "";
  message.value = { text: `Saved ${name}. ${answer.claim}${leftOut}`, isError: false };
}
