// Makes the calls that the core asks for, and reduces what they give to a verdict.
// Sessions, `shared`, return values and errors stay on this side.
import { types } from 'node:util';
import { jsonText } from '../core/json.mts';
import type { Call, FunctionCall, Reply } from '../generated/testing.mts';
import type { HookContext, NeedContext, TaskPacket } from './contracts.mts';
import type { HostSnapshot } from './host-snapshot.mts';

export type HostCall = Exclude<Call, { call: 'onError' }>;
type HookCall = Extract<Call, { call: 'hook' }>;

/** With `evidence`, the bytes cross beside the reply. */
export type Verdict = Reply & { bytes?: Buffer };

export class HostCalls {
  readonly #host: HostSnapshot;
  readonly #shared: Record<string, unknown> = {};
  /** By attempt id: what `openContext` will give, until it is closed. */
  readonly #toClose = new Map<string, Promise<unknown>>();
  /** By attempt id: the session as it was when attested. */
  readonly #sessionJson = new Map<string, string>();

  constructor(host: HostSnapshot) {
    this.#host = host;
  }

  async make(call: HostCall, controller: AbortController): Promise<Verdict> {
    // Making a signal costs more than an instant probe does, and most never look at theirs.
    const options = {
      get signal(): AbortSignal {
        return controller.signal;
      },
    };
    switch (call.call) {
      case 'hook':
        await this.#hook(call, options.signal);
        return { reply: 'done' };
      case 'function':
        return this.#function(call, options.signal);
      case 'openContext':
        return this.#openContext(call.packet, options.signal);
      case 'closeContext':
        await this.#closeContext(call.packet);
        return { reply: 'done' };
      case 'probe': {
        const value = await this.#method('probe', this.#packet(call.packet), { ...call.binding }, options);
        return { reply: 'probed', passed: value === true };
      }
      case 'execute': {
        const { status, outcomeUnknown } = fields(await this.#method('execute', this.#packet(call.packet), options));
        if (typeof status !== 'string') return { reply: 'malformed' };
        return { reply: 'outcome', status, isUnknown: outcomeUnknown === true };
      }
      case 'captureEvidence': {
        const { mediaType, bytes } = fields(
          await this.#method('captureEvidence', this.#packet(call.packet), call.kind, options),
        );
        if (typeof mediaType !== 'string' || !types.isUint8Array(bytes)) return { reply: 'malformed' };
        return { reply: 'evidence', mediaType, bytes: Buffer.from(bytes) };
      }
    }
  }

  async #hook({ action, phase, runId, sectionId, packet: given }: HookCall, signal: AbortSignal): Promise<void> {
    const packet = given && this.#packet(given);
    const context: HookContext = {
      phase,
      runId,
      sectionId,
      packet,
      session: packet?.session ?? null,
      shared: this.#shared,
      signal,
    };
    if ('instruction' in action) await this.#method('runInstruction', action.instruction, context);
    else if (types.isGeneratorObject(await this.#host.functions.get(action.function)!(context))) {
      throw new TypeError(`\`${action.function}\` is a generator, so calling it runs none of its code`);
    }
  }

  async #function({ name, packet, contextId, values }: FunctionCall, signal: AbortSignal): Promise<Reply> {
    const session = contextId === null ? (packet?.session ?? null) : { contextId };
    const context: NeedContext = { packet, session, values, shared: this.#shared, signal };
    const returned: unknown = (await this.#host.functions.get(name)!(context)) ?? {};
    if (typeof returned !== 'object' || Array.isArray(returned)) return { reply: 'malformed' };
    return { reply: 'values', values: JSON.parse(jsonText(name, returned)) };
  }

  async #openContext({ runId, attemptId, testId }: TaskPacket, signal: AbortSignal): Promise<Reply> {
    const opening = this.#method('openContext', { runId, attemptId, testId }, { signal }).then((value) => {
      const { session, fresh } = fields(value);
      return { session, fresh };
    });
    this.#toClose.set(
      attemptId,
      opening.then(
        ({ session }) => session,
        () => undefined,
      ),
    );
    const { session, fresh } = await opening;
    const json = jsonText('session', session ?? null);
    const { contextId } = fields(JSON.parse(json));
    if (typeof contextId !== 'string') return { reply: 'malformed' };
    this.#sessionJson.set(attemptId, json);
    return { reply: 'context', contextId, fresh: fresh === true };
  }

  async #closeContext({ attemptId }: TaskPacket): Promise<void> {
    const session = await this.#toClose.get(attemptId);
    this.#toClose.delete(attemptId);
    if (typeof session === 'object' && session !== null) await this.#method('closeContext', session);
  }

  /** The core asks only for methods and functions that the snapshot has. */
  async #method(name: string, ...args: unknown[]): Promise<unknown> {
    return this.#host.methods.get(name)!(...args);
  }

  /** The core knows only a session's id. One that `openContext` gave here has the rest put back. */
  #packet(packet: TaskPacket): TaskPacket {
    const sessionJson = this.#sessionJson.get(packet.attemptId);
    if (packet.session === null || sessionJson === undefined) return packet;
    return { ...packet, session: JSON.parse(sessionJson) };
  }
}

function fields(value: unknown): Record<string, unknown> {
  return Object(value);
}
