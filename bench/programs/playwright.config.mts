import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: '.',
  testMatch: process.env.BENCH_TEST_FILE,
  outputDir: 'playwright-output',
  fullyParallel: true,
  workers: Number(process.env.BENCH_WORKERS),
  reporter: 'dot',
  use: { launchOptions: { executablePath: process.env.READYPROOF_CHROMIUM } },
});
