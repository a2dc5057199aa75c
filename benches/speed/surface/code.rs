//! What reads the project's files.

use serde_json::json;

use super::project::{Project, time};

pub fn reading(project: &Project) {
    let files = 300 * project.scale;
    let (matches, sources) = (format!("{files} matches"), format!("{} source files", files + 1));
    let differing = format!("{} of {} pixels differ", 100 * 720 * project.scale, 1280 * 720 * project.scale);
    for (line, expected) in [
        ("version", env!("CARGO_PKG_VERSION")),
        ("completions bash", "ulw-loop"),
        ("doctor", "the server answers"),
        ("survey", &sources),
        ("rules", ".omo/rules/1.md"),
        ("rules src/1/m1.ts", ".omo/rules/1.md"),
        ("comments", &format!("in {} changed source files", 5 * project.scale)),
        ("sg langs", "typescript"),
        ("sg search console.log($A) -l ts", &matches),
        ("sg replace console.log($A) log($A) -l ts", "+log(rate)"),
        ("visual image-diff a.png b.png", &differing),
        ("visual tui-check screen.txt", &format!("{} lines", 24 * project.scale)),
        ("lsp status", "typescript"),
        ("lsp setup --dry-run", "already installed"),
    ] {
        project.command(line, expected);
    }
    project.tool("repo_survey", json!({}), &sources);
    project.tool("rules_explain", json!({"path": "src/1/m1.ts"}), ".omo/rules/1.md");
    project.tool("ast_grep_search", json!({"pattern": "console.log($A)", "lang": "ts"}), &matches);
    let rewrite = json!({"pattern": "console.log($A)", "rewrite": "log($A)", "lang": "ts"});
    project.tool("ast_grep_replace", rewrite, "+log(rate)");
    project.tool("image_diff", json!({"reference": "a.png", "actual": "b.png"}), &differing);
    project.tool("tui_check", json!({"capture": "screen.txt"}), &format!("{} lines", 24 * project.scale));
    project.tool("lsp_status", json!({}), "typescript");
}

/// A command starts its own server, and a tool finds one warm. `setup` only tries a server that is there: installing
/// one would time npm and its registry.
pub fn language_servers(project: &Project) {
    let (file, other) = ("src/1/m1.ts", "src/2/m2.ts");
    let references = format!("{} references", 32 * 300 * project.scale + 1);
    project.command("lsp setup", "symbol");
    for (verb, expected) in [("diagnostics", "0 problems in 1 checked file"), ("symbols", "f29")] {
        project.command(&format!("lsp {verb} {file}"), expected);
        project.tool(&format!("lsp_{verb}"), json!({"filePath": file}), expected);
    }
    for (verb, expected) in [("goto-definition", "rate"), ("find-references", &references), ("prepare-rename", "rate")]
    {
        project.command(&format!("lsp {verb} {file} 1 rate"), expected);
        let position = json!({"filePath": file, "line": 1, "symbol": "rate"});
        project.tool(&format!("lsp_{}", verb.replace('-', "_")), position, expected);
    }

    let new_name = || format!("n{}", fastrand::u32(..));
    time("lsp_rename", new_name, |name| {
        project.call("lsp_rename", json!({"filePath": file, "line": 3, "character": 17, "newName": name}), file);
        assert!(project.user.read(file).contains(&name));
    });
    let original = project.user.read(other);
    time(
        "omo lsp rename",
        || project.user.write(other, &original),
        |()| {
            project.omo(&format!("lsp rename {other} 3 f0 renamed"), other);
            assert!(project.user.read(other).contains("renamed"));
        },
    );
}
