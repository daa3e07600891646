// The least that a gated, signed, durable action needs: no database, no policy and no checks.
import assert from 'node:assert/strict';
import { createHash, generateKeyPairSync, sign, verify } from 'node:crypto';
import { closeSync, fsyncSync, openSync, renameSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const [PAGE_BYTES, LOG_PAGES] = [4096, 1000];

export class BareLedger {
  readonly #keys = generateKeyPairSync('ed25519');
  readonly #folder: string;
  readonly #log: number;
  commits = 0;

  constructor(folder: string) {
    this.#folder = folder;
    // Written once and then reused, as a write-ahead log is.
    this.#log = openSync(join(folder, 'log'), 'w');
    writeFileSync(this.#log, Buffer.alloc(PAGE_BYTES * LOG_PAGES));
    fsyncSync(this.#log);
  }

  /** Two signatures, one verification, one content file, and the commits of the claim, the record and the completion. */
  perform(action: object, result: object): void {
    const decision = Buffer.from(JSON.stringify(action));
    const signature = sign(null, decision, this.#keys.privateKey);
    assert(verify(null, decision, this.#keys.publicKey, signature));
    this.#commit(decision);
    const digest = this.#store(JSON.stringify(result));
    const record = Buffer.from(JSON.stringify({ action, signature: signature.toString('base64'), digest }));
    this.#commit(Buffer.concat([record, sign(null, record, this.#keys.privateKey)]));
    this.#commit(Buffer.from(digest));
  }

  close(): void {
    closeSync(this.#log);
  }

  #commit(bytes: Buffer): void {
    writeSync(this.#log, bytes, 0, bytes.length, (this.commits++ % LOG_PAGES) * PAGE_BYTES);
    fsyncSync(this.#log);
  }

  #store(content: string): string {
    const [digest, draft] = [createHash('sha256').update(content).digest('hex'), join(this.#folder, 'draft')];
    writeFileSync(draft, content);
    sync(draft);
    renameSync(draft, join(this.#folder, digest));
    sync(this.#folder);
    return digest;
  }
}

function sync(path: string): void {
  const file = openSync(path, 'r');
  fsyncSync(file);
  closeSync(file);
}
