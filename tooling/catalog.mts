import { addon, nativeAsync } from './core/addon.mts';
import { invalidRequest } from './core/errors.mts';

export type Executor = 'browser' | 'api' | 'cli';

/** Run hooks go on the catalog, section hooks on sections, and each-hooks on any level. */
export type HookPhase = 'beforeRun' | 'afterRun' | 'beforeSection' | 'afterSection' | 'beforeEach' | 'afterEach';

/** `function` names one of the host's own exports; `instruction` is prose for the runtime to follow. */
export type Hook = { id: string; timeoutMs?: number } & ({ function: string } | { instruction: string });

/** A test inherits these from its sections and the catalog. `hooks` and `instructions` add up; for the rest, the nearest wins. */
export interface Settings {
  /** @default 'browser' */
  executor?: Executor;
  instructions?: string;
  /** What every attempt has to capture, such as `screenshot`. */
  evidence?: string[];
  /** @default 0 */
  retries?: number;
  /** The deadline of one hook, probe or runtime call. @default 30000 */
  timeoutMs?: number;
  /** The deadline of a scenario's steps. @default 600000 */
  executionTimeoutMs?: number;
  /** Folders for a normal run's report and evidence, relative to the working directory. */
  destinations?: string[];
  hooks?: Partial<Record<HookPhase, Hook[]>>;
}

/** For people. Changing these never changes a revision or a review ID. */
export interface Description {
  title?: string;
  file?: string;
  tags?: string[];
  components?: string[];
  levels?: string[];
}

export interface Section extends Settings, Description {
  id: string;
  parent?: string;
}

export interface CatalogTest extends Settings, Description {
  id: string;
  revision: string;
  section?: string;
  prerequisites?: string[];
  steps: string[];
  expectations: string[];
}

/** Each level runs its own tests and then its sections, both in array order. */
export interface Catalog extends Settings, Description {
  /** @default 'continue' */
  failurePolicy?: 'continue' | 'stop-section' | 'stop-run';
  sections?: Section[];
  tests: CatalogTest[];
}

/** Reads a folder tree of Markdown. A faulty file rejects with `INVALID_CATALOG`, its `file` and its `line`. */
export async function loadCatalog(directory: string): Promise<Catalog> {
  if (typeof directory !== 'string') throw invalidRequest('directory', 'give the path as a string');
  return JSON.parse(await nativeAsync(() => addon.loadCatalog(directory)));
}
