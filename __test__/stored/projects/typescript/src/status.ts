export const isUp: boolean = true;
