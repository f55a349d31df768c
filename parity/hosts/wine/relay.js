// The Windows parent of one command under Wine: node.exe relay.js ORDER
//
// Started from Linux, a command would get Wine's variables in place of its own, Unix pipes that
// Node cannot open, and an exit status cut to one byte. Started from here, it gets what it
// would on Windows. Only plain reads and writes touch the Unix streams.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { spawn } = require("node:child_process");

const orderFile = process.argv[2];
const order = JSON.parse(fs.readFileSync(orderFile, "utf8"));

// Closing any pipe makes Node look at process.stderr, which it would then fail to open.
Object.defineProperty(process, "stderr", { value: {} });

function finish(ending) {
  fs.writeFileSync(path.join(path.dirname(orderFile), "ending"), JSON.stringify(ending));
  process.exit(0);
}

function forward(source, descriptor) {
  source.on("data", (chunk) => {
    for (let sent = 0; sent < chunk.length; ) sent += fs.writeSync(descriptor, chunk, sent);
  });
}

function feed(sink) {
  const buffer = Buffer.alloc(65536);
  fs.read(0, buffer, 0, buffer.length, null, (error, count) => {
    if (error || !count) sink.destroy(); // end() waits for a flush that Wine never reports
    else sink.write(buffer.subarray(0, count), (refused) => refused || feed(sink));
  });
}

function start() {
  // Node would add some of this process's variables to the command's.
  for (const name of Object.keys(process.env)) delete process.env[name];
  const child = spawn(order.argv[0], order.argv.slice(1), { cwd: order.cwd, env: order.env });
  child.on("error", (error) => finish({ error: error.code }));
  if (child.pid === undefined) return;
  child.stdin.on("error", () => {}); // a command need not read its input
  feed(child.stdin);
  forward(child.stdout, 1);
  forward(child.stderr, 2);
  child.on("close", (status, signal) => finish({ status, signal, held: false }));
  child.on("exit", (status, signal) => {
    // Timers run before reads, so the last turn drains what a stalled relay has not yet read.
    const giveUp = () => setImmediate(() => finish({ status, signal, held: true }));
    setTimeout(giveUp, order.lingerSeconds * 1000);
  });
}

try {
  start();
} catch (error) {
  finish({ error: error.code ?? error.message });
}
