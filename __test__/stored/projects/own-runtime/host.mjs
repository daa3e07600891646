export const probe = () => true;
export const runtime = () => ({});
