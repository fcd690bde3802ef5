import assert from "node:assert/strict";
import test from "node:test";
import { CONSONANTS, formatLabel, transliterate, VOWEL_KEYS } from "../../lib/paarvai/ui/static/tamil-latin.js";

test("transliteration takes the longest spelling, and n depends on its position", () => {
  const cases = { nanRi: "நன்றி", vanthaan: "வந்தான்", kOyil: "கோயில்", k: "க்", _ai: "ை", Sri: "ஸ்ரீ", "q 12": "ஃ 12" };
  for (const [latin, tamil] of Object.entries(cases)) assert.equal(transliterate(latin), tamil);
  assert.equal(transliterate("na", false), "ன");
});

test("every consonant and vowel key combine to that consonant's letter", () => {
  for (const [consonantKey, consonant] of Object.entries(CONSONANTS)) {
    for (const { key, sign } of VOWEL_KEYS) assert.equal(transliterate(consonantKey + key), consonant + sign);
  }
  assert.equal(Object.keys(CONSONANTS).length * VOWEL_KEYS.length, 24 * 12);
});

test("a label shows a numeral's value and names noise", () => {
  assert.deepEqual(["௧", "௲", "", "க"].map(formatLabel), ["௧ (1)", "௲ (1000)", "noise", "க"]);
});
