// The bare ledger's signatures and commits, on PostgreSQL: no lock, no policy, no index and no checks.
import assert from 'node:assert/strict';
import { createHash, generateKeyPairSync, sign, verify } from 'node:crypto';
import pg from 'pg';

export class BareSharedLedger {
  readonly #keys = generateKeyPairSync('ed25519');
  readonly #client: pg.Client;

  private constructor(client: pg.Client) {
    this.#client = client;
  }

  static async open(url: string): Promise<BareSharedLedger> {
    const client = new pg.Client(url);
    await client.connect();
    await client.query('CREATE TABLE log (entry bytea)');
    return new BareSharedLedger(client);
  }

  /** Two signatures, one verification, and the commits of the claim, the record with its content, and the completion. */
  async perform(action: object, result: object): Promise<void> {
    const decision = Buffer.from(JSON.stringify(action));
    const signature = sign(null, decision, this.#keys.privateKey);
    assert(verify(null, decision, this.#keys.publicKey, signature));
    await this.#commit(decision);
    const content = Buffer.from(JSON.stringify(result));
    const digest = createHash('sha256').update(content).digest('hex');
    const record = Buffer.from(JSON.stringify({ action, signature: signature.toString('base64'), digest }));
    await this.#commit(Buffer.concat([content, record, sign(null, record, this.#keys.privateKey)]));
    await this.#commit(Buffer.from(digest));
  }

  /** Gives the number of commits that the server has. */
  async close(): Promise<number> {
    const { rows } = await this.#client.query('SELECT count(*) FROM log');
    await this.#client.end();
    return Number(rows[0].count);
  }

  async #commit(entry: Buffer): Promise<void> {
    await this.#client.query({ name: 'commit', text: 'INSERT INTO log VALUES ($1)', values: [entry] });
  }
}
