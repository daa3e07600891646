//! Tells a page that shows an account from one that only mentions it on the way in.
//!
//! A password field and a row of code boxes mean the same in every language. Words are read in English.

use std::sync::LazyLock;

use readyproof_browser::{Content, Form, Look};
use regex::Regex;
use url::Url;

use crate::probes::words::has_whole;

/// A prompt has little else on it, so all the text of a page this short is read as the prompt's.
const SHORT_PAGE_BYTES: usize = 600;
const MIN_CODE_BOXES: usize = 4;

fn words(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("our own pattern is valid")
}

static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| words(r"\b(log|sign) ?(in|on)\b|\bunlock\b"));
static SIGN_OUT: LazyLock<Regex> = LazyLock::new(|| words(r"\b(log|sign) ?(out|off)\b"));
static ACCOUNT_UPKEEP: LazyLock<Regex> = LazyLock::new(|| words(r"change|update|save|delet|create"));
static CODE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    words(r"(\b|_)([th]?otp|2fa|mfa)|one.?time|pass.?code|two.?factor|(verif|auth|recovery|backup|sms)[a-z]*.?code")
});
static CODE_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    words(concat!(
        r"\b(enter|type|sent|texted|emailed)\b[^.\n]{0,60}\bcode\b|(digit|authenticator) code",
        r"|\bcode\b[^.\n]{0,30}\b(sent|from your|authenticator)\b",
    ))
});
static OTHER_CODE: LazyLock<Regex> = LazyLock::new(|| {
    words(r"(promo|coupon|gift|discount|voucher|invit|referral|zip|post|product|country|tracking)[a-z]*.?code")
});
static WAY_IN_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    words(concat!(
        r"^\W*(log|sign) ?in( to .*)?\W*$|\b(two|2|multi|second).(factor|step)|\b(2fa|mfa)\b|verify (it.{1,3}s you|your identity)",
        r"|(choose|pick) an account|check your (e.?mail|inbox|phone)|account (locked|suspended|disabled)|access denied",
    ))
});
static SECOND_FACTOR_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    words(concat!(
        r"\b(approve|confirm)\b.{0,40}\b(sign.?in|log.?in|on your (phone|device))",
        r"|\b(insert|touch|tap) your (security|hardware) key|check your phone|(sign.?in|log.?in|magic) link",
    ))
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    words(concat!(
        r"(wrong|incorrect|invalid) (password|credentials|details)|(sign.?in|log.?in|authentication) failed",
        r"|session.{0,40} expired|too many.{0,20} attempts|(not|n.t) find.{0,10} account",
        r"|\b(is|was|been|are|were) (now )?(locked|suspended|disabled|deactivated|banned|(signed|logged) out)\b",
    ))
});
static WAY_IN_PATH: LazyLock<Regex> = LazyLock::new(|| {
    words(concat!(
        r"(^|[^a-z])((log|sign)[-_]?(in|on|out)|auth$|authorize|sso|2fa|mfa|t?otp|two[-_]?factor|webauthn",
        r"|challenge|verify|activate|locked|suspended)($|[^a-z])",
    ))
});

/// Errs with why this is not a good page at `asked` that shows the account.
pub fn require_account(look: &Look, asked: &Url, account: &str) -> Result<(), String> {
    if !(200..300).contains(&look.status) {
        return Err(format!("the page's status was {}", look.status));
    }
    if look.url.origin() != asked.origin() {
        return Err("the page led to another origin; check the login, or give the URL that it should end at".into());
    }
    let was_redirected = route_of(&look.url) != route_of(asked);
    let content = &look.content;
    let has_password_field = content.forms.iter().flat_map(|form| &form.fields).any(|field| field.is_password);
    if asks_for_password(content) || (was_redirected && has_password_field) {
        return Err("the page asks for a password; check the login, or name a page that does not".into());
    }
    if asks_for_second_factor(content) {
        return Err("the page asks for a second factor; finish the login, or name a page that does not".into());
    }
    if was_redirected && WAY_IN_PATH.is_match(&route_of(&look.url)) {
        return Err("the page led to a step of signing in or out; check the login".into());
    }
    // A signed-in page can have such a heading too, as the settings for a second factor do.
    if WAY_IN_HEADING.is_match(&content.heading) && (was_redirected || !offers_sign_out(content)) {
        return Err("the page's heading is that of a step of signing in; check the login".into());
    }
    if !names(&content.selected_text, account) {
        return Err("the page did not show the account; check the login".into());
    }
    // A line that refuses the account does not show it. Another line still may.
    let other_lines: Vec<_> = content.selected_text.lines().filter(|line| !REFUSAL.is_match(line)).collect();
    if !names(&other_lines.join("\n"), account) {
        return Err("the page named the account only to refuse it; check the login".into());
    }
    Ok(())
}

/// Case is ignored, since a style sheet can change it.
pub fn names(text: &str, account: &str) -> bool {
    let plain = |text: &str| {
        let joined = text.replace(['\u{AD}', '\u{200B}'], "");
        joined.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    };
    has_whole(&plain(text), &plain(account))
}

pub fn asks_for_password(content: &Content) -> bool {
    let is_sign_in_form = |form: &Form| {
        let passwords = form.fields.iter().filter(|field| field.is_password).count();
        if passwords > 0 && SIGN_IN.is_match(&form.buttons) {
            return true;
        }
        // A form that changes a password has several fields for it, or says what it is for.
        if passwords != 1 || ACCOUNT_UPKEEP.is_match(&form.buttons) {
            return false;
        }
        // A lock screen offers to sign out too, but has nothing else on it.
        let is_lock_screen = form.fields.len() == 1 && content.text.len() <= SHORT_PAGE_BYTES;
        is_lock_screen || !offers_sign_out(content)
    };
    content.forms.iter().any(is_sign_in_form)
}

fn offers_sign_out(content: &Content) -> bool {
    SIGN_OUT.is_match(&content.text)
}

fn asks_for_second_factor(content: &Content) -> bool {
    let short_page = if content.text.len() <= SHORT_PAGE_BYTES { content.text.as_str() } else { "" };
    let is_code_form = |form: &Form| {
        if form.fields.iter().filter(|field| field.takes_one_character).count() >= MIN_CODE_BOXES {
            return true;
        }
        if form.fields.iter().any(|field| CODE_FIELD.is_match(&field.hints)) {
            return true;
        }
        let [field] = form.fields.as_slice() else { return false };
        if field.takes_few_digits && !short_page.is_empty() && !offers_sign_out(content) {
            return true;
        }
        let said = format!("{}\n{}\n{short_page}", field.hints, form.text);
        let is_called_code = field.hints.lines().any(|hint| hint.trim_end_matches(':').eq_ignore_ascii_case("code"));
        let is_all_there_is = is_called_code && !short_page.is_empty();
        (CODE_REQUEST.is_match(&said) || is_all_there_is) && !OTHER_CODE.is_match(&said)
    };
    content.forms.iter().any(is_code_form) || SECOND_FACTOR_REQUEST.is_match(short_page)
}

/// The path, with the route that a single-page application keeps in the fragment.
fn route_of(url: &Url) -> String {
    let fragment = url.fragment().unwrap_or_default().split('?').next().unwrap_or_default();
    format!("{}{}", url.path().trim_end_matches('/'), fragment.trim_end_matches('/'))
}
