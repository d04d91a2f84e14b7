// Usage: node firefox.mjs FIREFOX URL. Playwright cannot drive a stock Firefox; Puppeteer can.
import puppeteer from "puppeteer-core";

const [executablePath, url] = process.argv.slice(2);
const browser = await puppeteer.launch({ browser: "firefox", executablePath });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  await page.goto(`${url}#table=penguins&epochs=50`);
  await (await page.waitForSelector(".actions .primary")).click();
  await page.waitForSelector("body[data-state=done] .js-plotly-plot");
  console.log(await page.$eval("main", (main) => main.textContent));
} finally {
  await browser.close();
}
