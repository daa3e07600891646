//! Whether two names could be one principal in different spellings. It errs towards yes.

use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// Sees through case, spacing, punctuation, accents, invisible and look-alike characters, a prefix
/// such as `user:`, and a suffix such as `@example.com`.
pub fn could_be_same(one: &str, other: &str) -> bool {
    let others = spellings(other);
    spellings(one).iter().any(|spelling| others.contains(spelling))
}

pub fn is_name(text: &str) -> bool {
    !spellings(text).is_empty()
}

fn spellings(name: &str) -> Vec<String> {
    let name: String = name.nfkc().collect();
    let local = name.split('@').next().unwrap_or_default().trim_end_matches([':', '/', ' ']);
    let core = local.rsplit([':', '/', '\\']).next().unwrap_or_default();
    // Some letters look alike only as capitals, and some only in lower case.
    let forms = [&*name, core].into_iter().flat_map(|text| [plain(&text.to_lowercase()), plain(&plain(text))]);
    forms.filter(|form| !form.is_empty()).collect()
}

fn plain(text: &str) -> String {
    // These count as letters, yet show nothing.
    const FILLERS: [char; 4] = ['\u{115F}', '\u{1160}', '\u{3164}', '\u{FFA0}'];
    skeleton(text)
        .flat_map(char::to_lowercase)
        .filter(|character| character.is_alphanumeric() && !FILLERS.contains(character))
        .collect()
}
