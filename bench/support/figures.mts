// What a row reports, whether that meets its target, and how it is printed.

export interface Figure {
  name: string;
  unit: string;
  ours: number;
  /** The peer's figure, or for a figure of growth our own at the smaller size. */
  peer?: number;
  /** `atMost` and `atLeast` bound `ours / peer`. `under` bounds `ours`. */
  target?: { atMost: number } | { atLeast: number } | { under: number };
}

export type Judged = Figure & { ratio?: number; met?: boolean };

export function judged({ name, unit, ours, peer, target }: Figure): Judged {
  const ratio = ours / (peer ?? NaN);
  const met =
    target &&
    ('under' in target ? ours < target.under : 'atMost' in target ? ratio <= target.atMost : ratio >= target.atLeast);
  const against = peer === undefined ? {} : { ratio: rounded(ratio), peer: rounded(peer) };
  return { name, ...against, ours: rounded(ours), unit, target, met };
}

export function table(row: {
  name: string;
  figures: Judged[];
  loadAverage: { before: number; after: number };
}): string {
  const lines = row.figures.map((figure) => {
    const { name, unit, ours, peer, ratio } = figure;
    const amounts = `${ours} ${unit}${peer === undefined ? '' : ` against ${peer} ${unit}`}`;
    return `  ${(ratio === undefined ? '' : `${ratio}×`).padEnd(9)}${verdict(figure).padEnd(24)}${name}: ${amounts}`;
  });
  const { before, after } = row.loadAverage;
  return [`${row.name} (load average ${before} before, ${after} after)`, ...lines].join('\n');
}

function verdict({ target, unit, met }: Judged): string {
  if (!target) return '';
  const bound =
    'under' in target
      ? `under ${target.under} ${unit}`
      : 'atMost' in target
        ? `at most ${target.atMost}×`
        : `at least ${target.atLeast}×`;
  return `${met ? 'met' : 'UNMET'}: ${bound}`;
}

const rounded = (value: number): number => Number(value.toPrecision(3));
