//! A provider's response, from its bytes to findings whose quotes were looked up.

use super::{SUBJECT, labelled};
use crate::files;
use crate::model::fuzz::answer_in;
use crate::review::Answer;
use crate::subject::View;
use crate::synthesis::{Evidence, merge};

pub(super) fn run(input: &[u8]) -> bool {
    let text = labelled(input).and_then(|(api, body)| answer_in(api, &files::decode(body)));
    let Some(Ok(answer)) = text.as_deref().map(Answer::parse) else { return false };
    let view = View::widest(&SUBJECT);
    let claims = answer.claims("security", &Evidence::new(&view));
    for cited in claims.iter().filter(|claim| claim.verified).map(|claim| &claim.cited) {
        let text = view.text(&cited.at.path, cited.at.side).expect("a verified file exists");
        assert_eq!(cited.quote, text.slice(cited.at.first_line, cited.at.last_line));
    }
    assert!(merge(&claims, true).len() <= claims.len());
    true
}
