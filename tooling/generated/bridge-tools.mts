// Generated from the Rust types by `npm run build`. Do not edit.

export const BRIDGE_TOOLS = [
  {
    name: 'navigate',
    description: 'Go to a URL, absolute or relative to the current page.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        url: { type: 'string' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['url'],
    },
  },
  {
    name: 'back',
    description: 'Go back to the previous page.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 } },
    },
  },
  {
    name: 'reload',
    description: 'Load the page again.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: { step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 } },
    },
  },
  {
    name: 'tab',
    description: 'List the open tabs, or choose the one to act on. A tab that a page opens is chosen by itself.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        number: { description: 'From 1, as listed.', type: 'integer', minimum: 1 },
        close: { description: 'Close that tab. The first cannot be closed.', type: 'boolean' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
    },
  },
  {
    name: 'snapshot',
    description: 'Read what the page shows, one thing to a line, with a reference for all that can be used.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: { description: 'Only what is in this element.', type: 'string' },
        search: { description: 'Only the lines that have this text, with those around them.', type: 'string' },
        part: { description: 'Which part of a long snapshot, from 1.', type: 'integer', minimum: 1 },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
    },
  },
  {
    name: 'click',
    description: 'Click an element. The reply says what happened.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        double: { description: 'Click twice.', type: 'boolean' },
        right: { description: 'Use the right button.', type: 'boolean' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target'],
    },
  },
  {
    name: 'hover',
    description: 'Move the mouse over an element.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target'],
    },
  },
  {
    name: 'drag',
    description: 'Drag an element, and drop it on another.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        to: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target', 'to'],
    },
  },
  {
    name: 'scroll',
    description: 'Bring an element into view, or with `to`, scroll it or the page. Other steps scroll by themselves.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        to: { type: 'string', enum: ['top', 'bottom', 'up', 'down', 'left', 'right'] },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
    },
  },
  {
    name: 'fill',
    description:
      'Replace the text of a field or an editor, and check that it took. For a code in separate boxes, give the first.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        text: { type: 'string' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target', 'text'],
    },
  },
  {
    name: 'select',
    description: 'Choose an option of a list, by its label or value.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        option: { type: 'string' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target', 'option'],
    },
  },
  {
    name: 'check',
    description: 'Tick a checkbox or radio button, or clear a checkbox.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        checked: { description: '`false` clears it.', type: 'boolean' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target'],
    },
  },
  {
    name: 'press',
    description: 'Press a key, such as `Enter` or `Control+a`.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: { description: 'Without it, wherever the focus is.', type: 'string' },
        key: { type: 'string' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['key'],
    },
  },
  {
    name: 'upload',
    description: 'Give a file to a file field, or to a button or area that asks for one when clicked.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        file: { description: "Its name in the project's `files` folder.", type: 'string' },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      required: ['target', 'file'],
    },
  },
  {
    name: 'read_text',
    description: 'Read the text that an element, or the whole page, shows.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        search: { description: 'Only the lines that have this text, with those around them.', type: 'string' },
        part: { description: 'Which part of a long text, from 1.', type: 'integer', minimum: 1 },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
    },
  },
  {
    name: 'screenshot',
    description: 'See the page, or one element, as an image.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: {
          description:
            '`ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.',
          type: 'string',
        },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
    },
  },
  {
    name: 'expect',
    description: 'Wait until all that is given holds, or fail. With only a `target`, until that is shown.',
    inputSchema: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      properties: {
        target: { description: 'Where to look. Without it, the whole page.', type: 'string' },
        text: { description: 'Is shown, in whole words. With `download`, is in that file.', type: 'string' },
        partial: { description: '`text` may be a part of a word.', type: 'boolean' },
        value: { description: "The target's field holds exactly this.", type: 'string' },
        count: { description: 'This many shown elements match the target.', type: 'integer', minimum: 0 },
        checked: { type: 'boolean' },
        absent: {
          description: 'A text that is not shown, or `true` if the target is not.',
          anyOf: [{ type: 'string' }, { type: 'boolean' }],
        },
        url: { description: "The page's whole URL, or its path. `*` stands for anything.", type: 'string' },
        download: {
          description: 'The name of a file that has been downloaded. `*` stands for anything.',
          type: 'string',
        },
        entry: {
          description: 'The name of a file inside a downloaded ZIP. `text` is then looked for in that one.',
          type: 'string',
        },
        expectation: { description: 'Makes this call a check of that expectation.', type: 'integer', minimum: 1 },
        step: { description: "The scenario's step that this begins.", type: 'integer', minimum: 1 },
      },
      additionalProperties: false,
    },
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
