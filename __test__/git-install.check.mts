// `npm run check:git-install`. It builds the committed tree in release mode, which is too slow for `npm test`.
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { CHECKOUT } from './support/cli.mts';
import { folder } from './support/files.mts';
import { useAsInstalled } from './support/installed.mts';

test('the package installs from a git URL and works in an empty project', (t) => {
  useAsInstalled(folder(t), [`git+${pathToFileURL(CHECKOUT).href}`]);
});
