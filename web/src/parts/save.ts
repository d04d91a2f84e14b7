export function save(name: string, parts: BlobPart[], type: string): void {
  const href = URL.createObjectURL(new Blob(parts, { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The mark at the start is how Excel knows that a CSV is UTF-8. */
export function saveCsv(name: string, parts: BlobPart[], isAscii = false): void {
  save(`${name}.csv`, isAscii ? parts : ["\ufeff", ...parts], "text/csv");
}

export const isAscii = (text: string) => /^[\t\n\r -~]*$/.test(text);

export const fileName = (title: string) => title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
