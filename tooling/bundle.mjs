// Usage: node bundle.mjs ENTRY OUTPUT CONSTANTS.json
import { readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const [entry, output, constants] = process.argv.slice(2);
const values = Object.entries(JSON.parse(readFileSync(constants, "utf8")));
const { outputFiles } = buildSync({
  entryPoints: [entry],
  bundle: true,
  minify: true,
  write: false,
  format: entry.includes("service-worker") ? "iife" : "esm",
  target: ["chrome112", "firefox115", "safari17"],
  external: ["node:*", "ws"],
  define: Object.fromEntries(values.map(([name, value]) => [name, JSON.stringify(value)])),
});
writeFileSync(output, outputFiles[0].contents);
