// The pages that commands write, as a browser shows them.
import { readFileSync } from 'node:fs';
import { browser, openPage, site } from './site.mts';

export async function openFile(t, path) {
  const { url } = await site(t, { '/': readFileSync(path, 'utf8') });
  const page = await openPage(t, browser(t));
  await page.goto(url);
  return page;
}

/** The text of each element that is shown, on one line. */
export const shownRows = (page, selector) =>
  page.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})]
    .filter((each) => each.checkVisibility())
    .map((each) => each.innerText.replace(/\\s+/g, ' ').trim())`);
