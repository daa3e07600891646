// The set-up and cleanup that both sides make through the shop's API.
import assert from 'node:assert/strict';

export const PASSWORD = 'bench-password';
export const LOGIN_URL = `${process.env.SHOP_URL}/login`;

export const createCustomer = (name: string): Promise<void> => call('PUT', 'customers', name, { password: PASSWORD });
export const removeCustomer = (name: string): Promise<void> => call('DELETE', 'customers', name);
export const createOrder = (name: string): Promise<void> => call('POST', 'payments', name, { amount: 4200 });

async function call(method: string, path: string, name: string, body?: object): Promise<void> {
  const response = await fetch(`${process.env.SHOP_URL}/api/${path}?customer=${name}`, {
    method,
    headers: { authorization: `Bearer ${process.env.SHOP_TOKEN}` },
    body: body && JSON.stringify(body),
  });
  assert(response.ok, await response.text());
}
