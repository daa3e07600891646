// Our hooks around a scenario on the shop: a new customer, signed in, and removed afterwards.
import { type Catalog, type HookContext, sessionPage, type TaskPacket } from 'readyproof';
import { createCustomer, LOGIN_URL, PASSWORD, removeCustomer } from './customers.mts';

const hook = (name: string) => ({ id: name, function: name });

export const hooks: Catalog['hooks'] = { beforeEach: [hook('create'), hook('login')], afterEach: [hook('remove')] };

export const functions: Record<string, unknown> = {
  create: ({ packet }: HookContext) => createCustomer(packet!.testId),
  remove: ({ packet }: HookContext) => removeCustomer(packet!.testId),
  async login({ packet, session }: HookContext) {
    const page = sessionPage(session!);
    await page.goto(LOGIN_URL);
    await page.fill('#name', packet!.testId);
    await page.fill('#password', PASSWORD);
    await page.click('button');
    await page.waitForUrl('/account');
  },
};

export async function showsCustomer({ session, testId }: TaskPacket): Promise<boolean> {
  return (await sessionPage(session!).text('#customer')) === testId;
}
