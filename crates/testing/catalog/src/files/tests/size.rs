use super::{load_all, try_load};

fn cases(count: usize) -> String {
    (0..count).map(|number| format!("## TC-{number}\nSteps: Go.\nExpected: Home.\n")).collect()
}

#[test]
fn a_file_may_hold_thousands_of_cases() {
    assert_eq!(load_all(&cases(5_000)).len(), 5_000);
}

#[test]
fn what_cases_share_cannot_fill_the_memory() {
    let text = "word ".repeat(50_000);
    for shared in [format!("Preconditions: {text}\n"), format!("---\ninstructions: {text}\n---\n")] {
        let error = try_load(shared + &cases(100)).unwrap_err();
        assert!(error.message.contains("over 16 MiB"), "{error}");
    }
}
