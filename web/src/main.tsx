import { effect } from "@preact/signals";
import { render } from "preact";
import { warmUp } from "./parts/plotly";
import { startEngine, token } from "./state/engine";
import { openProject } from "./state/files";
import { keepAddress } from "./state/link";
import { booting, phase, table, view } from "./state/store";
import { openFile, paste } from "./state/tables";
import { Data } from "./views/Data";
import { Evaluate } from "./views/Evaluate";
import { Explore } from "./views/Explore";
import { Header, Messages, Status, Steps } from "./views/Frame";
import { Instructions } from "./views/Instructions";
import { Predict } from "./views/Predict";
import { EarlierWork, Keeping, Notes } from "./views/Project";
import { Python } from "./views/Python";
import { Train } from "./views/Train";

const VIEWS = {
  data: Data,
  explore: Explore,
  train: Train,
  evaluate: Evaluate,
  predict: Predict,
  python: Python,
};

// The offline copy has megabytes that a first model does not need, and must not hold it up.
const OFFLINE_AFTER_MS = 2000;

function App() {
  const View = VIEWS[view.value];
  return (
    <>
      <Header />
      <Steps />
      <main>
        <Status />
        <Messages />
        <EarlierWork />
        <Instructions />
        <View />
        <Notes />
      </main>
      <footer class="stack">
        <p>
          Your data stays on this computer. <a href="licences.txt">Licences and sources</a>
        </p>
        <Keeping />
      </footer>
    </>
  );
}

startEngine(Boolean(token));
keepAddress();
render(<App />, document.getElementById("app") as HTMLElement);

effect(() => {
  document.body.dataset.state = phase.value;
  if (table.value) document.body.dataset.rows = String(table.value.rows);
  else delete document.body.dataset.rows;
});
view.subscribe(() => scrollTo(0, 0));

// These wait for Python, which needs the connection and the processor first.
effect(() => {
  if (booting.value) return;
  const keepOffline = () =>
    token || navigator.serviceWorker?.register("service-worker.js").catch(() => {});
  warmUp()
    .catch(() => {}) // the first chart tries again, and reports a failure
    .then(() => setTimeout(keepOffline, OFFLINE_AFTER_MS));
});

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  if (file.name.endsWith(".pycore")) openProject(file);
  else openFile(file, file.name);
});
addEventListener("paste", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("[type=text], textarea");
  if (isTyping || view.value !== "data") return;
  const text = event.clipboardData?.getData("text/plain") ?? "";
  const cells = text.trim().includes("\n") ? new File([text], "pasted cells") : null;
  const file = cells ?? event.clipboardData?.files[0];
  if (file) paste(file);
});
