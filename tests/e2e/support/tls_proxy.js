// A CONNECT proxy on loopback. The far end of each tunnel is itself: it speaks TLS there, in front of a plain server.
const fs = require('fs');
const http = require('http');
const net = require('net');
const tls = require('tls');

const [key, cert, plainPort] = process.argv.slice(2);
const site = tls.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (secure) => {
  const plain = net.connect(Number(plainPort), '127.0.0.1');
  secure.on('error', () => plain.destroy());
  secure.pipe(plain).pipe(secure);
});
const proxy = http.createServer().on('connect', (_request, tunnel) => {
  tunnel.write('HTTP/1.1 200 Connection established\r\n\r\n');
  site.emit('connection', tunnel);
});
proxy.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${proxy.address().port}`));
