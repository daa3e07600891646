// What a reviewer can do, with a project or with only the store's URL.
import type { AuditStep, ReviewOperation } from '../generated/evidence.mts';
import type { AuditResult, EvidenceStore } from './contracts.mts';
import { askReader, type Reader } from './ledger.mts';

export function reviewing(reader: Reader): EvidenceStore {
  const call = async <T,>(operation: ReviewOperation): Promise<T> => (await askReader<T>(reader, operation)).value;
  return {
    list: (options) => call({ list: options }),
    records: (options) => call({ records: options }),
    record: (options) => call({ record: options }),
    review: (options) => call({ review: options }),
    importReview: (options) => call({ import_review: options }),
    export: (options) => call({ export: options }),
    report: (options) => call({ report: options }),

    async audit(options, onProgress) {
      const problems: AuditResult['problems'] = [];
      let step: AuditStep | undefined;
      do {
        step = await call<AuditStep>({ audit: { ...options, after: step?.checked ?? 0 } });
        problems.push(...step.problems);
        onProgress?.({ checked: step.checked, entries: step.entries });
      } while (step.checked < step.entries);
      return { ok: problems.length === 0, entries: step.entries, problems };
    },
  };
}
