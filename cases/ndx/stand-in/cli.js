// A stand-in, not ndx: just enough to meet the suite, so that a fresh machine can try the tool.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { CLI_ERROR_CODES } = require("./error-codes.js");
const { version } = require("./package.json");

const HELP = {
  rex: `Rex — available commands (stand-in)

  validate   a name only; the stand-in cannot run it

The real CLI describes each one under rex <command> --help.`,
  plan: `ndx plan (stand-in): a help page with no command behind it

USAGE
  ndx plan

EXAMPLES
  ndx help plan

See also: ndx help rex`,
};

function fail(code, problem, hint) {
  process.stderr.write(`Error: [${code}] ${problem}\nHint: ${hint}\n`);
  process.exitCode = 1;
}

function byTitle(items) {
  return items
    .map((item) => (item.children ? { ...item, children: byTitle(item.children) } : item))
    .sort((left, right) => (left.title < right.title ? -1 : 1));
}

function status(folder) {
  const file = path.join(folder, ".rex", "prd.json");
  if (!fs.existsSync(file)) {
    const hint = "the real CLI makes it with ndx init; the stand-in cannot.";
    return fail(CLI_ERROR_CODES.NOT_INITIALIZED, `Missing folder .rex under ${folder}`, hint);
  }
  const plan = JSON.parse(fs.readFileSync(file, "utf8"));
  console.log(JSON.stringify({ ...plan, items: byTitle(plan.items), standIn: true }, null, 2));
}

const args = process.argv.slice(2);
const [command, operand] = args.filter((arg) => !arg.startsWith("--"));
if (command === "version") {
  console.log(args.includes("--json") ? JSON.stringify({ version }) : version);
} else if (command === "help" && Object.hasOwn(HELP, operand)) {
  console.log(HELP[operand]);
} else if (command === "status") {
  status(operand ?? ".");
} else {
  const hint = "the stand-in knows version, status, help rex and help plan.";
  fail(CLI_ERROR_CODES.UNKNOWN_COMMAND, `Unknown command: ${args.join(" ")}`, hint);
}
