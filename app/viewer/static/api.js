// Talk to the server. Addresses are relative, so each carries the token in the page's own.

export const GONE = "The viewer has stopped. Start it again with `c2f view`.";

export async function request(path, body) {
  /** @type {RequestInit} */
  const options = {};
  if (body !== undefined) {
    const isFile = body instanceof Blob;
    options.method = "POST";
    options.headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
    options.body = isFile ? body : JSON.stringify(body);
  }
  const response = await fetch(`api/${path}`, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** The answer as JSON, or null if there is nothing new. */
export async function json(path, body) {
  const response = await request(path, body);
  if (response.status === 204) return null;
  return response.json().catch(() => Promise.reject(new Error(GONE)));
}

/**
 * `isStandIn` marks the plain frame that comes while the wanted picture is being computed.
 * @param {Wanted} wanted
 */
export async function picture(wanted) {
  const response = await request("picture", wanted);
  const bitmap = await createImageBitmap(await response.blob());
  return { ...wanted, bitmap, isStandIn: response.status === 202 };
}

/** @returns {Promise<Plane | null>} A byte for each pixel, or null if the server has none yet. */
export async function plane(path, body) {
  const response = await request(path, body);
  if (response.status === 204) return null;
  const [levels, width] = [await response.bytes(), Number(response.headers.get("Width"))];
  return { levels, width, height: levels.length / width };
}
