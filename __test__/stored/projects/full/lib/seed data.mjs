import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
export const start = () => require('./store.cjs');
export const remove = () => import('../host.mjs');
