import type { Unused } from './types.js';
import { isUp } from './status.js';
import './pages';

export const probe = (): boolean => isUp;
