// Django's own admin site, unchanged, from a virtual environment in a temporary folder.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { folder } from './files.mts';
import { pythonWith } from './python.mts';

// `runserver` cannot say which port it was given, so its server is started directly.
const serveOn = (port) => `
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.servers.basehttp import get_internal_wsgi_application, run
run("127.0.0.1", ${port}, StaticFilesHandler(get_internal_wsgi_application()), threading=True, on_bind=lambda port: print(port, flush=True))
`;

export async function startDjango(t, { username, password }) {
  const cwd = folder(t);
  const python = await pythonWith(cwd, 'django~=5.2.0');
  const env = { ...process.env, DJANGO_SUPERUSER_PASSWORD: password };
  const run = async (program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout.trim();
  await run(python, '-m', 'django', 'startproject', 'office', '.');
  await run(python, 'manage.py', 'migrate');
  await run(python, 'manage.py', 'createsuperuser', '--noinput', '--username', username, '--email', 'qa@example.com');

  const shell = ['manage.py', 'shell', '--verbosity', '0', '--command'];
  let server;
  async function serve(port) {
    server = spawn(python, [...shell, serveOn(port)], { cwd, stdio: ['ignore', 'pipe', 'ignore'] });
    return (await once(createInterface(server.stdout), 'line'))[0];
  }
  t.after(() => server.kill());
  const port = await serve(0);
  return {
    cwd,
    url: `http://127.0.0.1:${port}`,
    /** On the same port, with the project's code as it is now. */
    async restart() {
      server.kill();
      await once(server, 'exit');
      await serve(port);
    },
    evaluate: (expression) => run(python, ...shell, `print(${expression})`),
  };
}
