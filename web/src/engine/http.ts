// The transport to `pycore serve --native`.

import type { Transport } from "./protocol";

export async function connect(base: string, tab: string, token: string): Promise<Transport> {
  async function post(path: string, body: BodyInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${token}` };
    const address = new URL(`engine/${tab}/${path}`, base);
    const response = await fetch(address, { method: "POST", headers, body }).catch(() => {
      throw new Error("The native engine does not answer. Is `pycore serve --native` running?");
    });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  return {
    description: await (await post("open", "")).text(),
    async exchange(parcel) {
      if (parcel?.file) {
        // The size goes first, so that a file past the limit is refused before it is sent.
        const refusal = await (await post("size", String(parcel.file.size))).text();
        const unsent = (value: string) => ({
          replies: [{ id: parcel.request.id, event: "error", value }],
          wait: 0,
        });
        if (refusal) return unsent(refusal);
        if (!(await post("file", parcel.file).catch(() => null))) {
          return unsent("The file can no longer be read; it may have changed. Open it again.");
        }
      }
      return (await post("exchange", parcel ? JSON.stringify(parcel.request) : "")).json();
    },
  };
}
