//! A 4K image diff, a terminal check, and what omo adds to ast-grep.

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgb, RgbImage};
use serde_json::json;

use crate::measure::{compare, time};
use crate::support::{User, copy_tree, tools};

pub fn run() {
    let user = User::with_omo();
    for (name, shift) in [("reference.png", 0), ("actual.png", 3)] {
        let mut png = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Default, FilterType::Adaptive);
        screenshot(shift).write_with_encoder(encoder).unwrap();
        user.write(name, png);
    }
    let diff = ["visual", "image-diff", "reference.png", "actual.png", "--out", "diff.png"];
    time("4K image diff, figures only", 20, || drop(user.omo(&diff[..4]).ok()));
    time("4K image diff, with its picture", 20, || drop(user.omo(&diff).ok()));

    let rule = "─".repeat(78);
    user.write(
        "screen.txt",
        format!("┌{rule}┐\n{}└{rule}┘\n", format!("│{}│\n", "日本 text 👍🏽 ".repeat(6)).repeat(998)),
    );
    time("Terminal capture of 1,000 lines", 50, || drop(user.omo(&["visual", "tui-check", "screen.txt"]).ok()));

    copy_tree(&tools::repository().join("harness/src"), &user.project.join("src"));
    let (pattern, mut server) = ("$A.unwrap_or($B)", user.mcp_server());
    let mut tool = || {
        let reply = server.call("ast_grep_search", json!({"pattern": pattern, "lang": "rust"}), user.hook_meta("s"));
        assert!(reply.to_string().contains(" matches in "), "{reply}");
    };
    compare(
        30,
        &mut [
            ("Search of harness/src, plain ast-grep", &mut || {
                drop(user.run(tools::ast_grep(), &["run", "-p", pattern, "-l", "rust"]).ok());
            }),
            ("The same, omo sg search", &mut || drop(user.omo(&["sg", "search", pattern, "-l", "rust"]).ok())),
            ("The same, ast_grep_search in the sandbox", &mut tool),
        ],
    );
}

/// A gradient banner over lines of speckle that stand for text. Its lower half moves down by `shift`.
fn screenshot(shift: u32) -> RgbImage {
    RgbImage::from_fn(3840, 2160, |x, y| {
        let y = if y > 1080 { y - shift } else { y };
        let is_text = (200..3600).contains(&x) && y % 48 < 24 && x % 140 < 116;
        let ink = fastrand::Rng::with_seed(u64::from((x / 2) << 16 | (y / 2))).u8(..);
        match y {
            0..300 => Rgb([(x / 16) as u8, (y / 2) as u8, 200]),
            _ if is_text && ink < 90 => Rgb([ink; 3]),
            _ => Rgb([250; 3]),
        }
    })
}
