// Private authorities and their servers, a Basic gate, and the kinds of browser that this machine has.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { folder } from './files.mts';

const isOnPath = (name) => spawnSync('sh', ['-c', `command -v ${name}`]).status === 0;
const fullBrowser = ['chromium', 'google-chrome'].find(isOnPath);

/** A headless shell and a full browser differ in much of this. Each is a name, runtime options and test options. */
export const BROWSERS = [
  ['the default browser', {}, {}],
  ['a full browser', { executablePath: fullBrowser }, { skip: !fullBrowser && 'none is installed' }],
];

export function anAuthority(t) {
  const cwd = folder(t, {
    index: '',
    serial: '01',
    config: `[ca]\ndefault_ca=own\n[own]\ndatabase=index\nserial=serial\nnew_certs_dir=.\ndefault_md=sha256
policy=any\ncopy_extensions=copy\nunique_subject=no\n[any]\ncommonName=supplied\n`,
  });
  const openssl = (command) => execFileSync('openssl', command.split(' '), { cwd, stdio: 'pipe' });
  const newKey = '-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
  openssl(`req -x509 ${newKey} -subj /CN=Authority -keyout ca.key -out ca.pem`);
  return {
    caFile: join(cwd, 'ca.pem'),
    /** The URL of a server on `localhost`, whose certificate is for `name`. */
    async site({ name = 'localhost', isExpired = false } = {}) {
      openssl(`req -new ${newKey} -subj /CN=Site -addext subjectAltName=DNS:${name} -keyout site.key -out site.csr`);
      const dates = isExpired ? '-startdate 20200101000000Z -enddate 20200201000000Z' : '-days 2';
      openssl(`ca -batch -notext -config config -cert ca.pem -keyfile ca.key ${dates} -in site.csr -out site.pem`);
      const [key, cert] = ['site.key', 'site.pem'].map((file) => readFileSync(join(cwd, file)));
      const server = createServer({ key, cert }, (_, response) => response.end('Private'));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      t.after(() => server.close().closeAllConnections());
      return `https://localhost:${server.address().port}`;
    },
  };
}

/** A route that asks for HTTP Basic credentials. `seen` gets each pair that arrives. */
export function gate(pair, seen, route = () => 'Inside') {
  return (request, response) => {
    const given =
      request.headers.authorization && Buffer.from(request.headers.authorization.slice(6), 'base64').toString();
    if (given) seen.push(given);
    if (given === pair) return route(request, response);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="Staging"' });
    return 'Who is there?';
  };
}
