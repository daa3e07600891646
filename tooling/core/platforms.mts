/** The package that holds a release's addon for a platform such as `linux-x64`. The names follow napi's. */
export function platformPackage(platform: string): string {
  return `readyproof-${platform}${platform.startsWith('linux-') ? '-gnu' : ''}`;
}
