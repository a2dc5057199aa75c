// A language server that does what the protocol allows and the real ones in these tests do not.
// `script.json` has the capabilities, the messages to send before the first pull is answered, and the replies.
const fs = require('fs');
const script = JSON.parse(fs.readFileSync('script.json'));

function send(message) {
  const body = JSON.stringify({ jsonrpc: '2.0', ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function receive({ id, method, params }) {
  if (!method) return;
  fs.appendFileSync('heard.log', `${method}\n`);
  if (method === 'exit') process.exit();
  if (method === 'initialize') return send({ id, result: { capabilities: script.capabilities } });
  if (method === 'textDocument/diagnostic') (script.first ?? []).splice(0).forEach(send);
  const reply = script[params?.identifier ?? method];
  if (id !== undefined && reply !== 'silence') send({ id, ...(reply ?? { result: null }) });
}

let unread = Buffer.alloc(0);
process.stdin.on('data', (bytes) => {
  unread = Buffer.concat([unread, bytes]);
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(unread)); ) {
    const end = header[0].length + Number(header[1]);
    if (unread.length < end) break;
    receive(JSON.parse(unread.subarray(header[0].length, end)));
    unread = unread.subarray(end);
  }
});
