// The pages of the `bridge` row: a small form, a real Gitea's list of issues, and a table of 50,000 nodes.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startGitea } from '../../fixtures/gitea/servers.mts';
import type { Figure } from './figures.mts';

export interface BenchPage {
  name: string;
  url: string;
  /** CSS selectors. The button leads nowhere. */
  button: string;
  field: string;
  heading: string;
  /** Shows that a reading of the page reached its end. */
  lastText: string;
}

const ISSUES = 20;
/** A row is six elements and four texts. */
const ROWS = 5000;

const FORM = `<h1>Orders</h1><nav><a href=/a>Account</a> <a href=/b>Help</a></nav>
  <form><label>Note <input id=note></label> <label><input type=checkbox> Gift</label>
  <select aria-label=Speed><option>Standard<option>Express</select>
  <button id=add type=button onclick="count.textContent++">Add</button></form><p>In the basket: <b id=count>0</b></p>`;
const row = (n: number): string =>
  `<tr><td>Order ${n}<td>Customer number ${n}<td>${n}.00 €<td><a href="/orders/${n}">View</a>`;
const TABLE = `<table>${Array.from({ length: ROWS }, (_, n) => row(n)).join('')}</table>`;

export async function withPages(measure: (page: BenchPage) => Promise<Figure[]>): Promise<Figure[]> {
  const server = createServer((request, response) => {
    response.setHeader('content-type', 'text/html; charset=utf-8');
    response.end(`<!doctype html>${FORM}${request.url === '/large' ? TABLE : ''}<footer>That is all</footer>`);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const own = { button: '#add', field: '#note', heading: 'h1', lastText: 'That is all' };
  const gitea = await startGitea();
  try {
    await gitea.api('POST', '/user/repos', { name: 'shop', issue_labels: 'Default' });
    for (let n = 1; n <= ISSUES; n++) {
      await gitea.api('POST', '/repos/operator/shop/issues', { title: `Order ${n} is late`, labels: [1 + (n % 7)] });
    }
    const issues = {
      name: 'Gitea',
      url: `${gitea.url}/operator/shop/issues`,
      button: 'input[name=q]',
      field: 'input[name=q]',
      heading: '.issue-title[href$="/7"]',
      lastText: 'Licenses',
    };
    const pages = [{ ...own, name: 'small', url }, issues, { ...own, name: '50,000 nodes', url: `${url}/large` }];
    const figures = [];
    for (const page of pages) figures.push(...(await measure(page)));
    return figures;
  } finally {
    server.close().closeAllConnections();
    await gitea.close();
  }
}
