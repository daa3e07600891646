import { addon, nativeAsync } from './core/addon.mts';
import { invalidRequest } from './core/errors.mts';
import type { Catalog } from './generated/testing.mts';

export type {
  Catalog,
  CatalogTest,
  Description,
  Executor,
  Hook,
  HookPhase,
  Section,
  Settings,
} from './generated/testing.mts';

/** Reads a folder tree of Markdown. A faulty file rejects with `INVALID_CATALOG`, its `file` and its `line`. */
export async function loadCatalog(directory: string): Promise<Catalog> {
  if (typeof directory !== 'string') throw invalidRequest('directory', 'give the path as a string');
  return JSON.parse(await nativeAsync(() => addon.loadCatalog(directory)));
}
