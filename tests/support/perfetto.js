// Hosts the Perfetto UI's engine, which expects to be a web worker: RPCs in on stdin, replies out.
const fs = require("fs");
const path = require("path");

const engineFile = (name) => path.join(process.argv[2], name);
const replies = [];
const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };

globalThis.self = globalThis;
globalThis.WorkerGlobalScope = class {};
globalThis.location = { href: "" };
globalThis.XMLHttpRequest = class {
  open(method, name) {
    this.name = name;
  }
  send() {
    this.response = fs.readFileSync(engineFile(this.name));
  }
};
console.log = console.error;

// With `process` in sight, the engine would take node's ways of loading, which it lacks.
new Function("process", fs.readFileSync(engineFile("engine_bundle.js"), "utf8"))(undefined);
globalThis.onmessage({ data: port });
setTimeout(() => {
  // The engine copies each message into its own memory, so the requests go in pieces.
  const requests = fs.readFileSync(0), size = 1 << 20;
  for (let start = 0; start < requests.length; start += size) {
    port.onmessage({ data: requests.subarray(start, start + size) });
  }
  process.stdout.write(Buffer.concat(replies));
});
