export const probe = () => true;
