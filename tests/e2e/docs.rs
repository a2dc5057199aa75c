//! The documentation names what the product really has.

use omo_bootstrap::fault::Reason;
use strum::IntoEnumIterator;

use crate::support::{read, tools};

#[test]
fn every_reason_code_is_explained() {
    let page = read(tools::repository().join("docs/troubleshooting.md"));
    let missing: Vec<_> = Reason::iter().filter(|reason| !page.contains(&format!("| `{reason}` |"))).collect();
    assert_eq!(missing, []);
}
