// Phonetic transliteration from Latin letters: "ka" is க, "ko" is கொ, "k" is க், and a capital is the long or hard form.

/**
 * Parse "key:value key:value …".
 * @param {string} text
 * @returns {Record<string, string>}
 */
function parseTable(text) {
  return Object.fromEntries(text.split(" ").map((entry) => entry.split(":")));
}

const VOWELS = parseTable("a:அ A:ஆ i:இ I:ஈ u:உ U:ஊ e:எ E:ஏ ai:ஐ o:ஒ O:ஓ au:ஔ");
const VOWEL_SIGNS = parseTable("a: A:ா i:ி I:ீ u:ு U:ூ e:ெ E:ே ai:ை o:ொ O:ோ au:ௌ");
const VOWEL_ALIASES = parseTable("aa:A ii:I uu:U ee:E oo:O");
/** The spelling that each key of the on-screen keyboard shows. */
export const CONSONANTS = parseTable(
  "k:க ng:ங s:ச nj:ஞ t:ட N:ண th:த w:ந p:ப m:ம y:ய r:ர l:ல v:வ z:ழ L:ள R:ற W:ன j:ஜ Z:ஶ sh:ஷ S:ஸ h:ஹ x:க்ஷ",
);
/** @type {Record<string, string>} */
const ALL_CONSONANTS = { ...CONSONANTS, ...parseTable("g:க c:ச ch:ச d:ட dh:த b:ப zh:ழ f:ஃப n:ன nth:ந்த ndh:ந்த") };
const LIGATURES = parseTable("q:ஃ Sri:ஸ்ரீ");
export const PULLI = "்";
export const VOWEL_KEYS = Object.entries(VOWELS).map(([key, letter]) => ({ key, letter, sign: VOWEL_SIGNS[key] }));
/** The value of each Tamil numeral. */
export const NUMERALS = new Map(
  [..."௦௧௨௩௪௫௬௭௮௯௰௱௲"].map((numeral, index) => [numeral, String(index < 10 ? index : 10 ** (index - 9))]),
);

/** @param {Record<string, string>} table */
function buildAlternation(table) {
  return Object.keys(table)
    .sort((first, second) => second.length - first.length)
    .join("|");
}

const CONSONANT_PATTERN = buildAlternation(ALL_CONSONANTS);
const VOWEL_PATTERN = buildAlternation({ ...VOWELS, ...VOWEL_ALIASES });
const SYLLABLE_PATTERN = new RegExp(
  `(${buildAlternation(LIGATURES)})|(${CONSONANT_PATTERN}|_)?(${VOWEL_PATTERN})|(${CONSONANT_PATTERN})`,
  "g",
);

/**
 * "n" is ந at the start of a word, and ன elsewhere. "_" before a vowel gives its bare sign: "_e" is ெ.
 * @param {string} latin
 * @param {boolean} startsWord Whether `latin` begins a word.
 */
export function transliterate(latin, startsWord = true) {
  return latin.replace(SYLLABLE_PATTERN, (_, ligature, onset, vowel, bareConsonant, offset) => {
    if (ligature) return LIGATURES[ligature];
    const consonantKey = onset ?? bareConsonant;
    const vowelKey = VOWEL_ALIASES[vowel] ?? vowel;
    if (!consonantKey) return VOWELS[vowelKey];
    const consonant = consonantKey === "n" && startsWord && !offset ? "ந" : (ALL_CONSONANTS[consonantKey] ?? "");
    return consonant + (vowel ? VOWEL_SIGNS[vowelKey] : PULLI);
  });
}

/**
 * Return a glyph label for display. A numeral shows its value, since several look like letters.
 * @param {string} label "" is noise.
 */
export function formatLabel(label) {
  if (NUMERALS.has(label)) return `${label} (${NUMERALS.get(label)})`;
  // A bare sign needs a cluster of its own, for which the text shaper inserts one dotted circle.
  return label.replace(/^\p{M}/u, "\u200b$&") || "noise";
}
