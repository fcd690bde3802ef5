/** Return 16 random hexadecimal digits. `crypto.randomUUID` is missing on a class server, which uses plain HTTP. */
export function generateId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
