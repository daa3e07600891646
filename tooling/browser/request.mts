// The bodies of `page.request`, to and from the base64 in which they cross to the core.
import { invalidRequest } from '../core/errors.mts';
import type { HttpRequest, HttpResponse } from '../generated/page.mts';

export interface PageRequest extends Omit<HttpRequest, 'url' | 'body' | 'base64'> {
  /** A `FormData` is sent as `multipart/form-data`. */
  body?: string | Uint8Array | Blob | FormData | URLSearchParams;
}

export interface PageResponse extends Omit<HttpResponse, 'base64'> {
  /** The body, read as UTF-8. */
  body: string;
  bytes: Uint8Array;
}

export async function encodeRequest(url: string, { body, ...init }: PageRequest): Promise<HttpRequest> {
  if (body === undefined || body === null || typeof body === 'string') return { ...init, url, body };
  // Anything else would be sent as `[object Object]`.
  if (![Uint8Array, Blob, FormData, URLSearchParams].some((kind) => body instanceof kind))
    throw invalidRequest('body', 'give a string, a Uint8Array, a Blob, a FormData or a URLSearchParams');
  const encoded = new Response(body);
  const headers = { ...init.headers };
  if (!Object.keys(headers).some((name) => name.toLowerCase() === 'content-type'))
    headers['content-type'] = encoded.headers.get('content-type') ?? 'application/octet-stream';
  return { ...init, url, headers, base64: Buffer.from(await encoded.arrayBuffer()).toString('base64') };
}

export function decodeResponse({ base64, ...response }: HttpResponse): PageResponse {
  const bytes = Buffer.from(base64, 'base64');
  return { ...response, body: new TextDecoder().decode(bytes), bytes };
}
