// The Node side of the verifier: answers one request at a time, and exits when its input ends.
//
// Standard input is a socket that carries messages both ways, one JSON object a line. Standard
// output is only a log, so nothing that a check prints can be taken for a message.
const fs = require("node:fs");
const net = require("node:net");
const readline = require("node:readline");
const { Readable } = require("node:stream");
const { observeCode } = require("./check.cjs");
const { Failure } = require("./failure.cjs");
const { toJson } = require("./json.cjs");
const { observeSpec } = require("./spec.cjs");
const { Stage } = require("./stage.cjs");
const { findTools } = require("./tools.cjs");

const channel = new net.Socket({ fd: 0 });
// Opening it a second time fails, and on Node 18 merely loading Playwright would.
Object.defineProperty(process, "stdin", { value: Readable.from([]) });
/** @param {object} message */
const send = (message) => void channel.write(`${toJson(message)}\n`);

/** @type {Stage} */
let stage;

/** @type {Record<string, (request: any) => Promise<unknown>>} */
const operations = {
  async validate({ settings, context }) {
    findTools(settings, context.root);
  },
  async open({ settings, context, session }) {
    stage = await Stage.launch(settings, findTools(settings, context.root), send);
    stage.browser.on("disconnected", () => {
      console.error("the browser has closed");
      process.exit();
    });
    await stage.reset(context, session);
  },
  reset: ({ context, session }) => stage.reset(context, session),
  session: () => stage.session(),
  observe: (check) => (check.spec === null ? observeCode(stage, check) : observeSpec(stage, check)),
};

async function serve() {
  for await (const line of readline.createInterface({ input: channel })) {
    const request = JSON.parse(line);
    try {
      send({ ok: (await operations[request.op](request)) ?? null });
    } catch (error) {
      send({ error: Failure.from(error).toReply() });
    }
  }
}

// Playwright's own exit handler kills the browser. This one is added last, to run after it.
function quit() {
  process.on("exit", () => fs.rmSync(__dirname, { recursive: true, force: true, maxRetries: 5 }));
  process.exit();
}

channel.on("end", quit).on("error", quit);
process.on("SIGTERM", quit).on("SIGINT", quit).on("SIGHUP", quit);
serve();
