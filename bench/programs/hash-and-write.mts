// One thread of the bound for uploads: it hashes each body and appends it to a file, with no socket between.
import { createHash, randomBytes } from 'node:crypto';
import { openSync, writeFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';

const { path, bodyBytes }: { path: string; bodyBytes: number } = workerData;
const file = openSync(path, 'a');
const body = randomBytes(bodyBytes);

parentPort!.on('message', (count: number) => {
  for (let index = 0; index < count; index++) {
    createHash('sha256').update(body).digest();
    writeFileSync(file, body);
  }
  parentPort!.postMessage(null, []);
});
