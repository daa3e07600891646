// Generated from the Rust types by `npm run build`. Do not edit.

export const BRIDGE_TOOLS = [
  {
    name: 'navigate',
    description: 'Go to a URL, absolute or relative to the current page.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { url: { type: 'string' } },
      required: ['url'],
    },
  },
  {
    name: 'snapshot',
    description: "Read the page's accessibility tree, with a reference for each control.",
    inputSchema: { $schema: 'https://json-schema.org/draft/2020-12/schema', type: 'object', properties: {} },
  },
  {
    name: 'click',
    description: 'Click an element.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description: 'A reference from the last snapshot, such as `ref=12`, or a CSS selector',
          type: 'string',
        },
      },
      required: ['target'],
    },
  },
  {
    name: 'fill',
    description: "Replace a field's text, or choose an option of a list.",
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description: 'A reference from the last snapshot, such as `ref=12`, or a CSS selector',
          type: 'string',
        },
        text: { type: 'string' },
      },
      required: ['target', 'text'],
    },
  },
  {
    name: 'press',
    description: 'Press a key, such as `Enter`, in an element.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description: 'A reference from the last snapshot, such as `ref=12`, or a CSS selector',
          type: 'string',
        },
        key: { type: 'string' },
      },
      required: ['target', 'key'],
    },
  },
  {
    name: 'read_text',
    description: 'Read the text of an element, or of the whole page.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description: 'A reference from the last snapshot, such as `ref=12`, or a CSS selector',
          type: 'string',
        },
      },
    },
  },
  {
    name: 'screenshot',
    description: 'See the page as an image.',
    inputSchema: { $schema: 'https://json-schema.org/draft/2020-12/schema', type: 'object', properties: {} },
  },
  {
    name: 'report',
    description:
      'Report the outcome, once: a verdict for every expectation, or that you could not carry out the steps.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        verdicts: {
          type: 'array',
          items: {
            type: 'object',
            properties: {
              expectation: { description: 'Its number, from 1', type: 'integer', minimum: 1 },
              passed: { type: 'boolean' },
            },
            required: ['expectation', 'passed'],
          },
        },
        blocked: { type: 'boolean' },
        summary: { type: 'string' },
      },
    },
  },
] as const;
