// Drives the workbench. It runs in a worker for either transport, where no timer is throttled.

import { connect } from "./http";
import type { FromWorker, Parcel, Runtime, Start, Transport } from "./protocol";
import { receive, startPyodide } from "./pyodide";
import { startScripting } from "./scripting";

const waiting: Parcel[] = [];
const ticks = new MessageChannel();
let wake = () => {};

const post = (message: FromWorker) => postMessage(message);

/** Returns to the event loop, where a request such as Stop can arrive. */
function rest(seconds: number | null): Promise<void> {
  return new Promise((resolve) => {
    const timer = seconds ? setTimeout(resolve, 1000 * seconds) : undefined;
    wake = () => {
      clearTimeout(timer);
      resolve();
    };
    if (seconds === 0) ticks.port2.postMessage(null);
  });
}

async function drive(transport: Transport): Promise<void> {
  post({ type: "ready", description: transport.description });
  for (;;) {
    const { replies, wait } = await transport.exchange(waiting.shift());
    if (replies.length) post({ type: "replies", replies });
    await rest(waiting.length ? 0 : wait);
  }
}

function connectTo({ base, name, token, runsCode }: Start): Promise<Transport> {
  if (runsCode) return startScripting(base, (replies) => post({ type: "replies", replies }));
  if (token) return connect(base, name, token);
  return startPyodide(base, (progress) => post({ type: "booting", progress }));
}

async function run(start: Start): Promise<void> {
  try {
    await drive(await connectTo(start));
  } catch (error) {
    post({ type: "failed", message: (error as Error).message ?? String(error) });
  }
}

ticks.port1.onmessage = () => wake();
self.onmessage = ({ data }: MessageEvent<Start | Parcel | Partial<Runtime>>) => {
  if ("request" in data) {
    waiting.push(data);
    wake();
  } else if (!("base" in data)) {
    receive(data);
  } else if (navigator.locks) {
    // The page waits on this lock: its release is the only sign of a worker that was killed.
    navigator.locks.request(data.name, () => run(data));
  } else {
    run(data);
  }
};
