//! Tells a page that shows an account from one that only mentions it during sign-in.
//!
//! A password field and a row of code boxes mean the same in every language. Words are read in English.

use std::sync::LazyLock;

use readyproof_browser::{Content, Form, Look};
use readyproof_steps::words::has_whole;
use regex::Regex;
use url::Url;

/// A prompt has little else on it, so all the text of a page this short is read as the prompt's.
const SHORT_PAGE_BYTES: usize = 600;
const MIN_CODE_BOXES: usize = 4;

fn any_case(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("our own pattern is valid")
}

static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| any_case(r"\b(log|sign) ?(in|on)\b|\bunlock\b"));
static SIGN_OUT: LazyLock<Regex> = LazyLock::new(|| any_case(r"\b(log|sign) ?(out|off)\b"));
static ACCOUNT_UPKEEP: LazyLock<Regex> = LazyLock::new(|| any_case(r"change|update|save|delet|create"));
static CODE_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    any_case(r"(\b|_)([th]?otp|2fa|mfa)|one.?time|pass.?code|two.?factor|(verif|auth|recovery|backup|sms)[a-z]*.?code")
});
static CODE_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    any_case(concat!(
        r"\b(enter|type|sent|texted|emailed)\b[^.\n]{0,60}\bcode\b|(digit|authenticator) code",
        r"|\bcode\b[^.\n]{0,30}\b(sent|from your|authenticator)\b",
    ))
});
static OTHER_CODE: LazyLock<Regex> = LazyLock::new(|| {
    any_case(r"(promo|coupon|gift|discount|voucher|invit|referral|zip|post|product|country|tracking)[a-z]*.?code")
});
static SIGN_IN_STEP_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    any_case(concat!(
        r"^\W*(log|sign) ?in( to .*)?\W*$|\b(two|2|multi|second).(factor|step)|\b(2fa|mfa)\b|verify (it.{1,3}s you|your identity)",
        r"|(choose|pick) an account|check your (e.?mail|inbox|phone)|account (locked|suspended|disabled)|access denied",
    ))
});
static SECOND_FACTOR_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    any_case(concat!(
        r"\b(approve|confirm)\b.{0,40}\b(sign.?in|log.?in|on your (phone|device))",
        r"|\b(insert|touch|tap) your (security|hardware) key|check your phone|(sign.?in|log.?in|magic) link",
    ))
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    any_case(concat!(
        r"(wrong|incorrect|invalid) (password|credentials|details)|(sign.?in|log.?in|authentication) failed",
        r"|session.{0,40} expired|too many.{0,20} attempts|(not|n.t) find.{0,10} account",
        r"|\b(is|was|been|are|were) (now )?(locked|suspended|disabled|deactivated|banned|(signed|logged) out)\b",
    ))
});
static SIGN_IN_STEP_PATH: LazyLock<Regex> = LazyLock::new(|| {
    any_case(concat!(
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
    if was_redirected && SIGN_IN_STEP_PATH.is_match(&route_of(&look.url)) {
        return Err("the page led to a step of signing in or out; check the login".into());
    }
    // A signed-in page can have such a heading too, as the settings for a second factor do.
    if SIGN_IN_STEP_HEADING.is_match(&content.heading) && (was_redirected || !offers_sign_out(content)) {
        return Err("the page's heading is that of a step of signing in; check the login".into());
    }
    if !names_account(&content.selected_text, account) {
        return Err("the page did not show the account; check the login".into());
    }
    // A line that refuses the account does not show it. Another line still may.
    let other_lines: Vec<_> = content.selected_text.lines().filter(|line| !REFUSAL.is_match(line)).collect();
    if !names_account(&other_lines.join("\n"), account) {
        return Err("the page named the account only to refuse it; check the login".into());
    }
    Ok(())
}

/// Case is ignored, since a style sheet can change it.
pub fn names_account(text: &str, account: &str) -> bool {
    let plain = |text: &str| {
        let joined = text.replace(['\u{AD}', '\u{200B}'], "");
        joined.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    };
    has_whole(&plain(text), &plain(account))
}

pub fn asks_for_password(content: &Content) -> bool {
    content.forms.iter().any(|form| is_sign_in_form(form, content))
}

fn is_sign_in_form(form: &Form, page: &Content) -> bool {
    let passwords = form.fields.iter().filter(|field| field.is_password).count();
    if passwords > 0 && SIGN_IN.is_match(&form.buttons) {
        return true;
    }
    // A form that changes a password has several fields for it, or says what it is for.
    if passwords != 1 || ACCOUNT_UPKEEP.is_match(&form.buttons) {
        return false;
    }
    // A lock screen offers to sign out too, but has nothing else on it.
    let is_lock_screen = form.fields.len() == 1 && page.text.len() <= SHORT_PAGE_BYTES;
    is_lock_screen || !offers_sign_out(page)
}

fn offers_sign_out(content: &Content) -> bool {
    SIGN_OUT.is_match(&content.text)
}

fn asks_for_second_factor(content: &Content) -> bool {
    content.forms.iter().any(|form| is_code_form(form, content)) || SECOND_FACTOR_REQUEST.is_match(prompt_of(content))
}

fn is_code_form(form: &Form, page: &Content) -> bool {
    if form.fields.iter().filter(|field| field.takes_one_character).count() >= MIN_CODE_BOXES {
        return true;
    }
    if form.fields.iter().any(|field| CODE_FIELD.is_match(&field.hints)) {
        return true;
    }
    let [field] = form.fields.as_slice() else { return false };
    let prompt = prompt_of(page);
    let is_short_page = !prompt.is_empty();
    if field.takes_few_digits && is_short_page && !offers_sign_out(page) {
        return true;
    }
    let wording = format!("{}\n{}\n{prompt}", field.hints, form.text);
    let is_called_code = field.hints.lines().any(|hint| hint.trim_end_matches(':').eq_ignore_ascii_case("code"));
    let asks_for_code = CODE_REQUEST.is_match(&wording) || (is_called_code && is_short_page);
    asks_for_code && !OTHER_CODE.is_match(&wording)
}

/// All the text of a short page, and none of a long one.
fn prompt_of(content: &Content) -> &str {
    if content.text.len() <= SHORT_PAGE_BYTES { &content.text } else { "" }
}

/// The path, with the route that a single-page application keeps in the fragment.
fn route_of(url: &Url) -> String {
    let fragment = url.fragment().unwrap_or_default().split('?').next().unwrap_or_default();
    format!("{}{}", url.path().trim_end_matches('/'), fragment.trim_end_matches('/'))
}

#[cfg(test)]
mod tests {
    use readyproof_browser::FormField;

    use super::*;

    const ASKED: &str = "https://shop.example/account";
    const PASSWORD: &str = "asks for a password";
    const SECOND_FACTOR: &str = "asks for a second factor";

    /// A good page at the URL that was asked for.
    fn page(text: &str) -> Look {
        Look {
            url: Url::parse(ASKED).unwrap(),
            status: 200,
            content: Content { text: text.into(), selected_text: text.into(), ..Content::default() },
            is_loading: false,
            next_change: None,
            has_open_requests: false,
            failed_requests: Default::default(),
        }
    }

    fn at(url: &str, look: Look) -> Look {
        Look { url: look.url.join(url).unwrap(), ..look }
    }

    fn headed(heading: &str, text: &str) -> Look {
        let mut look = page(&format!("{heading}\n{text}"));
        look.content.heading = heading.into();
        look
    }

    fn with_form(text: &str, fields: impl IntoIterator<Item = FormField>, buttons: &str) -> Look {
        let mut look = page(text);
        let fields = fields.into_iter().collect();
        look.content.forms.push(Form { text: buttons.into(), buttons: buttons.into(), fields });
        look
    }

    fn field(hints: &str) -> FormField {
        FormField { hints: hints.into(), ..FormField::default() }
    }

    fn password() -> FormField {
        FormField { is_password: true, ..FormField::default() }
    }

    fn digits() -> FormField {
        FormField { takes_few_digits: true, ..FormField::default() }
    }

    fn boxes(count: usize) -> impl Iterator<Item = FormField> {
        (0..count).map(|_| FormField { takes_one_character: true, ..FormField::default() })
    }

    fn long(text: &str) -> String {
        format!("{text}\n{}", "An order.\n".repeat(SHORT_PAGE_BYTES / 10))
    }

    fn judge(look: &Look) -> Result<(), String> {
        require_account(look, &Url::parse(ASKED).unwrap(), "ada")
    }

    #[test]
    fn pages_that_signed_in_people_get_show_the_account() {
        for (name, look) in [
            ("plain", page("Signed in as Ada.")),
            ("a soft hyphen", page("Hello, a\u{AD}da")),
            ("a dashboard", at("/admin/auth/user/", page("ada"))),
            ("a slash and a query", at("/account/?next=/login", page("ada"))),
            ("changing a password", with_form("ada", [password(), password()], "Apply")),
            ("deleting the account", with_form("ada", [password()], "Delete my account")),
            ("a password for an edit", with_form("ada\nSign out", [field(""), password()], "")),
            ("second-factor settings", headed("Two-factor authentication", "ada\nSign out")),
            ("adding a key", with_form("ada\nAdd an authenticator", [field("nickname")], "")),
            ("a parcel", with_form("ada\nOrder sent. Tracking code 12", [field("q")], "")),
            ("a coupon", with_form("ada\nEnter your coupon code", [field("code")], "")),
            ("three small boxes", with_form("ada", boxes(3), "")),
            ("digits beside signing out", with_form("ada\nSign out", [digits()], "")),
            ("an article on links", page(&long("ada\nHow a magic link works"))),
            ("a refusal of something else", page("ada\nThe order of ada is locked")),
        ] {
            assert_eq!(judge(&look), Ok(()), "{name}");
        }
    }

    #[test]
    fn pages_that_only_mention_the_account_do_not() {
        for (look, reason) in [
            (page("Signed in as ada.admin"), "did not show the account"),
            (Look { status: 403, ..page("ada") }, "status was 403"),
            (Look { status: 304, ..page("ada") }, "status was 304"),
            (at("https://id.example/account", page("ada")), "another origin"),
            (page("The account ada is locked"), "only to refuse it"),
            (page("Wrong password for ada"), "only to refuse it"),
            (page("ada, your session has expired"), "only to refuse it"),
            (with_form("Falsches Kennwort für ada", [field(""), password()], ""), PASSWORD),
            (with_form("ada\nSign out", [password()], "Continue"), PASSWORD),
            (with_form(&long("ada\nSign out"), [field(""), password()], "Log in"), PASSWORD),
            (at("/expired", with_form("ada", [password(), password()], "")), PASSWORD),
            (page("We sent a sign-in link to ada"), SECOND_FACTOR),
            (page("ada, approve the sign-in on your phone"), SECOND_FACTOR),
            (page("ada, touch your security key"), SECOND_FACTOR),
            (with_form("Bitte bestätigen, ada", [digits()], ""), SECOND_FACTOR),
            (with_form(&long("ada"), [field("one-time-code")], ""), SECOND_FACTOR),
            (with_form(&long("ada"), [field("name"), field("user_totp")], ""), SECOND_FACTOR),
            (with_form("Enter the code that we sent to ada", [field("")], ""), SECOND_FACTOR),
            (with_form("ada", [field("Code:")], ""), SECOND_FACTOR),
            (with_form("ada", boxes(4), ""), SECOND_FACTOR),
            (at("/session/challenge", page("Einen Moment, ada")), "led to a step"),
            (at("/#/sign-in?next=home", page("ada")), "led to a step"),
            (headed("Sign in", "Is that you, ada?"), "heading"),
            (headed("Choose an account", "ada"), "heading"),
            (at("/next", headed("Two-step verification", "ada\nSign out")), "heading"),
        ] {
            let judged = judge(&look);
            assert!(judged.as_ref().is_err_and(|given| given.contains(reason)), "{judged:?} for {}", look.content.text);
        }
    }
}
