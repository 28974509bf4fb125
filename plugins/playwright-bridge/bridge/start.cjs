// Starts the bridge, or says that Node is too old for it. So this file keeps to old syntax.
var OLDEST_NODE = 18;

if (parseInt(process.versions.node, 10) >= OLDEST_NODE) {
  require("./main.cjs");
} else {
  var message = [
    "Node.js " + process.versions.node + " at " + process.execPath,
    "is older than " + OLDEST_NODE + ";",
    "install a newer one, or name one in the `node` setting",
  ].join(" ");
  var channel = new (require("net").Socket)({ fd: 0, readable: true, writable: true });
  channel.write(JSON.stringify({ error: { kind: "unavailable", message: message } }) + "\n");
  channel.resume();
}
