// Imported before a program, to end its output with its peak resident set in bytes.
import { readFileSync, writeSync } from 'node:fs';

// `resourceUsage` would give the parent's peak, if that were higher.
const peak = (): number => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]) * 1024;
process.on('exit', () => writeSync(1, `\n${peak()}`));
