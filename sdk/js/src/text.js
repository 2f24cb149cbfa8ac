// Text is handled exactly as in the other SDKs.

/** Unicode's White_Space, which differs from `\s` in two characters. */
const SPACE = "[\\t-\\r \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000]";
const SPACES = new RegExp(`${SPACE}+`);
const ONE_SPACE = new RegExp(SPACE);
const LONGEST_CAPTURE = 80;

/** @param {string} text */
export function words(text) {
  return text.split(SPACES).filter(Boolean);
}

/** @param {string} text */
export function trimStart(text) {
  let start = 0;
  while (ONE_SPACE.test(text.charAt(start))) start++;
  return text.slice(start);
}

/** @param {string} text */
export function trim(text) {
  let end = text.length;
  while (ONE_SPACE.test(text.charAt(end - 1))) end--;
  return trimStart(text.slice(0, end));
}

/**
 * Replaces each `{name}` that names a capture; other braces stay.
 * @param {string} template
 * @param {Record<string, string>} [captures]
 */
export function fill(template, captures = {}) {
  return template.replace(/\{([^{}]*)\}/g, (placeholder, name) => {
    if (!Object.hasOwn(captures, name)) return placeholder;
    const letters = [...words(captures[name]).join(" ")];
    const ending = letters.length > LONGEST_CAPTURE ? "…" : "";
    return letters.slice(0, LONGEST_CAPTURE).join("") + ending;
  });
}
