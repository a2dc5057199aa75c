//! `omo visual`, and the `image_diff` and `tui_check` tools.

use std::os::unix::fs::symlink;

use image::{DynamicImage, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::support::*;

const WHITE: Rgba<u8> = Rgba([255; 4]);
const BLACK: Rgba<u8> = Rgba([0, 0, 0, 255]);

/// 2x1, one bit deep: a black pixel, and a red one that is fully transparent.
const PALETTE_PNG: &[u8] = b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\0\x02\0\0\0\x01\x01\x03\0\0\0\xce\xec\xed\xc9\
    \0\0\0\x06PLTE\0\0\0\xff\0\0\x1b\xff\x8d\x22\0\0\0\x02tRNS\xff\0\xe5\xb7\x30J\0\0\0\x0aIDATx\x9ccp\0\0\0B\0A\x29\
    \x37\xf4\xef\0\0\0\0IEND\xaeB\x60\x82";
/// Claims to be 20000x20000, and holds no pixels.
const HUGE_PNG: &[u8] = b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0N\x20\0\0N\x20\x08\x06\0\0\0\xe3pF\x39\0\0\0\0I\
    DAT\x35\xaf\x06\x1e";

/// `a.png` is white, and `b.png` has a black square in its last cell and one black pixel in its first.
fn with_pictures(user: User) -> User {
    let marked = |x, y| if (x >= 75 && y >= 75) || (x, y) == (1, 1) { BLACK } else { WHITE };
    RgbaImage::from_pixel(80, 80, WHITE).save(user.project.join("a.png")).unwrap();
    RgbaImage::from_fn(80, 80, marked).save(user.project.join("b.png")).unwrap();
    user
}

fn diff(user: &User, arguments: &[&str]) -> Ran {
    user.omo(&[&["visual", "image-diff", "--json"], arguments].concat())
}

fn without_summary(mut report: Value) -> Value {
    assert!(report.as_object_mut().unwrap().remove("summary").unwrap().is_string());
    report
}

#[test]
fn a_diff_has_its_fields_and_its_picture_marks_the_differences() {
    let user = with_pictures(User::new());
    let size = json!({"width": 80, "height": 80});
    let cell = |at: u32, ratio: f64| json!({"gridX": at, "gridY": at, "x": at * 10, "y": at * 10, "width": 10, "height": 10, "diffRatio": ratio});
    assert_eq!(
        without_summary(diff(&user, &["a.png", "b.png", "--out", "new/diff.png"]).ok().json()),
        json!({
            "command": "image-diff", "dimensionsMatch": true, "reference": size, "actual": size, "totalPixels": 6400,
            "diffPixels": 26, "diffRatio": 0.0041, "similarityScore": 99, "alphaChannelIntact": true,
            "hotspots": [cell(7, 0.25), cell(0, 0.01)],
        })
    );
    let picture = image::open(user.project.join("new/diff.png")).unwrap().into_rgb8();
    assert_eq!([(1, 1), (2, 2), (40, 40)].map(|at| picture[at].0), [[220, 0, 0], [255, 245, 125], [255; 3]]);
    user.omo(&["visual", "image-diff", "a.png", "b.png"]).ok().says("25.00% of 10x10 at x=70, y=70");
}

#[test]
fn other_encodings_and_sizes_are_compared() {
    let user = with_pictures(User::new());
    let (at, picture) = (|name| user.project.join(name), image::open(user.project.join("b.png")).unwrap());
    picture.to_rgba16().save(at("deep.png")).unwrap();
    picture.to_luma8().save(at("grey.png")).unwrap();
    for name in ["deep.png", "grey.png"] {
        assert_eq!(diff(&user, &["b.png", name]).ok().json()["similarityScore"], 100, "{name}");
    }
    DynamicImage::from(picture.to_rgb8()).save_with_format(at("jpeg.png"), image::ImageFormat::Jpeg).unwrap();
    assert!(diff(&user, &["b.png", "jpeg.png"]).ok().says("faintly").json()["similarityScore"].as_u64() > Some(90));

    fs_err::write(at("palette.png"), PALETTE_PNG).unwrap();
    RgbaImage::from_fn(2, 1, |x, _| [BLACK, Rgba([0; 4])][x as usize]).save(at("plain.png")).unwrap();
    assert_eq!(diff(&user, &["palette.png", "plain.png"]).ok().json()["diffPixels"], 0);

    let report = diff(&user, &["palette.png", "a.png", "--out", "diff.png"]).ok().says("2x1").json();
    let fields = ["dimensionsMatch", "totalPixels", "alphaChannelIntact"].map(|name| report[name].clone());
    assert_eq!(fields, [json!(false), json!(2), json!(false)]);
    assert_eq!(image::image_dimensions(at("diff.png")).unwrap(), (80, 80));
}

#[test]
fn bad_pictures_and_destinations_are_refused() {
    let user = with_pictures(User::new());
    let whole = fs_err::read(user.project.join("b.png")).unwrap();
    user.write("cut.png", &whole[..whole.len() / 2]);
    user.write("huge.png", HUGE_PNG);
    diff(&user, &["a.png", "huge.png"]).failed().says("huge.png is 20000x20000, over the limit of 50 million pixels");
    diff(&user, &["a.png", "cut.png"]).failed().says("cut.png is damaged");
    diff(&user, &["README.md", "a.png"]).failed().says("neither a PNG nor a JPEG");
    diff(&user, &["a.png", "b.png", "--out", "./b.png"]).failed().says("is being compared");
    diff(&user, &["a.png", "b.png", "--out", "README.md"]).failed().says("must end in .png");
    assert_eq!(fs_err::read(user.project.join("b.png")).unwrap(), whole);
}

#[test]
fn a_capture_has_its_fields_however_it_was_saved() {
    let user = User::new();
    let screen = "┌────┐\n│\x1b[1m日本語\x1b[0m│\n└────┘\n";
    for saved in [screen.to_owned(), format!("\u{feff}{}", screen.replace('\n', "\r\n"))] {
        user.write("screen.txt", saved);
        assert_eq!(
            without_summary(user.omo(&["visual", "tui-check", "screen.txt", "--cols", "6", "--json"]).ok().json()),
            json!({
                "command": "tui-check", "expectedColumns": 6, "lineCount": 3, "lineWidths": [6, 8, 6], "maxWidth": 8,
                "overflowLines": [{"line": 2, "width": 8}], "borderMisaligned": true, "wideCharColumns": [1, 3, 5],
                "hasAnsi": true,
            })
        );
    }
    user.write("raw.txt", "\x1b[5;1Hdrawn elsewhere");
    user.omo(&["visual", "tui-check", "raw.txt"]).ok().says("of 80 columns").says("moves the cursor");
}

#[test]
fn codex_gets_a_picture_only_where_its_shell_could_write() {
    let user = with_pictures(User::with_omo());
    user.write("screen.txt", "┌─┐\n│ab│\n└─┘\n");
    symlink(&user.home, user.project.join("link")).unwrap();
    let diff = |out: Value| mcp("omo", "image_diff", json!({"reference": "a.png", "actual": "b.png", "out": out}));
    user.model.script([
        diff(Value::Null),
        diff(json!("../diff.png")),
        diff(json!("link/diff.png")),
        diff(json!(".git/diff.png")),
        mcp("omo", "tui_check", json!({"capture": "screen.txt"})),
    ]);
    user.exec("compare").ok();

    let outputs = user.model.last_request().tool_outputs();
    let expected =
        [".omo/evidence/visual/diff-b-", "not be written", "leads out of", "not be written", "its column: 2."];
    assert_eq!(outputs.len(), expected.len());
    outputs.iter().zip(expected).for_each(|(output, expected)| assert!(output.contains(expected), "{output}"));
    assert_eq!(omo_host::files::children(&user.project.join(".omo/evidence/visual")).len(), 1);
    assert!(!user.home.join("diff.png").exists() && !user.project.join(".git/diff.png").exists());
}

#[test]
fn a_read_only_thread_gets_the_figures_and_a_denied_file_stays_unread() {
    let user = with_pictures(User::with_omo());
    let call = |path: &str, access: &str| {
        let mut meta = user.hook_meta("thread");
        let entries = &mut meta["codex/sandbox-state"]["permissionProfile"]["file_system"]["entries"];
        entries[1] = json!({"path": {"type": "path", "path": user.project.join(path)}, "access": access});
        user.mcp_server().call("image_diff", json!({"reference": "a.png", "actual": "b.png"}), meta).to_string()
    };
    let reply = call("", "read");
    assert!(reply.contains("26 of 6400") && reply.contains("There is no diff picture"), "{reply}");
    assert!(call("b.png", "deny").contains("b.png may not be read") && !user.project.join(".omo").exists());
}
