// Chromium loads the package as it lies in node_modules, with no bundler.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { folder, names, nativeHashes } from "./packs.js";

const PAGE = `<!doctype html>
<script type="importmap">
  {"imports": {"meshbake-reader": "/node_modules/meshbake-reader/dist/src/index.js"}}
</script>
<script type="module">
  const report = (result) => fetch("/", { method: "POST", body: JSON.stringify(result) });
  try {
    const reader = await (await import("meshbake-reader")).loadReader();
    const { hashesOf } = await import("/hashes.js");
    const hashes = [];
    for (const name of ${JSON.stringify(names)}) {
      hashes.push(hashesOf(reader, new Uint8Array(await (await fetch(name)).arrayBuffer())));
    }
    report(hashes);
  } catch (error) {
    report(String(error));
  }
</script>`;

await test("a browser decodes as the native reader does", async () => {
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "", "http://localhost").pathname;
    if (request.method === "POST") {
      void json(request).then((result) => server.emit("report", result));
    } else if (path === "/") {
      response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
    } else {
      if (path.endsWith(".js")) response.setHeader("content-type", "text/javascript");
      readFile((path.endsWith(".mlpk") ? folder : ".") + path).then(
        (bytes) => response.end(bytes),
        () => response.writeHead(404).end(),
      );
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const flags = [
    ...["--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=profile"],
    ...["quic", "background-networking", "component-update", "sync"].map((f) => `--disable-${f}`),
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
  ];
  const browser = spawn("chromium", flags, { stdio: "ignore" });
  const closed = once(browser, "close");
  try {
    const report = await once(server, "report", { signal: AbortSignal.timeout(120_000) });
    assert.deepEqual(report[0], names.map(nativeHashes));
  } finally {
    server.close().closeAllConnections();
    browser.kill();
    await closed;
  }
});
