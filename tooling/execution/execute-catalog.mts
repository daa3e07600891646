import type { Catalog } from '../catalog.mts';
import { jsonText } from '../core/json.mts';
import type { RunOptions, RunReport, Runtime } from './contracts.mts';
import { snapshotHost } from './host-snapshot.mts';
import { drive } from './run.mts';

export interface ExecuteOptions extends RunOptions {
  /** The functions that hooks name. A module namespace will do. */
  functions?: Record<string, unknown>;
  /** Runs only these, in the catalog's order. An empty list calls nothing; an unknown id is an error. */
  testIds?: string[];
}

/** Runs a catalog's tests with their hooks. Failures are in the report; it rejects only for misuse. */
export async function executeCatalog(catalog: Catalog, runtime: Runtime, options?: ExecuteOptions): Promise<RunReport> {
  const { functions = {}, ...runOptions } = options ?? {};
  const catalogJson = jsonText('catalog', catalog);
  const host = snapshotHost({ runtime, functions });
  return drive(host, runOptions, (run, optionsJson) => run.execute(catalogJson, host.factsJson, optionsJson));
}
