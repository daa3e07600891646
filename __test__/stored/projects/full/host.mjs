import { sessionPage } from 'readyproof';
import 'not-installed';
import paths from './lib/paths.json' with { type: 'json' };

export { start, remove } from './lib/seed%20data.mjs?fresh';
export const limit = 3;
export const logIn = ({ session }) => sessionPage(session).goto(process.env.STORED_URL + paths.login);
