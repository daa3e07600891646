export const probe = ({ testId }) => testId !== 'mail';
