// A project with needs, a `check` block, a recording and a `.env`, which replays with no browser.
import { folder } from './files.mts';
import { ADMIN_TOKEN, anApp } from './needs.mts';

export const RECORDING = 'scenarios/note.recording.yaml';

export async function notesProject(t) {
  const notes = new Map();
  const app = await anApp(t, {
    '/api/note': (request, _, body) => (body && notes.set(request.url, body), notes.get(request.url) ?? '{}'),
  });
  const files = {
    '.env': `BASE_URL=${app.url}\nADMIN_TOKEN=${ADMIN_TOKEN}\n`,
    'readyproof.yaml': `target: Café
environment: test
baseUrl: \${BASE_URL}
needs:
  admin:
    timeoutMs: 300
    api:
      url: /api
      headers: { authorization: "Bearer \${ADMIN_TOKEN}" }
    probe:
      - http: /echo
  user:
    needs: [admin]
    values:
      name: qa-\${unique}
    create:
      - http: { by: admin, method: POST, url: "/user?name=\${self.name}", json: {} }
    exists:
      - http: { by: admin, url: "/user?name=\${self.name}", save: { id: '"id":(\\d+)' } }
    remove:
      - http: { by: admin, method: DELETE, url: "/user?name=\${self.name}" }
`,
    'scenarios/note.md': `---
needs: [admin, user]
executor: api
readOnly: true
---
# Write a note
## Steps
1. Write the note "Café" for \${user.name}.
## Expectations
- The note says "Café".
- It is open.
  \`\`\`check
  - http:
      by: admin
      method: POST
      url: /note?of=\${user.name}
      has: { /state: open }
  \`\`\`
`,
    [RECORDING]: `steps:
  1: # Write the note
    - http: { url: '/note?of=\${user.name}', method: POST, json: { title: Café, state: open } }
    - http: { url: '/note?of=\${user.name}', has: { /title: Café }, expectation: 1 }
`,
  };
  return { root: folder(t, files), files };
}
